#ifndef ROBUSTNN_CORE_COLLECTION_COLLECTION_H_
#define ROBUSTNN_CORE_COLLECTION_COLLECTION_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/collection/indexer.h"
#include "core/collection/search_options.h"
#include "core/collection/search_result.h"
#include "core/collection/segment_list.h"
#include "core/collection/settings.h"
#include "core/index/guarantee.h"
#include "core/index/search.h"
#include "core/runtime/cancellation.h"
#include "core/runtime/workers.h"

namespace robustnn {

struct CollectionInfo {
  std::string name;
  CollectionSettings settings;  // With the defaults filled in, but for `ignore`.
  uint32_t ignore = 0;          // For a query that lacks nothing.
  size_t points = 0;
  size_t indexed_points = 0;
  size_t segments = 0;
  size_t embeddings = 0;
  size_t memory_bytes = 0;
  bool indexing = false;
  double indexing_progress = 1;
  std::string indexing_error;
  // On behalf of searches, since the collection was created.
  Evaluations evaluations;
  // Set under the guaranteed profile.
  std::optional<Guarantee> guarantee;
};

struct EngineOptions {
  // Threads that searches may use at once, callers included. Index builds use as many again, at low priority.
  size_t threads = 1;
  MergeTimes times;
  // A guaranteed collection estimated to need more than this is refused.
  size_t memory_bytes = SIZE_MAX;
};

// What a catalogue's collections share.
struct Engine {
  explicit Engine(const EngineOptions& given) : options(given), workers(given.threads), indexer(given.threads) {}

  const EngineOptions options;
  Workers workers;
  Indexer indexer;
};

// Named points with one dimension and a default distance. Thread-safe. Every method checks its
// arguments, and a cancelled call returns CANCELLED.
class Collection {
 public:
  static absl::StatusOr<std::shared_ptr<Collection>> Create(const std::string& name, const CollectionSettings& settings,
                                                            const std::shared_ptr<Engine>& engine);

  const CollectionSettings& settings() const { return settings_; }
  const CoordinateNames& names() const { return names_; }

  // Stores all the points or none. They are searchable on return.
  absl::Status Add(std::vector<std::string> ids, VectorsView vectors);

  // One result for each query, all from the same snapshot of the points.
  absl::StatusOr<std::vector<SearchResult>> Search(VectorsView queries, const SearchOptions& options,
                                                   const Cancellation& cancellation = {}) const;

  // Measures the index on `queries`, for later searches with the distance and limit of `options`.
  absl::StatusOr<std::vector<TunedSegment>> Tune(VectorsView queries, const SearchOptions& options,
                                                 const Cancellation& cancellation = {});

  CollectionInfo Describe() const;

  // Blocks until `indexing` is false.
  void WaitUntilIndexed() const { segments_->WaitUntilIndexed(); }

  // Ends indexing for good. Searches still work.
  void Close() { segments_->Close(); }

 private:
  Collection(std::string name, const CollectionSettings& settings, CoordinateNames names, ResolvedDistance distance,
             std::shared_ptr<Engine> engine);

  absl::StatusOr<Demand> DemandOf(const SearchOptions& options, size_t batch) const;
  // That of one segment holding at least `points`.
  Guarantee GuaranteeAt(size_t points) const;
  absl::Status CheckRoomFor(size_t points) const;
  absl::StatusOr<ResolvedDistance> Bicriteria(const ResolvedDistance& distance, const Snapshot& snapshot) const;
  Plan PlanFor(const Segment& segment, const SearchOptions& options, const Demand& demand) const;
  void SearchSnapshot(const Snapshot& snapshot, std::span<const Query> queries, const SearchOptions& options,
                      const Demand& demand, const Cancellation& cancellation, std::vector<SearchResult>& results) const;

  const std::string name_;
  const CoordinateNames names_;
  const ResolvedDistance distance_;
  const CollectionSettings settings_;
  const std::shared_ptr<Engine> engine_;
  const std::shared_ptr<SegmentList> segments_;

  std::mutex ids_mutex_;
  absl::flat_hash_set<std::string> ids_;
  std::atomic<size_t> ids_bytes_ = 0;

  mutable std::mutex evaluations_mutex_;
  mutable Evaluations evaluations_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_COLLECTION_H_
