#include "core/collection/memory_budget.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace robustnn {
namespace {

double Mebibytes(size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

MemoryBudget::Claim::Claim(MemoryBudget& budget) : budget_(budget) {
  const std::scoped_lock lock(budget_.mutex_);
  merge_ = budget_.merges_.insert(0);
}

MemoryBudget::Claim::~Claim() {
  const std::scoped_lock lock(budget_.mutex_);
  budget_.settled_ -= settled_;
  budget_.merges_.erase(merge_);
}

void MemoryBudget::Claim::Set(MemoryNeed need) {
  const std::scoped_lock lock(budget_.mutex_);
  budget_.settled_ += need.settled - std::exchange(settled_, need.settled);
  auto node = budget_.merges_.extract(merge_);
  node.value() = need.merge;
  merge_ = budget_.merges_.insert(std::move(node));
}

absl::Status MemoryBudget::Claim::Reserve(MemoryNeed before, MemoryNeed after) {
  const std::scoped_lock lock(budget_.mutex_);
  const size_t largest = *budget_.merges_.rbegin();
  // Writes in flight do not see each other's points, so each claims its own part of the merge room.
  const size_t more_room = std::max(after.merge - before.merge, after.merge - std::min(after.merge, largest));
  const size_t more = after.settled - before.settled + more_room;
  const size_t needed = budget_.settled_ + largest;
  if (needed > budget_.limit_ || more > budget_.limit_ - needed) {
    return absl::ResourceExhaustedError(fmt::format(
        "this needs {:.1f} MiB of the memory budget, but {:.0f} of its {:.0f} MiB are taken, counting indexes and the "
        "room to merge; delete points, drop a collection or give the server more memory",
        Mebibytes(more), Mebibytes(needed), Mebibytes(budget_.limit_)));
  }
  settled_ += more;
  budget_.settled_ += more;
  return absl::OkStatus();
}

size_t MemoryBudget::needed() const {
  const std::scoped_lock lock(mutex_);
  return settled_ + *merges_.rbegin();
}

}  // namespace robustnn
