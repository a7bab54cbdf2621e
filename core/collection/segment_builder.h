#ifndef ROBUSTNN_CORE_COLLECTION_SEGMENT_BUILDER_H_
#define ROBUSTNN_CORE_COLLECTION_SEGMENT_BUILDER_H_

#include <optional>

#include "core/collection/schema.h"
#include "core/collection/tuning.h"
#include "core/index/build_progress.h"
#include "core/index/segment.h"

// The long work on one segment. The result of a cancelled call must be discarded.
namespace robustnn {

// Gives a segment the index of its collection's profile, unless it is too small to gain by one.
void Seal(Segment& segment, const Schema& schema, const Execution& execution, BuildProgress& progress);

// Measures an indexed segment on the queries of a tuning.
Calibration MeasureTuning(const Tuning& tuning, const Segment& segment, const Execution& execution);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_SEGMENT_BUILDER_H_
