#include "core/storage/rocks_database.h"

#include <fmt/core.h>
#include <rocksdb/env.h>
#include <rocksdb/listener.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/table_properties_collectors.h>
#include <rocksdb/write_buffer_manager.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "core/runtime/status_macros.h"
#include "core/storage/rocks_env.h"

namespace robustnn {

// Collects what goes wrong on RocksDB's threads.
class BackgroundFailures : public rocksdb::EventListener {
 public:
  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) override {
    // A failed compaction loses nothing, so it need not stop writes.
    if (reason == rocksdb::BackgroundErrorReason::kCompaction) {
      *error = rocksdb::Status::OK();
      return;
    }
    const std::scoped_lock lock(mutex_);
    fatal_.Update(FromRocks(*error));
  }

  // RocksDB's own recovery would keep a write that was reported as failed.
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason, rocksdb::Status, bool* recover) override {
    *recover = false;
  }

  void OnCompactionCompleted(rocksdb::DB*, const rocksdb::CompactionJobInfo& job) override {
    if (job.status.ok() || job.status.IsShutdownInProgress() || job.status.IsColumnFamilyDropped()) return;
    const std::scoped_lock lock(mutex_);
    compactions_[job.cf_name] = FromRocks(job.status);
  }

  absl::Status fatal() const {
    const std::scoped_lock lock(mutex_);
    return fatal_;
  }

  // By family.
  std::map<std::string, absl::Status> TakeFailedCompactions() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(compactions_, {});
  }

 private:
  mutable std::mutex mutex_;
  absl::Status fatal_;
  std::map<std::string, absl::Status> compactions_;
};

namespace {

constexpr size_t kKiB = size_t{1} << 10;
constexpr size_t kMiB = size_t{1} << 20;
// A size of write buffer at which RocksDB never starts a flush by itself.
constexpr size_t kNeverFull = size_t{1} << 35;
constexpr auto kCompactionPause = std::chrono::seconds(30);
constexpr auto kStallPoll = std::chrono::milliseconds(1);

// Stands in for RocksDB's log file, which would grow, and could not be opened on a full disk.
class WarningLogger : public rocksdb::Logger {
 public:
  // Silent if `warn` is empty.
  explicit WarningLogger(std::function<void(const std::string&)> warn)
      : Logger(rocksdb::WARN_LEVEL), warn_(std::move(warn)) {}

  using Logger::Logv;
  void LogHeader(const char*, va_list) override {}
  void Logv(const char* format, va_list arguments) override {
    if (!warn_) return;
    std::array<char, 512> line{};
    std::vsnprintf(line.data(), line.size(), format, arguments);
    warn_(fmt::format("while reading the store: {}", line.data()));
  }

 private:
  const std::function<void(const std::string&)> warn_;
};

std::string FamilyName(CollectionKey key) { return fmt::format("points-{}", key); }

// Two sets of write buffers can exist at once, each overshooting by a group of commits.
size_t WriteBufferBytes(const RocksStoreOptions& options) { return options.memory_bytes / 4; }

rocksdb::ColumnFamilyOptions FamilyOptions(const RocksStoreOptions& options) {
  rocksdb::BlockBasedTableOptions table;
  // Tables are only ever read from end to end. Large blocks keep their indexes small.
  table.no_block_cache = true;
  table.block_size = 64 * kKiB;

  rocksdb::ColumnFamilyOptions family;
  family.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  family.compression = rocksdb::kNoCompression;
  family.write_buffer_size = kNeverFull;
  // The least that a collection with one unflushed point takes.
  family.arena_block_size = 32 * kKiB;
  // Keeps replaced points to a fraction of the live ones.
  family.level_compaction_dynamic_level_bytes = true;
  family.max_bytes_for_level_base = 5 * WriteBufferBytes(options);
  // Writes stop outright rather than slow down, as RocksDB charges a slowed write again at each try.
  family.level0_slowdown_writes_trigger = family.level0_stop_writes_trigger = 24;
  family.soft_pending_compaction_bytes_limit = family.hard_pending_compaction_bytes_limit;
  // Deletions are too small to bring on a compaction by their size.
  family.table_properties_collector_factories.push_back(rocksdb::NewCompactOnDeletionCollectorFactory(
      /*sliding_window_size=*/0, /*deletion_trigger=*/0, /*deletion_ratio=*/0.5));
  return family;
}

rocksdb::DBOptions DatabaseOptions() {
  rocksdb::DBOptions db;
  // The stricter modes refuse a torn tail that holds stray bytes, and yet miss a damaged length.
  db.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  // The catalogue then needs every log that any family needs, so a gap in any of them shows in it.
  db.atomic_flush = true;
  db.max_total_wal_size = kNeverFull;
  db.max_manifest_file_size = 4 * kMiB;
  db.max_open_files = 128;
  db.max_file_opening_threads = 1;
  db.skip_stats_update_on_db_open = true;
  db.compaction_readahead_size = 256 * kKiB;
  // Reserving room for a whole log would fill a small disk early.
  db.allow_fallocate = false;
  // Keeps a table's pages from piling up in front of the log's syncs.
  db.bytes_per_sync = kMiB;
  db.max_bgerror_resume_count = 0;
  db.stats_dump_period_sec = db.stats_persist_period_sec = 0;
  return db;
}

}  // namespace

