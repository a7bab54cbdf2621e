#include "tests/bench/workload.h"

#include <fmt/format.h>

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

}  // namespace

absl::StatusOr<Workload> Workload::Load(const std::filesystem::path& folder) {
  Workload workload{.folder = folder};
  const std::filesystem::path search = folder / "search.txt";
  if (!(std::ifstream(search) >> workload.shape.ignore >> workload.p >> workload.limit)) {
    return absl::NotFoundError(fmt::format("cannot read `ignore p limit` from {}", search.string()));
  }
  ASSIGN_OR_RETURN(workload.base, ReadMatrix(folder / "base.npy"));
  ASSIGN_OR_RETURN(workload.queries, ReadMatrix(folder / "queries.npy"));
  ASSIGN_OR_RETURN(workload.tune, ReadMatrix(folder / "tune.npy"));
  if (workload.base.dimension > DistanceShape::kMostDimensions) {
    return absl::InvalidArgumentError(
        fmt::format("the reference distance takes at most {} dimensions", DistanceShape::kMostDimensions));
  }
  workload.shape.dimension = workload.base.dimension;
  workload.trimmed = TrimmedDistance(workload.base.type, workload.p);
  return workload;
}

}  // namespace robustnn::bench
