#include <gtest/gtest.h>

#include "core/collection/snapshots.h"
#include "core/collection/write_pacer.h"
#include "tests/core/durable_catalog.h"
#include "tests/core/refusals.h"

namespace robustnn::testing {
namespace {

TEST(MemoryBudget, RefusesWritesFirstAndWhatItAcceptedIsIndexedAndReopens) {
  constexpr size_t kBudget = 30 << 20;
  Random random(1);
  EngineOptions options;
  options.memory_bytes = kBudget;
  DurableCatalog catalog(options);
  auto collection = catalog->Create("test", {.dimension = 32}).value();
  const auto add = [&](size_t first) {
    return collection->Upsert(RowIds(first, 500), SmoothTable(random, 500, 32).View()).status();
  };
  size_t accepted = 0;
  while (add(accepted).ok()) accepted += 500;
  EXPECT_THAT(add(accepted), Refused(absl::StatusCode::kResourceExhausted, "of its 30 MiB"));
  collection->WaitUntilIndexed();
  const CollectionInfo full = collection->Describe();
  EXPECT_EQ(full.indexed_points, accepted);
  EXPECT_LT(2 * full.memory_bytes, catalog->memory().needed_bytes);

  catalog.Start();
  collection = catalog->Find("test").value();
  EXPECT_EQ(collection->Count().value(), accepted);
  EXPECT_LE(catalog->memory().needed_bytes, kBudget);
  // Far less than a fifth.
  ASSERT_EQ(collection->Delete(RowIds(0, 500)).value(), 500);
  collection->WaitUntilIndexed();
  EXPECT_EQ(add(accepted), absl::OkStatus());
}

TEST(MemoryBudget, ASnapshotOfManyTagsIsRestoredInTheRoomThatADropGivesBack) {
  Random random(4);
  EngineOptions options = EagerEngine();
  options.memory_bytes = 30 << 20;
  Catalog catalog(options);
  const auto collection = catalog.Create("test", {.dimension = 4}).value();
  const std::vector payloads(100, Payload{{"tags", std::vector<Scalar>(150, int64_t{1})}});
  for (size_t first = 0; first < 4000; first += 100) {
    ASSERT_TRUE(collection->Upsert(RowIds(first, 100), NoiseTable(random, 100, 4).View(), payloads).ok());
  }
  const ScratchFolder folder;
  const Snapshots snapshots(catalog, folder.path());
  ASSERT_TRUE(snapshots.Create("test", "tags").ok());
  ASSERT_EQ(catalog.Drop("test"), absl::OkStatus());
  EXPECT_EQ(catalog.memory().needed_bytes, 0);
  EXPECT_EQ(snapshots.Restore("tags", "test", false), absl::OkStatus());
}

TEST(MemoryBudget, CountsOnlyTheLargestMerge) {
  MemoryBudget budget(100);
  MemoryBudget::Claim first(budget);
  MemoryBudget::Claim second(budget);
  first.Set({20, 30});
  second.Set({10, 15});
  EXPECT_EQ(budget.needed(), 60);
  EXPECT_FALSE(MemoryBudget::Claim(budget).Reserve({20, 30}, {40, 51}).ok());
  EXPECT_TRUE(MemoryBudget::Claim(budget).Reserve({20, 30}, {40, 50}).ok());
  EXPECT_EQ(budget.needed(), 60);
}

// What writers wait for three writes of ten points, when a build takes a millisecond a point.
Clock::duration Waited(size_t waiting, bool searched) {
  WritePacer pacer({.searched_bytes = 128 * 5000, .unsearched_bytes = 128 * 50'000}, 8);
  const Backlog backlog{waiting, 0, std::chrono::milliseconds(1), searched ? Clock::now() : Clock::time_point::min()};
  const Clock::time_point start = Clock::now();
  for (int write = 0; write < 3; ++write) pacer.AwaitTurn(10, [&] { return backlog; }, {});
  return pacer.waited() == Clock::duration() ? Clock::duration() : Clock::now() - start;
}

TEST(WritePacer, SlowsWritersOnlyPastTheLimitAndMoreTheFurther) {
  EXPECT_EQ(Waited(5000, true), Clock::duration());
  EXPECT_EQ(Waited(50'000, false), Clock::duration());
  EXPECT_GE(Waited(15'000, true), std::chrono::milliseconds(180));
  EXPECT_GE(Waited(150'000, false), std::chrono::milliseconds(180));
}

TEST(WritePacer, AWriteCancelledWhileItWaitsStoresNothing) {
  Random random(2);
  Catalog catalog({.times = {.quiet = std::chrono::hours(1), .overdue = std::chrono::hours(1)}, .tail = {0, 0}});
  const auto collection = catalog.Create("test", {.dimension = 2}).value();
  const Table points = NoiseTable(random, 40'000, 2);
  ASSERT_TRUE(collection->Upsert(RowIds(0, 40'000), points.View()).ok());
  ASSERT_TRUE(collection->Upsert(RowIds(40'000, 40'000), points.View()).ok());
  const Cancellation once_slowed([&] { return collection->Describe().slowed_seconds > 0; });
  EXPECT_TRUE(absl::IsCancelled(collection->Upsert({"late"}, points.View().Rows(0, 1), {}, once_slowed).status()));
  EXPECT_EQ(collection->Count().value(), 80'000);
}

TEST(Upkeep, CodesFollowDriftingDataAndAStaleTuningIsSetAside) {
  Random random(3);
  Catalog catalog(EagerEngine());
  const auto collection = Load(catalog, SmoothTable(random, 3000, 16), 1);
  ASSERT_TRUE(collection->Tune(SmoothTable(random, 100, 16).View(), {}).ok());
  const auto replace_all = [&](float scale) {
    Table points = SmoothTable(random, 3000, 16);
    for (float& value : points.values) value *= scale;
    EXPECT_EQ(collection->Upsert(RowIds(0, 3000), points.View()).value().replaced, 3000);
    collection->WaitUntilIndexed();
    return collection->contents()->segments.at(0);
  };
  const auto alike = replace_all(1);
  EXPECT_FALSE(alike->tuned.at(0).drifted);
  const auto shrunk = replace_all(0.001F);
  EXPECT_TRUE(shrunk->tuned.at(0).drifted);
  EXPECT_LT(shrunk->points->codebook().step(), alike->points->codebook().step() / 100);
  EXPECT_EQ(collection->Describe().deleted_points, 0);
}

}  // namespace
}  // namespace robustnn::testing
