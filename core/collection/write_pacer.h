#ifndef ROBUSTNN_CORE_COLLECTION_WRITE_PACER_H_
#define ROBUSTNN_CORE_COLLECTION_WRITE_PACER_H_

#include <chrono>
#include <cstddef>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "core/collection/merge_policy.h"
#include "core/runtime/cancellation.h"

namespace robustnn {

// How many points may wait for an index build before writers are slowed, in bytes of codes. A
// collection also allows as many as it has indexed, or a quarter of that while it is being searched.
struct TailLimits {
  // About a third of a millisecond of scanning.
  size_t searched_bytes = size_t{16} << 20;
  // A bulk load that nobody searches holds nobody up, and is best indexed in one build.
  size_t unsearched_bytes = size_t{256} << 20;
  // How long a search makes a collection count as searched.
  Clock::duration searched_for = std::chrono::seconds(10);
};

// How far indexing is behind.
struct Backlog {
  // Points that no build has taken, and those in an index.
  size_t waiting = 0;
  size_t indexed = 0;
  Clock::duration build_per_point = {};
  Clock::time_point last_search;
};

// Slows one collection's writers to the speed of its index builds while the backlog is over its limit,
// and by more the further over it is. They are never stopped, since a build can take minutes. Thread-safe.
class WritePacer {
 public:
  WritePacer(const TailLimits& limits, size_t dimension) : limits_(limits), dimension_(dimension) {}

  // Returns when it is the turn of a write of `points` points, or it is cancelled.
  void AwaitTurn(size_t points, absl::FunctionRef<Backlog()> backlog, const Cancellation& cancellation);

  // What writers have waited in all.
  Clock::duration waited() const;

 private:
  // The waiting points over their limit.
  double Load(const Backlog& backlog) const;

  const TailLimits limits_;
  const size_t dimension_;

  mutable std::mutex mutex_;
  Clock::time_point next_turn_;
  Clock::duration waited_ = {};
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_WRITE_PACER_H_
