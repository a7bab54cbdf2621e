#ifndef ROBUSTNN_CORE_STORAGE_POSTGRES_STORE_H_
#define ROBUSTNN_CORE_STORAGE_POSTGRES_STORE_H_

#include <chrono>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/records/shard.h"
#include "core/storage/rocks_store.h"
#include "core/storage/store.h"

namespace robustnn {

struct PostgresStoreOptions {
  // As libpq takes it. Its password appears in no message.
  std::string url;
  // The points that the follower is given. Any point can be written.
  Shard shard;
  // For a copy of the shard, with which a restart only catches up. An empty folder keeps none.
  RocksStoreOptions local;
  // A node that is away for longer than this reloads.
  std::chrono::seconds log_retention = std::chrono::hours(1);
};

// A store in PostgreSQL, which many nodes write and follow. Opening it checks the URL and the folder, and
// leaves connecting to Follow, which waits for the database unless there is a local copy to serve from.
absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(const PostgresStoreOptions& options);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_POSTGRES_STORE_H_
