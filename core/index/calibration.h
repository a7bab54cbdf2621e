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
  // For a tuning: how the plan that it replaces did on the same queries.
  MeasuredPlan former;
};

// What a search asks of a segment.
struct Demand {
  ResolvedDistance distance;
  uint32_t limit = 0;
  double recall = kDefaultRecall;
  // Queries sent together, which share the scan's passes over memory.
  size_t batch = 1;
};

// The cheapest plan that is assured of the demanded recall, which is the scan when nothing was
// measured for that distance. A tuned calibration for the same distance and limit takes precedence.
// `measured` is ordered by limit, from 1.
MeasuredPlan ChoosePlan(std::span<const Calibration> measured, std::span<const Calibration> tuned,
                        const Demand& demand);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_CALIBRATION_H_
