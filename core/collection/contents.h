#ifndef ROBUSTNN_CORE_COLLECTION_CONTENTS_H_
#define ROBUSTNN_CORE_COLLECTION_CONTENTS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/collection/rating_state.h"
#include "core/collection/tuning.h"
#include "core/index/segment.h"

namespace robustnn {

// Where a point is. Its row is kNoRow if it is nowhere.
struct Place {
  uint32_t segment = 0;
  uint32_t row = kNoRow;
};

// A collection at one moment. A change edits a copy, which shares whatever it leaves alone; once
// published, contents never change, and whoever holds them keeps their segments alive.
struct Contents {
  using Segments = std::span<const std::shared_ptr<const Segment>>;

  // Oldest first: the indexed segments, then the tail. An id is live in at most one.
  std::vector<std::shared_ptr<const Segment>> segments;
  // By slot.
  std::map<uint8_t, std::shared_ptr<const Tuning>> tunings;
  std::shared_ptr<const RatingState> ratings = std::make_shared<RatingState>();

  // Deleted ones too.
  size_t rows() const;
  // What the ids, payloads, ratings and tunings take.
  size_t RecordBytes() const;

  std::vector<Place> Locate(std::span<const std::string> ids) const;
  const PointSet& PointsAt(Place place) const { return *segments[place.segment]->points; }

  // Adds points whose ids are not live here.
  void Append(std::shared_ptr<const Segment> segment);
  // Marks the points with these ids as deleted, and returns how many there were.
  size_t Remove(std::span<const std::string> ids);
  // Puts one segment in the place of those from `first` to below `end`.
  void Replace(size_t first, size_t end, Segment segment);
  // Gives the segment with this serial, if it is still there, one more tuned calibration.
  void Attach(uint64_t serial, Calibration calibration);
  // Removes the calibrations made for the tuning with this stamp.
  void Detach(uint64_t stamp);
};

// The live points of `segments`, of which there is at least one, with no index.
Segment Merge(Contents::Segments segments, const ResolvedDistance& distance);

// The rows of the merge of `then` that are still live in `now`, the same segments after more deletes.
std::shared_ptr<const RowMask> StillLive(Contents::Segments then, Contents::Segments now);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_CONTENTS_H_
