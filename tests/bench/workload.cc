#include "tests/bench/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <span>
#include <variant>

#include "client/files/vector_file.h"
#include "core/runtime/status_macros.h"

namespace robustnn::bench {
namespace {

absl::StatusOr<Matrix> ReadMatrix(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const files::VectorBatch batch, files::ReadVectorFile(path.string()));
  const VectorsView view =
      std::visit([&](const auto& values) { return VectorsView::Of(std::span(values), batch.dimension); }, batch.values);
  const auto* bytes = static_cast<const uint8_t*>(view.data);
  return Matrix{.type = view.type,
                .dimension = view.dimension,
                .rows = view.count,
                .bytes = {bytes, bytes + (view.count * view.row_bytes())}};
}

absl::StatusOr<Matrix> ReadMatrixIfPresent(const std::filesystem::path& path) {
  return std::filesystem::exists(path) ? ReadMatrix(path) : Matrix();
}

bool HasMissingValues(const Matrix& matrix) {
  return matrix.type == ElementType::kFloat32 &&
         std::ranges::any_of(std::span(matrix.Floats(0), matrix.rows * matrix.dimension),
                             [](float value) { return std::isnan(value); });
}

// No workload needs two forms at once.
DistanceForm FormOf(const Workload& workload) {
  if (workload.costs.rows > 0) return DistanceForm::kBudgeted;
  if (workload.weights.rows > 0) return DistanceForm::kWeighted;
  if (HasMissingValues(workload.base)) return DistanceForm::kIncomplete;
  return workload.shape.ignore > 0 ? DistanceForm::kTrimmed : DistanceForm::kPlain;
}

}  // namespace

absl::StatusOr<Workload> Workload::Load(const std::filesystem::path& folder) {
  Workload workload{.folder = folder};
  const std::filesystem::path search = folder / "search.txt";
  if (!(std::ifstream(search) >> workload.shape.ignore >> workload.p >> workload.limit)) {
    return absl::NotFoundError(fmt::format("cannot read `ignore p limit` from {}", search.string()));
  }
  ASSIGN_OR_RETURN(workload.base, ReadMatrix(folder / "base.npy"));
  ASSIGN_OR_RETURN(workload.queries, ReadMatrix(folder / "queries.npy"));
  ASSIGN_OR_RETURN(workload.tune, ReadMatrixIfPresent(folder / "tune.npy"));
  ASSIGN_OR_RETURN(workload.costs, ReadMatrixIfPresent(folder / "costs.npy"));
  ASSIGN_OR_RETURN(workload.weights, ReadMatrixIfPresent(folder / "weights.npy"));
  if (double delta = 0; std::ifstream(folder / "delta.txt") >> delta) workload.delta = delta;
  if (workload.base.dimension > DistanceShape::kMostDimensions) {
    return absl::InvalidArgumentError(
        fmt::format("the reference distance takes at most {} dimensions", DistanceShape::kMostDimensions));
  }
  workload.shape.dimension = workload.base.dimension;
  workload.trimmed = ReferenceDistance(FormOf(workload), workload.base.type, workload.p);
  if (workload.trimmed == nullptr) {
    return absl::InvalidArgumentError(
        fmt::format("the reference distance takes p = 0.5, 1, 2 or 3, not {}", workload.p));
  }
  return workload;
}

DistanceShape Workload::ShapeOf(size_t query) const {
  DistanceShape own = shape;
  own.costs = costs.Floats(0);
  own.weights = weights.Floats(query);
  return own;
}

}  // namespace robustnn::bench
