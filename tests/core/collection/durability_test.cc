#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "core/collection/snapshots.h"
#include "core/collection/stored_forms.h"
#include "core/storage/checked_file.h"
#include "core/storage/folders.h"
#include "tests/core/durable_catalog.h"
#include "tests/core/refusals.h"

namespace robustnn::testing {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

void FlipByte(const fs::path& path, size_t offset) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const auto byte = static_cast<char>(file.seekg(static_cast<std::streamoff>(offset)).get() ^ 4);
  file.seekp(static_cast<std::streamoff>(offset)).put(byte);
}

std::vector<std::string> IdsOf(const std::vector<SearchResult>& results) {
  std::vector<std::string> ids;
  for (const SearchResult& result : results) {
    for (const Neighbor& neighbor : result.neighbors) ids.push_back(neighbor.id);
  }
  return ids;
}

class Restart : public ::testing::Test {
 protected:
  Restart() {
    Blank(random_, points_, 0.02);
    Load(*catalog_, points_, 2);
  }

  std::shared_ptr<Collection> Settled() {
    auto collection = catalog_->Find("test").value();
    collection->WaitUntilIndexed();
    return collection;
  }
  std::vector<fs::path> IndexFiles() const { return ListFolder(ListFolder(catalog_.folder("indexes")).at(0)); }

  Random random_{1};
  Table points_ = SmoothTable(random_, 3000, 24);
  const Table queries_ = SmoothTable(random_, 60, 24);
  DurableCatalog catalog_;
};

TEST_F(Restart, LoadsTheLinksAndWalksThemAsBefore) {
  ASSERT_EQ(Settled()->Delete(RowIds(0, 300)).value(), 300);
  ASSERT_TRUE(Settled()->Upsert(RowIds(300, 100), SmoothTable(random_, 100, 24).View()).ok());
  const SearchOptions narrow{.effort = Effort{.embedding_width = 1, .walk_width = 10}};
  const std::vector<SearchResult> before = SearchEach(*Settled(), queries_, narrow);
  catalog_.Start();
  const CollectionInfo info = Settled()->Describe();
  EXPECT_EQ(info.built_points, 0);
  EXPECT_EQ(info.indexed_points, 2600);
  EXPECT_EQ(info.points, 2700);
  EXPECT_GE(Recall(SearchEach(*Settled(), queries_, narrow), before), 0.98);
  EXPECT_GT(Settled()->Describe().evaluations.embedding, 0);
  EXPECT_THAT(catalog_.warnings(), IsEmpty());
}

TEST_F(Restart, BuildsDamagedOrMissingLinksAgain) {
  const std::vector<std::string> exact = IdsOf(SearchEach(*Settled(), queries_, {.exact = true}));
  const std::vector<void (*)(const fs::path&)> harms = {
      [](const fs::path& path) { FlipByte(path, fs::file_size(path) / 2); },
      [](const fs::path& path) { fs::resize_file(path, 3); }, [](const fs::path& path) { fs::remove(path); }};
  for (const auto harm : harms) {
    catalog_.Stop();
    harm(IndexFiles().at(0));
    catalog_.Start();
    EXPECT_EQ(Settled()->Describe().built_points, 3000);
    EXPECT_EQ(IdsOf(SearchEach(*Settled(), queries_, {.exact = true})), exact);
    EXPECT_EQ(IndexFiles().size(), 1);
  }
  EXPECT_THAT(catalog_.warnings(), ElementsAre(HasSubstr("checksum is wrong"), HasSubstr("too short")));
}

TEST_F(Restart, KeepsTuningsAndAliases) {
  const SearchOptions options{.limit = 3, .distance = {.p = 2, .mask = {"3"}}};
  ASSERT_TRUE(Settled()->Tune(queries_.View(), options).ok());
  ASSERT_TRUE(Settled()->Tune(queries_.View(), options).ok());
  ASSERT_EQ(catalog_->UpdateAliases({{"live", "test"}}, {}), absl::OkStatus());
  catalog_.Start();
  const std::shared_ptr<const Contents> contents = Settled()->contents();
  ASSERT_EQ(contents->tunings.size(), 1);
  ASSERT_EQ(contents->segments.at(0)->tuned.size(), 1);
  EXPECT_EQ(contents->segments[0]->tuned[0].distance.active, 23);
  EXPECT_EQ(contents->segments[0]->tuned[0].limit, 3);
  EXPECT_EQ(catalog_->Describe("live").value().name, "test");
}

TEST_F(Restart, ForgetsADroppedCollectionAndItsFiles) {
  ASSERT_EQ(catalog_->Drop("test"), absl::OkStatus());
  catalog_.Stop();
  EXPECT_THAT(ListFolder(catalog_.folder("indexes")), IsEmpty());
  catalog_.Start();
  EXPECT_THAT(catalog_->List(), IsEmpty());
}

