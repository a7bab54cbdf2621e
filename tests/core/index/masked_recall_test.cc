#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "tests/core/datasets.h"

namespace robustnn::testing {
namespace {

constexpr size_t kDimension = 32;
// The planner would scan so few points, and these tests are about the graphs.
const SearchOptions kWalk{.effort = Effort{.walk_width = 24}};

SearchOptions With(SearchOptions options, Filter filter) {
  options.filter = std::move(filter);
  return options;
}

// Fails unless every query has as many results as the exact search gives it.
double RecallOf(const Collection& collection, const Table& queries, const SearchOptions& options) {
  const auto found = SearchEach(collection, queries, options);
  const auto truth =
      collection.Search(queries.View(), {.limit = options.limit, .exact = true, .filter = options.filter}).value();
  for (size_t i = 0; i < truth.size(); ++i) EXPECT_EQ(found[i].neighbors.size(), truth[i].neighbors.size());
  return Recall(found, truth);
}

TEST(MaskedRecall, FiltersOfAnyShareNearOrFarReturnAllTheyShould) {
  constexpr size_t kRows = 10'000;
  Random random(1);
  const Table points = SmoothTable(random, kRows, kDimension);
  const Table queries = SmoothTable(random, 100, kDimension);
  // "edge" ranks the points along one coordinate, so that its low ranks are far from most queries.
  std::vector<size_t> order(kRows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t row) { return points.Row(row)[0]; });
  std::vector<Payload> payloads(kRows);
  for (size_t rank = 0; rank < kRows; ++rank) {
    payloads[order[rank]] = {{"edge", static_cast<int64_t>(rank)}, {"spread", static_cast<int64_t>(order[rank])}};
  }
  Catalog catalog(EagerEngine());
  const auto collection = catalog.Create("test", {.dimension = kDimension}).value();
  ASSERT_TRUE(collection->Upsert(RowIds(0, kRows), points.View(), payloads).ok());
  collection->WaitUntilIndexed();

  for (const char* field : {"spread", "edge"}) {
    for (const int64_t matches : {1, 10, 100, 1000, 5000, 10'000}) {
      const Filter filter{Filter::Range{field, {}, {{matches, false}}}};
      EXPECT_EQ(collection->Search(queries.View(), With({}, filter)).value()[0].neighbors.size(),
                std::min<size_t>(10, matches));
      EXPECT_GE(RecallOf(*collection, queries, With({}, filter)), 0.95) << field << " " << matches;
      EXPECT_GE(RecallOf(*collection, queries, With(kWalk, filter)), 0.95) << field << " " << matches;
    }
  }
  const auto half = SearchEach(*collection, queries, With(kWalk, {Filter::Range{"spread", {{int64_t{5000}}}}}));
  EXPECT_LT(std::ranges::count(half, true, &SearchResult::exact), 5);
}

TEST(MaskedRecall, ASearchByIdIgnoresATuningOnCopies) {
  Random random(5);
  const Table points = NoiseTable(random, 6000, kDimension);
  Catalog catalog(EagerEngine());
  const auto collection = Load(catalog, points, 2);
  ASSERT_TRUE(collection->Tune(DamagedCopies(random, points, 300, 0).View(), {.limit = 1}).ok());
  const std::vector<std::string> ids = RowIds(0, 200);
  std::vector<SearchResult> found;
  found.reserve(ids.size());
  for (const std::string& id : ids) found.push_back(collection->SearchByIds({&id, 1}, {.limit = 1}).value()[0]);
  EXPECT_GE(Recall(found, collection->SearchByIds(ids, {.limit = 1, .exact = true}).value()), 0.95);
}

TEST(MaskedRecall, NewPointsAmongFamiliesOfNearCopiesKeepTheirRecall) {
  Random random(6);
  const Table originals = SmoothTable(random, 1200, 64);
  Table points{.dimension = 64};
  for (int copy = 0; copy < 10; ++copy) {
    for (const float value : originals.values)
      points.values.push_back(value + static_cast<float>(0.003 * random.Normal()));
  }
  Catalog catalog(EagerEngine());
  EXPECT_GE(RecallOf(*Load(catalog, points, 3), SmoothTable(random, 400, 64), {.limit = 1}), 0.95);
}

TEST(MaskedRecall, DeletedPointsDoNotCrowdOutTheRest) {
  Random random(2);
  Catalog catalog(EagerEngine());
  const auto collection = Load(catalog, SmoothTable(random, 6000, kDimension), 2);
  Table queries = SmoothTable(random, 1, kDimension);
  std::vector<std::string> nearest;
  const auto found = collection->Search(queries.View(), {.limit = 1000, .exact = true}).value();
  for (const Neighbor& neighbor : found[0].neighbors) nearest.push_back(neighbor.id);
  ASSERT_EQ(collection->Delete(nearest).value(), 1000);
  EXPECT_EQ(collection->Describe().deleted_points, 1000);
  EXPECT_EQ(RecallOf(*collection, queries, kWalk), 1);
  EXPECT_GE(RecallOf(*collection, SmoothTable(random, 200, kDimension), kWalk), 0.95);
}

TEST(MaskedRecall, HoldsWhileEverythingIsReplacedTenTimes) {
  constexpr size_t kRows = 2400;
  Random random(3);
  Catalog catalog(EagerEngine());
  const auto collection = Load(catalog, SmoothTable(random, kRows, 12), 1);
  const Table queries = SmoothTable(random, 50, 12);
  for (size_t done = 0; done < 10 * kRows; done += 400) {
    ASSERT_TRUE(collection->Upsert(RowIds(done % kRows, 400), SmoothTable(random, 400, 12).View()).ok());
    if (done % kRows == 0) collection->WaitUntilIndexed();
    ASSERT_GE(RecallOf(*collection, queries, {}), 0.95);
    ASSERT_GE(RecallOf(*collection, queries, {.effort = Effort{.walk_width = 60}}), 0.95);
  }
  collection->WaitUntilIndexed();
  EXPECT_LE(collection->Describe().deleted_points, kRows / 4);
}

TEST(MaskedRecall, ACollectionCanBeEmptiedAndRefilled) {
  Random random(4);
  Catalog catalog(EagerEngine());
  const auto collection = catalog.Create("test", {.dimension = 12}).value();
  const Table queries = SmoothTable(random, 50, 12);
  for (int life = 0; life < 4; ++life) {
    ASSERT_TRUE(collection->Upsert(RowIds(0, 2100), SmoothTable(random, 2100, 12).View()).ok());
    // Every other time, the points go while their index is being built.
    if (life % 2 == 1) collection->WaitUntilIndexed();
    EXPECT_GE(RecallOf(*collection, queries, kWalk), 0.95);
    ASSERT_EQ(collection->DeleteMatching({}).value(), 2100);
    EXPECT_TRUE(collection->Search(queries.View(), kWalk).value()[0].neighbors.empty());
    collection->WaitUntilIndexed();
    EXPECT_EQ(collection->Describe().memory_bytes, 0);
  }
}

}  // namespace
}  // namespace robustnn::testing
