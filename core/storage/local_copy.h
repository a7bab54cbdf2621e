#ifndef ROBUSTNN_CORE_STORAGE_LOCAL_COPY_H_
#define ROBUSTNN_CORE_STORAGE_LOCAL_COPY_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/records/shard.h"
#include "core/storage/log_mark.h"
#include "core/storage/rocks_database.h"
#include "core/storage/rocks_store.h"
#include "core/storage/store.h"
#include "core/storage/store_folder.h"

namespace robustnn {

// One shard of a shared store, in RocksDB on the node's own disk. It only saves time, so it is not synced,
// and trouble with it is a warning after which it takes no more writes until it is cleared. For one thread
// at a time.
class LocalCopy {
 public:
  // One with an empty folder keeps nothing. Refuses a folder that is in use or holds a store of its own.
  static absl::StatusOr<std::unique_ptr<LocalCopy>> Open(RocksStoreOptions options, Shard shard);

  // Where the copy stands, if it is whole, of this shard and still being kept.
  std::optional<LogMark> mark() const { return mark_; }

  // As Store::Follow, but fails on any damage. Requires a mark.
  absl::Status Replay(Follower& follower, const Cancellation& cancellation);

  // Atomic. Without a mark, the copy is incomplete until a later write gives one.
  void Write(std::span<const Change> changes, std::optional<LogMark> mark);
  void Clear();

 private:
  LocalCopy(RocksStoreOptions options, Shard shard);

  absl::Status OpenDatabase();
  absl::Status Commit(std::span<const Change> changes, std::optional<LogMark> mark);
  absl::Status DeleteDroppedPoints();
  std::string EncodeMark(LogMark mark) const;
  void CloseOnFailure(const absl::Status& status);

  RocksStoreOptions options_;
  const Shard shard_;
  std::unique_ptr<StoreFolder> folder_;
  // Null while nothing is being kept.
  std::unique_ptr<RocksDatabase> database_;
  uint64_t next_commit_ = 0;
  std::optional<LogMark> mark_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_LOCAL_COPY_H_
