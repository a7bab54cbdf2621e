#ifndef ROBUSTNN_TESTS_STORAGE_ROCKS_FIXTURE_H_
#define ROBUSTNN_TESTS_STORAGE_ROCKS_FIXTURE_H_

#include <gmock/gmock.h>
#include <rocksdb/env.h>

#include <filesystem>
#include <memory>
#include <string>

#include "core/storage/rocks_store.h"
#include "tests/storage/faulty_disk.h"
#include "tests/storage/store_contract.h"

namespace robustnn {

// Cuts short the second for which RocksDB sleeps after a failed flush or compaction.
struct ImpatientEnv : rocksdb::EnvWrapper {
  explicit ImpatientEnv(const std::shared_ptr<rocksdb::FileSystem>& disk) : EnvWrapper(rocksdb::NewCompositeEnv(disk)) {
    file_system_ = disk;
  }

  void SleepForMicroseconds(int micros) override { target()->SleepForMicroseconds(micros / 100); }
};

// A RocksDB store on a faulty disk, with so little memory that it flushes and compacts often.
class RocksFixture : public StoreTest {
 protected:
  ~RocksFixture() override { store_.reset(); }

  absl::StatusOr<std::unique_ptr<Store>> Open() override {
    return OpenRocksStore(
        {folder_, memory_bytes_, [this](const std::string& warning) { warnings_ += warning + "\n"; }, &env_});
  }

  // Opens the store and gives it the collections 1 and 2.
  void Start() {
    ASSERT_OK(Reopen());
    ASSERT_OK(Commit(CreateCollection{1, "one", "settings"}));
    ASSERT_OK(Commit(CreateCollection{2, "two", "settings"}));
  }

  std::filesystem::path folder_ = scratch_ / "data" / "store";
  size_t memory_bytes_ = size_t{1} << 20;
  std::shared_ptr<FaultyDisk> disk_ = std::make_shared<FaultyDisk>();
  ImpatientEnv env_{disk_};
  std::string warnings_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_TESTS_STORAGE_ROCKS_FIXTURE_H_
