#ifndef ROBUSTNN_CORE_STORAGE_ROCKS_ENV_H_
#define ROBUSTNN_CORE_STORAGE_ROCKS_ENV_H_

#include <rocksdb/env.h>

#include <memory>

namespace robustnn {

// `base`, which must outlive it, with a file system that refuses two harmful things that RocksDB does:
// deleting the manifest that is in use, and writing options files.
std::unique_ptr<rocksdb::Env> NewGuardedEnv(rocksdb::Env* base);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_ROCKS_ENV_H_
