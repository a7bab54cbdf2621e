#ifndef ROBUSTNN_CORE_COLLECTION_MERGE_POLICY_H_
#define ROBUSTNN_CORE_COLLECTION_MERGE_POLICY_H_

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>

// When points are indexed and segments merged. Segments are listed oldest first: the indexed ones,
// then the tail. Each choice is a suffix of that list, to be replaced by one segment.
namespace robustnn {

using Clock = std::chrono::steady_clock;

// Fewer points than this are scanned as fast as an index could search them.
inline constexpr size_t kFewestIndexedPoints = 2000;

struct SegmentShape {
  // The live ones.
  size_t points = 0;
  bool indexed = false;
  size_t deleted = 0;
  size_t bytes = 0;
};

struct MergeTimes {
  // Writes must pause this long before a build starts, so that a bulk load is indexed once.
  Clock::duration quiet = std::chrono::milliseconds(250);
  // Writes that never pause are indexed this long after a build became due.
  Clock::duration overdue = std::chrono::seconds(15);
  // After this long without writes, everything is merged into one segment.
  Clock::duration settle = std::chrono::seconds(60);
  // The pause must also last this many times as long as that merge would take, to keep such merges rare.
  int settle_builds = 4;
};

struct WriteHistory {
  Clock::time_point last_write;
  // When an urgent build became due.
  Clock::time_point due;
  // In the last build, or else a typical figure.
  Clock::duration build_per_point = std::chrono::microseconds(100);
};

struct BuildChoice {
  size_t first = 0;
  Clock::time_point when;
  // Whether unindexed or deleted points wait for it.
  bool urgent = false;
};

// The first of the small tail segments that a write should merge at once, which keeps the tail of
// a trickle of writes to a few segments. Segments before `frozen` are left alone.
size_t FirstToCoalesce(std::span<const SegmentShape> segments, size_t frozen);

// The next index build, if any is called for. A build absorbs the segments that are not much
// larger than it, so each point is indexed a logarithmic number of times. It also takes in any segment
// of which a fifth is deleted, or a fiftieth when `memory_is_tight`.
std::optional<BuildChoice> ChooseBuild(std::span<const SegmentShape> segments, const WriteHistory& history,
                                       const MergeTimes& times, bool memory_is_tight = false);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_MERGE_POLICY_H_
