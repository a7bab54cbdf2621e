#include "core/index/trial.h"

#include <gtest/gtest.h>

#include "core/collection/catalog.h"
#include "tests/core/datasets.h"

namespace robustnn::testing {
namespace {

void ExpectRungsToAssureWhatEveryProbeDoes(const Table& points) {
  // One thread builds the same graph every time.
  Catalog catalog(EagerEngine(1));
  const auto contents = Load(catalog, points, 2)->contents();
  const Segment& segment = *contents->segments[0];
  const Cancellation never;
  const Execution execution{Workers::Serial(), never};
  const std::vector<Probes> kinds = SelfProbes(*segment.points, segment.measured[0].distance, 10, execution);
  Trial trial(*segment.points, *segment.index, kinds, 10, execution);
  Trial twin(*segment.points, *segment.index, kinds, 10, execution);
  Ladder ladder;
  // Up and then down, as a climb goes.
  for (const double margin : {0.01, 0.03, 0.08, 0.5, 0.05, 0.02}) {
    const Effort effort{.embeddings = 0, .walk_width = 10, .walk_margin = margin};
    const MeasuredPlan full = twin.Measure({.effort = effort, .scan = false});
    EXPECT_NEAR(trial.MeasureRung(effort, 0, kInfinity, ladder).assured_recall, full.assured_recall, 0.01);
  }
}

TEST(Trial, RungsAssureWhatEveryProbeDoes) {
  Random random(1);
  ExpectRungsToAssureWhatEveryProbeDoes(NoiseTable(random, 4000, 24));
}

// Narrow walks give way to the scan here.
TEST(Trial, RungsAssureWhatEveryProbeDoesInClustersThatTheCodesBlur) {
  Random random(2);
  const Table centres = NoiseTable(random, 100, 24);
  Table points = NoiseTable(random, 4000, 24);
  for (size_t i = 0; i < points.values.size(); ++i)
    points.values[i] = centres.values[i % centres.values.size()] + (points.values[i] / 60);
  ExpectRungsToAssureWhatEveryProbeDoes(points);
}

}  // namespace
}  // namespace robustnn::testing
