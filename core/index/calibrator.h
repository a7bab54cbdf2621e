#ifndef ROBUSTNN_CORE_INDEX_CALIBRATOR_H_
#define ROBUSTNN_CORE_INDEX_CALIBRATOR_H_

#include <optional>
#include <vector>

#include "core/distance/vectors.h"
#include "core/index/calibration.h"
#include "core/index/segment.h"

// Finds out what effort a segment needs, by trying plans against the exact scan. The result of a
// cancelled call must be discarded.
namespace robustnn {

// Measures plans that search every embedding, on probes made from the segment's own points, for a
// few limits in ascending order.
std::vector<Calibration> MeasureSelf(const PointSet& points, const SegmentIndex& index,
                                     const ResolvedDistance& distance, const Execution& execution);

// Measures on a user's queries, and also tries plans that search fewer embeddings or none.
// `segment` must have an index. Queries that are far from `remoteness` are only marked as drifted.
Calibration MeasureOn(VectorsView queries, const Segment& segment, const Demand& demand,
                      std::optional<double> remoteness, const Execution& execution);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_CALIBRATOR_H_
