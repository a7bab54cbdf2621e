#ifndef ROBUSTNN_TESTS_STORAGE_FAULTY_DISK_H_
#define ROBUSTNN_TESTS_STORAGE_FAULTY_DISK_H_

#include <rocksdb/file_system.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>

namespace robustnn {

// The real file system, except that it can fill up or lose power. It records syncs rather than making them.
class FaultyDisk : public rocksdb::FileSystemWrapper {
 public:
  static constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

  FaultyDisk() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  // Discards the files that no sync of their folder covers, and of the others' unsynced bytes all or a
  // random tail. Nothing may have a file open.
  void RestorePower(std::mt19937_64& random);

  const char* Name() const override { return "FaultyDisk"; }
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file, rocksdb::IODebugContext*) override;
  rocksdb::IOStatus NewDirectory(const std::string&, const rocksdb::IOOptions&,
                                 std::unique_ptr<rocksdb::FSDirectory>* folder, rocksdb::IODebugContext*) override;
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext*) override;
  rocksdb::IOStatus RenameFile(const std::string& from, const std::string& to, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext*) override;
  rocksdb::IOStatus GetFreeSpace(const std::string&, const rocksdb::IOOptions&, uint64_t* bytes,
                                 rocksdb::IODebugContext*) override;

  // Once this many operations have changed the disk, every other fails.
  std::atomic<int64_t> operations_left = kUnlimited;
  // An append that would exceed this writes what fits and fails.
  std::atomic<int64_t> bytes_left = kUnlimited;
  // What it claims to have free, which a quota or another process can make untrue.
  std::atomic<int64_t> reported_free = kUnlimited;
  // The bytes arrive and the sync finds no room, as with delayed allocation.
  std::atomic<bool> syncs_fail = false;
  std::atomic<bool> log_syncs_do_nothing = false;
  std::atomic<std::chrono::milliseconds> log_sync_time{};
  std::atomic<size_t> log_syncs = 0;

 private:
  class File;
  class Folder;

  struct Durable {
    bool listed = false;
    uint64_t bytes = 0;
  };

  // Runs `operation` under the lock, if the power is on.
  rocksdb::IOStatus Powered(const std::function<rocksdb::IOStatus()>& operation);

  std::mutex mutex_;
  // By path.
  std::map<std::string, Durable> files_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_TESTS_STORAGE_FAULTY_DISK_H_
