#include "core/storage/local_copy.h"

#include <fmt/core.h>
#include <rocksdb/env.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "core/runtime/status_macros.h"
#include "core/storage/change_encoding.h"
#include "core/storage/commit_queue.h"
#include "core/storage/rocks_records.h"

namespace robustnn {

LocalCopy::LocalCopy(RocksStoreOptions options, Shard shard) : options_(std::move(options)), shard_(shard) {
  if (options_.env == nullptr) options_.env = rocksdb::Env::Default();
  if (!options_.warn) options_.warn = [](const std::string&) {};
}

absl::StatusOr<std::unique_ptr<LocalCopy>> LocalCopy::Open(RocksStoreOptions options, Shard shard) {
  std::unique_ptr<LocalCopy> copy(new LocalCopy(std::move(options), shard));
  if (copy->options_.folder.empty()) return copy;
  ASSIGN_OR_RETURN(copy->folder_, StoreFolder::Claim(copy->options_.folder, StoreFolder::Use::kCopy));
  copy->CloseOnFailure(copy->OpenDatabase());
  return copy;
}

absl::Status LocalCopy::OpenDatabase() {
  // The other kinds of opening let a bad table pass, and RocksDB crashes on reading one of the catalogue's.
  if (options_.env->FileExists(options_.folder / "CURRENT").ok()) {
    RETURN_IF_ERROR(RocksDatabase::Open(options_, RocksDatabase::Access::kReadCatalog, nullptr).status());
  }
  ASSIGN_OR_RETURN(database_, RocksDatabase::Open(options_, RocksDatabase::Access::kWrite, nullptr));
  ASSIGN_OR_RETURN(const StoredCatalog catalog, ReadCatalog(*database_));
  if (catalog.commits.size() > 1) return absl::DataLossError("its log has a gap");
  next_commit_ = catalog.commits.empty() ? 0 : catalog.commits.front() + 1;
  if (const std::string_view stored = catalog.mark; !stored.empty()) {
    const auto field = [&](size_t index) {
      return FromBigEndian<uint64_t>(stored.substr(std::min(stored.size(), index * sizeof(uint64_t))));
    };
    const LogMark mark{field(0), field(1), field(2)};
    if (stored == EncodeMark(mark)) {
      mark_ = mark;
    } else {
      options_.warn("the local copy is of another shard, so this node reloads from PostgreSQL");
    }
  }
  // A crash can come between a drop's commit and the deletion of its points.
  return DeleteDroppedPoints();
}

std::string LocalCopy::EncodeMark(LogMark mark) const {
  return BigEndian(mark.database) + BigEndian(mark.position) + BigEndian(mark.token) + BigEndian(shard_.index) +
         BigEndian(shard_.count);
}

absl::Status LocalCopy::Replay(Follower& follower, const Cancellation& cancellation) {
  absl::Status replayed =
      ReplayStored(*database_, follower, cancellation, [](CollectionKey, const absl::Status& cause) { return cause; });
  if (!absl::IsCancelled(replayed)) CloseOnFailure(replayed);
  return replayed;
}

void LocalCopy::Write(std::span<const Change> changes, std::optional<LogMark> mark) {
  if (database_) CloseOnFailure(Catching([&] { return Commit(changes, mark); }));
}

absl::Status LocalCopy::Commit(std::span<const Change> changes, std::optional<LogMark> mark) {
  database_->TendCompactions();
  size_t bytes = 0;
  for (const Change& change : changes) bytes += ChangeBytes(change);
  CommitRecords records(*database_, next_commit_++, bytes);
  for (const Change& change : changes) RETURN_IF_ERROR(records.Add(change));
  RETURN_IF_ERROR(records.SetMark(mark ? EncodeMark(*mark) : ""));
  // Deleting a family lasts at once, so the drop has to last first.
  const bool drops = std::ranges::any_of(changes, [](const Change& change) { return Dropped(change).has_value(); });
  RETURN_IF_ERROR(database_->Write(records.batch(), /*sync=*/drops));
  mark_ = mark;
  return drops ? DeleteDroppedPoints() : absl::OkStatus();
}

absl::Status LocalCopy::DeleteDroppedPoints() {
  ASSIGN_OR_RETURN(const StoredCatalog catalog, ReadCatalog(*database_));
  std::set<CollectionKey> keys;
  for (const auto& [key, collection] : catalog.collections) keys.insert(key);
  return database_->KeepOnly(keys);
}

void LocalCopy::Clear() {
  if (!folder_ || (database_ && next_commit_ == 0)) return;
  database_.reset();
  mark_.reset();
  rocksdb::Options files;
  files.env = options_.env;
  const absl::Status destroyed = FromRocks(rocksdb::DestroyDB(options_.folder.string(), files));
  CloseOnFailure(destroyed.ok() ? OpenDatabase() : destroyed);
}

void LocalCopy::CloseOnFailure(const absl::Status& status) {
  if (status.ok()) return;
  database_.reset();
  mark_.reset();
  options_.warn(fmt::format("the local copy in {} is set aside: {}; nothing is lost, but a start will take longer",
                            options_.folder.string(), std::string(status.message())));
}

}  // namespace robustnn
