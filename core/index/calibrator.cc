#include "core/index/calibrator.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "core/index/probes.h"
#include "core/index/trial.h"

namespace robustnn {
namespace {

constexpr std::array<uint32_t, 3> kMeasuredLimits = {1, 10, 100};
constexpr std::array<uint32_t, 8> kEmbeddingWidths = {1, 2, 4, 8, 16, 32, 64, 128};
// Walks are widened until they assure this much, or cost more than the scan.
constexpr double kHighestRecall = 0.99;
constexpr double kSmallestMargin = 0.008;
constexpr double kLargestMargin = 20;
constexpr double kLongStep = 1.5;
constexpr double kShortStep = 1.2;
// A walk is cheap at this fraction of the scan's time, and too dear to widen at that of the best plan.
constexpr double kCheap = 16;
constexpr double kDearest = 1.6;
// A walk this far below the wanted recall, or this many times the scan's time, needs no close measurement.
constexpr double kClearlyShort = 0.04;
constexpr double kClearlySlower = 1.2;
constexpr int kRefinements = 4;
// A stop distance that ends fewer searches than this does not repay its checks.
constexpr double kFewestStopped = 0.05;
constexpr double kMostlyCopies = 0.5;

// Of walks that differ only in margin the smaller is the quicker, whatever the noise in their times says,
// unless more of its probes went on to the scan.
void OrderTimes(std::span<MeasuredPlan> rungs) {
  std::ranges::sort(rungs, {}, [](const MeasuredPlan& rung) { return rung.plan.effort->walk_margin; });
  for (size_t i = rungs.size(); i-- > 1;) {
    if (rungs[i - 1].scanned <= rungs[i].scanned)
      rungs[i - 1].seconds = std::min(rungs[i - 1].seconds, rungs[i].seconds);
  }
}

// Searches the space of plans, and remembers each one measured.
class Explorer {
 public:
  Explorer(Trial& trial, double recall) : trial_(trial), recall_(recall) {}

  // Raises the walk's margin step by step until it assures `enough`, then narrows down on the
  // margin that just reaches the wanted recall.
  void Climb(const Effort& effort, double enough) {
    const size_t first = plans_.size();
    Ladder ladder;
    double too_small = 0;
    double large_enough = 0;
    for (double margin = kSmallestMargin; margin < kLargestMargin && !trial_.cancelled();) {
      const MeasuredPlan measured = TryWalk(effort, margin, ladder);
      if (large_enough == 0) (measured.assured_recall >= recall_ ? large_enough : too_small) = margin;
      // Recall beyond the wanted one is worth measuring only while it is much cheaper than the scan.
      const double bar = large_enough > 0 ? trial_.scan_seconds() / 4 : Cheapest().seconds;
      if (measured.assured_recall >= enough || measured.recall == 1 || measured.seconds * kDearest > bar) break;
      // Cost grows steeply with the margin, so long steps are only for a walk that is still cheap.
      margin *= measured.seconds * kCheap < trial_.scan_seconds() ? kLongStep : kShortStep;
    }
    for (int step = 0; step < kRefinements && too_small > 0 && large_enough > 0; ++step) {
      const double margin = (too_small + large_enough) / 2;
      (TryWalk(effort, margin, ladder).assured_recall >= recall_ ? large_enough : too_small) = margin;
    }
    OrderTimes(std::span(plans_).subspan(first));
  }

  // Tries `effort` with the cheapest margin found so far, and smaller ones while they suffice.
  void TryKnownMargin(const Effort& effort) {
    const MeasuredPlan best = Cheapest();
    double margin = best.plan.effort ? best.plan.effort->walk_margin : 0;
    Ladder ladder;
    while (margin >= kSmallestMargin && !trial_.cancelled() &&
           TryWalk(effort, margin, ladder).assured_recall >= recall_) {
      margin /= kShortStep;
    }
  }

  // Tries plans that stop once the embeddings have found something convincingly near, which is
  // how the original of a damaged copy shows. Other queries go on to the walk or the scan.
  void TryStopping(uint32_t embeddings) {
    double most_stopped = 0;
    for (const uint32_t width : kEmbeddingWidths) {
      Effort effort{.embeddings = embeddings, .embedding_width = width, .walk_width = 0};
      const MeasuredPlan alone = trial_.Measure({.effort = effort, .scan = false});
      if (trial_.cancelled()) return;
      effort.stop_distance = SafeStopDistance();
      const double stopped = ShareWithin(*effort.stop_distance);
      if (stopped < kFewestStopped && width >= 8) return;
      if (stopped < std::max(kFewestStopped, most_stopped + ((1 - most_stopped) / 50))) continue;
      most_stopped = stopped;
      // A plan that stops after the first embedding or two costs a fraction of the full fan-out.
      const double least_seconds = alone.seconds / (embeddings == Effort::kAllEmbeddings ? 1 : 2 * embeddings);
      if (least_seconds > Cheapest().seconds) return;
      Try({.effort = effort, .scan = true});
      // Queries that are nearly all copies may need no more than the embeddings, or a short walk.
      if (stopped > kMostlyCopies) {
        Try({.effort = effort, .scan = false});
        Climb(effort, recall_);
      } else {
        TryKnownMargin(effort);
      }
    }
  }

