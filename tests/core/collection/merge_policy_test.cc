#include "core/collection/merge_policy.h"

#include <gtest/gtest.h>

#include <vector>

namespace robustnn::testing {
namespace {

using std::chrono::seconds;
using Shapes = std::vector<SegmentShape>;

// Replaces the segments from `first` on by one, and returns its size.
size_t MergeFrom(Shapes& segments, size_t first, bool indexed) {
  size_t points = 0;
  for (; segments.size() > first; segments.pop_back()) points += segments.back().points;
  segments.push_back({points, indexed});
  return points;
}

TEST(MergePolicy, ASmallTailIsLeftToTheScan) {
  EXPECT_FALSE(ChooseBuild(Shapes{{50'000, true}, {1999, false}}, {}, {}).has_value());
}

TEST(MergePolicy, ABuildWaitsForAPauseInWritesButNotForever) {
  const Shapes segments = {{5000, false}};
  const MergeTimes times{.quiet = seconds(1), .overdue = seconds(10)};
  const auto when = [&](seconds last_write) {
    return ChooseBuild(segments, {.last_write = Clock::time_point(last_write)}, times).value_or(BuildChoice()).when;
  };
  EXPECT_EQ(when(seconds(2)), Clock::time_point(seconds(3)));
  EXPECT_EQ(when(seconds(20)), Clock::time_point(seconds(10)));
}

TEST(MergePolicy, AnIdleCollectionSettlesIntoOneSegment) {
  const BuildChoice choice =
      ChooseBuild(Shapes{{90'000, true}, {9000, true}, {5, false}}, {}, {}).value_or(BuildChoice{.first = 9});
  EXPECT_EQ(choice.first, 0);
  EXPECT_FALSE(choice.urgent);
  EXPECT_EQ(choice.when, Clock::time_point(MergeTimes().settle));
}

TEST(MergePolicy, SettlingWaitsLongerTheLessItWouldGain) {
  const auto pause = [](size_t small) {
    return ChooseBuild(Shapes{{1'000'000, true}, {small, true}}, {}, {}).value().when;
  };
  EXPECT_EQ(pause(250'000), Clock::time_point(seconds(500)));
  EXPECT_GT(pause(2000), Clock::time_point(std::chrono::hours(3)));
}

TEST(MergePolicy, ASegmentIsRebuiltOnceAFifthOfItIsDeleted) {
  const auto choose = [](size_t deleted, bool tight) {
    return ChooseBuild(Shapes{{90'000, true}, {10'000 - deleted, true, deleted}, {5, false}}, {}, {}, tight).value();
  };
  EXPECT_FALSE(choose(2000, false).urgent);
  EXPECT_TRUE(choose(2001, false).urgent);
  EXPECT_EQ(choose(2001, false).first, 1);
  EXPECT_TRUE(choose(201, true).urgent);
}

TEST(MergePolicy, ATrickleOfWritesCostsNLogNAndLeavesFewSegments) {
  constexpr size_t kPoints = 500'000;
  Shapes segments;
  size_t indexed = 0;
  size_t most_segments = 0;
  for (size_t point = 0; point < kPoints; ++point) {
    segments.push_back({1, false});
    MergeFrom(segments, FirstToCoalesce(segments, 0), false);
    const std::optional<BuildChoice> choice = ChooseBuild(segments, {}, {});
    if (choice && choice->urgent) indexed += MergeFrom(segments, choice->first, true);
    most_segments = std::max(most_segments, segments.size());
  }
  EXPECT_LT(indexed, 10 * kPoints);
  EXPECT_LT(most_segments, 18);
}

TEST(MergePolicy, AWriteDoesNotCoalesceManyBytes) {
  EXPECT_EQ(FirstToCoalesce(Shapes{{.points = 2, .bytes = 4 << 20}, {.points = 1, .bytes = 9}, {.points = 1}}, 0), 1);
}

TEST(MergePolicy, AWriteLeavesTheSegmentsOfARunningBuildAlone) {
  EXPECT_EQ(FirstToCoalesce(Shapes{{1, false}, {1, false}, {1, false}}, 1), 1);
}

}  // namespace
}  // namespace robustnn::testing
