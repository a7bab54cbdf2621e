#include "core/storage/postgres_store.h"

#include <gmock/gmock.h>

#include <atomic>
#include <fstream>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/runtime/status_macros.h"
#include "core/storage/folders.h"
#include "tests/storage/postgres_server.h"
#include "tests/storage/store_contract.h"

namespace robustnn {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;
using testing::HasSubstr;
using testing::Not;

// Each folder stands for a new database.
StoreOpener ContractOpener(bool with_copy) {
  return [with_copy](const fs::path& folder) {
    static std::optional<PostgresServer> server;
    static fs::path served;
    if (std::exchange(served, folder) != folder) server.emplace();
    return OpenPostgresStore({.url = server->url(), .local = {.folder = with_copy ? folder : fs::path()}});
  };
}

INSTANTIATE_TEST_SUITE_P(Postgres, StoreContract, testing::Values(ContractOpener(true), ContractOpener(false)));

// A store and what it has been given.
class Node {
 public:
  explicit Node(PostgresStoreOptions given) : options(std::move(given)) {
    options.local.warn = [this](const std::string& warning) {
      const std::scoped_lock lock(mutex_);
      warnings_ += warning + "\n";
    };
  }

  absl::Status Start(const Cancellation& cancellation = {}) {
    store.reset();
    follower = {};
    ASSIGN_OR_RETURN(store, OpenPostgresStore(options));
    return store->Follow(follower, cancellation);
  }

  // Once it has every change that there is.
  const StoreModel& Settled() const {
    EXPECT_TRUE(Eventually([&] { return store->Await(UINT64_MAX, {}).ok(); }));
    return follower.contents;
  }

  std::string warnings() const {
    const std::scoped_lock lock(mutex_);
    return warnings_;
  }

 private:
  mutable std::mutex mutex_;
  std::string warnings_;

 public:
  PostgresStoreOptions options;
  RecordingFollower follower;
  std::unique_ptr<Store> store;
};

// Two nodes with local copies, and a model of the database.
class PostgresNodes : public testing::Test {
 protected:
  void SetUp() override {
    // Together, so that they race to create the schema.
    const std::jthread other([&] { EXPECT_EQ(first_.Start(), absl::OkStatus()); });
    ASSERT_OK(second_.Start());
  }

  void Write(Node& node, const Change& change) {
    const absl::StatusOr<size_t> affected = node.store->Commit(change);
    ASSERT_OK(affected.status());
    EXPECT_EQ(*affected, model_.Apply(change));
  }

  void WriteRandomly(Node& node, size_t count) {
    for (size_t i = 0; i < count; ++i) Write(node, changes_.Next(model_));
  }

  StoreModel ModelOf(Shard shard) const {
    StoreModel part = model_;
    for (auto& [key, collection] : part.collections) {
      std::erase_if(collection.points, [&](const auto& point) { return !shard.Holds(point.first); });
    }
    return part;
  }

