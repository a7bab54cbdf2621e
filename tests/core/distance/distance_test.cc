#include "core/distance/distance.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/distance/query.h"
#include "tests/core/datasets.h"

namespace robustnn::testing {
namespace {

using ::testing::HasSubstr;

uint32_t Ignored(const Distance& distance, size_t dimension) {
  return Resolve(distance, CoordinateNames(dimension)).value().ignore;
}

CoordinateNames Names() { return CoordinateNames::Create(3, std::vector<std::string>{"heat", "wind", "rain"}).value(); }
std::string Refusal(const Distance& distance) { return std::string(Resolve(distance, Names()).status().message()); }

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
  EXPECT_THAT(Refusal({.ignore = 3U}), HasSubstr("ignore is 3"));
  EXPECT_THAT(Refusal({.ignore = 2U, .mask = {"heat"}}), HasSubstr("ignore is 2"));
  EXPECT_THAT(Refusal({.ignore = IgnoreShare{1}}), HasSubstr("ignore_share is 1"));
  EXPECT_THAT(Refusal({.ignore = 1U, .costs = {{1, 1, 1}}}), HasSubstr("ignore and costs"));
  EXPECT_THAT(Refusal({.costs = {{1, 1}}}), HasSubstr("costs has 2 values"));
  EXPECT_THAT(Refusal({.costs = {{0.3, 0.3, 0.3}}}), HasSubstr("would drop every coordinate"));
  EXPECT_THAT(Refusal({.budget = 2}), HasSubstr("no costs"));
  EXPECT_THAT(Refusal({.mask = {"snow"}}), HasSubstr("unknown coordinate \"snow\""));
  EXPECT_THAT(Refusal({.mask = {"heat", "1", "rain"}}), HasSubstr("no coordinate to compare"));
}

TEST(Distance, NumbersOutOfRangeAreRefusedByName) {
  for (const double bad : {-1.0, double{NAN}, kInfinity}) {
    EXPECT_THAT(Refusal({.p = bad}), HasSubstr("p is"));
    EXPECT_THAT(Refusal({.costs = {{1, bad, 1}}}), HasSubstr("costs has"));
    EXPECT_THAT(Refusal({.costs = {{1, 1, 1}}, .budget = bad}), HasSubstr("budget is"));
    EXPECT_THAT(Refusal({.weights = {.named = {{"rain", bad}}}}), HasSubstr("weights has"));
    EXPECT_THAT(Refusal({.min_overlap = bad}), HasSubstr("min_overlap is"));
    EXPECT_THAT(Refusal({.missing_gap = -std::abs(bad)}), HasSubstr("missing_gap is"));
  }
}

TEST(Distance, AnOverrideKeepsTheFieldsNotGivenAndSwapsCostsForIgnore) {
  const ResolvedDistance base =
      Resolve({.p = 2, .ignore = 1U, .weights = {{2, 3, 4}}, .missing_gap = 5.0}, Names()).value();
  const ResolvedDistance priced =
      Resolve({.costs = {{1, 1, 1}}, .weights = {.named = {{"wind", 7}}}, .mask = {"2"}}, Names(), base).value();
  EXPECT_EQ(priced.p, 2);
  EXPECT_EQ(priced.ignore, 0);
  EXPECT_EQ(*priced.weights, std::vector<double>({2, 7, 0}));
  EXPECT_EQ(priced.missing_gap, 5);
  EXPECT_EQ(Resolve({.ignore = 1U, .weights = {{2, 3, 4}}}, Names(), priced).value(), base);
  EXPECT_FALSE(Resolve({.missing_gap = SkipMissing()}, Names(), base).value().missing_gap.has_value());
}

double Between(const std::vector<float>& query, const std::vector<float>& point, const Distance& distance) {
  return Query(VectorsView::Of(query, query.size()), 0, Resolve(distance, CoordinateNames(query.size())).value())
      .ScoreOf(point.data())
      .distance;
}

TEST(Query, GivesTheWorkedBudgetedDistances) {
  const Distance priced{.costs = {{0.5, 0.5, 0.8, 0.3}}};
  EXPECT_EQ(Between({1, 2, 5, 5}, {1, 4, 0, 3}, priced), 4);
  EXPECT_EQ(Between({1, 2, 5, 5}, {3, 2, 4, 2}, priced), 1);
  EXPECT_EQ(Between({1, 2, 5, 5}, {4, 6, 3, 4}, priced), 3);
}

TEST(Query, SixSixthsFitOneBudget) {
  EXPECT_EQ(Between({1, 2, 3, 4, 5, 6, 7}, std::vector<float>(7), {.costs = {std::vector(7, 1.0 / 6)}}), 1);
}

TEST(Query, IsRefusedIfItCouldDropEverythingOrNotItsInfinities) {
  const auto refusal = [](const Table& query) {
    return std::string(Query(query.View(), 0, {.ignore = 1}).Check().message());
  };
  EXPECT_THAT(refusal({3, {NAN, NAN, NAN}}), HasSubstr("no usable coordinate"));
  EXPECT_THAT(refusal({3, {NAN, NAN, 1}}), HasSubstr("would drop every one"));
  EXPECT_THAT(refusal({3, {INFINITY, -INFINITY, 1}}), HasSubstr("more infinite values"));
  EXPECT_EQ(refusal({3, {INFINITY, NAN, 1}}), "");
}

TEST(Query, ADroppedSpikeLeavesNoTrace) {
  const std::vector<float> query = {1e30F, 0.25F, 0.5F};
  const std::vector<float> point = {0, 0, 0};
  EXPECT_EQ(Query(VectorsView::Of(query, 3), 0, {.ignore = 1}).ScoreOf(point.data()).distance, 0.75);
}

void ExpectClose(double found, double expected) {
  if (expected == kInfinity) {
    EXPECT_EQ(found, expected);
  } else {
    EXPECT_NEAR(found, expected, 1e-9 * expected);
  }
}

// What is left after the listed gaps are dropped must be the distance, and they must be affordable.
void ExpectExplained(const Query& query, std::span<const float> point, const Score& score) {
  ResolvedDistance rest = query.distance();
  std::vector<float> mended(point.begin(), point.end());
  std::vector<float> target(query.values().begin(), query.values().end());
  double price = 0;
  for (const auto& [coordinate, gap] : query.Explain(point.data())) {
    price += rest.costs ? rest.costs->prices()[coordinate] : 1;
    mended[coordinate] = target[coordinate] = 0;
    EXPECT_GT(gap, 0);
  }
  EXPECT_LE(price, rest.costs ? rest.costs->budget() : query.ignore());
  rest = {.p = rest.p, .weights = rest.weights, .missing_gap = rest.missing_gap.value_or(0)};
  ExpectClose(ReferenceScore(target, mended, rest).distance * query.Scale(query.usable() - score.overlap),
              score.distance);
}

TEST(Query, ScoresAndExplanationsAgreeWithTheReferenceUnderAnyOptions) {
  ForEachTargetAndSeed(1500, [](Random& random) {
    const size_t dimension = random.Chance(0.6) ? random.Between(1, 8) : random.Dimension();
    const bool bytes = random.Chance(0.4);
    Table points = AwkwardTable(random, 2, dimension, bytes);
    Table queries = AwkwardQueries(random, points, 2);
    if (!bytes) Blank(random, points, random.OneOf({0.0, 0.3}), random.OneOf({0.0, 0.05}));
    Blank(random, queries, random.OneOf({0.0, 0.0, 0.3}), random.OneOf({0.0, 0.0, 0.05}));
    const ResolvedDistance distance = Resolve(AnyDistance(random, dimension), CoordinateNames(dimension)).value();
    const PointSet stored(bytes ? ElementType::kUint8 : ElementType::kFloat32, RowIds(0, 2), points.View(), {});
    for (size_t row = 0; row < 2; ++row) {
      const Query query(queries.View(), row, distance);
      if (!query.Check().ok()) continue;
      const Score expected = ReferenceScore(queries.Row(row), points.Row(row), distance);
      const Score score = stored.ScoreOf(query, row);
      ExpectClose(score.distance, expected.distance);
      if (expected.distance == kInfinity) continue;
      ExpectClose(score.untrimmed, expected.untrimmed);
      EXPECT_EQ(score.overlap, expected.overlap);
      ExpectExplained(query, points.Row(row), score);
    }
  });
}

}  // namespace
}  // namespace robustnn::testing
