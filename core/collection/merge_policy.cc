#include "core/collection/merge_policy.h"

#include <algorithm>

namespace robustnn {
namespace {

// A merge takes in an older segment of up to this many times its own size.
constexpr size_t kAbsorbed = 2;
// A write takes in more, since copying is cheap and each segment costs every search a microsecond.
constexpr size_t kCoalesced = 8;
// A write copies at most this much to coalesce, since other writes wait for it.
constexpr size_t kMostCoalesced = 4096;
constexpr size_t kMostCoalescedBytes = size_t{4} << 20;
constexpr size_t kRowsPerDeleted = 5;
constexpr size_t kTightRowsPerDeleted = 50;
// The usual pause settles a collection whose later segments hold at least one point in this many.
constexpr size_t kSettledShare = 16;
constexpr size_t kMostPatience = 1000;

size_t PointsIn(std::span<const SegmentShape> segments) {
  size_t points = 0;
  for (const SegmentShape& segment : segments) points += segment.points;
  return points;
}

}  // namespace

size_t FirstToCoalesce(std::span<const SegmentShape> segments, size_t frozen) {
  size_t first = segments.size() - 1;
  size_t points = segments[first].points;
  size_t bytes = segments[first].bytes;
  for (; first > frozen; --first) {
    const SegmentShape& older = segments[first - 1];
    if (older.indexed || older.points > kCoalesced * points || older.points + points > kMostCoalesced) break;
    bytes += older.bytes;
    if (bytes > kMostCoalescedBytes) break;
    points += older.points;
  }
  return first;
}

std::optional<BuildChoice> ChooseBuild(std::span<const SegmentShape> segments, const WriteHistory& history,
                                       const MergeTimes& times, bool memory_is_tight) {
  const size_t tail = std::ranges::find(segments, false, &SegmentShape::indexed) - segments.begin();
  const size_t rows_per_deleted = memory_is_tight ? kTightRowsPerDeleted : kRowsPerDeleted;
  const auto wasteful = [&](const SegmentShape& s) { return s.deleted * rows_per_deleted > s.points + s.deleted; };
  size_t first = std::ranges::find_if(segments, wasteful) - segments.begin();
  if (first < segments.size() || PointsIn(segments.subspan(tail)) >= kFewestIndexedPoints) {
    first = std::min(first, tail);
    size_t points = PointsIn(segments.subspan(first));
    for (; first > 0 && segments[first - 1].points <= kAbsorbed * points; --first) points += segments[first - 1].points;
    return BuildChoice{first, std::min(history.last_write + times.quiet, history.due + times.overdue), true};
  }
  if (tail < 2) return std::nullopt;
  const size_t points = PointsIn(segments);
  const Clock::duration pause =
      std::max<Clock::duration>(times.settle, times.settle_builds * history.build_per_point * points);
  // The less there is to merge in, the longer the wait, so that a trickle does not rebuild everything at each pause.
  const size_t patience =
      std::max<size_t>(1, points / (kSettledShare * std::max<size_t>(1, points - segments[0].points)));
  return BuildChoice{0, history.last_write + (pause * static_cast<int>(std::min(patience, kMostPatience))), false};
}

}  // namespace robustnn
