#ifndef ROBUSTNN_CORE_COLLECTION_SEARCHER_H_
#define ROBUSTNN_CORE_COLLECTION_SEARCHER_H_

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/collection/contents.h"
#include "core/collection/merge_policy.h"
#include "core/collection/schema.h"
#include "core/collection/search_options.h"
#include "core/collection/search_result.h"
#include "core/runtime/workers.h"
#include "core/sparse/sparse_query.h"

namespace robustnn {

// Plans and runs one collection's searches, and keeps count of their work. Thread-safe.
class Searcher {
 public:
  // Searches made only to measure must not make a segment keep wider codes.
  enum class Purpose : uint8_t { kAnswering, kMeasuring };

  // `schema` and `workers` must outlive it.
  Searcher(const Schema& schema, Workers& workers, Purpose purpose = Purpose::kAnswering)
      : schema_(schema), workers_(workers), purpose_(purpose) {}

  // `hidden` is empty, or has the point that each query leaves out. Checks the queries' values; the
  // rest has been checked.
  absl::StatusOr<std::vector<SearchResult>> Search(const Contents& contents, VectorsView queries,
                                                   std::span<const Place> hidden, const SearchOptions& options,
                                                   const Cancellation& cancellation) const;

  // Likewise in a sparse collection, handing each finished search to `take` on any thread. One whose query
  // fails its check has no hits.
  using Take = absl::FunctionRef<void(size_t row, const SparseQuery& query, robustnn::Search search)>;
  absl::Status SearchSparse(const Contents& contents, VectorsView queries, std::span<const Place> hidden,
                            const SearchOptions& options, const Cancellation& cancellation, Take take) const;

  absl::StatusOr<Demand> DemandOf(const SearchOptions& options, size_t batch) const;

  Evaluations evaluations() const;
  Clock::time_point last_search() const;

 private:
  absl::StatusOr<std::vector<SearchResult>> ConcludeSparse(const Contents& contents, VectorsView queries,
                                                           std::span<const Place> hidden, const SearchOptions& options,
                                                           const Cancellation& cancellation) const;
  void Count(std::span<const robustnn::Search> searches) const;
  absl::StatusOr<ResolvedDistance> Bicriteria(const ResolvedDistance& distance, const Contents& contents) const;
  Plan PlanFor(const Segment& segment, const RowMask* mask, const SearchOptions& options, const Demand& demand) const;
  void Run(const Contents& contents, std::span<robustnn::Search> searches, std::span<const Place> hidden,
           const SearchOptions& options, const Demand& demand, const Cancellation& cancellation) const;

  const Schema& schema_;
  Workers& workers_;
  const Purpose purpose_;

  mutable std::mutex mutex_;
  mutable Evaluations evaluations_;
  mutable Clock::time_point last_search_ = Clock::time_point::min();
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_SEARCHER_H_
