#ifndef ROBUSTNN_CORE_STORAGE_ROCKS_STORE_H_
#define ROBUSTNN_CORE_STORAGE_ROCKS_STORE_H_

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/storage/store.h"

namespace rocksdb {
class Env;
}  // namespace rocksdb

namespace robustnn {

struct RocksStoreOptions {
  // Created if it is absent.
  std::filesystem::path folder;
  // For write buffers and caches together.
  size_t memory_bytes = size_t{128} << 20;
  // Told of trouble that no call returns.
  std::function<void(const std::string&)> warn;
  // Null for the real file system.
  rocksdb::Env* env = nullptr;
};

// A store on RocksDB, in which a change is synced before it is applied and concurrent changes share a
// sync. Refuses a folder that another process has open, is damaged, has a newer format or holds
// a copy of a shared store.
absl::StatusOr<std::unique_ptr<Store>> OpenRocksStore(const RocksStoreOptions& options);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_ROCKS_STORE_H_
