#ifndef ROBUSTNN_CORE_INDEX_CALIBRATION_H_
#define ROBUSTNN_CORE_INDEX_CALIBRATION_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/distance/resolved_distance.h"
#include "core/index/plan.h"

namespace robustnn {

// The plans that one segment measured for one distance and limit.
struct Calibration {
  ResolvedDistance distance;
  uint32_t limit = 0;
  // Plans that use the index. The scan is always a choice as well.
  std::vector<MeasuredPlan> plans;
  // Processor time that the scan takes for a query alone, and for each query of a large batch.
  double scan_seconds = 0;
  double shared_scan_seconds = 0;

  // The rest is for a tuning. This is its stamp.
  uint64_t tuning = 0;
  // How the plan that it replaces did on the same queries.
  MeasuredPlan former;
  // How far the queries lie from the points, over how far the points lie from each other.
  double remoteness = 0;
  // Whether that has changed so much since the tuning that its queries say nothing of these points.
  bool drifted = false;
};

// What a search asks of a segment.
struct Demand {
  ResolvedDistance distance;
  uint32_t limit = 0;
  double recall = kDefaultRecall;
  // Queries sent together, which share the scan's passes over memory.
  size_t batch = 1;
  // Whether the search leaves points out, by a filter or as its own query. What a tuning's queries
  // found at once may then be absent.
  bool excludes = false;
};

// The cheapest plan that is assured of the demanded recall, which is the scan when nothing was
// measured for that distance. The last tuned calibration for the same distance and limit takes precedence.
// `measured` is ordered by limit, from 1, and `share` of the rows may be results.
MeasuredPlan ChoosePlan(std::span<const Calibration> measured, std::span<const Calibration> tuned, const Demand& demand,
                        double share = 1);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_CALIBRATION_H_
