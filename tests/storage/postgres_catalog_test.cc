#include <gmock/gmock.h>

#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "core/collection/catalog.h"
#include "core/collection/snapshots.h"
#include "core/sparse/ratings.h"
#include "core/storage/postgres_store.h"
#include "tests/storage/postgres_server.h"
#include "tests/storage/store_contract.h"

namespace robustnn {
namespace {

class PostgresCatalogs : public testing::Test {
 protected:
  std::unique_ptr<Catalog> Start(Shard shard = {}, const EngineOptions& options = {}) {
    auto catalog =
        std::make_unique<Catalog>(options, OpenPostgresStore({.url = server_.url(), .shard = shard}).value());
    EXPECT_EQ(catalog->Load(), absl::OkStatus());
    return catalog;
  }

  static void Settle(const Catalog& catalog) {
    EXPECT_TRUE(Eventually([&] { return catalog.Await(UINT64_MAX, {}).ok(); }));
  }

  // Upserts random points of dimension 8, with the ids from "0".
  static absl::Status Fill(Collection& collection, size_t count) {
    std::mt19937 random(count);
    std::vector<float> values(count * 8);
    for (float& value : values) value = static_cast<float>(random() % 1000);
    return collection.Upsert(Points(0, 0, count).points.ids, VectorsView::Of(values, 8)).status();
  }

  PostgresServer server_;
};

TEST_F(PostgresCatalogs, RacingPatchesOnAnyShardLoseNothing) {
  const std::vector<std::shared_ptr<Catalog>> nodes = {Start({0, 2}), Start({1, 2})};
  ASSERT_OK(nodes[0]->Create("c", {.element_type = ElementType::kSparse}).status());
  Settle(*nodes[1]);
  const std::vector<std::string> ids = {"a", "b", "c", "d", "e", "f", "g", "a"};
  std::vector<std::jthread> writers;
  writers.reserve(nodes.size());
  for (const std::shared_ptr<Catalog>& node : nodes) {
    writers.emplace_back([&, node] {
      for (size_t i = 0; i < 20; ++i) {
        const std::string item = std::to_string((i * 2) + node->shard().index);
        SparseRows patches;
        for (size_t row = 0; row < ids.size(); ++row) patches.Add({{item, 1}});
        EXPECT_EQ(node->Find("c").value()->Patch(ids, patches.view()).status(), absl::OkStatus());
      }
    });
  }
  writers.clear();
  size_t points = 0;
  for (const std::shared_ptr<Catalog>& node : nodes) {
    Settle(*node);
    const PointBatch held = node->Find("c").value()->Scroll({}).value().points;
    EXPECT_GT(held.size(), 0);
    for (size_t row = 0; row < held.size(); ++row) EXPECT_EQ(DecodeRatings(held.VectorBytes(row)).size(), 40);
    points += held.size();
  }
  EXPECT_EQ(points, 7);
}

TEST_F(PostgresCatalogs, AStartDropsOnlyARestoreThatWasAbandoned) {
  const std::unique_ptr<Catalog> node = Start();
  const auto fill_while_another_starts = [&](Collection& collection) {
    Start();
    return Fill(collection, 10);
  };
  ASSERT_OK(node->CreateFilled("kept", {.dimension = 8}, false, fill_while_another_starts));
  const auto stall_while_another_starts = [&](Collection& /*collection*/) {
    server_.Sql("UPDATE robustnn.collections SET touched = now() - interval '2 hours'");
    Start();
    return absl::OkStatus();
  };
  EXPECT_TRUE(absl::IsNotFound(node->CreateFilled("kept", {.dimension = 8}, true, stall_while_another_starts)));
  EXPECT_EQ(node->Describe("kept").value().points, 10);
  EXPECT_EQ(server_.Sql("SELECT count(*) FROM robustnn.collections"), 1);
}

TEST_F(PostgresCatalogs, AShardRestoresASnapshotButCannotTakeOne) {
  const std::unique_ptr<Catalog> whole = Start();
  const std::unique_ptr<Catalog> shard = Start({1, 2});
  ASSERT_OK(Fill(*whole->Create("c", {.dimension = 8}).value(), 100));
  ASSERT_OK(Snapshots(*whole, server_.folder()).Create("c", "s").status());
  const Snapshots snapshots(*shard, server_.folder());
  ASSERT_OK(snapshots.Restore("s", "restored", false));
  EXPECT_THAT(snapshots.Create("c", "t").status(), FailsWith(absl::StatusCode::kFailedPrecondition, "export"));
  Settle(*whole);
  EXPECT_EQ(whole->Describe("restored").value().points, 100);
}

TEST_F(PostgresCatalogs, AReloadKeepsTheSavedIndexes) {
  const std::filesystem::path indexes = server_.folder() / "indexes";
  const std::unique_ptr<Catalog> node = Start({}, {.index_folder = indexes});
  const std::shared_ptr<Collection> before = node->Create("c", {.dimension = 8}).value();
  ASSERT_OK(Fill(*before, kFewestIndexedPoints));
  before->WaitUntilIndexed();
  server_.Sql("UPDATE robustnn.head SET token = 1");
  Settle(*node);
  EXPECT_THAT(Fill(*before, 1), FailsWith(absl::StatusCode::kUnavailable, "reloaded"));
  const CollectionInfo info = node->Describe("c").value();
  EXPECT_EQ(info.indexed_points, kFewestIndexedPoints);
  EXPECT_EQ(info.built_points, 0);
  ASSERT_OK(Fill(*node->Find("c").value(), 1));
}

}  // namespace
}  // namespace robustnn
