#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/collection/catalog.h"
#include "tests/core/datasets.h"

namespace robustnn::testing {
namespace {

constexpr size_t kRows = 12'000;

double RecallOf(const Collection& collection, const Table& queries, const SearchOptions& options) {
  const auto truth = collection.Search(queries.View(), {.limit = options.limit, .exact = true}).value();
  return Recall(SearchEach(collection, queries, options), truth);
}

void ExpectTrueDistances(const Collection& collection, const Table& points, const Table& queries,
                         const ResolvedDistance& distance) {
  const std::vector<SearchResult> results = SearchEach(collection, queries, {.effort = Effort{.walk_width = 10}});
  for (size_t row = 0; row < results.size(); ++row) {
    EXPECT_FALSE(results[row].exact);
    ASSERT_EQ(results[row].neighbors.size(), 10);
    EXPECT_TRUE(std::ranges::is_sorted(results[row].neighbors, {}, &Neighbor::distance));
    for (const Neighbor& found : results[row].neighbors) {
      const double expected = ReferenceScore(queries.Row(row), points.Row(std::stoul(found.id)), distance).distance;
      ASSERT_NEAR(found.distance, expected, 1e-12 * expected);
    }
  }
}

class SpikedData : public ::testing::TestWithParam<double> {};

TEST_P(SpikedData, IndexedSearchKeepsItsRecallAndReportsTrueDistances) {
  Random random(1);
  Table points = SmoothTable(random, kRows, 64);
  Table queries = SmoothTable(random, 300, 64);
  Spike(random, points, 3);
  Spike(random, queries, 3);
  Catalog catalog(EagerEngine());
  const auto collection = Load(catalog, points, 6, GetParam());
  EXPECT_EQ(collection->Describe().embeddings, 5);

  for (const uint32_t limit : {1, 4, 10, 50}) EXPECT_GE(RecallOf(*collection, queries, {.limit = limit}), 0.95);
  EXPECT_GE(RecallOf(*collection, queries, {.recall = 0.99}), 0.99);
  EXPECT_EQ(RecallOf(*collection, queries, {.recall = 1}), 1);
  // The planner may prefer the scan on so few points, so the index is also tried by itself.
  const Evaluations before = collection->Describe().evaluations;
  EXPECT_GE(RecallOf(*collection, queries, {.effort = Effort{.walk_width = 40}}), 0.97);
  const Evaluations after = collection->Describe().evaluations;
  EXPECT_GT(after.embedding, before.embedding);
  EXPECT_LT(after.capped - before.capped, queries.rows() * kRows * 11 / 10);
  ExpectTrueDistances(*collection, points, queries, {.p = GetParam(), .ignore = 6});
}

INSTANTIATE_TEST_SUITE_P(Norms, SpikedData, ::testing::Values(1.0, 2.0));

TEST(Recall, EmbeddingsFindTheOriginalsOfCopiesAndTuningKeepsThat) {
  Random random(2);
  const Table points = NoiseTable(random, kRows, 128);
  const Table queries = DamagedCopies(random, points, 400, 16);
  Catalog catalog(EagerEngine());
  const auto collection = Load(catalog, points, 16);
  EXPECT_GE(RecallOf(*collection, queries, {.limit = 1}), 0.95);
  EXPECT_GE(RecallOf(*collection, queries, {.limit = 1, .effort = Effort{.embedding_width = 16, .walk_width = 0}}),
            0.97);

  const std::vector<TunedSegment> report =
      collection->Tune(DamagedCopies(random, points, 500, 16).View(), {.limit = 1}).value();
  ASSERT_EQ(report.size(), 1);
  EXPECT_TRUE(report[0].after.plan.effort.has_value());
  EXPECT_GE(report[0].after.recall, 0.95);
  EXPECT_GE(RecallOf(*collection, queries, {.limit = 1}), 0.95);
  // Among noise nothing is near a fresh point, and only the scan is reliable.
  EXPECT_GE(RecallOf(*collection, NoiseTable(random, 100, 128), {.limit = 10}), 0.95);
}

TEST(Recall, TheWalkKeepsANearCopyWhoseGapsAreAllTiny) {
  Random random(5);
  Table points{40, std::vector<float>(size_t{2100} * 40)};
  for (float& value : points.values) value = static_cast<float>(random.Between(0, 99));
  Table queries{40, {points.values.begin(), points.values.begin() + 800}};
  for (size_t i = 0; i < queries.values.size(); ++i) queries.values[i] = i % 40 < 4 ? 255 : queries.values[i] + 1;
  Catalog catalog(EagerEngine());
  const auto collection = catalog.Create("test", {40, ElementType::kUint8, {.ignore = 4U}}).value();
  ASSERT_EQ(collection->Upsert(RowIds(0, 2100), points.View()).status(), absl::OkStatus());
  collection->WaitUntilIndexed();
  EXPECT_EQ(RecallOf(*collection, queries, {.limit = 1, .effort = Effort{.walk_width = 50}}), 1);
}

TEST(Recall, SurvivesThousandsOfEqualPoints) {
  Random random(3);
  Table points = SmoothTable(random, 8000, 48);
  for (size_t i = 48; i < size_t{3000} * 48; ++i) points.values[i] = points.values[i % 48];
  Catalog catalog(EagerEngine());
  const auto collection = Load(catalog, points, 4);
  const SearchOptions indexed{.effort = Effort{.walk_width = 40}};
  EXPECT_GE(RecallOf(*collection, SmoothTable(random, 200, 48), indexed), 0.97);
  const SearchResult crowd =
      collection->Search(points.View().Rows(0, 1), {.limit = 500, .effort = Effort()}).value()[0];
  ASSERT_EQ(crowd.neighbors.size(), 500);
  EXPECT_EQ(crowd.neighbors.back().distance, 0);
}

TEST(Recall, StoredPointsFindThemselvesEvenCorruptOnes) {
  Random random(4);
  Table points = SmoothTable(random, 6000, 48);
  Table corrupt = SmoothTable(random, 100, 48);
  Spike(random, corrupt, 30);
  std::ranges::copy(corrupt.values, points.values.begin());
  Catalog catalog(EagerEngine());
  const auto collection = Load(catalog, points, 4);
  const std::vector<SearchResult> results = SearchEach(*collection, points, {.limit = 1});
  for (size_t row = 0; row < points.rows(); ++row) EXPECT_EQ(results[row].neighbors[0].id, std::to_string(row));
}

TEST(Recall, HoldsForFreshQueriesWhenEveryPointHasANearDuplicate) {
  Random random(6);
  Table points = NoiseTable(random, 5000, 32);
  for (size_t i = 0; i < size_t{5000} * 32; ++i) {
    points.values.push_back(points.values[i] + static_cast<float>(0.05 * random.Normal()));
  }
  Catalog catalog(EagerEngine());
  const auto collection = Load(catalog, points, 1);
  const Table queries = NoiseTable(random, 400, 32);
  for (const uint32_t limit : {1, 3, 10}) EXPECT_GE(RecallOf(*collection, queries, {.limit = limit}), 0.95);
}

TEST(Recall, HoldsInRareGroupsThatTheCodesCannotTellApart) {
  Random random(7);
  Table points = SmoothTable(random, 8000, 32);
  const Table rare = NoiseTable(random, 150, 32);
  // A third lie far beyond the coded range, a third partly so, and a third within one step.
  for (size_t i = 0; i < rare.values.size(); ++i) {
    const size_t group = i / 32 % 3;
    points.values[i] = group == 2 ? rare.values[i] / 100 : rare.values[i] + (group == 0 || i % 32 > 0 ? 400.0F : 0);
  }
  Catalog catalog(EagerEngine());
  const auto collection = Load(catalog, points, 1);
  const Table queries{32, {points.values.begin(), points.values.begin() + std::ssize(rare.values)}};
  for (const uint32_t limit : {1, 10}) {
    EXPECT_GE(RecallOf(*collection, queries, {.limit = limit, .effort = Effort{.walk_width = limit + 5}}), 0.95);
  }
}

// The index must work under each distance, whether or not the planner prefers it at this size.
TEST(Recall, HoldsUnderEveryDistance) {
  Random random(8);
  std::vector<double> uneven(48);
  for (double& value : uneven) value = static_cast<double>(random.Between(10, 50)) / 100;
  const std::vector<std::pair<Distance, double>> cases = {{{.p = 0.5, .ignore = 3U}, 0},
                                                          {{.p = 3, .ignore = 3U}, 0},
                                                          {{.costs = {uneven}}, 0},
                                                          {{.ignore = 3U, .weights = {uneven}, .mask = {"5"}}, 0},
                                                          {{.ignore = 3U}, 0.2}};
  for (const auto& [distance, missing] : cases) {
    Table points = SmoothTable(random, 3000, 48);
    Table queries = SmoothTable(random, 100, 48);
    Spike(random, queries, 1);
    Blank(random, points, missing);
    Catalog catalog(EagerEngine());
    const auto collection = catalog.Create("test", {.dimension = 48, .distance = distance}).value();
    ASSERT_EQ(collection->Upsert(RowIds(0, 3000), points.View()).status(), absl::OkStatus());
    collection->WaitUntilIndexed();
    EXPECT_GE(RecallOf(*collection, queries, {}), 0.95);
    const SearchOptions indexed{.effort = Effort{.walk_width = 100}};
    EXPECT_GE(RecallOf(*collection, queries, indexed), 0.95);
    EXPECT_GT(std::ranges::count(SearchEach(*collection, queries, indexed), false, &SearchResult::exact), 90);
  }
}

TEST(Recall, HoldsWhenTheBestMatchIsOneOfAFewIncompletePoints) {
  Random random(10);
  Table points = SmoothTable(random, kRows, 48);
  const Table queries = DamagedCopies(random, {48, {points.values.begin(), points.values.begin() + 240 * 48}}, 300, 0);
  for (size_t i = 0; i < size_t{240} * 48; ++i) points.values[i] = i % 48 < 21 ? NAN : points.values[i];
  Catalog catalog(EagerEngine());
  EXPECT_GE(RecallOf(*Load(catalog, points, 2), queries, {.limit = 1}), 0.95);
}

TEST(Recall, PointsThatAreMostlyMissingCanBeIndexedAndSearched) {
  for (const double missing : {0.9, 1.0}) {
    Random random(9);
    Table points = NoiseTable(random, 2000, 12);
    Blank(random, points, missing, 0.05);
    Catalog catalog(EagerEngine());
    const auto collection = Load(catalog, points, 1);
    EXPECT_EQ(collection->Describe().indexed_points, 2000);
    const Table query = NoiseTable(random, 1, 12);
    EXPECT_EQ(SearchEach(*collection, query, {.effort = Effort()})[0].neighbors.size(),
              ReferenceSearch(query.values, points, {.ignore = 1}, 10).size());
  }
}

TEST(Recall, AnyDataCanBeIndexedAndGivesFullResults) {
  ForEachSeed(8, [](Random& random) {
    const Table points = AwkwardTable(random, 2000, random.OneOf<size_t>({1, 2, 9, 33}), random.Chance(0.3));
    Catalog catalog(EagerEngine());
    const auto collection = Load(catalog, points, points.dimension / 4, random.OneOf({1.0, 2.0}));
    ASSERT_EQ(collection->Describe().indexed_points, 2000);
    const Table queries = AwkwardQueries(random, points, 20);
    for (const Effort& effort :
         {Effort{.walk_width = 0}, Effort{.embeddings = 0, .walk_width = 1, .walk_margin = 1e9}}) {
      for (const uint32_t limit : {30, 5000}) {
        for (const SearchResult& result : SearchEach(*collection, queries, {.limit = limit, .effort = effort})) {
          ASSERT_EQ(result.neighbors.size(), std::min(limit, 2000U));
        }
      }
    }
  });
}

}  // namespace
}  // namespace robustnn::testing
