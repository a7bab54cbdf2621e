#ifndef ROBUSTNN_CORE_INDEX_BUILD_PROGRESS_H_
#define ROBUSTNN_CORE_INDEX_BUILD_PROGRESS_H_

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace robustnn {

// How far an index build has come, in units of work that the builder chooses. Thread-safe.
class BuildProgress {
 public:
  void Start(uint64_t total) {
    done_ = 0;
    total_ = std::max<uint64_t>(total, 1);
  }
  void Advance(uint64_t work) { done_ += work; }

  // Stays below 1, which is for a build that has been published.
  double Share() const { return std::min(0.99, static_cast<double>(done_) / static_cast<double>(total_)); }

 private:
  std::atomic<uint64_t> done_ = 0;
  std::atomic<uint64_t> total_ = 1;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_BUILD_PROGRESS_H_
