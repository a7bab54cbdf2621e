#ifndef ROBUSTNN_TESTS_BENCH_WORKLOAD_H_
#define ROBUSTNN_TESTS_BENCH_WORKLOAD_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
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
};

// A folder that workloads.py wrote.
struct Workload {
  static absl::StatusOr<Workload> Load(const std::filesystem::path& folder);

  // Holds each query's exact distance at rank `limit`. The rivals' binary writes it.
  std::filesystem::path TruthFile() const { return folder / "truth.txt"; }

  // The p-th power of the trimmed distance.
  float Trimmed(const void* left, const void* right) const { return trimmed(left, right, &shape); }

  std::filesystem::path folder;
  Matrix base;
  Matrix queries;
  // Like `queries`, but never timed.
  Matrix tune;
  DistanceShape shape;
  int p = 1;
  size_t limit = 0;
  DistanceFunction trimmed = nullptr;
};

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_WORKLOAD_H_
