#ifndef ROBUSTNN_CORE_INDEX_TOP_HITS_H_
#define ROBUSTNN_CORE_INDEX_TOP_HITS_H_

#include <algorithm>
#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "core/distance/trimmed_kernels.h"

namespace robustnn {

struct Hit {
  Score score;
  // Owned by the point's segment, and read only to order ties.
  const std::string* id = nullptr;

  bool operator<(const Hit& other) const {
    return std::tie(score.distance, score.untrimmed, *id) <
           std::tie(other.score.distance, other.score.untrimmed, *other.id);
  }
};

// The best `limit` hits of those offered. Each point may be offered once.
class TopHits {
 public:
  explicit TopHits(size_t limit) : limit_(limit) {}

  size_t limit() const { return limit_; }
  bool full() const { return heap_.size() == limit_; }
  // The hit that a newcomer must beat. Requires full().
  const Hit& worst() const { return heap_.front(); }
  // No point farther than this can enter.
  double reach() const { return full() ? worst().score.distance : std::numeric_limits<double>::infinity(); }
  std::span<const Hit> unordered() const { return heap_; }

  // Returns whether the hit was kept.
  bool Offer(const Hit& hit) {
    if (full()) {
      if (!(hit < worst())) return false;
      std::ranges::pop_heap(heap_, std::less());
      heap_.pop_back();
    }
    heap_.push_back(hit);
    std::ranges::push_heap(heap_, std::less());
    return true;
  }

  // Best first.
  std::vector<Hit> Sorted() && {
    std::ranges::sort_heap(heap_, std::less());
    return std::move(heap_);
  }

 private:
  size_t limit_;
  std::vector<Hit> heap_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_TOP_HITS_H_
