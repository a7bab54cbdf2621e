#ifndef ROBUSTNN_CORE_COLLECTION_SEGMENT_LIST_H_
#define ROBUSTNN_CORE_COLLECTION_SEGMENT_LIST_H_

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/collection/contents.h"
#include "core/collection/engine.h"
#include "core/collection/index_files.h"
#include "core/collection/reassembly.h"
#include "core/collection/schema.h"
#include "core/index/build_progress.h"

namespace robustnn {

struct IndexingState {
  bool indexing = false;
  double progress = 1;
  std::string error;
  size_t built_points = 0;
};

// The contents of one collection, and the two ways that they change: by the store's changes and by
// upkeep. Each does its long work unlocked and then publishes new contents. Thread-safe.
class SegmentList final : public Upkept, public std::enable_shared_from_this<SegmentList> {
 public:
  // `engine` must outlive it.
  SegmentList(CollectionKey key, Schema schema, Engine& engine);

  const Schema& schema() const { return schema_; }
  std::shared_ptr<const Contents> contents() const;
  IndexingState indexing() const;
  void WaitUntilIndexed() const;
  Backlog backlog(Clock::time_point last_search) const;

  // Between these two, upserts bring the stored points and nothing is searchable.
  void StartLoading();
  void FinishLoading();

  // The store's changes, one at a time. The first two return how many points they removed.
  size_t Upsert(PointBatch points);
  size_t Delete(std::span<const std::string> ids);
  void PutTuning(uint8_t slot, Tuning tuning);

  // Publishes a change that leaves the order of the segments and their points alone.
  void Amend(absl::FunctionRef<void(Contents&)> edit);

  std::optional<Clock::time_point> NextUpkeep() const override;
  // Builds, measures or saves. A failure is reported through indexing().
  void Upkeep(const Execution& execution) override;

  // Ends upkeep for good. With `discard`, the saved indexes go once the list does.
  void Close(bool discard);
  // Waits for the upkeep of a closed list to end, and gives back its share of the memory budget.
  void Retire();
  // Closes and retires a list that another is to replace, and leaves that one the saved indexes.
  void Supersede();
  // Why the list takes no more writes, if it is closed.
  absl::Status CheckOpen() const;
  bool closed() const { return closed_; }

 private:
  // These three require state_mutex_.
  std::optional<BuildChoice> Choose(size_t first = 0) const;
  bool Halted() const { return closed_ || !error_.empty(); }
  IndexingState State() const;

  size_t Write(std::span<const std::string> removed, std::shared_ptr<const Segment> added);
  void Publish(Contents next);  // Requires change_mutex_.
  void Build(const Contents& start, size_t first, const Execution& execution);
  void MeasureTunings(const Execution& execution);

  const Schema schema_;
  Engine& engine_;
  BuildProgress progress_;
  std::atomic<bool> closed_ = false;
  std::atomic<bool> superseded_ = false;
  // For loading, and then for upkeep.
  IndexFiles files_;
  std::optional<Reassembly> loading_;
  uint64_t last_serial_ = 0;

  // Held from reading the contents to publishing the next. Taken before state_mutex_.
  std::mutex change_mutex_;
  MemoryBudget::Claim memory_;

  // Held only briefly, since every search takes it.
  mutable std::mutex state_mutex_;
  mutable std::condition_variable state_changed_;
  std::shared_ptr<const Contents> contents_;
  WriteHistory history_;
  // The running build holds the segments before this one; 0 if there is none. Changed under both locks.
  size_t frozen_ = 0;
  // Whether upkeep that `indexing` covers is running, and whether the files may be out of date.
  bool busy_ = false;
  bool unsaved_ = false;
  size_t built_points_ = 0;
  std::string error_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_SEGMENT_LIST_H_