class Deaf : public Follower {
  size_t Apply(Change /*change*/) override { return 0; }
  void Lose(CollectionKey /*key*/, const absl::Status& /*cause*/) override {}
};

TEST_F(Restart, ReportsADamagedCollectionAndDropsAnUnfinishedRestore) {
  catalog_.Stop();
  {
    Deaf deaf;
    const std::unique_ptr<Store> store = catalog_.OpenStore();
    ASSERT_EQ(store->Follow(deaf, {}), absl::OkStatus());
    ASSERT_TRUE(store->Commit(CreateCollection{1, "broken", "?"}).ok());
    ASSERT_TRUE(store->Commit(CreateCollection{2, "", EncodeSettings({.dimension = 60'000})}).ok());
  }
  catalog_.Start();
  EXPECT_EQ(Settled()->Count().value(), 3000);
  EXPECT_THAT(catalog_->Find("broken").status(), Refused(StatusCode::kDataLoss, "settings cannot be read"));
  EXPECT_THAT(catalog_->List().at(0).damage, HasSubstr("\"broken\""));
  EXPECT_EQ(catalog_->Drop("broken"), absl::OkStatus());
  EXPECT_EQ(catalog_->Drop("test"), absl::OkStatus());
  catalog_.Start();
  EXPECT_EQ(catalog_->memory().needed_bytes, 0);
}

class Snapshot : public ::testing::Test {
 protected:
  Snapshot() {
    EXPECT_TRUE(snapshots_.Create("test", "first").ok());
    EXPECT_EQ(live_->Delete({"0"}).value(), 1);
  }

  ScratchFolder folder_;
  const fs::path file_ = folder_.path() / "first.snapshot";
  Catalog catalog_{{}};
  std::shared_ptr<Collection> live_ = Load(catalog_, {2, {1, 2, 3, 4, 5, 6}}, 0);
  Snapshots snapshots_{catalog_, folder_.path()};
};

TEST_F(Snapshot, AnyFlipOrTruncationIsRefusedAndTouchesNothing) {
  const size_t bytes = fs::file_size(file_);
  for (size_t offset = 0; offset < bytes; ++offset) {
    FlipByte(file_, offset);
    ASSERT_THAT(snapshots_.Restore("first", "test", true), Refused(StatusCode::kDataLoss, "first.snapshot"));
    FlipByte(file_, offset);
  }
  for (size_t length = bytes; length-- > 0;) {
    fs::resize_file(file_, length);
    ASSERT_THAT(snapshots_.Restore("first", "test", true), Refused(StatusCode::kDataLoss, "first.snapshot"));
  }
  EXPECT_EQ(catalog_.Find("test").value(), live_);
  EXPECT_EQ(live_->Count().value(), 2);
}

TEST_F(Snapshot, ReplacesACollectionOnlyWhenAskedAndOnlyOnceItIsWhole) {
  const size_t needed = catalog_.memory().needed_bytes;
  EXPECT_THAT(snapshots_.Restore("first", "test", false), Refused(StatusCode::kAlreadyExists, "test"));
  EXPECT_TRUE(absl::IsCancelled(snapshots_.Restore("first", "test", true, Cancellation([] { return true; }))));
  EXPECT_EQ(catalog_.Find("test").value(), live_);
  EXPECT_EQ(catalog_.memory().needed_bytes, needed);
  EXPECT_EQ(snapshots_.Restore("first", "test", true), absl::OkStatus());
  EXPECT_EQ(catalog_.Describe("test").value().points, 3);
  EXPECT_THAT(snapshots_.Create("test", "first").status(), Refused(StatusCode::kAlreadyExists, "first"));
}

TEST_F(Snapshot, NoNameLeavesTheFolder) {
  for (const char* name : {"../first", "/tmp/first", "a/b", "..", ".hidden"}) {
    EXPECT_THAT(snapshots_.Create("test", name).status(), IsInvalid("snapshot name"));
    EXPECT_THAT(snapshots_.Restore(name, "other", false), IsInvalid("snapshot name"));
    EXPECT_THAT(snapshots_.Delete(name), IsInvalid("snapshot name"));
  }
  EXPECT_THAT(ListFolder(folder_.path()), ElementsAre(file_));
}

TEST_F(Snapshot, ANewerFormatIsRefused) {
  const auto write = [](std::ostream& out) {
    out.write("robustnn\2\0\0\0", 12);
    return absl::OkStatus();
  };
  ASSERT_EQ(WriteCheckedFile(file_, write), absl::OkStatus());
  EXPECT_THAT(snapshots_.Restore("first", "other", false), Refused(StatusCode::kFailedPrecondition, "version 2"));
}

}  // namespace
}  // namespace robustnn::testing
