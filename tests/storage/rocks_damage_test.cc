// The store in a folder that is damaged, foreign or not its own.

#include <gmock/gmock.h>
#include <rocksdb/db.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "core/storage/folders.h"
#include "core/storage/rocks_env.h"
#include "core/storage/store_folder.h"
#include "tests/storage/rocks_fixture.h"

namespace robustnn {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

// The bytes of each file in a folder.
using Files = std::map<fs::path, std::string>;

constexpr size_t kLogBlockBytes = 32'768;
constexpr size_t kLogHeaderBytes = 7;

auto IsDamaged() { return FailsWith(absl::StatusCode::kDataLoss, "is damaged"); }
auto IsRefused(const char* words) { return FailsWith(absl::StatusCode::kFailedPrecondition, words); }

class RocksDamage : public RocksFixture {
 protected:
  Files Read() const {
    Files files;
    for (const fs::path& path : ListFolder(folder_)) {
      std::ostringstream bytes;
      bytes << std::ifstream(path, std::ios::binary).rdbuf();
      files[path] = bytes.str();
    }
    return files;
  }

  // Closes the store, and makes `files` all that its folder holds.
  void Replace(const Files& files) {
    store_.reset();
    for (const fs::path& path : ListFolder(folder_)) fs::remove(path);
    for (const auto& [path, bytes] : files) std::ofstream(path, std::ios::binary) << bytes;
  }

  // The newest file with that ending or beginning, and with `text` in it.
  fs::path Find(const std::string& affix, const std::string& text = "") const {
    fs::path found;
    for (const auto& [path, bytes] : Read()) {
      const bool named = path.extension() == affix || path.filename().string().starts_with(affix);
      if (named && bytes.find(text) != std::string::npos) found = path;
    }
    return found;
  }

  void ExpectRefusedAndUntouched(const Files& files, const testing::Matcher<absl::Status>& refusal) {
    Replace(files);
    EXPECT_THAT(Reopen(), refusal);
    EXPECT_TRUE(Read() == files);
  }

  // Puts collection 1 in one table of several blocks, and collection 2 in another. Returns the first.
  fs::path MakeTables() {
    memory_bytes_ = size_t{8} << 20;
    Start();
    EXPECT_EQ(Commit(Points(1, 0, 400, 1000, 'a')), absl::OkStatus());
    EXPECT_EQ(Commit(Points(2, 0, 400, 1000, 'b')), absl::OkStatus());
    ExpectModelAfterReopening();
    memory_bytes_ = size_t{1} << 20;
    return Find(".sst", std::string(1000, 'a'));
  }

