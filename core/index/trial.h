#ifndef ROBUSTNN_CORE_INDEX_TRIAL_H_
#define ROBUSTNN_CORE_INDEX_TRIAL_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/index/plan.h"
#include "core/index/probes.h"
#include "core/index/segment_index.h"

namespace robustnn {

// How one probe fared.
struct Outcome {
  double recall = 1;
  // The distance of the last result; infinite if the probe went on to the scan.
  double reach = 0;
};

// What is known of walks that differ only in margin and width: the least margin with which each probe's walk
// found everything. It is taken to with a larger one too, while the sample bears that out.
using Ladder = std::vector<double>;

// Tries plans on probes whose truth is known; each kind has at least one. Holds references to its arguments.
class Trial {
 public:
  Trial(const PointSet& points, const SegmentIndex& index, std::span<const Probes> kinds, uint32_t limit,
        const Execution& execution);

  uint32_t limit() const { return limit_; }
  bool cancelled() const { return execution_.cancellation.Requested(); }
  // Processor time that the scan takes for a query alone, and for each query of a large batch.
  double scan_seconds() const { return scan_seconds_; }
  double shared_scan_seconds() const { return shared_scan_seconds_; }

  // Plans are for queries that lack about as many coordinates as the probes do.
  // Recall is that of the kind of probe that did worst.
  MeasuredPlan Measure(const Plan& plan);
  // The same with less work, for one of a series of walks. Time is taken from a sample of the probes. So is recall,
  // which then assures less, if the sample falls short of `least_recall` or takes over `most_seconds` a probe.
  MeasuredPlan MeasureRung(const Effort& effort, double least_recall, double most_seconds, Ladder& ladder);
  // Those of the last Measure, kind after kind.
  std::span<const Outcome> outcomes() const { return outcomes_; }

 private:
  double TimeScan(size_t queries, size_t together) const;
  Outcome Run(const Plan& plan, const Probe& probe) const;
  Plan Fitted(Plan plan) const;
  // Runs the probes that `chosen` accepts, and returns the processor time.
  double RunSome(const Plan& plan, absl::FunctionRef<bool(size_t)> chosen);
  // Runs every `stride`-th probe, and measures the plan on those.
  MeasuredPlan MeasureEvery(const Plan& plan, size_t stride);
  void SetRecalls(size_t stride, MeasuredPlan& measured) const;

  const PointSet& points_;
  const SegmentIndex& index_;
  std::span<const Probes> kinds_;
  uint32_t limit_;
  const Execution& execution_;
  std::vector<const Probe*> probes_;
  std::vector<Outcome> outcomes_;
  size_t most_missing_;
  double scan_seconds_;
  double shared_scan_seconds_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_TRIAL_H_
