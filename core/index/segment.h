#ifndef ROBUSTNN_CORE_INDEX_SEGMENT_H_
#define ROBUSTNN_CORE_INDEX_SEGMENT_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/index/calibration.h"
#include "core/index/guaranteed_index.h"
#include "core/index/point_set.h"
#include "core/index/search.h"
#include "core/index/segment_index.h"

namespace robustnn {

// Some of a collection's points, with their index once they are sealed. A published segment never
// changes, so searches take no locks; a delete or a tuning publishes a copy that shares the points and the index.
struct Segment {
  std::shared_ptr<const PointSet> points;
  // The rows that have not been deleted or replaced.
  std::shared_ptr<const RowMask> live;
  // A sealed dense segment has one of these two. In the tail, points are only scanned.
  std::shared_ptr<const SegmentIndex> index;
  std::shared_ptr<const GuaranteedIndex> guaranteed;
  // Sparse points have their inverted lists from the start, and are sealed by being merged.
  bool merged = false;
  // Tells the index from others of its collection; a later one has a higher serial.
  uint64_t serial = 0;
  std::vector<Calibration> measured;
  std::vector<Calibration> tuned;

  size_t rows() const { return points->size(); }
  size_t size() const { return CountAllowed(live.get(), rows()); }
  bool sealed() const { return index || guaranteed || merged; }
  size_t embeddings() const;
  size_t MemoryBytes() const;

  // The live rows that match.
  std::shared_ptr<const RowMask> Matching(const std::optional<Filter>& filter, const Cancellation& cancellation) const;

  MeasuredPlan PlanFor(const Demand& demand, const RowMask* mask = nullptr) const {
    return ChoosePlan(measured, tuned, demand, mask == nullptr ? 1 : mask->share());
  }

  // Offers each search this segment's nearest points, as far as `plan` finds them.
  void Run(const Plan& plan, std::span<Search> searches, const Execution& execution) const;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_SEGMENT_H_
