#ifndef ROBUSTNN_CORE_COLLECTION_SEGMENT_LIST_H_
#define ROBUSTNN_CORE_COLLECTION_SEGMENT_LIST_H_

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/collection/merge_policy.h"
#include "core/collection/settings.h"
#include "core/collection/tuning.h"
#include "core/index/build_progress.h"
#include "core/index/plan.h"
#include "core/index/segment.h"

namespace robustnn {

struct TunedSegment {
  size_t points = 0;
  MeasuredPlan before;
  MeasuredPlan after;
};

// A collection's contents at one moment. Immutable; whoever holds it keeps its segments alive.
struct Snapshot {
  // Oldest first: the indexed segments, then the tail.
  std::vector<std::shared_ptr<const Segment>> segments;
  // Each indexed segment has one tuned calibration for each of these, in the same order.
  std::vector<std::shared_ptr<const Tuning>> tunings;
};

struct IndexingState {
  bool indexing = false;
  double progress = 1;
  std::string error;
};

// The segments of one collection, and the three ways that they change: a write, an index build and
// a tuning. Each does its long work unlocked and then swaps in a new snapshot. Thread-safe, but
// only one thread may call Build.
class SegmentList {
 public:
  SegmentList(CollectionSettings settings, ResolvedDistance distance, const MergeTimes& times);

  std::shared_ptr<const Snapshot> snapshot() const;
  IndexingState indexing() const;
  void WaitUntilIndexed() const;

  // Adds to the tail. If this throws, nothing has changed.
  void Append(PointSet points);

  // When Build will next have something to do, if ever.
  std::optional<Clock::time_point> NextBuild() const;
  // Runs the build that is due, if there is one. A failure is reported through indexing().
  void Build(const Execution& execution);

  // Measures every indexed segment on `tuning`. If cancelled, changes nothing and returns nothing.
  std::optional<std::vector<TunedSegment>> Tune(const std::shared_ptr<const Tuning>& tuning,
                                                const Execution& execution);

  // Ends indexing for good.
  void Close();

 private:
  std::optional<BuildChoice> Choose() const;  // Requires state_mutex_.
  IndexingState State() const;                // Requires state_mutex_.
  void Seal(Segment& segment, const Execution& execution);
  void BuildRange(Snapshot start, size_t first, const Execution& execution);
  void Publish(Snapshot next);  // Requires change_mutex_.

  const CollectionSettings settings_;
  const ResolvedDistance distance_;
  const MergeTimes times_;
  BuildProgress progress_;
  std::atomic<bool> closed_ = false;

  // Held from reading a snapshot to publishing the next. Taken before state_mutex_.
  std::mutex change_mutex_;

  // Held only briefly, since every search takes it.
  mutable std::mutex state_mutex_;
  mutable std::condition_variable state_changed_;
  std::shared_ptr<const Snapshot> snapshot_;
  WriteHistory history_;
  // The running build holds the segments before this one; 0 if there is none. Changed under both locks.
  size_t frozen_ = 0;
  std::string error_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_SEGMENT_LIST_H_
