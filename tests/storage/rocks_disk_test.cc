// The store on a disk that is slow, fills up or loses power.

#include <gmock/gmock.h>

#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "core/storage/folders.h"
#include "core/storage/store_folder.h"
#include "tests/storage/rocks_fixture.h"

namespace robustnn {
namespace {

using testing::HasSubstr;

constexpr size_t kMiB = size_t{1} << 20;

INSTANTIATE_TEST_SUITE_P(Rocks, StoreContract, testing::Values([](const std::filesystem::path& folder) {
                           return OpenRocksStore({.folder = folder, .memory_bytes = kMiB});
                         }));

// Fixed, unless --gtest_shuffle asks for variety.
uint64_t Seed() { return GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1; }

auto DiskIsFull() { return FailsWith(absl::StatusCode::kResourceExhausted, "disk is full"); }

class RocksDisk : public RocksFixture {
 protected:
  // Cuts the power at a random moment of an opening or of the changes after it. Returns the change
  // that was under way.
  std::optional<Change> LosePower() {
    store_.reset();
    disk_->operations_left = random_() % (random_() % 3 == 0 ? 40 : 600);
    std::optional<Change> unfinished;
    if (Reopen().ok()) {
      do unfinished = changes_.Next(model_);
      while (Commit(*unfinished).ok());
    }
    store_.reset();
    disk_->RestorePower(random_);
    return unfinished;
  }

  // Whether everything acknowledged is there, and the unfinished change either whole or absent.
  testing::AssertionResult Recovers(const std::optional<Change>& unfinished) {
    if (const absl::Status opened = Reopen(); !opened.ok()) return testing::AssertionFailure() << opened;
    if (follower_.contents != model_ && unfinished) model_.Apply(*unfinished);
    return testing::AssertionResult(follower_.contents == model_ && follower_.lost.empty());
  }

  void CommitOnceItResumes(const Change& change) {
    ASSERT_TRUE(Eventually([&] { return Commit(change).ok(); })) << warnings_;
  }

  size_t FolderBytes() const {
    size_t total = 0;
    for (const std::filesystem::path& file : ListFolder(folder_)) {
      std::error_code deleted;
      const size_t bytes = std::filesystem::file_size(file, deleted);
      if (!deleted) total += bytes;
    }
    return total;
  }

