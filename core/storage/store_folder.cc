#include "core/storage/store_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <tuple>

#include "core/runtime/status_macros.h"
#include "core/storage/folders.h"

namespace robustnn {
namespace {

// The number and its complement.
using WatermarkBytes = std::array<uint64_t, 2>;

bool WriteWatermark(int file, uint64_t commit) {
  const WatermarkBytes bytes = {commit, ~commit};
  return pwrite(file, bytes.data(), sizeof(bytes), 0) == sizeof(bytes);
}

absl::Status Unwritable(const std::filesystem::path& path, int error) {
  const std::string message =
      fmt::format("cannot write to the data folder {}: {}; choose a folder that this user can write to", path.string(),
                  std::generic_category().message(error));
  return error == ENOSPC || error == EDQUOT ? absl::ResourceExhaustedError(message)
                                            : absl::FailedPreconditionError(message);
}

}  // namespace

absl::StatusOr<std::unique_ptr<StoreFolder>> StoreFolder::Claim(const std::filesystem::path& path, Use use) {
  if (const int error = CreateFolders(path)) return Unwritable(path, error);
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return Unwritable(path, errno);
  std::unique_ptr<StoreFolder> folder(new StoreFolder(path, descriptor));
  if (access(path.c_str(), W_OK | X_OK) != 0) return Unwritable(path, errno);
  // RocksDB's own lock is not held while it is read-only or closed. It is the only guard on a file
  // system that cannot lock a folder.
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return absl::FailedPreconditionError(fmt::format(
        "the data folder {} is in use by another process; stop that one or choose another folder", path.string()));
  }
  RETURN_IF_ERROR(folder->Dedicate(use));
  return folder;
}

absl::Status StoreFolder::Dedicate(Use use) const {
  const std::filesystem::path label = path_ / kCopyFile;
  const bool is_copy = access(label.c_str(), F_OK) == 0;
  if (is_copy == (use == Use::kCopy)) return absl::OkStatus();
  if (is_copy) {
    return absl::FailedPreconditionError(
        fmt::format("the data folder {} holds a node's copy of a store in PostgreSQL; start with that --store, or "
                    "choose another folder",
                    path_.string()));
  }
  if (WasUsed()) {
    return absl::FailedPreconditionError(
        fmt::format("the data folder {} holds a single node's store; choose another folder to use with PostgreSQL, "
                    "and move the collections by export and import",
                    path_.string()));
  }
  const int file = open(label.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  return file >= 0 && close(file) == 0 && fsync(folder_) == 0 ? absl::OkStatus() : Unwritable(path_, errno);
}

StoreFolder::~StoreFolder() {
  if (watermark_ >= 0) {
    fdatasync(watermark_);
    close(watermark_);
  }
  close(folder_);
}

bool StoreFolder::WasUsed() const {
  for (const std::filesystem::path& file : ListFolder(path_)) {
    const bool numbered = file.stem().string().find_first_not_of("0123456789") == std::string::npos;
    const bool holds_data = numbered && (file.extension() == ".sst" || file.extension() == ".log");
    if (holds_data || file.filename() == kWatermarkFile) return true;
  }
  return false;
}

std::optional<uint64_t> StoreFolder::ReadWatermark() const {
  WatermarkBytes bytes{};
  std::ifstream file(path_ / kWatermarkFile, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(bytes.data()), sizeof(bytes)) || bytes[0] != ~bytes[1]) return std::nullopt;
  return bytes[0];
}

absl::Status StoreFolder::ResetWatermark(uint64_t commit) {
  if (watermark_ < 0) {
    watermark_ = open((path_ / kWatermarkFile).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  }
  const bool synced = watermark_ >= 0 && WriteWatermark(watermark_, commit) && fsync(watermark_) == 0;
  return synced && fsync(folder_) == 0 ? absl::OkStatus() : Unwritable(path_, errno);
}

void StoreFolder::RaiseWatermark(uint64_t commit) const {
  // A failure leaves the watermark lagging, which is safe.
  std::ignore = WriteWatermark(watermark_, commit);
}

}  // namespace robustnn
