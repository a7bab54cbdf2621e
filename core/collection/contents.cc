#include "core/collection/contents.h"

#include <algorithm>
#include <utility>

namespace robustnn {
namespace {

// Replaces a shared segment by a copy, and returns that.
Segment& Edit(std::shared_ptr<const Segment>& segment) {
  const auto copy = std::make_shared<Segment>(*segment);
  segment = copy;
  return *copy;
}

}  // namespace

size_t Contents::rows() const {
  size_t count = 0;
  for (const auto& segment : segments) count += segment->rows();
  return count;
}

size_t Contents::RecordBytes() const {
  size_t bytes = 0;
  for (const auto& segment : segments) bytes += segment->points->RecordBytes();
  for (const auto& [slot, tuning] : tunings) bytes += tuning->data.size();
  return bytes;
}

std::vector<Place> Contents::Locate(std::span<const std::string> ids) const {
  const std::vector<HashedId> hashed(ids.begin(), ids.end());
  std::vector<Place> places(ids.size());
  // Segment by segment, so that each one's table stays in cache.
  for (uint32_t index = 0; index < segments.size(); ++index) {
    const Segment& segment = *segments[index];
    for (size_t i = 0; i < ids.size(); ++i) {
      if (places[i].row != kNoRow) continue;
      const uint32_t row = segment.points->ids().Find(hashed[i]);
      if (row != kNoRow && Allows(segment.live.get(), row)) places[i] = {index, row};
    }
  }
  return places;
}

void Contents::Append(std::shared_ptr<const Segment> segment) {
  if (segment->points->sparse()) {
    RatingTally tally = ratings->tally;
    tally.Add(segment->points->ratings().values());
    ratings = std::make_shared<RatingState>(std::move(tally));
  }
  segments.push_back(std::move(segment));
}

size_t Contents::Remove(std::span<const std::string> ids) {
  std::map<uint32_t, RowSet> remaining;
  std::optional<RatingTally> tally;
  for (const Place place : Locate(ids)) {
    if (place.row == kNoRow) continue;
    if (!remaining.contains(place.segment)) {
      const Segment& segment = *segments[place.segment];
      remaining.emplace(place.segment, segment.live ? segment.live->allowed() : RowSet::All(segment.rows()));
    }
    RowSet& rows = remaining.at(place.segment);
    if (PointsAt(place).sparse() && rows.Contains(place.row)) {
      if (!tally) tally = ratings->tally;
      tally->Add(PointsAt(place).ratings()[place.row].values, -1);
    }
    rows.Remove(place.row);
  }
  if (tally) ratings = std::make_shared<RatingState>(*std::move(tally));
  size_t removed = 0;
  for (auto& [index, rows] : remaining) {
    Segment& segment = Edit(segments[index]);
    const size_t before = segment.size();
    segment.live = std::make_shared<RowMask>(std::move(rows));
    removed += before - segment.size();
  }
  return removed;
}

void Contents::Replace(size_t first, size_t end, Segment segment) {
  segments[first] = std::make_shared<Segment>(std::move(segment));
  segments.erase(segments.begin() + static_cast<ptrdiff_t>(first) + 1, segments.begin() + static_cast<ptrdiff_t>(end));
}

void Contents::Attach(uint64_t serial, Calibration calibration) {
  const auto found = std::ranges::find(segments, serial, [](const auto& segment) { return segment->serial; });
  if (found != segments.end()) Edit(*found).tuned.push_back(std::move(calibration));
}

void Contents::Detach(uint64_t stamp) {
  for (std::shared_ptr<const Segment>& segment : segments) {
    if (segment->tuned.empty()) continue;
    std::erase_if(Edit(segment).tuned, [&](const Calibration& tuned) { return tuned.tuning == stamp; });
  }
}

Segment Merge(Contents::Segments segments, const ResolvedDistance& distance) {
  if (segments.size() == 1 && !segments[0]->live) return {.points = segments[0]->points};
  std::vector<PointSet::Part> parts;
  for (const auto& segment : segments) parts.push_back({segment->points.get(), segment->live.get()});
  return {.points = std::make_shared<PointSet>(parts, distance)};
}

std::shared_ptr<const RowMask> StillLive(Contents::Segments then, Contents::Segments now) {
  if (std::ranges::equal(then, now, [](const auto& a, const auto& b) { return a->live == b->live; })) return nullptr;
  size_t rows = 0;
  for (const auto& segment : then) rows += segment->size();
  RowSet live(rows);
  size_t merged = 0;
  for (size_t i = 0; i < then.size(); ++i) {
    ForEachAllowed(then[i]->live.get(), then[i]->rows(), [&](uint32_t row) {
      if (Allows(now[i]->live.get(), row)) live.Add(merged);
      ++merged;
    });
  }
  return std::make_shared<RowMask>(std::move(live));
}

}  // namespace robustnn
