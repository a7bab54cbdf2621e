#include "core/collection/reassembly.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace robustnn {
namespace {

constexpr size_t kTailSegmentBytes = size_t{8} << 20;

Segment Revive(SavedSegment saved, const Contents& contents, const ResolvedDistance& distance) {
  auto [points, placed] = std::move(saved.saved.points).Finish();
  Segment segment{.points = std::make_shared<PointSet>(std::move(points)),
                  .live = std::make_shared<RowMask>(std::move(placed)),
                  .index = std::make_shared<SegmentIndex>(std::move(saved.saved.index)),
                  .serial = saved.serial,
                  .measured = std::move(saved.saved.measured)};
  if (segment.size() == segment.rows()) segment.live = nullptr;
  for (Calibration& measured : segment.measured) measured.distance = distance;
  for (const auto& [slot, tuning] : contents.tunings) {
    const auto tuned = std::ranges::find(saved.tuned, tuning->stamp, &Calibration::tuning);
    if (tuned != saved.tuned.end()) segment.tuned.emplace_back(*tuned).distance = tuning->demand.distance;
  }
  return segment;
}

}  // namespace

std::shared_ptr<const Segment> TailSegment(PointBatch points, const Schema& schema) {
  const VectorsView vectors = points.vectors();
  if (vectors.sparse()) {
    return std::make_shared<Segment>(Segment{
        .points = std::make_shared<PointSet>(std::move(points.ids), vectors, schema.settings.center, points.payloads)});
  }
  return std::make_shared<Segment>(
      Segment{.points = std::make_shared<PointSet>(points.type, std::move(points.ids), vectors, schema.distance,
                                                   points.payloads)});
}

Reassembly::Reassembly(const Schema& schema, std::vector<SavedSegment> saved)
    : schema_(schema), saved_(std::move(saved)), unplaced_(schema.EmptyBatch()) {}

void Reassembly::Take(const PointBatch& points) {
  for (size_t row = 0; row < points.size(); ++row) {
    const HashedId id(points.ids[row]);
    const VectorsView vector = points.vectors().Rows(row, 1);
    const auto takes = [&](SavedSegment& segment) {
      return segment.saved.points.Place(id, vector, points.payloads[row]);
    };
    if (std::ranges::none_of(saved_, takes))
      unplaced_bytes_ += unplaced_.Add(points.ids[row], vector, points.payloads[row]);
  }
  if (unplaced_bytes_ >= kTailSegmentBytes) FlushTail();
}

void Reassembly::FlushTail() {
  unplaced_bytes_ = 0;
  if (unplaced_.size() > 0) tail_.push_back(TailSegment(std::exchange(unplaced_, schema_.EmptyBatch()), schema_));
}

void Reassembly::Finish(Contents& contents) && {
  for (SavedSegment& saved : saved_) {
    Segment segment = Revive(std::move(saved), contents, schema_.distance);
    if (segment.size() > 0) contents.segments.push_back(std::make_shared<Segment>(std::move(segment)));
  }
  std::ranges::sort(contents.segments, std::greater(), [](const auto& segment) { return segment->size(); });
  FlushTail();
  for (std::shared_ptr<const Segment>& segment : tail_) contents.Append(std::move(segment));
}

}  // namespace robustnn
