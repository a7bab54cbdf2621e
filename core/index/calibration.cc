#include "core/index/calibration.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>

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

MeasuredPlan Cheapest(const Calibration& calibration, const Demand& demand, double share) {
  // Scattered rows cost the scan more than rows in a run. A walk passes 1 / share rows for each that
  // it keeps, and a wide walk costs a little less for each row than a narrow one.
  constexpr double kScatteredCost = 2;
  constexpr double kWalkExponent = -0.8;
  const double scan_seconds = ScanSeconds(calibration, demand.batch) * std::min(1.0, kScatteredCost * share);
  const double widening = share == 1 ? 1 : std::pow(share, kWalkExponent);
  MeasuredPlan best{.seconds = scan_seconds};
  std::vector<MeasuredPlan> plans;
  for (const MeasuredPlan& measured : calibration.plans) {
    if (measured.assured_recall < demand.recall) continue;
    std::optional<MeasuredPlan> plan = ForLimit(measured, calibration.limit, demand.limit);
    if (!plan) continue;
    const double index_seconds = plan->seconds - (plan->scanned * calibration.scan_seconds);
    plan->seconds = (index_seconds * widening) + (plan->scanned * scan_seconds);
    if (plan->seconds < best.seconds) best = *plan;
    plans.push_back(*plan);
  }
  // Sparing more queries the scan makes those many times quicker, which is worth a little on the mean.
  constexpr double kWorthSparing = 1.1;
  const double most_seconds = std::min(kWorthSparing * best.seconds, scan_seconds);
  for (const MeasuredPlan& plan : plans) {
    if (best.plan.scan && plan.plan.scan && plan.seconds < most_seconds && plan.scanned < best.scanned) best = plan;
  }
  return best;
}

}  // namespace

MeasuredPlan ChoosePlan(std::span<const Calibration> measured, std::span<const Calibration> tuned, const Demand& demand,
                        double share) {
  for (const Calibration& calibration : std::views::reverse(tuned)) {
    if (calibration.distance != demand.distance || calibration.limit != demand.limit) continue;
    if (!calibration.drifted && !demand.excludes) return Cheapest(calibration, demand, share);
  }
  if (measured.empty() || measured.front().distance != demand.distance) return {};
  return Cheapest(*(std::ranges::upper_bound(measured, demand.limit, {}, &Calibration::limit) - 1), demand, share);
}

}  // namespace robustnn
