#include "core/index/calibration.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/distance/capped_query.h"

namespace robustnn {
namespace {

// A batch pays once for the pass over memory, and for whole groups of queries.
double ScanSeconds(const Calibration& calibration, size_t batch) {
  const auto queries = static_cast<double>(batch);
  const double lanes = std::ceil(queries / QueryGroup::kQueries) * QueryGroup::kQueries;
  return std::min(calibration.scan_seconds,
                  (calibration.scan_seconds + (lanes * calibration.shared_scan_seconds)) / queries);
}

// `measured` as it would serve a larger limit, with the same margin and a width in proportion. A stop distance
// holds only for the limit that it was measured with.
std::optional<MeasuredPlan> ForLimit(MeasuredPlan measured, uint32_t measured_limit, uint32_t limit) {
  constexpr double kCostExponent = 0.7;
  if (limit == measured_limit) return measured;
  if (!measured.plan.effort || measured.plan.effort->stop_distance) return std::nullopt;
  uint32_t& width = measured.plan.effort->walk_width;
  // The width for a limit of 1 is mostly a floor, which a larger limit needs no multiple of.
  width = measured_limit == 1 ? width + limit - 1 : width * limit / measured_limit;
  measured.seconds *= std::pow(static_cast<double>(limit) / measured_limit, kCostExponent);
  return measured;
}

MeasuredPlan Cheapest(const Calibration& calibration, const Demand& demand) {
  const double scan_seconds = ScanSeconds(calibration, demand.batch);
  MeasuredPlan best{.seconds = scan_seconds};
  for (const MeasuredPlan& measured : calibration.plans) {
    if (measured.assured_recall < demand.recall) continue;
    std::optional<MeasuredPlan> plan = ForLimit(measured, calibration.limit, demand.limit);
    if (!plan) continue;
    plan->seconds -= plan->scanned * (calibration.scan_seconds - scan_seconds);
    if (plan->seconds < best.seconds) best = *plan;
  }
  return best;
}

}  // namespace

MeasuredPlan ChoosePlan(std::span<const Calibration> measured, std::span<const Calibration> tuned,
                        const Demand& demand) {
  for (const Calibration& calibration : tuned) {
    if (calibration.distance == demand.distance && calibration.limit == demand.limit)
      return Cheapest(calibration, demand);
  }
  if (measured.empty() || measured.front().distance != demand.distance) return {};
  return Cheapest(*(std::ranges::upper_bound(measured, demand.limit, {}, &Calibration::limit) - 1), demand);
}

}  // namespace robustnn
