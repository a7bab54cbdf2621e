#ifndef ROBUSTNN_CORE_DISTANCE_BUDGET_H_
#define ROBUSTNN_CORE_DISTANCE_BUDGET_H_

#include <span>

#include "core/distance/costs.h"
#include "core/distance/score.h"

namespace robustnn {

// Drops the affordable set of gaps that leaves the least Lp norm, by setting them to 0. Returns that
// norm with its cut and factor. A norm certain to exceed `reach` is not worked out, and is infinite.
Score SpendBudget(std::span<double> gaps, const Costs& costs, double p, double reach);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_BUDGET_H_
