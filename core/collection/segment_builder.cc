#include "core/collection/segment_builder.h"

#include <random>
#include <utility>

#include "core/collection/merge_policy.h"
#include "core/index/calibrator.h"

namespace robustnn {

void Seal(Segment& segment, const Schema& schema, const Execution& execution, BuildProgress& progress) {
  const PointSet& points = *segment.points;
  const double delta = schema.settings.delta;
  if (points.size() < kFewestIndexedPoints) return;
  segment.merged = points.sparse();
  if (segment.merged) return;
  if (schema.settings.profile == Profile::kGuaranteed) {
    // The promise is over this seed, so it must not follow from the points.
    const GuaranteedIndex::Settings settings{schema.GuaranteeAt(points.size()).embeddings, delta,
                                             std::random_device()()};
    segment.guaranteed = std::make_shared<GuaranteedIndex>(points, schema.distance, settings, execution, progress);
    return;
  }
  std::optional<SegmentIndex> index = BuildIndex(points, schema.distance, delta, execution, progress);
  if (!index) return;
  segment.index = std::make_shared<SegmentIndex>(std::move(*index));
  segment.measured = MeasureSelf(points, *segment.index, schema.distance, execution);
}

Calibration MeasureTuning(const Tuning& tuning, const Segment& segment, const Execution& execution) {
  Calibration calibration =
      MeasureOn(tuning.Queries(segment.points->dimension()), segment, tuning.demand, tuning.remoteness, execution);
  calibration.tuning = tuning.stamp;
  return calibration;
}

}  // namespace robustnn
