#include "core/distance/distance.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/distance/query.h"
#include "tests/core/datasets.h"

namespace robustnn::testing {
namespace {

using ::testing::HasSubstr;

uint32_t Ignored(const Distance& distance, size_t dimension) { return Resolve(distance, dimension).value().ignore; }
std::string Refusal(const Distance& distance) { return std::string(Resolve(distance, 10).status().message()); }

TEST(Distance, DefaultIgnoresFivePercentButNothingOfFewCoordinates) {
  EXPECT_EQ(Ignored({}, 7), 0);
  EXPECT_EQ(Ignored({}, 8), 1);
  EXPECT_EQ(Ignored({}, 784), 39);
}

TEST(Distance, SharesRoundDownAsDecimalsDo) {
  for (uint32_t percent = 0; percent < 100; ++percent) {
    EXPECT_EQ(Ignored({.ignore = IgnoreShare{percent / 100.0}}, 100), percent);
    EXPECT_EQ(Ignored({.ignore = IgnoreShare{percent / 100.0}}, 784), percent * 784 / 100);
  }
}

TEST(Distance, RefusalsNameTheField) {
  EXPECT_THAT(Refusal({.ignore = 10U}), HasSubstr("ignore is 10"));
  EXPECT_THAT(Refusal({.ignore = IgnoreShare{1}}), HasSubstr("ignore_share is 1"));
  EXPECT_THAT(Refusal({.ignore = IgnoreShare{NAN}}), HasSubstr("ignore_share is nan"));
  EXPECT_THAT(Refusal({.p = NAN}), HasSubstr("p is nan"));
}

TEST(Distance, OverrideKeepsTheFieldsNotGiven) {
  const Distance base{.p = 2, .ignore = 3U};
  EXPECT_EQ(Resolve(Override(base, {.ignore = 0U}), 10).value(), (ResolvedDistance{.p = 2, .ignore = 0}));
  EXPECT_EQ(Resolve(Override(base, {.p = 1}), 10).value(), (ResolvedDistance{.p = 1, .ignore = 3}));
}

TEST(Query, ADroppedSpikeLeavesNoTrace) {
  const std::vector<float> query = {1e30F, 0.25F, 0.5F};
  const std::vector<float> point = {0, 0, 0};
  EXPECT_EQ(Query(VectorsView::Of(query, 3), 0, {.ignore = 1}).ScoreOf(point.data()).distance, 0.75);
}

TEST(Query, ScoresEqualTheSortedReference) {
  ForEachTargetAndSeed(400, [](Random& random) {
    const size_t dimension = random.Dimension();
    const bool bytes = random.Chance(0.5);
    const Table points = AwkwardTable(random, 4, dimension, bytes);
    const Table queries = AwkwardQueries(random, points, 4);
    const ResolvedDistance distance{.p = random.OneOf({1.0, 2.0}),
                                    .ignore = static_cast<uint32_t>(random.Between(0, dimension - 1))};
    const PointSet stored(bytes ? ElementType::kUint8 : ElementType::kFloat32, RowIds(0, 4), points.View(), distance);
    for (size_t row = 0; row < 4; ++row) {
      const Score expected = ReferenceScore(queries.Row(row), points.Row(row), distance);
      const Score score = stored.ScoreOf(Query(queries.View(), row, distance), row);
      EXPECT_NEAR(score.distance, expected.distance, 1e-12 * expected.distance);
      EXPECT_NEAR(score.untrimmed, expected.untrimmed, 1e-12 * expected.untrimmed);
      EXPECT_EQ(score.cut, expected.cut);
    }
  });
}

}  // namespace
}  // namespace robustnn::testing
