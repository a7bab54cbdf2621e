#include "core/index/trial.h"

#include <gtest/gtest.h>

#include "core/collection/catalog.h"
#include "tests/core/datasets.h"

namespace robustnn::testing {
namespace {

TEST(Trial, RungsAssureWhatAMeasurementOnEveryProbeDoes) {
  Random random(1);
  Catalog catalog(EagerEngine());
  const auto contents = Load(catalog, NoiseTable(random, 4000, 24), 2)->contents();
  const Segment& segment = *contents->segments[0];
  const Cancellation never;
  const Execution execution{Workers::Serial(), never};
  const std::vector<Probes> kinds = SelfProbes(*segment.points, segment.measured[0].distance, 10, execution);
  Trial trial(*segment.points, *segment.index, kinds, 10, execution);
  Ladder ladder;
  // Up and then down, as a climb goes.
  for (const double margin : {0.01, 0.03, 0.08, 0.05, 0.02}) {
    const Effort effort{.embeddings = 0, .walk_width = 10, .walk_margin = margin};
    const MeasuredPlan full = trial.Measure({.effort = effort, .scan = false});
    EXPECT_NEAR(trial.MeasureRung(effort, 0, kInfinity, ladder).assured_recall, full.assured_recall, 0.005);
    EXPECT_LT(trial.MeasureRung(effort, 0, 0, ladder).assured_recall, full.recall);
  }
}

}  // namespace
}  // namespace robustnn::testing
