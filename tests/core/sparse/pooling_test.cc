#include "core/sparse/pooling.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/core/sparse/rating_sets.h"

namespace robustnn::testing {
namespace {

using Dense = std::vector<double>;

constexpr size_t kItems = 150;
constexpr RatingScale kScale = {.lowest = 1, .highest = 5, .indifferent = 1.7F};

double Dot(const Dense& a, const Dense& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

Dense Mix(const std::vector<Dense>& rows, const Dense& weights) {
  Dense mix(rows[0].size());
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t i = 0; i < mix.size(); ++i) mix[i] += weights[row] * rows[row][i];
  }
  return mix;
}

Dense Unit(const UserRatings& ratings) {
  Dense values(kItems);
  for (const auto& [item, value] : ratings)
    values[std::stoul(item.substr(1))] = std::clamp(value, kScale.lowest, kScale.highest) - kScale.indifferent;
  return Mix({values}, {1 / std::sqrt(Dot(values, values))});
}

// Textbook conjugate gradients, on dense vectors.
Dense PlainScores(const UserRatings& user, const Users& neighbors) {
  std::vector<Dense> rows;
  Dense residual;
  for (const auto& [id, ratings] : neighbors)
    residual.push_back(std::max(0.0, Dot(rows.emplace_back(Unit(ratings)), Unit(user))));
  Dense direction = residual;
  std::vector<Dense> steps(2, Dense(kItems));
  for (Dense& step : steps) {
    const double error = Dot(residual, residual);
    if (error == 0) break;
    Dense product = direction;
    for (size_t i = 0; i < rows.size(); ++i) product[i] += Dot(rows[i], Mix(rows, direction));
    const double length = error / Dot(direction, product);
    step = Mix({Mix(rows, direction)}, {length});
    residual = Mix({residual, product}, {1, -length});
    direction = Mix({residual, direction}, {1, Dot(residual, residual) / error});
  }
  const auto items = static_cast<double>(kItems - std::ranges::count(steps[0], 0));
  const double trust = std::max(0.0, 1 - (2 * static_cast<double>(rows.size()) / items));
  Dense scores(kItems);
  for (size_t item = 0; item < kItems; ++item) {
    const double plain = steps[0][item];
    if (!user.contains(ItemName(item)))
      scores[item] = std::min(std::max(plain + (trust * steps[1][item]), 0.7 * plain), std::max(plain, 2.5 * plain));
  }
  return scores;
}

TEST(Pooling, GivesTheBestScoresOfAPlainRegression) {
  ForEachTargetAndSeed(20, [](Random& random) {
    const UserRatings user = RandomRatings(random, kItems, true);
    Users neighbors;
    for (size_t count = random.Between(1, 40); count > 0; --count)
      neighbors[std::to_string(count)] = RandomRatings(random, kItems, true);
    const RatingMatrix own(RowsOf({{"", user}}).view());
    const RatingMatrix matrix(RowsOf(neighbors).view());
    std::vector<Rater> raters(matrix.rows());
    for (uint32_t row = 0; row < raters.size(); ++row) raters[row] = {&matrix, row};

    const size_t limit = random.Between(1, 30);
    const std::vector<Recommendation> found = Pool(own.RatingsOf(0), raters, kScale, ItemRule({}, {}), limit);
    const Dense scores = PlainScores(user, neighbors);
    Dense best = scores;
    std::erase(best, 0);
    std::ranges::sort(best, std::greater());
    ASSERT_EQ(found.size(), std::min(limit, best.size()));
    for (size_t rank = 0; rank < found.size(); ++rank) {
      EXPECT_NEAR(found[rank].score, best[rank], 1e-4);
      EXPECT_NEAR(found[rank].score, scores[std::stoul(found[rank].item.substr(1))], 1e-4);
    }
  });
}

}  // namespace
}  // namespace robustnn::testing
