#include "tests/storage/faulty_disk.h"

#include <algorithm>
#include <filesystem>
#include <thread>
#include <utility>

namespace robustnn {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

class FaultyDisk::File : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  File(FaultyDisk& disk, std::string path, std::unique_ptr<rocksdb::FSWritableFile> file)
      : FSWritableFileOwnerWrapper(std::move(file)), disk_(disk), path_(std::move(path)) {}

  using FSWritableFileOwnerWrapper::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, IODebugContext*) override {
    return disk_.Powered([&] {
      const size_t fitting = std::min<size_t>(data.size(), disk_.bytes_left);
      disk_.bytes_left -= fitting;
      const IOStatus appended = target()->Append({data.data(), fitting}, options, nullptr);
      return fitting == data.size() ? appended : IOStatus::NoSpace(path_);
    });
  }

  IOStatus Sync(const IOOptions& options, IODebugContext*) override {
    const bool log = path_.ends_with(".log");
    if (log) {
      ++disk_.log_syncs;
      std::this_thread::sleep_for(disk_.log_sync_time.load());
    }
    return disk_.Powered([&] {
      if (disk_.syncs_fail) return IOStatus::NoSpace(path_);
      if (!log || !disk_.log_syncs_do_nothing) disk_.files_[path_].bytes = GetFileSize(options, nullptr);
      return IOStatus::OK();
    });
  }

  IOStatus Fsync(const IOOptions& options, IODebugContext*) override { return Sync(options, nullptr); }

 private:
  FaultyDisk& disk_;
  const std::string path_;
};

class FaultyDisk::Folder : public rocksdb::FSDirectory {
 public:
  explicit Folder(FaultyDisk& disk) : disk_(disk) {}

  IOStatus Fsync(const IOOptions&, IODebugContext*) override {
    return disk_.Powered([&] {
      for (auto& [path, durable] : disk_.files_) durable.listed = true;
      return IOStatus::OK();
    });
  }

  IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }

 private:
  FaultyDisk& disk_;
};

IOStatus FaultyDisk::Powered(const std::function<IOStatus()>& operation) {
  const std::scoped_lock lock(mutex_);
  return operations_left-- > 0 ? operation() : IOStatus::IOError("the power is off");
}

void FaultyDisk::RestorePower(std::mt19937_64& random) {
  for (const auto& [path, durable] : std::exchange(files_, {})) {
    if (!durable.listed) {
      std::filesystem::remove(path);
      continue;
    }
    const uint64_t unsynced = std::filesystem::file_size(path) - durable.bytes;
    std::filesystem::resize_file(path, durable.bytes + (random() % 2 == 0 ? 0 : random() % (unsynced + 1)));
  }
  operations_left = kUnlimited;
}

IOStatus FaultyDisk::NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                     std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext*) {
  std::unique_ptr<rocksdb::FSWritableFile> real;
  IOStatus created = Powered([&] {
    files_[path] = {};
    return target()->NewWritableFile(path, options, &real, nullptr);
  });
  if (created.ok()) *file = std::make_unique<File>(*this, path, std::move(real));
  return created;
}

IOStatus FaultyDisk::NewDirectory(const std::string&, const IOOptions&, std::unique_ptr<rocksdb::FSDirectory>* folder,
                                  IODebugContext*) {
  *folder = std::make_unique<Folder>(*this);
  return IOStatus::OK();
}

IOStatus FaultyDisk::DeleteFile(const std::string& path, const IOOptions& options, IODebugContext*) {
  return Powered([&] {
    files_.erase(std::filesystem::path(path).lexically_normal());
    return target()->DeleteFile(path, options, nullptr);
  });
}

// As on a journalling file system, a rename lasts, and so do the creations before it.
IOStatus FaultyDisk::RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                                IODebugContext*) {
  return Powered([&] {
    if (auto file = files_.extract(from)) files_[to] = file.mapped();
    for (auto& [path, durable] : files_) durable.listed = true;
    return target()->RenameFile(from, to, options, nullptr);
  });
}

IOStatus FaultyDisk::GetFreeSpace(const std::string&, const IOOptions&, uint64_t* bytes, IODebugContext*) {
  *bytes = reported_free;
  return IOStatus::OK();
}

}  // namespace robustnn
