#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "core/collection/catalog.h"
#include "tests/core/datasets.h"
#include "tests/core/scratch_folder.h"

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
      EXPECT_EQ(collection->Upsert(RowIds(accepted, kBatch), points.View().Rows(accepted, kBatch)).status(),
                absl::OkStatus());
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
  collection->WaitUntilIndexed();
  const CollectionInfo info = collection->Describe();
  EXPECT_EQ(info.points, points.rows());
  EXPECT_GT(info.indexed_points, points.rows() - kFewestIndexedPoints);
  EXPECT_EQ(info.indexing_progress, 1);
}

// Every batch rewrites or deletes one whole group, so a reader must see each group whole or not at all.
TEST(Concurrency, ReadsSeeWholeBatchesWhileWritesMergesAndDropsRace) {
  constexpr size_t kGroup = 300;
  constexpr size_t kGroups = 12;
  const ScratchFolder folder;
  EngineOptions options = EagerEngine();
  options.index_folder = folder.path();
  Catalog catalog(options);
  Random seed(6);
  const Table points = SmoothTable(seed, kGroup * kGroups, 8);
  const auto in_group = [](size_t group) { return Filter{Filter::AnyOf{"group", {static_cast<int64_t>(group)}}}; };
  std::atomic<size_t> whole = 0;
  const auto write = [&](Collection& collection, Random& random) {
    const size_t group = random.Between(0, kGroups - 1);
    const std::vector payloads(kGroup, Payload{{"group", static_cast<int64_t>(group)},
                                               {"batch", static_cast<int64_t>(random.Between(0, 1 << 30))}});
    const absl::Status status =
        random.Chance(0.1)
            ? collection.DeleteMatching(in_group(group)).status()
            : collection.Upsert(RowIds(group * kGroup, kGroup), points.View().Rows(group * kGroup, kGroup), payloads)
                  .status();
    EXPECT_TRUE(status.ok() || absl::IsNotFound(status)) << status;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  };
  const auto read = [&](Collection& collection, Random& random) {
    const Filter filter = in_group(random.Between(0, kGroups - 1));
    const Page page = collection.Scroll({.filter = filter, .limit = 1000}).value();
    EXPECT_EQ(std::ranges::count(page.points.payloads, page.points.size() > 0 ? page.points.payloads[0] : "") % kGroup,
              0);
    EXPECT_EQ(collection.Count().value() % kGroup, 0);
    const SearchOptions search{.effort = Effort(), .filter = Filter{Filter::None{{filter}}}};
    EXPECT_EQ(collection.Search(points.View().Rows(0, 1), search).value()[0].neighbors.size() % 10, 0);
    whole += page.points.size() / kGroup;
  };
  const auto repeat = [&](uint64_t own_seed, const auto& step) {
    return std::jthread([&, own_seed](const std::stop_token& stop) {
      for (Random random(own_seed); !stop.stop_requested();) {
        if (const auto found = catalog.Find("test"); found.ok()) step(**found, random);
      }
    });
  };
  const std::array threads = {repeat(1, write), repeat(2, write), repeat(3, read)};
  for (int life = 0; life < 2; ++life) {
    const auto collection = catalog.Create("test", {.dimension = 8}).value();
    while (collection->Describe().built_points < 2 * kFewestIndexedPoints) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    EXPECT_EQ(catalog.Drop("test"), absl::OkStatus());
  }
  EXPECT_GT(whole, 0);
}

TEST(Concurrency, AnIdleCollectionSettlesIntoOneSegment) {
  Random random(2);
  Catalog catalog({.threads = 2, .times = {.quiet = {}, .settle = {}, .settle_builds = 0}});
  const auto collection = Load(catalog, SmoothTable(random, 4500, 8), 1);
  ASSERT_EQ(collection->Upsert(RowIds(4500, 2000), SmoothTable(random, 2000, 8).View()).status(), absl::OkStatus());
  collection->WaitUntilIndexed();
  while (collection->Describe().segments > 1) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_EQ(collection->Describe().indexed_points, 6500);
}

TEST(Concurrency, DroppingACollectionEndsItsBuild) {
  Random random(3);
  Catalog catalog(EagerEngine());
  const auto collection = catalog.Create("test", {.dimension = 32}).value();
  ASSERT_EQ(collection->Upsert(RowIds(0, 50'000), NoiseTable(random, 50'000, 32).View()).status(), absl::OkStatus());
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
