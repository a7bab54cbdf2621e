#ifndef ROBUSTNN_CORE_INDEX_TOP_HITS_H_
#define ROBUSTNN_CORE_INDEX_TOP_HITS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/distance/score.h"
#include "core/index/point_set.h"

namespace robustnn {

struct Hit {
  Score score;
  // Owned by the point's segment.
  const PointSet* points = nullptr;
  uint32_t row = 0;

  bool operator<(const Hit& other) const {
    if (score.distance != other.score.distance) return score.distance < other.score.distance;
    if (score.untrimmed != other.score.untrimmed) return score.untrimmed < other.score.untrimmed;
    return points->id(row) < other.points->id(other.row);
  }
};

// The best `limit` hits of those offered at a finite distance within `radius`. Each point may be
// offered once.
class TopHits {
 public:
  explicit TopHits(size_t limit, double radius = kInfinity) : limit_(limit), radius_(radius) {}

  size_t limit() const { return limit_; }
  bool full() const { return heap_.size() == limit_; }
  // Whether there are too few hits with no radius to account for it.
  bool FallsShort() const { return reach() == kInfinity; }
  // The hit that a newcomer must beat. Requires full().
  const Hit& worst() const { return heap_.front(); }
  // No point farther than this can enter.
  double reach() const { return full() ? worst().score.distance : radius_; }
  std::span<const Hit> unordered() const { return heap_; }

  // Returns whether the hit was kept.
  bool Offer(const Hit& hit) {
    if (hit.score.distance > radius_ || hit.score.distance == kInfinity) return false;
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
  double radius_;
  std::vector<Hit> heap_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_TOP_HITS_H_
