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

// `measured` as it would serve another limit. A stop distance holds only for the limit that it was
// measured with. The width needed grows more slowly than the limit, so scaling it up is safe.
std::optional<MeasuredPlan> ForLimit(MeasuredPlan measured, uint32_t measured_limit, uint32_t limit) {
  if (limit == measured_limit) return measured;
  if (!measured.plan.effort || measured.plan.effort->stop_distance) return std::nullopt;
  const double scale = std::max(1.0, static_cast<double>(limit) / measured_limit);
  uint32_t& width = measured.plan.effort->walk_width;
  width = static_cast<uint32_t>(std::min<double>(std::ceil(width * scale), INT32_MAX));
  measured.seconds *= scale;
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
  for (auto calibration = tuned.rbegin(); calibration != tuned.rend(); ++calibration) {
    if (calibration->distance == demand.distance && calibration->limit == demand.limit) {
      return Cheapest(*calibration, demand);
    }
  }
  if (measured.empty() || measured.front().distance != demand.distance) return {};
  const auto above = std::ranges::lower_bound(measured, demand.limit, {}, &Calibration::limit);
  if (above == measured.end()) return Cheapest(measured.back(), demand);
  const MeasuredPlan plan = Cheapest(*above, demand);
  if (above->limit == demand.limit || above == measured.begin()) return plan;
  return std::ranges::min(plan, Cheapest(*(above - 1), demand), {}, &MeasuredPlan::seconds);
}

}  // namespace robustnn