absl::Status FromRocks(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  const std::string text = status.ToString();
  // RocksDB has no code for an exceeded quota.
  if (status.IsNoSpace() || absl::StrContains(text, std::generic_category().message(EDQUOT))) {
    return absl::ResourceExhaustedError(text);
  }
  return status.IsCorruption() || status.IsPathNotFound() ? absl::DataLossError(text) : absl::UnavailableError(text);
}

RocksDatabase::RocksDatabase(const RocksStoreOptions& options, Access access)
    : options_(options),
      access_(access),
      env_(NewGuardedEnv(options.env)),
      write_buffers_(std::make_shared<rocksdb::WriteBufferManager>(kNeverFull)),
      family_options_(FamilyOptions(options)) {}

RocksDatabase::~RocksDatabase() = default;

absl::StatusOr<std::unique_ptr<RocksDatabase>> RocksDatabase::Open(const RocksStoreOptions& options, Access access,
                                                                   rocksdb::WalFilter* filter) {
  std::unique_ptr<RocksDatabase> database(new RocksDatabase(options, access));
  absl::Status opened = database->OpenFamilies(filter, /*check_tables=*/true);
  // One collection's bad table must not keep the others closed. Scanning it will report the damage.
  if (absl::IsDataLoss(opened) && access != Access::kReadCatalog) {
    opened = database->OpenFamilies(filter, /*check_tables=*/false);
  }
  RETURN_IF_ERROR(opened);
  database->idle_buffer_bytes_ = database->write_buffers_->mutable_memtable_memory_usage();
  // Compactions only: writers wait for flushes.
  std::ignore = options.env->LowerThreadPoolCPUPriority(rocksdb::Env::LOW, rocksdb::CpuPriority::kLow);
  return database;
}

absl::Status RocksDatabase::OpenFamilies(rocksdb::WalFilter* filter, bool check_tables) {
  const std::string path = options_.folder.string();
  failures_ = std::make_shared<BackgroundFailures>();
  rocksdb::DBOptions db_options = DatabaseOptions();
  db_options.env = env_.get();
  db_options.paranoid_checks = check_tables;
  db_options.wal_filter = filter;
  db_options.listeners = {failures_};
  db_options.write_buffer_manager = write_buffers_;
  // The first reading tells what it drops from the log. Later ones would only repeat it.
  const bool first_reading = access_ == Access::kReadCatalog && filter == nullptr;
  db_options.info_log = std::make_shared<WarningLogger>(first_reading ? options_.warn : nullptr);

  std::vector<std::string> names = {rocksdb::kDefaultColumnFamilyName};
  if (access_ != Access::kReadCatalog && options_.env->FileExists(path + "/CURRENT").ok()) {
    RETURN_IF_ERROR(FromRocks(rocksdb::DB::ListColumnFamilies(db_options, path, &names)));
  }
  std::vector<rocksdb::ColumnFamilyDescriptor> descriptors;
  descriptors.reserve(names.size());
  for (const std::string& name : names) descriptors.emplace_back(name, family_options_);

  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::DB* db = nullptr;
  db_options.create_if_missing = access_ == Access::kWrite;
  RETURN_IF_ERROR(FromRocks(access_ == Access::kWrite
                                ? rocksdb::DB::Open(db_options, path, descriptors, &handles, &db)
                                : rocksdb::DB::OpenForReadOnly(db_options, path, descriptors, &handles, &db)));
  db_.reset(db);
  for (rocksdb::ColumnFamilyHandle* handle : handles) families_[handle->GetName()].reset(handle);
  return absl::OkStatus();
}

bool RocksDatabase::Writable() const { return access_ == Access::kWrite && failures_->fatal().ok(); }

size_t RocksDatabase::unflushed_bytes() const { return write_buffers_->memory_usage(); }

rocksdb::ColumnFamilyHandle* RocksDatabase::FindPoints(CollectionKey key) const {
  const auto found = families_.find(FamilyName(key));
  return found == families_.end() ? nullptr : found->second.get();
}

absl::StatusOr<rocksdb::ColumnFamilyHandle*> RocksDatabase::FindOrCreatePoints(CollectionKey key) {
  rocksdb::ColumnFamilyHandle* family = FindPoints(key);
  if (family != nullptr) return family;
  RETURN_IF_ERROR(FromRocks(db_->CreateColumnFamily(family_options_, FamilyName(key), &family)));
  families_[FamilyName(key)].reset(family);
  return family;
}