  PostgresServer server_;
  Node first_{{.url = server_.url(), .local = {.folder = server_.folder() / "first"}}};
  Node second_{{.url = server_.url(), .local = {.folder = server_.folder() / "second"}}};
  StoreModel model_;
  RandomChanges changes_{2};
};

TEST_F(PostgresNodes, ConvergeWhicheverWrites) {
  for (size_t i = 0; i < 20; ++i) {
    WriteRandomly(i % 2 == 0 ? first_ : second_, 5);
    Node& reader = i % 2 == 0 ? second_ : first_;
    ASSERT_OK(reader.store->Await(5 * (i + 1), {}));
    EXPECT_EQ(reader.follower.contents, model_);
  }
  const StoreProgress progress = first_.store->progress();
  EXPECT_EQ(progress.position, 100);
  EXPECT_EQ(progress.latest, 100);
  EXPECT_FALSE(progress.stale);
  EXPECT_EQ(first_.warnings() + second_.warnings(), "");
}

TEST_F(PostgresNodes, ApplyRacingWritesInOneOrderAndDecideOnAllOfThem) {
  Write(first_, CreateCollection{1, "c", ""});
  std::atomic<size_t> replaced = 0;
  std::vector<std::jthread> writers;
  for (const char fill : {'a', 'b', 'c', 'd', 'e', 'f'}) {
    writers.emplace_back([&, fill] {
      Node& node = fill % 2 == 0 ? first_ : second_;
      const auto count = [&] { return PutTuning{1, 0, node.follower.contents.collections[1].tunings[0] + fill}; };
      for (size_t i = 0; i < 25; ++i) {
        replaced += node.store->Commit(Points(1, i, 1, 8, fill)).value();
        EXPECT_EQ(node.store->Decide(count).status(), absl::OkStatus());
      }
    });
  }
  writers.clear();
  EXPECT_EQ(replaced, 125);
  EXPECT_EQ(first_.Settled().collections.at(1).tunings.at(0).size(), 150);
  Node fresh({.url = server_.url()});
  ASSERT_OK(fresh.Start());
  EXPECT_EQ(first_.follower.contents, fresh.follower.contents);
  EXPECT_EQ(second_.Settled(), fresh.follower.contents);
}

TEST_F(PostgresNodes, HoldOnlyTheirShardsAndReloadWhenThoseChange) {
  Write(first_, CreateCollection{1, "c", ""});
  for (const uint32_t count : {2, 3}) {
    first_.options.shard = {0, count};
    second_.options.shard = {count - 1, count};
    for (Node* node : {&first_, &second_}) {
      ASSERT_OK(node->Start());
      EXPECT_THAT(node->warnings(), HasSubstr("another shard"));
      EXPECT_EQ(node->Settled(), ModelOf(node->options.shard));
    }
    WriteRandomly(first_, 60);
    for (Node* node : {&first_, &second_}) EXPECT_EQ(node->Settled(), ModelOf(node->options.shard));
  }
  EXPECT_NE(second_.follower.contents, model_);
}

TEST_F(PostgresNodes, ARestartOnlyCatchesUpUnlessTheCopyIsDamaged) {
  WriteRandomly(second_, 40);
  second_.store.reset();
  WriteRandomly(first_, 60);
  ASSERT_OK(second_.Start());
  EXPECT_EQ(second_.follower.contents, model_);
  EXPECT_EQ(second_.follower.reloads, 0);

  second_.store.reset();
  for (const fs::path& file : ListFolder(second_.options.local.folder)) {
    if (file.extension() == ".sst") std::ofstream(file) << "damage";
  }
  for (const size_t reloads : {1, 0}) {
    ASSERT_OK(second_.Start());
    EXPECT_EQ(second_.follower.contents, model_);
    EXPECT_EQ(second_.follower.reloads, reloads);
  }
}

TEST_F(PostgresNodes, OldRowsAreSweptAndANodeThatMissedThemReloads) {
  second_.store.reset();
  ASSERT_OK(first_.Start());
  for (const CollectionKey key : {1, 2}) {
    Write(first_, CreateCollection{key, std::to_string(key), ""});
    Write(first_, Points(key, 0, 6000));
  }
  Write(first_, DropCollection{1});
  // It runs only between writes, since it could sweep a slow one before the writer has read it back.
  Node sweeper({.url = server_.url()});
  sweeper.options.log_retention = std::chrono::seconds(1);
  ASSERT_OK(sweeper.Start());
  EXPECT_TRUE(Eventually([&] {
    return server_.Sql("SELECT (SELECT count(*) FROM robustnn.log) + (SELECT count(*) FROM robustnn.dropped)") == 0;
  }));
  sweeper.store.reset();
  EXPECT_EQ(server_.Sql("SELECT count(*) FROM robustnn.points"), 6000);
  Write(first_, DeletePoints{2, Points(2, 500, 6000).points.ids});
  ASSERT_OK(second_.Start());
  EXPECT_EQ(second_.follower.contents, model_);
  EXPECT_THAT(second_.warnings(), HasSubstr("no longer holds"));
  EXPECT_EQ(first_.follower.reloads, 0);
}

TEST_F(PostgresNodes, NoticeARewindEvenOnceTheDatabaseHasGrownPastThem) {
  WriteRandomly(first_, 10);
  server_.Backup();
  const StoreModel backed_up = model_;
  WriteRandomly(first_, 10);
  EXPECT_EQ(second_.Settled(), model_);
  second_.store.reset();

  server_.RestoreBackup();
  model_ = backed_up;
  WriteRandomly(first_, 1);
  EXPECT_EQ(first_.follower.contents, model_);
  WriteRandomly(first_, 20);
  ASSERT_OK(second_.Start());
  for (const Node* node : {&first_, &second_}) {
    EXPECT_EQ(node->follower.contents, model_);
    EXPECT_THAT(node->warnings(), HasSubstr("rewound"));
  }
}

TEST_F(PostgresNodes, KnowWhichDatabaseTheirDataCameFrom) {
  WriteRandomly(first_, 5);
  const uint64_t identity = server_.Sql("SELECT identity FROM robustnn.head");
  EXPECT_EQ(first_.store->progress().database, identity);
  server_.Stop();
  ASSERT_OK(first_.Start());
  EXPECT_EQ(first_.store->progress().database, identity);

  server_.Start();
  server_.Sql("UPDATE robustnn.head SET identity = identity # 1");
  EXPECT_EQ(second_.Settled(), model_);
  EXPECT_EQ(second_.store->progress().database, identity ^ 1);
  EXPECT_THAT(second_.warnings(), HasSubstr("replaced"));
}

TEST_F(PostgresNodes, WhileTheDatabaseIsDownWritesFailAndCopiesServe) {
  WriteRandomly(second_, 20);
  server_.Stop();
  EXPECT_TRUE(Eventually([&] { return first_.store->progress().stale; }));
  const absl::Status refused = first_.store->Commit(CreateCollection{1, "c", ""}).status();
  EXPECT_THAT(refused, FailsWith(StatusCode::kUnavailable, "was not made"));
  EXPECT_THAT(refused.ToString() + first_.warnings(), Not(HasSubstr(PostgresServer::kPassword)));

  ASSERT_OK(second_.Start());
  EXPECT_EQ(second_.follower.contents, model_);
  EXPECT_TRUE(second_.store->progress().stale);
  ASSERT_OK(second_.store->Await(20, {}));
  EXPECT_THAT(second_.store->Await(21, {}), FailsWith(StatusCode::kUnavailable, "position 20"));

  Node fresh({.url = server_.url()});
  EXPECT_TRUE(absl::IsCancelled(fresh.Start(Cancellation([&] { return !fresh.warnings().empty(); }))));
  std::jthread waiting([&] { EXPECT_EQ(fresh.Start(), absl::OkStatus()); });
  server_.Start();
  waiting.join();
  WriteRandomly(first_, 5);
  EXPECT_EQ(second_.Settled(), model_);
  EXPECT_EQ(fresh.Settled(), model_);
  EXPECT_FALSE(second_.store->progress().stale);
}

TEST_F(PostgresNodes, KeepTheirDataAndMakeNoTablesWhileTheDatabaseIsBeingRestored) {
  WriteRandomly(first_, 20);
  server_.Sql("ALTER SCHEMA robustnn RENAME TO aside");
  EXPECT_TRUE(Eventually([&] { return first_.warnings().find("cannot follow") != std::string::npos; }));
  ASSERT_OK(first_.Start());
  EXPECT_TRUE(first_.store->progress().stale);
  EXPECT_THAT(first_.store->Commit(CreateCollection{1, "c", ""}).status(),
              FailsWith(StatusCode::kUnavailable, "no robustnn tables"));
  server_.Sql("ALTER SCHEMA aside RENAME TO robustnn");
  EXPECT_TRUE(Eventually([&] { return !first_.store->progress().stale; }));
  WriteRandomly(first_, 5);
  EXPECT_EQ(second_.Settled(), model_);
}

TEST_F(PostgresNodes, ANodeThatStallsWithTheCounterRowLosesIt) {
  std::jthread other;
  const auto stall = [&] {
    other = std::jthread([&] { Write(second_, CreateCollection{2, "second", ""}); });
    other.join();
    return CreateCollection{1, "first", ""};
  };
  EXPECT_THAT(first_.store->Decide(stall).status(), FailsWith(StatusCode::kUnavailable, "was not made"));
  WriteRandomly(first_, 1);
  EXPECT_EQ(first_.follower.contents, model_);
}

TEST_F(PostgresNodes, RefuseANewerSchemaAndEachOthersKindOfFolder) {
  server_.Sql("UPDATE robustnn.head SET version = version + 1");
  EXPECT_THAT(first_.store->Commit(CreateCollection{1, "c", ""}).status(),
              FailsWith(StatusCode::kFailedPrecondition, "newer robustnn"));
  EXPECT_THAT(second_.Start(), FailsWith(StatusCode::kFailedPrecondition, "newer robustnn"));

  second_.store.reset();
  EXPECT_THAT(OpenRocksStore(second_.options.local).status(), FailsWith(StatusCode::kFailedPrecondition, "--store"));
  second_.options.local.folder = server_.folder() / "single";
  ASSERT_OK(OpenRocksStore(second_.options.local).status());
  EXPECT_THAT(second_.Start(), FailsWith(StatusCode::kFailedPrecondition, "export and import"));
  ASSERT_OK(OpenRocksStore(second_.options.local).status());
}

TEST(PostgresOptions, AreCheckedWithoutQuotingTheUrl) {
  for (const char* url : {"", "secret", "postgresql://u:secret%zz@127.0.0.1/d", "postgresql://u:a@secret@127.0.0.1/d",
                          "postgresql://u:secret/a@127.0.0.1/d", "postgresql://u:secret/d"}) {
    const absl::Status status = OpenPostgresStore({.url = url}).status();
    EXPECT_THAT(status, FailsWith(StatusCode::kInvalidArgument, "URL")) << url;
    EXPECT_THAT(status.ToString(), Not(HasSubstr("secret")));
  }
  const std::string url = "postgresql://u:a%40b@127.0.0.1/d";
  ASSERT_OK(OpenPostgresStore({.url = url}).status());
  EXPECT_TRUE(absl::IsInvalidArgument(OpenPostgresStore({.url = url, .shard = {2, 2}}).status()));
  EXPECT_TRUE(
      absl::IsInvalidArgument(OpenPostgresStore({.url = url, .log_retention = std::chrono::seconds(0)}).status()));
}

}  // namespace
}  // namespace robustnn
