#ifndef ROBUSTNN_CORE_COLLECTION_COLLECTION_H_
#define ROBUSTNN_CORE_COLLECTION_COLLECTION_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/collection/collection_info.h"
#include "core/collection/engine.h"
#include "core/collection/patching.h"
#include "core/collection/point_reads.h"
#include "core/collection/recall_audit.h"
#include "core/collection/recommender.h"
#include "core/collection/schema.h"
#include "core/collection/search_options.h"
#include "core/collection/search_result.h"
#include "core/collection/searcher.h"
#include "core/collection/segment_list.h"
#include "core/runtime/cancellation.h"
#include "core/storage/store.h"

namespace robustnn {

struct Upserted {
  // The distinct ids, and how many of them the collection already had.
  size_t points = 0;
  size_t replaced = 0;
};

// Points with one dimension and a default distance. Thread-safe. Every method checks its arguments,
// and a cancelled call returns CANCELLED, having changed nothing. A write is all or nothing, and is
// durable and visible on return. A read sees the points as they were at one moment.
class Collection {
 public:
  // For the catalogue, which owns `store` and closes `segments` before destroying it.
  Collection(CollectionKey key, std::shared_ptr<SegmentList> segments, std::shared_ptr<Engine> engine, Store& store);

  CollectionKey key() const { return key_; }
  const CollectionSettings& settings() const { return schema_.settings; }
  const CoordinateNames& names() const { return schema_.names; }

  // `payloads` is empty or has one for each id. The last point with an id wins. Waits while indexing
  // is far behind.
  absl::StatusOr<Upserted> Upsert(std::vector<std::string> ids, VectorsView vectors,
                                  std::span<const Payload> payloads = {}, const Cancellation& cancellation = {});
  // As ApplyPatches, on the points as all earlier writes have left them.
  absl::StatusOr<Patched> Patch(std::span<const std::string> ids, VectorsView patches,
                                const Cancellation& cancellation = {});
  // Both return how many points were there.
  absl::StatusOr<size_t> Delete(std::vector<std::string> ids);
  absl::StatusOr<size_t> DeleteMatching(const Filter& filter, const Cancellation& cancellation = {});

  absl::StatusOr<FoundPoints> Get(std::span<const std::string> ids, ReadOptions read = {}) const;
  absl::StatusOr<size_t> Count(const std::optional<Filter>& filter = {}, const Cancellation& cancellation = {}) const;
  absl::StatusOr<Page> Scroll(const ScrollOptions& options, const Cancellation& cancellation = {}) const;

  // One result for each query.
  absl::StatusOr<std::vector<SearchResult>> Search(VectorsView queries, const SearchOptions& options,
                                                   const Cancellation& cancellation = {}) const;
  // `hidden` is empty, or has the id that each query leaves out, which need not be here.
  absl::StatusOr<std::vector<SearchResult>> SearchWithout(VectorsView queries, std::span<const std::string> hidden,
                                                          const SearchOptions& options,
                                                          const Cancellation& cancellation = {}) const;
  // Searches with the vector of each stored point, leaving that point out. NOT_FOUND if one is absent.
  absl::StatusOr<std::vector<SearchResult>> SearchByIds(std::span<const std::string> ids, const SearchOptions& options,
                                                        const Cancellation& cancellation = {}) const;

  // For each visitor's ratings, or each stored user. NOT_FOUND if one is absent.
  absl::StatusOr<std::vector<Recommendations>> Recommend(VectorsView visitors, const RecommendOptions& options,
                                                         const Cancellation& cancellation = {}) const;
  absl::StatusOr<std::vector<Recommendations>> RecommendByIds(std::span<const std::string> ids,
                                                              const RecommendOptions& options,
                                                              const Cancellation& cancellation = {}) const;

  // As in Recommender.
  absl::StatusOr<Ranking> Popular(const std::optional<Filter>& filter, const Cancellation& cancellation = {}) const;

  // Measures the index on `queries`, for later searches with the distance and limit of `options`.
  absl::StatusOr<std::vector<TunedSegment>> Tune(VectorsView queries, const SearchOptions& options,
                                                 const Cancellation& cancellation = {});

  // Stores a tuning made earlier. Segments are measured on it in the background.
  absl::Status Keep(const Tuning& tuning);

  // Without the names, which the catalogue adds.
  CollectionInfo Describe() const;

  // Blocks until `indexing` is false.
  void WaitUntilIndexed() const { segments_->WaitUntilIndexed(); }

  // The points and tunings as they are now, for as long as the caller holds them.
  std::shared_ptr<const Contents> contents() const { return segments_->contents(); }
  // For the catalogue, once the collection has been dropped.
  void Retire() { segments_->Retire(); }
  const Schema& schema() const { return schema_; }

 private:
  // Searches, and offers the answers to the audit if it has room.
  absl::StatusOr<std::vector<SearchResult>> Answer(const std::shared_ptr<const Contents>& now, VectorsView queries,
                                                   std::span<const Place> hidden, const SearchOptions& options,
                                                   const Cancellation& cancellation) const;
  absl::Status CheckOpen() const;
  absl::Status AwaitTurn(size_t points, const Cancellation& cancellation);
  absl::Status Reserve(size_t rows, size_t record_bytes, MemoryBudget::Claim& claim) const;

  const CollectionKey key_;
  const std::shared_ptr<Engine> engine_;
  const std::shared_ptr<SegmentList> segments_;
  const Schema& schema_;  // Owned by `segments_`.
  Store& store_;
  Searcher searcher_;
  Recommender recommender_{searcher_};
  WritePacer pacer_;
  const std::shared_ptr<RecallTally> recall_ = std::make_shared<RecallTally>();
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_COLLECTION_H_