absl::Status RocksDatabase::KeepOnly(const std::set<CollectionKey>& keys) {
  std::set<std::string> kept = {rocksdb::kDefaultColumnFamilyName};
  for (const CollectionKey key : keys) kept.insert(FamilyName(key));
  RETURN_IF_ERROR(AwaitFlush());
  const size_t unflushed_before = unflushed_bytes();
  for (auto family = families_.begin(); family != families_.end();) {
    if (kept.contains(family->first)) {
      ++family;
      continue;
    }
    RETURN_IF_ERROR(FromRocks(db_->DropColumnFamily(family->second.get())));
    paused_.erase(family->first);
    family = families_.erase(family);
  }
  // What was dropped unflushed still takes room in the log.
  return unflushed_before > unflushed_bytes() + kMiB ? StartFlush() : absl::OkStatus();
}

// Flushes start only here and one at a time: RocksDB 7.8 fails an assertion, which Debian leaves on, if
// an atomic flush fails while others are queued.
absl::Status RocksDatabase::StartFlush() {
  RETURN_IF_ERROR(AwaitFlush());
  std::vector<rocksdb::ColumnFamilyHandle*> all;
  all.reserve(families_.size());
  for (const auto& [name, family] : families_) all.push_back(family.get());
  rocksdb::FlushOptions flush;
  flush.wait = false;
  flush.allow_write_stall = true;
  RETURN_IF_ERROR(RetryWhileStalled([&] { return db_->Flush(flush, all); }));
  logged_bytes_ = 0;
  idle_buffer_bytes_ = write_buffers_->mutable_memtable_memory_usage();
  return absl::OkStatus();
}

absl::Status RocksDatabase::AwaitFlush() {
  // Every commit writes to the catalogue, so it is part of every flush.
  uint64_t flushing = 0;
  while (db_->GetIntProperty(rocksdb::DB::Properties::kNumImmutableMemTable, &flushing) && flushing > 0) {
    RETURN_IF_ERROR(failures_->fatal());
    std::this_thread::sleep_for(kStallPoll);
  }
  return absl::OkStatus();
}

bool RocksDatabase::NeedsFlush() const {
  const size_t limit = WriteBufferBytes(options_);
  return logged_bytes_ >= limit || write_buffers_->mutable_memtable_memory_usage() >= idle_buffer_bytes_ + limit;
}

std::unique_ptr<rocksdb::Iterator> RocksDatabase::ScanCatalog() const { return Scan(db_->DefaultColumnFamily()); }

std::unique_ptr<rocksdb::Iterator> RocksDatabase::Scan(rocksdb::ColumnFamilyHandle* family) const {
  std::unique_ptr<rocksdb::Iterator> records(db_->NewIterator(rocksdb::ReadOptions(), family));
  records->SeekToFirst();
  return records;
}

absl::Status RocksDatabase::Write(rocksdb::WriteBatch& batch, bool sync) {
  if (NeedsFlush()) RETURN_IF_ERROR(StartFlush());
  logged_bytes_ += batch.GetDataSize();
  rocksdb::WriteOptions write;
  write.sync = sync;
  write.no_slowdown = true;
  return RetryWhileStalled([&] { return db_->Write(write, &batch); });
}

// Waiting inside RocksDB would never end if the compaction that it waits for keeps failing.
absl::Status RocksDatabase::RetryWhileStalled(absl::FunctionRef<rocksdb::Status()> attempt) {
  while (true) {
    const rocksdb::Status status = attempt();
    if (!status.IsIncomplete() && !status.IsTryAgain()) return FromRocks(status);
    RETURN_IF_ERROR(failures_->fatal());
    TendCompactions();
    std::this_thread::sleep_for(kStallPoll);
  }
}

void RocksDatabase::TendCompactions() {
  for (const auto& [name, cause] : failures_->TakeFailedCompactions()) {
    if (!families_.contains(name) || paused_.contains(name)) continue;
    const bool damaged = absl::IsDataLoss(cause);
    options_.warn(fmt::format("cannot compact {} in the store: {}; {}", name, cause.ToString(),
                              damaged ? "take a snapshot and restore it before the next start, which cannot load it"
                                      : "replaced and deleted points keep their room until a later try succeeds"));
    SetCompacting(name, false);
    paused_[name] = damaged ? Clock::time_point::max() : Clock::now() + kCompactionPause;
  }
  std::erase_if(paused_, [&](const auto& pause) {
    const bool over = Clock::now() >= pause.second;
    if (over) SetCompacting(pause.first, true);
    return over;
  });
}

void RocksDatabase::StopCompacting(rocksdb::ColumnFamilyHandle* family) {
  if (!Writable()) return;
  SetCompacting(family->GetName(), false);
  paused_[family->GetName()] = Clock::time_point::max();
}

void RocksDatabase::SetCompacting(const std::string& family, bool compacting) {
  // It fails only for an unknown option.
  std::ignore =
      db_->SetOptions(families_.at(family).get(), {{"disable_auto_compactions", compacting ? "false" : "true"}});
}

}  // namespace robustnn
