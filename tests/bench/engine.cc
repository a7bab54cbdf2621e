#include "tests/bench/engine.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <span>
#include <stdexcept>
#include <string>

#include "core/runtime/status_macros.h"
#include "tests/bench/measure.h"

namespace robustnn::bench {
namespace {

constexpr size_t kBatchBytes = 4 << 20;

double ResidentBytes() {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

// Returns the seconds by the clock from the first write until indexing ends.
absl::StatusOr<double> Build(Collection& collection, VectorsView base) {
  const double start = WallSeconds();
  const size_t batch_rows = kBatchBytes / base.row_bytes();
  for (size_t first = 0; first < base.count; first += batch_rows) {
    const VectorsView batch = base.Rows(first, std::min(batch_rows, base.count - first));
    std::vector<std::string> ids(batch.count);
    for (size_t i = 0; i < batch.count; ++i) ids[i] = std::to_string(first + i);
    RETURN_IF_ERROR(collection.Upsert(std::move(ids), batch).status());
  }
  collection.WaitUntilIndexed();
  const double seconds = WallSeconds() - start;
  const std::string error = collection.Describe().indexing_error;
  if (!error.empty()) return absl::InternalError(error);
  return seconds;
}

}  // namespace

Distance DistanceOf(const Workload& workload) {
  Distance distance{.p = workload.p};
  if (workload.costs.rows == 0) distance.ignore = static_cast<uint32_t>(workload.shape.ignore);
  for (const double cost : std::span(workload.costs.Floats(0), workload.costs.dimension)) {
    distance.costs.values.push_back(cost / DistanceShape::kBudget);
  }
  return distance;
}

CollectionSettings SettingsOf(const Workload& workload) {
  CollectionSettings settings{workload.base.dimension, workload.base.type, DistanceOf(workload)};
  settings.delta = workload.delta.value_or(settings.delta);
  return settings;
}

absl::StatusOr<std::shared_ptr<Collection>> MeasureBuild(Catalog& catalog, const Workload& workload) {
  const Matrix& base = workload.base;
  ASSIGN_OR_RETURN(std::shared_ptr<Collection> collection, catalog.Create("bench", SettingsOf(workload)));
  // Memory freed while loading would otherwise be reused without showing as growth.
  malloc_trim(0);
  const double resident_before = ResidentBytes();
  const double start = CpuSeconds();
  ASSIGN_OR_RETURN(const double wall_seconds, Build(*collection, base.View()));
  const double seconds = CpuSeconds() - start;
  const CollectionInfo info = collection->Describe();
  PrintFigure("build seconds", seconds);
  PrintFigure("build wall seconds", wall_seconds);
  PrintFigure("resident bytes", ResidentBytes() - resident_before);
  PrintFigure("described bytes", static_cast<double>(info.memory_bytes));
  PrintFigure("raw bytes", static_cast<double>(base.bytes.size()));
  PrintFigure("points", static_cast<double>(info.points));
  PrintFigure("segments", static_cast<double>(info.segments));
  PrintFigure("embeddings", static_cast<double>(info.embeddings));
  return collection;
}

absl::Status MeasureParallelBuild(const Workload& workload) {
  Catalog catalog({.threads = 2});
  ASSIGN_OR_RETURN(const auto collection, catalog.Create("bench", SettingsOf(workload)));
  ASSIGN_OR_RETURN(const double seconds, Build(*collection, workload.base.View()));
  PrintFigure("two-thread build wall seconds", seconds);
  return absl::OkStatus();
}

std::vector<SearchResult> SearchOrThrow(const Collection& collection, VectorsView queries,
                                        const SearchOptions& options) {
  absl::StatusOr<std::vector<SearchResult>> results = collection.Search(queries, options);
  if (!results.ok()) throw std::runtime_error(results.status().ToString());
  return *std::move(results);
}

Hits ToHits(const SearchResult& result) {
  Hits hits;
  hits.reserve(result.neighbors.size());
  for (const Neighbor& neighbor : result.neighbors) {
    size_t row = 0;
    std::from_chars(neighbor.id.data(), neighbor.id.data() + neighbor.id.size(), row);
    hits.emplace_back(neighbor.distance, row);
  }
  return hits;
}

}  // namespace robustnn::bench
