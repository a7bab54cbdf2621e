#include "tests/storage/store_contract.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "core/runtime/status_macros.h"

namespace robustnn {

StoreTest::StoreTest() {
  std::string pattern = testing::TempDir() + "robustnn-store-XXXXXX";
  scratch_ = mkdtemp(pattern.data());
}

StoreTest::~StoreTest() {
  store_.reset();
  std::filesystem::remove_all(scratch_);
}

absl::Status StoreTest::Reopen() {
  store_.reset();
  follower_ = {};
  ASSIGN_OR_RETURN(store_, Open());
  return store_->Follow(follower_, {});
}

void StoreTest::ExpectModelAfterReopening() {
  ASSERT_OK(Reopen());
  EXPECT_EQ(follower_.contents, model_);
  EXPECT_EQ(follower_.replaced, 0) << "an id was replayed twice";
  EXPECT_THAT(follower_.lost, testing::IsEmpty());
}

absl::Status StoreTest::Commit(const Change& change) {
  ASSIGN_OR_RETURN(const size_t affected, store_->Commit(change));
  EXPECT_EQ(affected, model_.Apply(change));
  return absl::OkStatus();
}

namespace {

TEST_P(StoreContract, MatchesAMapThroughRandomChangesAndReopenings) {
  RandomChanges changes(1);
  for (size_t round = 0; round < 12; ++round) {
    for (size_t i = 0; i < round * 15; ++i) ASSERT_OK(Commit(changes.Next(model_)));
    EXPECT_EQ(follower_.contents, model_);
    ExpectModelAfterReopening();
  }
}

TEST_P(StoreContract, RefusesChangesToADroppedCollection) {
  for (const CollectionKey key : {1, 2, 3}) ASSERT_OK(Commit(CreateCollection{key, std::to_string(key), "settings"}));
  ASSERT_OK(Commit(DropCollection{1}));
  ASSERT_OK(Commit(NameCollection{3, "2", 2}));
  for (const CollectionKey key : {1, 2, 4}) {
    for (const Change& change : std::vector<Change>{Points(key, 0, 1), DeletePoints{key, {"0"}}, PutTuning{key, 0, "t"},
                                                    NameCollection{key, "3", 3}, DropCollection{key}}) {
      EXPECT_TRUE(absl::IsNotFound(Commit(change))) << "key " << key << ", kind " << change.index();
    }
    ExpectModelAfterReopening();
  }
}

TEST_P(StoreContract, ADropThatRacesWritesLeavesNothing) {
  for (CollectionKey key = 1; key <= 20; ++key) {
    ASSERT_OK(Commit(CreateCollection{key, "c", ""}));
    std::vector<std::jthread> writers;
    for (const Change& change : std::vector<Change>{Points(key, 0, 5), PutTuning{key, 1, "t"}, Points(key, 5, 5)}) {
      writers.emplace_back([&, change] {
        absl::Status status;
        while (status.ok()) status = store_->Commit(change).status();
        EXPECT_TRUE(absl::IsNotFound(status)) << status;
      });
    }
    EXPECT_TRUE(store_->Commit(Points(key, 10, 1)).ok());
    EXPECT_TRUE(store_->Commit(DropCollection{key}).ok());
  }
  model_ = {};
  ExpectModelAfterReopening();
}

TEST_P(StoreContract, StoresRacingWritesInTheOrderItAppliedThem) {
  ASSERT_OK(Commit(CreateCollection{1, "c", ""}));
  const auto next_count = [&] { return PutTuning{1, 0, follower_.contents.collections[1].tunings[0] + "i"}; };
  std::vector<std::jthread> writers;
  for (const char fill : {'a', 'b', 'c', 'd'}) {
    writers.emplace_back([&, fill] {
      for (size_t i = 0; i < 50; ++i) {
        EXPECT_TRUE(store_->Commit(Points(1, i, 1, 8, fill)).ok());
        EXPECT_TRUE(store_->Decide(next_count).ok());
      }
    });
  }
  writers.clear();
  model_ = follower_.contents;
  EXPECT_EQ(model_.collections[1].tunings[0].size(), 200);
  ExpectModelAfterReopening();
}

TEST_P(StoreContract, ReturnsTheErrorOfADecision) {
  EXPECT_EQ(store_->Decide([] { return absl::AbortedError("no"); }).status(), absl::AbortedError("no"));
  ASSERT_OK(Commit(CreateCollection{1, "c", ""}));
}

TEST_P(StoreContract, ReplaysInBoundedBatchesUntilCancelled) {
  ASSERT_OK(Commit(CreateCollection{1, "many", ""}));
  ASSERT_OK(Commit(Points(1, 0, 20'000)));
  ASSERT_OK(Commit(CreateCollection{2, "wide", ""}));
  ASSERT_OK(Commit(Points(2, 0, 100, 65'536)));
  ExpectModelAfterReopening();
  EXPECT_THAT(follower_.batches, testing::ElementsAre(16'000, 4'000, 64, 36));

  store_.reset();
  RecordingFollower cancelled;
  const Cancellation after_one_batch([&] { return !cancelled.batches.empty(); });
  EXPECT_TRUE(absl::IsCancelled(Open().value()->Follow(cancelled, after_one_batch)));
  EXPECT_EQ(cancelled.batches.size(), 1);
}

}  // namespace
}  // namespace robustnn
