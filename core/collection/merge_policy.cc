#include "core/collection/merge_policy.h"

#include <algorithm>

namespace robustnn {
namespace {

// A merge takes in an older segment of up to this many times its own size.
constexpr size_t kAbsorbed = 2;
// A write copies at most this many points to coalesce.
constexpr size_t kMostCoalesced = 4096;

}  // namespace

size_t FirstToCoalesce(std::span<const SegmentShape> segments, size_t frozen) {
  size_t first = segments.size() - 1;
  size_t points = segments[first].points;
  for (; first > frozen; --first) {
    const SegmentShape& older = segments[first - 1];
    if (older.indexed || older.points > kAbsorbed * points || older.points + points > kMostCoalesced) break;
    points += older.points;
  }
  return first;
}

std::optional<BuildChoice> ChooseBuild(std::span<const SegmentShape> segments, const WriteHistory& history,
                                       const MergeTimes& times) {
  size_t first = segments.size();
  size_t points = 0;
  for (; first > 0 && !segments[first - 1].indexed; --first) points += segments[first - 1].points;
  if (points >= kFewestIndexedPoints) {
    for (; first > 0 && segments[first - 1].points <= kAbsorbed * points; --first) points += segments[first - 1].points;
    return BuildChoice{first, std::min(history.last_write + times.quiet, history.tail_due + times.overdue), true};
  }
  if (first < 2) return std::nullopt;
  return BuildChoice{0, history.last_write + std::max(times.settle, times.settle_builds * history.last_build), false};
}

}  // namespace robustnn