  // Writes enough to both collections to stall every write if collection 1 waited for a compaction.
  void ExpectWritesAndADropToWork() {
    for (size_t i = 0; i < 40; ++i) {
      for (const CollectionKey key : {1, 2}) ASSERT_TRUE(store_->Commit(Points(key, 0, 400, 1000, 'c')).ok());
    }
    ASSERT_OK(Commit(Points(2, 0, 400, 1000, 'd')));
    ASSERT_OK(Commit(DropCollection{1}));
    ExpectModelAfterReopening();
  }
};

TEST_F(RocksDamage, ATornTailIsDropped) {
  Start();
  ASSERT_OK(Commit(Points(1, 0, 10, 100)));
  const Files before = Read();
  const fs::path log = Find(".log");
  ASSERT_TRUE(store_->Commit(Points(1, 5, 500, 100, 'y')).ok());
  const std::string record = Read().at(log).substr(before.at(log).size());

  const std::string zeros(4096, 0);
  for (const std::string& tail :
       {record.substr(0, 3), record.substr(0, kLogHeaderBytes), record.substr(0, 1000),
        record.substr(0, record.size() - 1), zeros, record.substr(0, 100) + zeros + record.substr(100 + zeros.size()),
        std::string(50'000, '?')}) {
    Files torn = before;
    torn[log] += tail;
    Replace(torn);
    ExpectModelAfterReopening();
  }
  ASSERT_OK(Commit(Points(2, 0, 1)));
  ExpectModelAfterReopening();
}

TEST_F(RocksDamage, NoDamageToAnAcknowledgedRecordIsSkipped) {
  Start();
  for (size_t id = 0; id < 3; ++id) ASSERT_OK(Commit(Points(1, id, 1)));
  const Files intact = Read();
  const fs::path log = Find(".log");
  // The lengths are among these bytes, and a larger one reads exactly like a torn tail.
  for (size_t offset = 0; offset < intact.at(log).size(); ++offset) {
    SCOPED_TRACE(offset);
    Files files = intact;
    files[log][offset] ^= 0x40;
    ExpectRefusedAndUntouched(files, IsDamaged());
    files[log].resize(offset);
    ExpectRefusedAndUntouched(files, IsDamaged());
  }
}

// RocksDB takes a header of zeros for padding, and carries on at the next block without a word.
TEST_F(RocksDamage, AGapInTheLogIsReported) {
  Start();
  ASSERT_OK(Commit(PutTuning{1, 0, std::string(1000, 't')}));
  const fs::path log = Find(".log");
  const size_t start = fs::file_size(log);
  ASSERT_OK(Commit(PutTuning{1, 0, std::string(20'000, 't')}));
  const size_t framing = fs::file_size(log) - start - 20'000;
  // Ends the block, so that the next starts with a whole record. Its length takes one byte less to write.
  ASSERT_OK(Commit(PutTuning{1, 1, std::string(kLogBlockBytes - fs::file_size(log) - framing + 1, 't')}));
  ASSERT_EQ(fs::file_size(log), kLogBlockBytes);
  ASSERT_OK(Commit(PutTuning{1, 2, "t"}));

  Files files = Read();
  files[log].replace(start, kLogHeaderBytes, kLogHeaderBytes, 0);
  ExpectRefusedAndUntouched(files, FailsWith(absl::StatusCode::kDataLoss, "gap"));
}

TEST_F(RocksDamage, DeletingTheWatermarkGivesUpTheDamagedPartOfTheLog) {
  Start();
  const fs::path log = Find(".log");
  const size_t start = fs::file_size(log);
  for (size_t id = 0; id < 3; ++id) ASSERT_TRUE(store_->Commit(Points(1, id, 1)).ok());
  Files files = Read();
  files[log][start + 20] ^= 1;
  ExpectRefusedAndUntouched(files, FailsWith(absl::StatusCode::kDataLoss, "deleting the file ACKNOWLEDGED"));

  fs::remove(folder_ / StoreFolder::kWatermarkFile);
  ExpectModelAfterReopening();
  EXPECT_THAT(warnings_, HasSubstr("taken to be complete"));
  EXPECT_THAT(warnings_, HasSubstr("checksum mismatch"));
}

TEST_F(RocksDamage, AStoreWithoutAVitalFileIsRefused) {
  MakeTables();
  ASSERT_OK(Commit(Points(1, 0, 1, 1000)));
  const Files intact = Read();
  for (const fs::path& vital : {Find("CURRENT"), Find("MANIFEST"), Find(".log"), Find(".sst", "#format")}) {
    SCOPED_TRACE(vital);
    Files files = intact;
    files[vital].resize(files[vital].size() / 2);
    ExpectRefusedAndUntouched(files, IsDamaged());
    files.erase(vital);
    ExpectRefusedAndUntouched(files, IsDamaged());
  }
}

TEST_F(RocksDamage, AManifestCutShortNeverLosesPointsUnnoticed) {
  Start();
  ASSERT_OK(Commit(Points(1, 0, 1)));
  ASSERT_OK(Commit(Points(2, 0, 1)));
  ASSERT_OK(Reopen());
  Files files = Read();
  std::string& manifest = files[Find("MANIFEST")];
  while (manifest.size() > 5) {
    manifest.resize(manifest.size() - 5);
    Replace(files);
    const bool noticed = !Reopen().ok() || !follower_.lost.empty();
    EXPECT_TRUE(noticed || follower_.contents == model_) << manifest.size();
  }
}

TEST_F(RocksDamage, AManifestThatLacksACollectionLosesIt) {
  Start();
  const fs::path manifest = Find("MANIFEST");
  const size_t size = fs::file_size(manifest);
  ASSERT_OK(Commit(Points(1, 0, 1)));
  Files files = Read();
  files[manifest].resize(size);
  Replace(files);
  ASSERT_OK(Reopen());
  EXPECT_THAT(follower_.lost, testing::ElementsAre(testing::Key(1)));
}

TEST_F(RocksDamage, ADamagedTableLosesOnlyItsCollection) {
  const fs::path table = MakeTables();
  const Files intact = Read();
  const StoreModel stored = model_;
  const size_t size = intact.at(table).size();
  std::vector<Files> damaged(4, intact);
  damaged[0][table][size / 2] ^= 1;
  damaged[1][table][size - 1] ^= 1;
  damaged[2][table].resize(size / 2);
  damaged[3].erase(table);
  for (const Files& files : damaged) {
    SCOPED_TRACE(&files - damaged.data());
    model_ = stored;
    Replace(files);
    ASSERT_OK(Reopen());
    EXPECT_THAT(follower_.lost, testing::ElementsAre(testing::Key(1)));
    EXPECT_TRUE(follower_.contents.collections.at(2) == model_.collections.at(2));
    ExpectWritesAndADropToWork();
  }
}

TEST_F(RocksDamage, DamageThatACompactionFindsStopsNoWrite) {
  const fs::path table = MakeTables();
  ASSERT_OK(Reopen());
  std::fstream(table, std::ios::in | std::ios::out | std::ios::binary).seekp(200'000) << "damage";
  ExpectWritesAndADropToWork();
  EXPECT_THAT(warnings_, HasSubstr("cannot compact points-1"));
}

TEST_F(RocksDamage, ANewerOrForeignDatabaseIsRefusedUntouched) {
  const auto make = [&](const std::string& key, const std::string& value) {
    fs::remove_all(folder_);
    fs::create_directories(folder_);
    rocksdb::Options options;
    options.create_if_missing = true;
    rocksdb::DB* opened = nullptr;
    ASSERT_TRUE(rocksdb::DB::Open(options, folder_, &opened).ok());
    const std::unique_ptr<rocksdb::DB> db(opened);
    options.comparator = rocksdb::ReverseBytewiseComparator();
    rocksdb::ColumnFamilyHandle* created = nullptr;
    ASSERT_TRUE(db->CreateColumnFamily(options, "unknown", &created).ok());
    const std::unique_ptr<rocksdb::ColumnFamilyHandle> family(created);
    ASSERT_TRUE(db->Put({}, created, "key", "value").ok() && db->Put({}, "!", "").ok() && db->Put({}, key, value).ok());
  };
  make("#format", std::to_string(kFormatVersion + 1));
  ExpectRefusedAndUntouched(Read(), IsRefused("run a newer robustnn"));
  make("other", "1");
  ExpectRefusedAndUntouched(Read(), FailsWith(absl::StatusCode::kDataLoss, "robustnn did not make"));
}

TEST_F(RocksDamage, ASecondOpenerIsRefused) {
  Start();
  EXPECT_THAT(Open().status(), IsRefused("in use by another process"));
  ASSERT_OK(Commit(Points(1, 0, 1)));
  ExpectModelAfterReopening();
}

TEST_F(RocksDamage, AFolderThatCannotBeMadeIsRefused) {
  std::ofstream(folder_.parent_path()) << "a file";
  EXPECT_THAT(Reopen(), IsRefused("cannot write to the data folder"));
}

TEST_F(RocksDamage, WritesNoOptionsOrInfoLog) {
  Start();
  ASSERT_OK(Commit(Points(1, 0, 1)));
  EXPECT_EQ(Find("OPTIONS"), "");
  EXPECT_EQ(Find("LOG"), "");
}

TEST_F(RocksDamage, RocksDbCannotDeleteTheManifestInUse) {
  Start();
  const fs::path first = Find("MANIFEST");
  EXPECT_FALSE(NewGuardedEnv(&env_)->DeleteFile(first).ok());
  ExpectModelAfterReopening();
  EXPECT_FALSE(fs::exists(first));
}

TEST_F(RocksDamage, NewFoldersArePrivate) {
  Start();
  EXPECT_EQ(fs::status(folder_).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(folder_.parent_path()).permissions(), fs::perms::owner_all);
}

}  // namespace
}  // namespace robustnn
