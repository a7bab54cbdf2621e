#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "core/sparse/rating_matrix.h"
#include "tests/core/sparse/rating_sets.h"

namespace robustnn::testing {
namespace {

std::vector<float> Dense(const UserRatings& ratings, size_t items, bool center) {
  std::vector<float> given;
  for (const auto& [item, value] : ratings) given.push_back(value);
  std::vector<float> values(items, NAN);
  for (const auto& [item, value] : ratings)
    values[std::stoul(item.substr(1))] = Centred(value, center ? MeanOf(given) : 0);
  return values;
}

Distance RandomDistance(Random& random, const UserRatings& query) {
  Distance distance{.p = random.OneOf({1.0, 1.0, 2.0, 0.5, 3.0}), .min_overlap = random.OneOf({0.0, 0.5})};
  distance.missing_gap = random.OneOf({0.0, 0.25, 2.0, 2.0, 2.0, 50.0, kInfinity});
  if (random.Chance(0.2)) distance.missing_gap = SkipMissing{};
  const bool costs = random.Chance(0.2);
  if (!costs && random.Chance(0.5)) distance.ignore = static_cast<uint32_t>(random.Between(0, 2));
  if (costs) distance.costs.named[query.begin()->first] = 0.5;
  for (const auto& [item, value] : query) {
    if (costs && random.Chance(0.5)) distance.costs.named[item] = random.OneOf({0.0, 0.3, 0.6, 2.0});
    if (random.Chance(0.1)) distance.weights.named[item] = random.OneOf({0.0, 0.5, 3.0});
  }
  return distance;
}

// Both collections get the same writes, so the sparse one has several segments with deleted rows.
class Twins {
 public:
  explicit Twins(Random& random)
      : items_(random.Between(20, 300)), center_(random.Chance(0.3)), stars_(random.Chance(0.6)) {
    CollectionSettings settings{.dimension = items_};
    for (size_t item = 0; item < items_; ++item) settings.coordinate_names.push_back(ItemName(item));
    dense_ = catalog_.Create("dense", settings).value();
    sparse_ = catalog_.Create("sparse", {.element_type = ElementType::kSparse, .center = center_}).value();
    for (const size_t count : {random.Between(1, 700), size_t{30}, size_t{2}}) Write(random, count);
  }

  void Compare(Random& random) {
    const UserRatings query = RandomRatings(random, items_, stars_);
    SearchOptions options{.limit = random.OneOf<uint32_t>({1, 3, 10, 100}), .distance = RandomDistance(random, query)};
    if (random.Chance(0.2)) options.radius = 6;
    if (random.Chance(0.2)) options.filter = Filter{Filter::AnyOf{"group", {int64_t{1}}}};
    const auto found = sparse_->Search(RowsOf({{"", query}}).view(), options);
    // The coordinates of a sparse search are the query's own, which only the scale of skipping shows.
    for (size_t item = 0; item < items_ && std::holds_alternative<SkipMissing>(options.distance.missing_gap); ++item) {
      if (!query.contains(ItemName(item))) options.distance.mask.push_back(ItemName(item));
    }
    const auto expected = dense_->Search(VectorsView::Of(Dense(query, items_, center_), items_), options);
    ASSERT_EQ(found.status().code(), expected.status().code()) << found.status() << expected.status();
    if (expected.ok()) ExpectSame(found->front(), expected->front(), stars_ && !center_ && options.distance.p == 1);
  }

 private:
  void Write(Random& random, size_t count) {
    Users users;
    while (users.size() < count) users[std::to_string(random.Between(0, 800))] = RandomRatings(random, items_, stars_);
    std::vector<float> values;
    std::vector<Payload> payloads;
    for (const auto& [id, ratings] : users) {
      std::ranges::copy(Dense(ratings, items_, center_), std::back_inserter(values));
      payloads.push_back({{"group", static_cast<int64_t>(random.Between(0, 9))}});
    }
    ASSERT_TRUE(dense_->Upsert(IdsOf(users), VectorsView::Of(values, items_), payloads).ok());
    ASSERT_TRUE(sparse_->Upsert(IdsOf(users), RowsOf(users).view(), payloads).ok());
  }

  // The two add terms in different orders, so only whole gaps are sure to tie alike.
  static void ExpectSame(const SearchResult& found, const SearchResult& expected, bool whole) {
    EXPECT_EQ(found.ignore, expected.ignore);
    ASSERT_EQ(found.neighbors.size(), expected.neighbors.size());
    for (size_t rank = 0; rank < found.neighbors.size(); ++rank) {
      const Neighbor& ours = found.neighbors[rank];
      const Neighbor& theirs = expected.neighbors[rank];
      EXPECT_NEAR(ours.distance, theirs.distance, 1e-9 * theirs.distance);
      EXPECT_TRUE(ours.id != theirs.id || ours.overlap == theirs.overlap);
      if (whole) {
        EXPECT_EQ(ours.id, theirs.id);
      }
    }
  }

  size_t items_;
  bool center_;
  bool stars_;
  Catalog catalog_{{}};
  std::shared_ptr<Collection> dense_;
  std::shared_ptr<Collection> sparse_;
};

TEST(SparseSearch, EqualsDenseSearchWithNan) {
  ForEachTargetAndSeed(25, [](Random& random) {
    Twins twins(random);
    for (int query = 0; query < 30; ++query) twins.Compare(random);
  });
}

TEST(SparseSearch, ExplainsByItem) {
  Catalog catalog({});
  const auto users = LoadRatings(catalog, "users", {{"a", {{"7", 1}, {"x", 5}, {"y", 2}}}, {"b", {{"z", 1}}}});
  const SearchOptions options{.distance = {.ignore = 1U, .missing_gap = 2.0}, .explain = true};
  const SearchResult result = users->Search(RowsOf({{"", {{"7", 1}, {"w", 1}, {"x", 1}}}}).view(), options).value()[0];
  ASSERT_EQ(result.neighbors.size(), 1);
  EXPECT_EQ(result.neighbors[0].distance, 2);
  EXPECT_EQ(result.items[result.neighbors[0].dropped.at(0).coordinate], "x");
}

}  // namespace

}  // namespace robustnn::testing
