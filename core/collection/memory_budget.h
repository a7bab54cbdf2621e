#ifndef ROBUSTNN_CORE_COLLECTION_MEMORY_BUDGET_H_
#define ROBUSTNN_CORE_COLLECTION_MEMORY_BUDGET_H_

#include <cstddef>
#include <memory>
#include <mutex>
#include <set>

#include "absl/status/statusor.h"

namespace robustnn {

struct MemoryNeed {
  // Once everything is indexed.
  size_t settled = 0;
  // What a merge takes besides. Only one runs at a time, so only the largest counts.
  size_t merge = 0;
};

// Keeps what all collections will need, not just what they hold now, within a limit. Thread-safe.
class MemoryBudget {
 public:
  // A share of the budget, given back on destruction. One thread at a time may use it.
  class Claim {
   public:
    explicit Claim(MemoryBudget& budget);
    ~Claim();
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;

    // Never refused, since it describes what has been accepted.
    void Set(MemoryNeed need);
    // Claims what it takes for another claim to go from `before` to `after`. RESOURCE_EXHAUSTED if
    // that does not fit.
    absl::Status Reserve(MemoryNeed before, MemoryNeed after);

   private:
    MemoryBudget& budget_;
    size_t settled_ = 0;
    std::multiset<size_t>::iterator merge_;
  };

  explicit MemoryBudget(size_t limit) : limit_(limit) {}

  size_t limit() const { return limit_; }
  size_t needed() const;
  // Whether writes are refused, or soon will be.
  bool tight() const { return needed() > limit_ / 10 * 9; }

 private:
  const size_t limit_;

  mutable std::mutex mutex_;
  size_t settled_ = 0;
  std::multiset<size_t> merges_ = {0};
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_MEMORY_BUDGET_H_
