#include "core/collection/write_pacer.h"

#include <algorithm>
#include <thread>

#include "core/distance/code_matrix.h"

namespace robustnn {
namespace {

constexpr Clock::duration kLongestNap = std::chrono::milliseconds(20);
// A narrower row costs the scan about as much as one this wide.
constexpr size_t kLeastRowBytes = 128;

}  // namespace

double WritePacer::Load(const Backlog& backlog) const {
  const bool searched = Clock::now() < backlog.last_search + limits_.searched_for;
  const size_t bytes = searched ? limits_.searched_bytes : limits_.unsearched_bytes;
  const size_t limit = std::max({bytes / std::max(CodeMatrix::StrideFor(dimension_), kLeastRowBytes),
                                 searched ? backlog.indexed / 4 : backlog.indexed, 2 * kFewestIndexedPoints});
  return static_cast<double>(backlog.waiting) / static_cast<double>(limit);
}

void WritePacer::AwaitTurn(size_t points, absl::FunctionRef<Backlog()> backlog, const Cancellation& cancellation) {
  while (!cancellation.Requested()) {
    const Backlog behind = backlog();
    const double load = Load(behind);
    const Clock::time_point now = Clock::now();
    std::unique_lock lock(mutex_);
    if (load <= 1 || now >= next_turn_) {
      const double cost = load <= 1 ? 0 : load * load * static_cast<double>(points);
      next_turn_ = now + std::chrono::duration_cast<Clock::duration>(behind.build_per_point * cost);
      return;
    }
    const Clock::duration nap = std::min(next_turn_ - now, kLongestNap);
    waited_ += nap;
    lock.unlock();
    std::this_thread::sleep_for(nap);
  }
}

Clock::duration WritePacer::waited() const {
  const std::scoped_lock lock(mutex_);
  return waited_;
}

}  // namespace robustnn
