#include "core/distance/knapsack.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/distance/query.h"
#include "tests/core/properties.h"

namespace robustnn::testing {
namespace {

// By dynamic programming over whole prices.
double LeastLeft(std::span<const KnapsackItem> items, size_t room) {
  std::vector<double> most(room + 1);
  double total = 0;
  for (const KnapsackItem& item : items) {
    total += item.value;
    const auto price = static_cast<size_t>(item.price);
    for (size_t left = room; left >= price; --left) most[left] = std::max(most[left], most[left - price] + item.value);
  }
  return total - most[room];
}

double Left(std::span<const KnapsackItem> items, size_t room) {
  double value = 0;
  double price = 0;
  for (const KnapsackItem& item : items) {
    value += item.taken ? 0 : item.value;
    price += item.taken ? item.price : 0;
  }
  EXPECT_LE(price, room);
  return value;
}

std::vector<KnapsackItem> RandomItems(Random& random, size_t count, size_t dearest) {
  std::vector<KnapsackItem> items(count);
  for (KnapsackItem& item : items) {
    item = {static_cast<double>(random.Between(1, 1000)), static_cast<double>(random.Between(1, dearest))};
  }
  return items;
}

TEST(Knapsack, FindsTheBestChoiceAndWithoutStepsOneWithinTwiceIt) {
  ForEachSeed(1000, [](Random& random) {
    std::vector<KnapsackItem> items = RandomItems(random, random.Between(0, 30), random.OneOf<size_t>({1, 3, 60}));
    const size_t room = random.Between(0, 200);
    const double least = LeastLeft(items, room);
    EXPECT_FALSE(SolveKnapsack(items, static_cast<double>(room), 0, 0));
    EXPECT_LE(Left(items, room), 2 * least);
    EXPECT_TRUE(SolveKnapsack(items, static_cast<double>(room), 0, SIZE_MAX));
    EXPECT_EQ(Left(items, room), least);
  });
}

TEST(Knapsack, FewDistinctPricesNeedFewStepsEvenWhenValuesFollowThem) {
  std::vector<KnapsackItem> items(100, {4, 4});
  items.resize(200, {6, 6});
  EXPECT_TRUE(SolveKnapsack(items, 101, 0, 100'000));
  EXPECT_EQ(Left(items, 101), 900);
}

TEST(Budget, ManyCoordinatesGetTheDistanceOfDynamicProgramming) {
  ForEachSeed(200, [](Random& random) {
    const std::vector<KnapsackItem> items = RandomItems(random, random.Between(100, 300), 60);
    const size_t room = random.Between(100, 1500);
    Distance distance{.budget = static_cast<double>(room)};
    std::vector<float> query;
    for (const KnapsackItem& item : items) {
      query.push_back(static_cast<float>(item.value));
      distance.costs.values.push_back(item.price);
    }
    const Query priced(VectorsView::Of(query, query.size()), 0,
                       Resolve(distance, CoordinateNames(query.size())).value());
    EXPECT_EQ(priced.ScoreOf(std::vector<float>(query.size()).data()).distance, LeastLeft(items, room));
  });
}

// Gaps that equal even prices, under an odd budget, leave the bound nothing to prune.
TEST(Budget, AHardPairGetsAnAffordableAnswerWithItsFactor) {
  Random random(1);
  Distance distance{.budget = 1.000001};
  std::vector<float> query;
  for (int i = 0; i < 100; ++i) {
    query.push_back(static_cast<float>(2 * random.Between(20'000, 40'000)));
    distance.costs.values.push_back(query.back() / 1e6);
  }
  const Score score = Query(VectorsView::Of(query, 100), 0, Resolve(distance, CoordinateNames(100)).value())
                          .ScoreOf(std::vector<float>(100).data());
  const double least = std::reduce(query.begin(), query.end(), 0.0) - 1'000'000;
  EXPECT_GT(score.within_factor, 1);
  EXPECT_LT(score.within_factor, 1.01);
  EXPECT_GE(score.distance, least);
  EXPECT_LE(score.distance / score.within_factor, least);
}

}  // namespace
}  // namespace robustnn::testing
