#include "core/storage/rocks_env.h"

#include <rocksdb/file_system.h>

#include <filesystem>
#include <string>

namespace robustnn {
namespace {

class GuardedFileSystem : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  const char* Name() const override { return "GuardedFileSystem"; }

  // RocksDB rewrites every family's options whenever one family changes, which with thousands of
  // collections would hold up all writes for a second. Nothing reads them, and it carries on without.
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    if (std::filesystem::path(path).filename().string().starts_with("OPTIONS-")) {
      return rocksdb::IOStatus::NotSupported();
    }
    return target()->NewWritableFile(path, options, file, debug);
  }

  // If the disk fills while RocksDB 7.8 starts a new manifest, it takes the old one for obsolete, and
  // deleting that destroys the database. See https://github.com/facebook/rocksdb/pull/12865.
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override {
    if (MayBeCurrentManifest(path)) return rocksdb::IOStatus::NotSupported();
    return target()->DeleteFile(path, options, debug);
  }

 private:
  bool MayBeCurrentManifest(const std::filesystem::path& path) const {
    const std::string name = path.filename();
    if (!name.starts_with("MANIFEST-")) return false;
    const std::string pointer = path.parent_path() / "CURRENT";
    if (target()->FileExists(pointer, {}, nullptr).IsNotFound()) return false;
    std::string current;
    return !rocksdb::ReadFileToString(target(), pointer, &current).ok() || current == name + "\n";
  }
};

struct GuardedEnv : rocksdb::EnvWrapper {
  explicit GuardedEnv(rocksdb::Env* base) : EnvWrapper(base) {
    file_system_ = std::make_shared<GuardedFileSystem>(base->GetFileSystem());
  }

  // RocksDB deletes some files through here and others through the file system.
  rocksdb::Status DeleteFile(const std::string& path) override { return file_system_->DeleteFile(path, {}, nullptr); }
};

}  // namespace

std::unique_ptr<rocksdb::Env> NewGuardedEnv(rocksdb::Env* base) { return std::make_unique<GuardedEnv>(base); }

}  // namespace robustnn
