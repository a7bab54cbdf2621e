#include "core/storage/rocks_store.h"

#include <fmt/core.h>
#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <chrono>
#include <cstdint>
#include <new>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/runtime/status_macros.h"
#include "core/storage/commit_queue.h"
#include "core/storage/rocks_database.h"
#include "core/storage/rocks_records.h"
#include "core/storage/store_folder.h"

namespace robustnn {
namespace {

using Access = RocksDatabase::Access;
using Clock = std::chrono::steady_clock;

// Upserts leave this much of the disk for deletions, drops and reopening.
constexpr uint64_t kSpareDiskBytes = uint64_t{4} << 20;
// After a failed reopening, the next waits this many times as long as that one took.
constexpr int kReopeningRest = 4;

std::string_view Text(const absl::Status& status) { return {status.message().data(), status.message().size()}; }

absl::Status DiskFull() {
  return absl::ResourceExhaustedError(
      "the server's disk is full; writes resume once space is freed, the disk is enlarged or a collection is dropped");
}

absl::Status ExplainWrite(const absl::Status& cause) {
  if (absl::IsResourceExhausted(cause)) return DiskFull();
  return absl::UnavailableError(fmt::format("the store cannot be written: {}; check the server's disk", Text(cause)));
}

absl::Status ExplainOpening(const std::filesystem::path& folder, const absl::Status& cause) {
  if (absl::IsDataLoss(cause)) {
    return absl::DataLossError(
        fmt::format("the store in {} is damaged: {}; put back a copy of the folder, or move it aside and restore "
                    "from snapshots",
                    folder.string(), Text(cause)));
  }
  const std::string_view advice = absl::IsFailedPrecondition(cause) ? "" : "; check its permissions and its disk";
  return {cause.code(), fmt::format("cannot open the store in {}: {}{}", folder.string(), Text(cause), advice)};
}

// Any failure to write closes the database. The next write reopens it without the commit that failed,
// so that what is stored never differs from what the follower has seen once a later change is acknowledged.
class RocksStore final : public Store {
 public:
  RocksStore(RocksStoreOptions options, std::unique_ptr<StoreFolder> folder)
      : options_(std::move(options)), folder_(std::move(folder)) {
    if (options_.env == nullptr) options_.env = rocksdb::Env::Default();
    if (!options_.warn) options_.warn = [](const std::string&) {};
  }

  absl::Status Open() {
    ASSIGN_OR_RETURN(last_commit_, Inspect());
    absl::Status opened = OpenForWriting();
    if (!absl::IsResourceExhausted(opened) || !last_commit_) return opened;
    NoteFailure(opened);
    ASSIGN_OR_RETURN(database_, RocksDatabase::Open(options_, Access::kRead, nullptr));
    return absl::OkStatus();
  }

