#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "core/collection/catalog.h"
#include "tests/core/datasets.h"

namespace robustnn::testing {
namespace {

TEST(Concurrency, AcceptedPointsAreFoundOnceWhileBuildsAndTuningsRace) {
  constexpr size_t kBatch = 150;
  Random random(1);
  const Table points = SmoothTable(random, 60 * kBatch, 16);
  Catalog catalog(EagerEngine());
  const auto collection = catalog.Create("test", {.dimension = 16}).value();
  std::atomic<size_t> accepted = 0;
  const auto writing = [&] { return accepted < points.rows(); };
  {
    const std::jthread tuner([&] {
      while (writing()) EXPECT_EQ(collection->Tune(points.View().Rows(0, 50), {}).status(), absl::OkStatus());
    });
    const std::jthread reader([&] {
      while (writing()) {
        const size_t count = accepted;
        if (count == 0) continue;
        const auto found = collection->Search(points.View().Rows(count - 1, 1), {.limit = 2, .exact = true}).value();
        EXPECT_EQ(found[0].neighbors[0].id, std::to_string(count - 1));
        EXPECT_NE(found[0].neighbors[1].id, std::to_string(count - 1));
        EXPECT_EQ(collection->Search(points.View().Rows(0, 1), {.effort = Effort()}).value()[0].neighbors.size(), 10);
        EXPECT_GE(collection->Describe().points, count);
      }
    });
    for (; writing(); accepted += kBatch) {
      EXPECT_EQ(collection->Add(RowIds(accepted, kBatch), points.View().Rows(accepted, kBatch)), absl::OkStatus());
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
  collection->WaitUntilIndexed();
  const CollectionInfo info = collection->Describe();
  EXPECT_EQ(info.points, points.rows());
  EXPECT_GT(info.indexed_points, points.rows() - kFewestIndexedPoints);
  EXPECT_EQ(info.indexing_progress, 1);
}

TEST(Concurrency, AnIdleCollectionSettlesIntoOneSegment) {
  Random random(2);
  Catalog catalog({.threads = 2, .times = {.quiet = {}, .settle = {}, .settle_builds = 0}});
  const auto collection = Load(catalog, SmoothTable(random, 4500, 8), 1);
  ASSERT_EQ(collection->Add(RowIds(4500, 2000), SmoothTable(random, 2000, 8).View()), absl::OkStatus());
  collection->WaitUntilIndexed();
  while (collection->Describe().segments > 1) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_EQ(collection->Describe().indexed_points, 6500);
}

TEST(Concurrency, DroppingACollectionEndsItsBuild) {
  Random random(3);
  Catalog catalog(EagerEngine());
  const auto collection = catalog.Create("test", {.dimension = 32}).value();
  ASSERT_EQ(collection->Add(RowIds(0, 50'000), NoiseTable(random, 50'000, 32).View()), absl::OkStatus());
  while (collection->Describe().indexing_progress == 0) std::this_thread::yield();
  ASSERT_EQ(catalog.Drop("test"), absl::OkStatus());
  collection->WaitUntilIndexed();
  EXPECT_EQ(collection->Describe().indexed_points, 0);
}

TEST(Concurrency, CancellationStopsABudgetedSearchBetweenPairs) {
  Random random(5);
  Catalog catalog({});
  const Table points = NoiseTable(random, 400, 8);
  const auto collection = Load(catalog, points, 1);
  int polls = 0;
  const SearchOptions options{.limit = 400, .distance = {.costs = {std::vector(8, 0.3)}}};
  EXPECT_FALSE(collection->Search(points.View().Rows(0, 1), options, Cancellation([&] { return ++polls > 10; })).ok());
  EXPECT_LE(collection->Describe().evaluations.exact, 10);
}

TEST(Concurrency, CancellationStopsSearchesAndTunings) {
  Random random(4);
  const Table points = SmoothTable(random, 4000, 16);
  Catalog catalog(EagerEngine());
  const auto collection = Load(catalog, points, 1);
  for (const SearchOptions& options : {SearchOptions{.exact = true}, SearchOptions{.effort = Effort()}}) {
    std::atomic<int> polls = 0;
    const Cancellation soon([&] { return ++polls > 5; });
    EXPECT_TRUE(absl::IsCancelled(collection->Search(points.View(), options, soon).status()));
  }
  EXPECT_LT(collection->Describe().evaluations.capped, points.rows() * points.rows() / 20);
  const size_t memory = collection->Describe().memory_bytes;
  for (const int patience : {0, 20, 500}) {
    std::atomic<int> polls = 0;
    const Cancellation soon([&] { return ++polls > patience; });
    EXPECT_TRUE(absl::IsCancelled(collection->Tune(points.View().Rows(0, 500), {}, soon).status()));
  }
  EXPECT_EQ(collection->Describe().memory_bytes, memory);
}

}  // namespace
}  // namespace robustnn::testing
