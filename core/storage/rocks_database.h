#ifndef ROBUSTNN_CORE_STORAGE_ROCKS_DATABASE_H_
#define ROBUSTNN_CORE_STORAGE_ROCKS_DATABASE_H_

#include <rocksdb/db.h>

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/storage/change.h"
#include "core/storage/rocks_store.h"

namespace robustnn {

// RESOURCE_EXHAUSTED for a full disk, DATA_LOSS for a damaged or missing file, and otherwise UNAVAILABLE.
absl::Status FromRocks(const rocksdb::Status& status);

class BackgroundFailures;

// One opening of RocksDB. The catalogue is the default column family, and each collection's points
// have a family of their own, so that no table file holds two collections: damage stays in one, and a
// drop frees whole files. For one thread at a time. After a failed write it is only good for closing.
class RocksDatabase {
 public:
  enum class Access : uint8_t { kReadCatalog, kRead, kWrite };

  // Only kWrite changes the folder, and creates the database if there is none. Reading the log stops at
  // the first bad record without an error, so the caller must check with kReadCatalog that nothing is
  // missing before it asks for more. `options` and `filter`, which may be null, must outlive the result.
  static absl::StatusOr<std::unique_ptr<RocksDatabase>> Open(const RocksStoreOptions& options, Access access,
                                                             rocksdb::WalFilter* filter);

  RocksDatabase(const RocksDatabase&) = delete;
  RocksDatabase& operator=(const RocksDatabase&) = delete;
  ~RocksDatabase();

  // Whether it was opened for writing, and nothing has failed in the background that needs a reopening.
  bool Writable() const;
  size_t unflushed_bytes() const;

  // Null if the collection has never had a point.
  rocksdb::ColumnFamilyHandle* FindPoints(CollectionKey key) const;
  absl::StatusOr<rocksdb::ColumnFamilyHandle*> FindOrCreatePoints(CollectionKey key);
  // Deletes the points of every other collection.
  absl::Status KeepOnly(const std::set<CollectionKey>& keys);

  // Both are for one pass in order.
  std::unique_ptr<rocksdb::Iterator> ScanCatalog() const;
  std::unique_ptr<rocksdb::Iterator> Scan(rocksdb::ColumnFamilyHandle* family) const;

  // It waits while flushes or compactions are too far behind.
  absl::Status Write(rocksdb::WriteBatch& batch, bool sync = true);

  // A flush moves everything from the log to tables.
  absl::Status StartFlush();
  absl::Status AwaitFlush();

  // Stops compacting a family whose compaction has failed, as it would be retried every second and in
  // the end stall all writes. It resumes after a while unless the cause was damage.
  void TendCompactions();
  void StopCompacting(rocksdb::ColumnFamilyHandle* family);

 private:
  using Clock = std::chrono::steady_clock;

  RocksDatabase(const RocksStoreOptions& options, Access access);

  absl::Status OpenFamilies(rocksdb::WalFilter* filter, bool check_tables);
  absl::Status RetryWhileStalled(absl::FunctionRef<rocksdb::Status()> attempt);
  bool NeedsFlush() const;
  void SetCompacting(const std::string& family, bool compacting);

  const RocksStoreOptions& options_;
  const Access access_;
  const std::unique_ptr<rocksdb::Env> env_;
  std::shared_ptr<BackgroundFailures> failures_;
  std::shared_ptr<rocksdb::WriteBufferManager> write_buffers_;
  rocksdb::ColumnFamilyOptions family_options_;
  std::unique_ptr<rocksdb::DB> db_;
  // By name. They must be destroyed before `db_`.
  std::map<std::string, std::unique_ptr<rocksdb::ColumnFamilyHandle>> families_;
  // Since the last flush started.
  size_t logged_bytes_ = 0;
  // What the write buffers take when they are empty.
  size_t idle_buffer_bytes_ = 0;
  // When each family that is not being compacted gets another try.
  std::map<std::string, Clock::time_point> paused_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_ROCKS_DATABASE_H_
