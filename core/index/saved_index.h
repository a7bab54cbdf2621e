#ifndef ROBUSTNN_CORE_INDEX_SAVED_INDEX_H_
#define ROBUSTNN_CORE_INDEX_SAVED_INDEX_H_

#include <iosfwd>
#include <optional>
#include <vector>

#include "core/index/calibration.h"
#include "core/index/refill.h"
#include "core/index/segment.h"

// What a segment took time to work out, as bytes. The readers trust what they are given, so it must have
// passed a checksum. Calibrations come back without their distances. All four throw if the stream fails.
namespace robustnn {

struct SavedIndex {
  Refill points;
  SegmentIndex index;
  std::vector<Calibration> measured;
};

// The ids, codes, graphs and measured plans of a segment that has an index.
void WriteIndex(const Segment& segment, std::ostream& out);
void WriteCalibrations(const std::vector<Calibration>& calibrations, std::ostream& out);

// Nothing, or none, if another version of the engine wrote it.
std::optional<SavedIndex> ReadIndex(std::istream& in);
std::vector<Calibration> ReadCalibrations(std::istream& in);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_SAVED_INDEX_H_