  std::mt19937_64 random_{Seed()};
  RandomChanges changes_{Seed()};
};

TEST_F(RocksDisk, APowerLossKeepsWhatWasAcknowledged) {
  for (int round = 0; round < 40; ++round) ASSERT_TRUE(Recovers(LosePower())) << "round " << round;
}

TEST_F(RocksDisk, APowerLossWouldLoseChangesWithoutSyncs) {
  disk_->log_syncs_do_nothing = true;
  bool lost = false;
  for (int round = 0; round < 10 && !lost; ++round) {
    const std::optional<Change> unfinished = LosePower();
    // So that the loss shows in the contents, and not only as a refusal to open.
    std::filesystem::remove(folder_ / StoreFolder::kWatermarkFile);
    lost = !Recovers(unfinished);
  }
  EXPECT_TRUE(lost);
}

TEST_F(RocksDisk, APowerLossAtAnyStepOfTheFirstOpeningIsHarmless) {
  bool opened = false;
  for (int step = 0; !opened; ++step) {
    std::filesystem::remove_all(folder_);
    disk_->operations_left = step;
    opened = Open().ok();
    disk_->RestorePower(random_);
    ASSERT_TRUE(Recovers(std::nullopt)) << "step " << step;
    store_.reset();
    disk_->RestorePower(random_);
  }
}

TEST_F(RocksDisk, ConcurrentWritersShareSyncs) {
  Start();
  disk_->log_sync_time = std::chrono::milliseconds(5);
  disk_->log_syncs = 0;
  std::vector<std::jthread> writers(16);
  for (std::jthread& writer : writers) {
    writer = std::jthread([&] {
      for (size_t i = 0; i < 20; ++i) EXPECT_TRUE(store_->Commit(Points(1, i, 1)).ok());
    });
  }
  writers.clear();
  EXPECT_GE(disk_->log_syncs, 20);
  EXPECT_LE(disk_->log_syncs, 16 * 20 / 3);
}

TEST_F(RocksDisk, WritesFailWhileItIsFullAndThenResume) {
  Start();
  for (int round = 0; round < 15; ++round) {
    disk_->bytes_left = random_() % (2 * kMiB);
    absl::Status status;
    for (size_t until_syncs_fail = random_() % 400; status.ok(); --until_syncs_fail) {
      if (until_syncs_fail == 0) disk_->syncs_fail = true;
      status = Commit(changes_.Next(model_));
    }
    EXPECT_THAT(status, DiskIsFull());
    EXPECT_THAT(Commit(changes_.Next(model_)), DiskIsFull());
    disk_->syncs_fail = false;
    disk_->bytes_left = FaultyDisk::kUnlimited;
    ASSERT_NO_FATAL_FAILURE(CommitOnceItResumes(changes_.Next(model_)));
    EXPECT_EQ(follower_.contents, model_);
  }
  EXPECT_THAT(warnings_, HasSubstr("can be written again"));
  ExpectModelAfterReopening();
}

TEST_F(RocksDisk, AFailedChangeThatReachedTheLogNeverReturns) {
  Start();
  ASSERT_OK(Commit(Points(1, 0, 10)));
  size_t id = 100;
  for (const Change& change : std::vector<Change>{DropCollection{1}, CreateCollection{3, "three", ""},
                                                  Points(1, 5, 10, 8, 'y'), DeletePoints{1, {"0"}}}) {
    disk_->syncs_fail = true;
    EXPECT_THAT(Commit(change), DiskIsFull());
    disk_->syncs_fail = false;
    CommitOnceItResumes(Points(1, id++, 1));
    ExpectModelAfterReopening();
  }
}

TEST_F(RocksDisk, StartsWhileItIsFull) {
  Start();
  ASSERT_OK(Commit(Points(1, 0, 100)));
  disk_->bytes_left = 0;
  ExpectModelAfterReopening();
  EXPECT_THAT(Commit(Points(2, 0, 1)), DiskIsFull());
  disk_->bytes_left = FaultyDisk::kUnlimited;
  CommitOnceItResumes(Points(2, 0, 1));
  ExpectModelAfterReopening();
}

TEST_F(RocksDisk, UpsertsLeaveRoomToDeleteAndDrop) {
  Start();
  ASSERT_OK(Commit(Points(1, 0, 100)));
  disk_->reported_free = kMiB;
  EXPECT_THAT(Commit(Points(1, 100, 1)), DiskIsFull());
  ASSERT_OK(Commit(DeletePoints{1, {"0"}}));
  ASSERT_OK(Commit(DropCollection{2}));
  disk_->reported_free = 100 * kMiB;
  ASSERT_OK(Commit(Points(1, 101, 1)));
  ExpectModelAfterReopening();
}

TEST_F(RocksDisk, OverwritesAndDeletionsGiveItBack) {
  Start();
  for (size_t round = 0; round < 400; ++round) ASSERT_OK(Commit(Points(1, round % 10 * 100, 100, 1000)));
  EXPECT_TRUE(Eventually([&] { return FolderBytes() < 5 * kMiB; })) << FolderBytes();

  ASSERT_OK(Commit(Points(2, 0, 10'000, 1000)));
  ASSERT_OK(Commit(DeletePoints{2, Points(2, 0, 10'000).points.ids}));
  ExpectModelAfterReopening();
  EXPECT_TRUE(Eventually([&] { return FolderBytes() < 5 * kMiB; })) << FolderBytes();
}

TEST_F(RocksDisk, ADropGivesBackTablesAndLog) {
  memory_bytes_ = 64 * kMiB;
  Start();
  ASSERT_OK(Commit(Points(1, 0, 3000, 1000)));
  ASSERT_OK(Reopen());
  ASSERT_OK(Commit(Points(1, 3000, 3000, 1000)));
  ASSERT_OK(Commit(Points(2, 0, 10)));
  ASSERT_OK(Commit(DropCollection{1}));
  EXPECT_TRUE(Eventually([&] { return FolderBytes() < kMiB / 10; })) << FolderBytes();
  ExpectModelAfterReopening();
}

}  // namespace
}  // namespace robustnn
