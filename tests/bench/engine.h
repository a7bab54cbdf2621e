#ifndef ROBUSTNN_TESTS_BENCH_ENGINE_H_
#define ROBUSTNN_TESTS_BENCH_ENGINE_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/collection/catalog.h"
#include "core/collection/collection.h"
#include "tests/bench/judge.h"
#include "tests/bench/workload.h"

// Puts a workload to robustnn's engine.
namespace robustnn::bench {

// Exact searches are slow, and are timed on at most this many queries.
inline constexpr size_t kExactQueries = 200;

// The workload's distance, apart from the weights of each query.
Distance DistanceOf(const Workload& workload);
CollectionSettings SettingsOf(const Workload& workload);

// Stores and indexes the workload's points, and prints the time and memory that took.
absl::StatusOr<std::shared_ptr<Collection>> MeasureBuild(Catalog& catalog, const Workload& workload);

// Does the same in a catalogue of its own with two threads, and prints the time by the clock.
absl::Status MeasureParallelBuild(const Workload& workload);

// Throws std::runtime_error if the search is refused.
std::vector<SearchResult> SearchOrThrow(const Collection& collection, VectorsView queries,
                                        const SearchOptions& options);

Hits ToHits(const SearchResult& result);

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_ENGINE_H_