  absl::Status Follow(Follower& follower, const Cancellation& cancellation) override {
    const auto lose = [&](CollectionKey key, const absl::Status& cause) {
      follower.Lose(key, absl::DataLossError(cause.message()));
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(ReplayStored(*database_, follower, cancellation, lose));
    follower.FinishLoading();
    queue_.emplace([this](std::span<const Change* const> group) { return Write(group); }, follower,
                   options_.memory_bytes / 16);
    return absl::OkStatus();
  }

  absl::StatusOr<size_t> Commit(Change change) override {
    return queue_ ? queue_->Commit(std::move(change)) : NotLoaded();
  }

  absl::StatusOr<size_t> Decide(Decision decide) override { return queue_ ? queue_->Decide(decide) : NotLoaded(); }

 private:
  static absl::Status NotLoaded() { return absl::FailedPreconditionError("the store has not been loaded"); }

  // Checks the format, and that no acknowledged commit is missing, without changing the folder.
  // Returns the number of the last commit, or nothing if the store has yet to be made.
  absl::StatusOr<std::optional<uint64_t>> Inspect() const {
    if (options_.env->FileExists(options_.folder / "CURRENT").IsNotFound()) {
      if (folder_->WasUsed()) return absl::DataLossError("the file CURRENT is missing");
      return std::nullopt;
    }
    ASSIGN_OR_RETURN(const auto database, RocksDatabase::Open(options_, Access::kReadCatalog, failed_commits_.get()));
    ASSIGN_OR_RETURN(const StoredCatalog catalog, ReadCatalog(*database));
    if (catalog.commits.size() > 1) {
      return absl::DataLossError(fmt::format("its log has a gap after commit {}", catalog.commits.front()));
    }
    std::optional<uint64_t> found;
    if (!catalog.commits.empty()) found = catalog.commits.front();
    const std::optional<uint64_t> acknowledged = last_commit_ ? last_commit_ : folder_->ReadWatermark();
    if (found < acknowledged) {
      return absl::DataLossError(
          fmt::format("its log is missing, cut short or unreadable after commit {}, and {} were acknowledged "
                      "(deleting the file {} gives up the rest for good)",
                      found.value_or(0), *acknowledged, StoreFolder::kWatermarkFile));
    }
    if (found && !acknowledged) {
      options_.warn(fmt::format("the store's file {} is missing or damaged, so its log is taken to be complete",
                                StoreFolder::kWatermarkFile));
    }
    return found;
  }

  absl::Status OpenForWriting() {
    ASSIGN_OR_RETURN(auto database, RocksDatabase::Open(options_, Access::kWrite, failed_commits_.get()));
    // A manifest that has lost its last flush shows as missing commits. What an opening adds to the manifest
    // is not atomic as a flush is, and could be lost in part unnoticed, so a flushed commit has to follow it.
    const uint64_t commit = last_commit_ ? *last_commit_ + 1 : 0;
    RETURN_IF_ERROR(database->Write(CommitRecords(*database, commit, 0).batch()));
    last_commit_ = commit;
    RETURN_IF_ERROR(database->StartFlush());
    RETURN_IF_ERROR(database->AwaitFlush());
    ASSIGN_OR_RETURN(const StoredCatalog catalog, ReadCatalog(*database));
    if (catalog.commits != std::vector{commit}) return absl::DataLossError("its log reads differently each time");
    collections_.clear();
    for (const auto& [key, collection] : catalog.collections) collections_.insert(key);
    // A crash can come between a drop's commit and the deletion of its points.
    RETURN_IF_ERROR(database->KeepOnly(collections_));
    RETURN_IF_ERROR(folder_->ResetWatermark(commit));
    database_ = std::move(database);
    return absl::OkStatus();
  }

  std::vector<absl::Status> Write(std::span<const Change* const> group) {
    std::vector<absl::Status> results(group.size());
    absl::Status written = EnsureWritable();
    if (written.ok()) {
      // Also on an exception, since `collections_` may be ahead of what is stored.
      absl::Cleanup close = [this] { database_.reset(); };
      written = WriteAdmitted(group, results);
      if (written.ok()) std::move(close).Cancel();
    }
    if (!written.ok()) {
      NoteFailure(written);
      results.assign(group.size(), ExplainWrite(written));
    }
    return results;
  }

  // Sets the results of the changes that it refuses, and writes the others as one commit.
  absl::Status WriteAdmitted(std::span<const Change* const> group, std::span<absl::Status> results) {
    database_->TendCompactions();
    size_t bytes = 0;
    for (const Change* change : group) bytes += ChangeBytes(*change);
    const bool has_room = HasRoom(bytes);
    CommitRecords records(*database_, *last_commit_ + 1, bytes);
    bool admitted = false;
    bool dropped = false;
    for (size_t i = 0; i < group.size(); ++i) {
      results[i] = Admit(*group[i], has_room);
      if (!results[i].ok()) continue;
      RETURN_IF_ERROR(records.Add(*group[i]));
      admitted = true;
      dropped |= Dropped(*group[i]).has_value();
    }
    if (!admitted) return absl::OkStatus();
    RETURN_IF_ERROR(database_->Write(records.batch()));
    folder_->RaiseWatermark(++*last_commit_);
    if (dropped) DeleteDroppedPoints();
    return absl::OkStatus();
  }

  // Each byte goes to the log, and again to a table before the log is deleted.
  bool HasRoom(size_t bytes) const {
    uint64_t free = 0;
    const auto asked = options_.env->GetFileSystem()->GetFreeSpace(options_.folder, {}, &free, nullptr);
    return !asked.ok() || free >= (2 * bytes) + database_->unflushed_bytes() + kSpareDiskBytes;
  }

  absl::Status Admit(const Change& change, bool has_room) {
    if (const auto key = Subject(change); key && !collections_.contains(*key)) return CollectionDropped();
    if (!has_room && std::holds_alternative<UpsertPoints>(change)) return DiskFull();
    if (const auto* creation = std::get_if<CreateCollection>(&change)) collections_.insert(creation->key);
    if (const auto key = Dropped(change)) collections_.erase(*key);
    return absl::OkStatus();
  }

  // The drop is durable by now, so it must succeed whatever happens here. A reopening finishes the job.
  void DeleteDroppedPoints() {
    try {
      if (!database_->KeepOnly(collections_).ok()) database_.reset();
    } catch (const std::bad_alloc&) {
      database_.reset();
    }
  }

  absl::Status EnsureWritable() {
    if (database_ && database_->Writable()) return absl::OkStatus();
    const Clock::time_point start = Clock::now();
    if (start < next_reopening_) return failure_;
    database_.reset();
    failed_commits_ = DiscardCommitsAfter(*last_commit_);
    absl::Status reopened = Inspect().status();
    if (reopened.ok()) reopened = OpenForWriting();
    if (!reopened.ok()) {
      next_reopening_ = Clock::now() + (kReopeningRest * (Clock::now() - start));
      return reopened;
    }
    if (!std::exchange(failure_, absl::OkStatus()).ok()) options_.warn("the store can be written again");
    return absl::OkStatus();
  }

  void NoteFailure(const absl::Status& cause) {
    if (failure_.ok()) options_.warn(fmt::format("the store cannot be written: {}", Text(cause)));
    failure_ = cause;
  }

  RocksStoreOptions options_;
  const std::unique_ptr<StoreFolder> folder_;

  // Once there is a queue, only its leader touches these.
  std::unique_ptr<rocksdb::WalFilter> failed_commits_;
  std::unique_ptr<RocksDatabase> database_;
  std::set<CollectionKey> collections_;
  std::optional<uint64_t> last_commit_;
  // Why the database is not open for writing.
  absl::Status failure_;
  Clock::time_point next_reopening_;

  std::optional<CommitQueue> queue_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenRocksStore(const RocksStoreOptions& options) {
  ASSIGN_OR_RETURN(auto folder, StoreFolder::Claim(options.folder, StoreFolder::Use::kStore));
  auto store = std::make_unique<RocksStore>(options, std::move(folder));
  if (const absl::Status opened = store->Open(); !opened.ok()) return ExplainOpening(options.folder, opened);
  return store;
}

}  // namespace robustnn
