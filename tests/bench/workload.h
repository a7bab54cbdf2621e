#ifndef ROBUSTNN_TESTS_BENCH_WORKLOAD_H_
#define ROBUSTNN_TESTS_BENCH_WORKLOAD_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/distance/vectors.h"
#include "tests/bench/reference_distance.h"

namespace robustnn::bench {

// Rows held in memory.
struct Matrix {
  ElementType type = ElementType::kFloat32;
  size_t dimension = 0;
  size_t rows = 0;
  std::vector<uint8_t> bytes;

  VectorsView View() const { return {type, dimension, rows, bytes.data()}; }
  const void* Row(size_t row) const { return View().Rows(row, 1).data; }
  // Null if there are no rows.
  const float* Floats(size_t row) const { return rows == 0 ? nullptr : static_cast<const float*>(Row(row)); }
};

// A folder that workloads.py wrote.
struct Workload {
  static absl::StatusOr<Workload> Load(const std::filesystem::path& folder);

  // Holds each query's exact distance at rank `limit`. The rivals' binary writes it.
  std::filesystem::path TruthFile() const { return folder / "truth.txt"; }

  // `shape` with the costs and this query's weights, which point into the workload.
  DistanceShape ShapeOf(size_t query) const;

  // The p-th power of the distance from a query to a point.
  float Trimmed(size_t query, const void* point) const {
    const DistanceShape own = ShapeOf(query);
    return trimmed(queries.Row(query), point, &own);
  }

  std::filesystem::path folder;
  Matrix base;
  Matrix queries;
  // Like `queries`, but never timed. It may be empty, and so may the next two.
  Matrix tune;
  // One row of floats, in whole millionths of the budget. They replace `ignore`.
  Matrix costs;
  // A row of floats for each query.
  Matrix weights;
  DistanceShape shape;
  double p = 1;
  size_t limit = 0;
  std::optional<double> delta;
  // The workload's distance, in whichever form it takes.
  DistanceFunction trimmed = nullptr;
};

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_WORKLOAD_H_