  Calibration Finish(const ResolvedDistance& distance) && {
    return {distance, trial_.limit(), std::move(plans_), trial_.scan_seconds(), trial_.shared_scan_seconds()};
  }

 private:
  MeasuredPlan Try(const Plan& plan) { return plans_.emplace_back(trial_.Measure(plan)); }

  // The width grows too, for data on which sums tie or differ so widely that a margin adds nothing.
  MeasuredPlan TryWalk(Effort effort, double margin, Ladder& ladder) {
    effort.walk_margin = margin;
    effort.walk_width = static_cast<uint32_t>(std::max(trial_.limit(), 6U) * (1 + (10 * margin)));
    return plans_.emplace_back(
        trial_.MeasureRung(effort, recall_ - kClearlyShort, kClearlySlower * trial_.scan_seconds(), ladder));
  }

  MeasuredPlan Cheapest() const {
    MeasuredPlan best{.seconds = trial_.scan_seconds()};
    for (const MeasuredPlan& plan : plans_) {
      if (plan.assured_recall >= recall_ && plan.seconds < best.seconds) best = plan;
    }
    return best;
  }

  // Well short of all but the very nearest wrong answers of the last trial, and no farther than a
  // right one was seen.
  double SafeStopDistance() const {
    constexpr double kMargin = 0.8;
    constexpr size_t kProbesPerToleratedMiss = 200;
    std::vector<double> wrong;
    double farthest_right = 0;
    for (const Outcome& outcome : trial_.outcomes()) {
      if (outcome.recall < 1) {
        wrong.push_back(outcome.reach);
      } else if (std::isfinite(outcome.reach)) {
        farthest_right = std::max(farthest_right, outcome.reach);
      }
    }
    std::ranges::sort(wrong);
    const size_t tolerated = trial_.outcomes().size() / kProbesPerToleratedMiss;
    return tolerated < wrong.size() ? std::min(farthest_right, kMargin * wrong[tolerated]) : farthest_right;
  }

  double ShareWithin(double distance) const {
    const auto within = std::ranges::count_if(trial_.outcomes(), [&](Outcome o) { return o.reach <= distance; });
    return static_cast<double>(within) / static_cast<double>(trial_.outcomes().size());
  }

  Trial& trial_;
  double recall_;
  std::vector<MeasuredPlan> plans_;
};

double MedianReach(const Probes& probes) {
  std::vector<double> reaches;
  for (const Probe& probe : probes) reaches.push_back(probe.truth.back().distance);
  std::ranges::sort(reaches);
  return reaches.empty() ? 0 : reaches[reaches.size() / 2];
}

double Remoteness(const PointSet& points, const Probes& queries, const Demand& demand, const Execution& execution) {
  constexpr size_t kProbes = 100;
  Probes own = NeighborProbes(points, demand.distance, kProbes);
  FindTruth(points, own, demand.limit, execution);
  // One step keeps the ratio finite among duplicates.
  return MedianReach(queries) / std::max(MedianReach(own), points.codebook().step());
}

bool HasDrifted(double then, double now) {
  constexpr double kFactor = 1.5;
  constexpr double kSlack = 0.1;
  return std::max(then, now) > (kFactor * std::min(then, now)) + kSlack;
}

}  // namespace

std::vector<Calibration> MeasureSelf(const PointSet& points, const SegmentIndex& index,
                                     const ResolvedDistance& distance, const Execution& execution) {
  const std::vector<Probes> kinds = SelfProbes(points, distance, kMeasuredLimits.back(), execution);
  if (kinds.empty()) return {};
  std::vector<Calibration> calibrations;
  for (const uint32_t limit : kMeasuredLimits) {
    Trial trial(points, index, kinds, limit, execution);
    Explorer explorer(trial, kDefaultRecall);
    explorer.Climb({.embedding_width = 1}, kHighestRecall);
    explorer.TryStopping(Effort::kAllEmbeddings);
    calibrations.push_back(std::move(explorer).Finish(distance));
  }
  return calibrations;
}

Calibration MeasureOn(VectorsView queries, const Segment& segment, const Demand& demand,
                      std::optional<double> remoteness, const Execution& execution) {
  const PointSet& points = *segment.points;
  const SegmentIndex& index = *segment.index;
  Probes probes = UserProbes(queries, demand.distance);
  FindTruth(points, probes, demand.limit, execution);
  if (probes.empty()) return {.distance = demand.distance, .limit = demand.limit};
  const double remoteness_here = Remoteness(points, probes, demand, execution);
  if (remoteness && HasDrifted(*remoteness, remoteness_here)) {
    return {.distance = demand.distance, .limit = demand.limit, .drifted = true};
  }
  Trial trial(points, index, {&probes, 1}, demand.limit, execution);
  Explorer explorer(trial, demand.recall);
  explorer.Climb({.embeddings = 0}, std::max(kHighestRecall, demand.recall));
  explorer.TryKnownMargin({.embedding_width = 1});
  explorer.TryStopping(index.embeddings.size());
  Calibration calibration = std::move(explorer).Finish(demand.distance);
  calibration.remoteness = remoteness_here;
  const Plan former = segment.PlanFor(demand).plan;
  calibration.former = former.effort ? trial.Measure(former) : MeasuredPlan{.seconds = trial.scan_seconds()};
  return calibration;
}

}  // namespace robustnn
