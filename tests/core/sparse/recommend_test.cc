#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <thread>
#include <utility>

#include "tests/core/durable_catalog.h"
#include "tests/core/refusals.h"
#include "tests/core/sparse/rating_sets.h"

namespace robustnn::testing {
namespace {

using ::testing::ElementsAre;

MATCHER_P3(Is, item, support, popular, "") {
  return arg.item == item && std::cmp_equal(arg.support, support) && arg.popular == popular;
}

void ExpectSame(const Recommendations& found, const Recommendations& expected) {
  ASSERT_EQ(found.items.size(), expected.items.size());
  for (size_t rank = 0; rank < found.items.size(); ++rank) {
    const Recommendation& wanted = expected.items[rank];
    EXPECT_THAT(found.items[rank], Is(wanted.item, wanted.support, wanted.popular));
    EXPECT_EQ(found.items[rank].score, wanted.score);
    EXPECT_NEAR(found.items[rank].predicted_rating, wanted.predicted_rating, 1e-6);
  }
}

TEST(Recommend, PoolsNeighboursAndThenFallsBackOnWhatIsPopular) {
  Catalog catalog({});
  const auto users = LoadRatings(
      catalog, "users",
      {{"me", {{"a", 4}}}, {"kin", {{"a", 4}, {"b", 5}, {"c", 3}}}, {"x", {{"d", 2}, {"e", 1}}}, {"y", {{"e", 4}}}});
  const auto items = [&](const RecommendOptions& options) {
    return users->RecommendByIds(std::vector<std::string>{"me"}, options).value()[0].items;
  };
  EXPECT_THAT(items({}), ElementsAre(Is("b", 1, false), Is("c", 1, false), Is("e", 2, true), Is("d", 1, true)));
  EXPECT_NEAR(items({})[0].predicted_rating, 5, 0.03);
  EXPECT_EQ(items({})[2].predicted_rating, 2.5);
  EXPECT_THAT(items({.allow = {{"a", "c", "d", "e"}}, .exclude = {"e"}}),
              ElementsAre(Is("c", 1, false), Is("d", 1, true)));
  EXPECT_THAT(items({.filter = Filter{Filter::Ids{{"y"}}}}), ElementsAre(Is("e", 1, true)));
  EXPECT_EQ(users->RecommendByIds(std::vector<std::string>{"nobody"}, {}).status().code(), absl::StatusCode::kNotFound);
}

TEST(Recommend, AWildRatingMovesNeitherTheScaleNorTheRanking) {
  Users users;
  for (int user = 0; user < 50; ++user)
    users[std::to_string(user)] = {{"a", 1 + (user % 5)}, {"liked", 4 + (user % 2)}};
  users["0"]["odd"] = 1e9;
  Catalog catalog({});
  const auto collection = LoadRatings(catalog, "users", users);
  const RatingScale scale = collection->Describe().ratings->scale;
  EXPECT_EQ(scale.highest, 5);
  EXPECT_EQ(scale.missing_gap, 2.6);
  EXPECT_EQ(collection->Recommend(RowsOf({{"", {{"a", 1}}}}).view(), {}).value()[0].items[0].item, "liked");
}

TEST(Recommend, TellsApartRatingsThatDifferInTheFifthDigit) {
  Catalog catalog({});
  const auto collection = LoadRatings(catalog, "users", {{"kin", {{"a", 10002}, {"high", 10003}, {"low", 10001}}}});
  const auto items = collection->Recommend(RowsOf({{"", {{"a", 10002}}}}).view(), {}).value()[0].items;
  ASSERT_THAT(items, ElementsAre(Is("high", 1, false), Is("low", 1, false)));
  EXPECT_NEAR(items[0].predicted_rating, 10003, 0.05);
  EXPECT_NEAR(items[1].predicted_rating, 10001, 0.05);
}

TEST(Recommend, PredictsWithinANarrowScale) {
  Catalog catalog({});
  const auto collection = LoadRatings(catalog, "users", {{"kin", {{"a", 4}, {"b", 5}}}});
  EXPECT_EQ(collection->Recommend(RowsOf({{"", {{"a", 5}}}}).view(), {}).value()[0].items[0].predicted_rating, 5);
}

TEST(Recommend, PutsWhatNeighboursLoveAboveWhatTheyDislikeInADenseMatrix) {
  ForEachSeed(20, [](Random& random) {
    Users users;
    for (size_t user = 0; user < 300; ++user) {
      for (size_t film = 0; film < 18; ++film) {
        const size_t rating = random.Between(1, 2) + (film % 3 == user % 3 ? 3 : 0);
        if (random.Chance(0.5)) users[std::to_string(user)][std::to_string(film)] = static_cast<float>(rating);
      }
    }
    Catalog catalog({});
    const SparseRows fan = RowsOf({{"", {{"0", 5}, {"3", 4}, {"1", 1}, {"2", 2}}}});
    const auto items = LoadRatings(catalog, "users", users)->Recommend(fan.view(), {.limit = 4}).value()[0].items;
    for (const Recommendation& film : items) EXPECT_EQ(std::stoi(film.item) % 3, 0);
  });
}

TEST(Recommend, FollowsTasteWhenEveryRatingIsOneAndItemsAreFew) {
  Random random(1);
  Users users;
  for (size_t user = 0; user < 400; ++user) {
    for (size_t item = 0; item < 120; ++item) {
      if (random.Chance(item % 4 == user % 4 ? 0.45 : 0.09)) users[std::to_string(user)][std::to_string(item)] = 1;
    }
  }
  Catalog catalog({});
  const auto collection = LoadRatings(catalog, "users", users);
  const std::vector<std::string> ids = IdsOf(users);
  const std::vector<Recommendations> answers = collection->RecommendByIds(ids, {}).value();
  size_t to_taste = 0;
  for (size_t user = 0; user < ids.size(); ++user) {
    for (const Recommendation& chosen : answers[user].items) {
      to_taste += std::stoi(chosen.item) % 4 == std::stoi(ids[user]) % 4 ? 1 : 0;
      ASSERT_EQ(chosen.predicted_rating, 1);
    }
  }
  EXPECT_GE(to_taste, 3800);
}

TEST(Recommend, PassesOverNeighboursWithNothingNewAndPutsDislikedItemsLast) {
  Users users = {{"z", {{"hit", 5}, {"sequel", 5}, {"hated", 1}}}, {"stranger", {{"other", 4.5}}}};
  for (int user = 0; user < 150; ++user) users[std::to_string(user)] = {{"hit", user % 3 == 0 ? 4.5 : 5}};
  Catalog catalog({});
  const auto collection = LoadRatings(catalog, "users", users);
  EXPECT_EQ(collection->Describe().ratings->scale.lowest, 1);
  EXPECT_THAT(collection->Recommend(RowsOf({{"", {{"hit", 5}}}}).view(), {}).value()[0].items,
              ElementsAre(Is("sequel", 1, false), Is("other", 1, true), Is("hated", 1, false)));
}

// Against a collection that was given the final ratings in one write.
TEST(Recommend, DoesNotDependOnPatchesDeletesMergesOrRestarts) {
  ForEachSeed(6, [](Random& random) {
    DurableCatalog durable;
    const bool stars = random.Chance(0.5);
    Users model;
    for (size_t user = random.OneOf({100, 2500}); user > 0; --user)
      model[std::to_string(user)] = RandomRatings(random, 200, stars);
    LoadRatings(*durable, "users", model, !stars);
    for (int write = 0; write < 30; ++write) {
      if (write == 20) durable.Start();
      const std::string id = std::to_string(random.Between(1, 120));
      UserRatings patch = RandomRatings(random, 250, stars);
      for (const auto& [item, value] : patch) model[id][item] = value;
      patch[model[id].begin()->first] = NAN;
      model[id].erase(model[id].begin());
      const auto users = durable->Find("users").value();
      ASSERT_TRUE(users->Patch({&id, 1}, RowsOf({{id, patch}}).view()).ok());
      if (model[id].empty() || random.Chance(0.1)) {
        ASSERT_TRUE(users->Delete({id}).ok());
        model.erase(id);
      }
    }
    Catalog fresh({});
    const auto expected = LoadRatings(fresh, "users", model, !stars);
    const auto found = durable->Find("users").value();
    const std::vector<std::string> ids = IdsOf(model);
    EXPECT_EQ(found->Get(ids)->points.data, expected->Get(ids)->points.data);
    EXPECT_EQ(found->Describe().ratings->items, expected->Describe().ratings->items);
    const RecommendOptions options{.limit = 60, .neighbors = 5};
    const auto ours = found->RecommendByIds(std::span(ids).first(50), options).value();
    const auto theirs = expected->RecommendByIds(std::span(ids).first(50), options).value();
    for (size_t user = 0; user < ours.size(); ++user) ExpectSame(ours[user], theirs[user]);
  });
}

TEST(Patch, OnManyThreadsLosesNothing) {
  Catalog catalog({.threads = 2});
  const std::vector<std::string> id = {"user"};
  const auto users = LoadRatings(catalog, "users", {{"other", {{"0", 1}}}});
  std::vector<std::jthread> threads(4);
  for (size_t thread = 0; thread < threads.size(); ++thread) {
    threads[thread] = std::jthread([&, thread] {
      for (size_t item = thread; item < 200; item += 4) {
        EXPECT_TRUE(users->Patch(id, RowsOf({{"", {{std::to_string(item), 3}}}}).view()).ok());
        EXPECT_TRUE(users->RecommendByIds(id, {}).ok());
      }
    });
  }
  threads.clear();
  EXPECT_EQ(DecodeRatings(users->Get(id)->points.VectorBytes(0)).size(), 200);
}

TEST(Patch, OfADensePointKeepsTheRestAndIsAllOrNothing) {
  Catalog catalog({});
  const auto points = catalog.Create("points", {.dimension = 3, .coordinate_names = {"x", "y", "z"}}).value();
  const std::vector<std::string> ids = {"a", "b"};
  ASSERT_TRUE(
      points->Upsert({"a"}, VectorsView::Of(std::vector<float>{1, 2, 3}, 3), std::vector<Payload>{{{"k", true}}}).ok());
  const SparseRows patches = RowsOf({{"a", {{"x", 7}, {"2", NAN}}}, {"b", {{"w", 1}}}});
  EXPECT_EQ(points->Patch(ids, patches.view()).status().code(), absl::StatusCode::kNotFound);
  EXPECT_THAT(points->Patch({ids.data(), 1}, patches.view().Rows(1, 1)).status(),
              IsInvalid("unknown coordinate \"w\""));
  EXPECT_EQ(points->Patch({ids.data(), 1}, patches.view().Rows(0, 1))->overwritten, 2);
  const PointBatch found = points->Get(ids)->points;
  std::vector<float> values(3);
  found.vectors().CopyRow(0, values.data());
  EXPECT_THAT(values, ElementsAre(7, 2, ::testing::IsNan()));
  EXPECT_TRUE(DecodePayload(found.payloads[0]).contains("k"));
}

}  // namespace

}  // namespace robustnn::testing
