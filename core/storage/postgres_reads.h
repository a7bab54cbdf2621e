#ifndef ROBUSTNN_CORE_STORAGE_POSTGRES_READS_H_
#define ROBUSTNN_CORE_STORAGE_POSTGRES_READS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/records/shard.h"
#include "core/runtime/cancellation.h"
#include "core/storage/change.h"
#include "core/storage/change_encoding.h"
#include "core/storage/log_mark.h"
#include "core/storage/postgres_connection.h"

// The two ways for a node to learn of changes: from the log, or from the whole state at one moment.
namespace robustnn {

struct LogPage {
  // Those that concern the shard, up to and including `last`.
  std::vector<Change> changes;
  LogMark last;
  // The last change that there is.
  LogMark head;
};

// The next changes, a few megabytes at a time. DATA_LOSS, with the reason, if the log does not go on from `after`.
absl::StatusOr<LogPage> ReadLog(PostgresConnection& connection, LogMark after, Shard shard);

// Fixes the moment whose state ReadState will give, and returns it.
absl::StatusOr<LogMark> FreezeState(PostgresConnection& connection);
// In the order of Store::Follow.
absl::Status ReadState(PostgresConnection& connection, Shard shard, const ChangeSink& sink,
                       const Cancellation& cancellation);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_POSTGRES_READS_H_
