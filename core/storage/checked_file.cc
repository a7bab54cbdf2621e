#include "core/storage/checked_file.h"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <new>
#include <random>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/runtime/status_macros.h"
#include "core/runtime/sync_path.h"
#include "core/storage/folders.h"

namespace robustnn {
namespace {

namespace fs = std::filesystem;

// Of the first `bytes` bytes. It leaves the stream just past them.
uint32_t Checksum(std::istream& in, size_t bytes) {
  std::vector<char> buffer(size_t{256} << 10);
  uLong sum = 0;
  in.seekg(0);
  while (bytes > 0 && in.read(buffer.data(), static_cast<std::streamsize>(std::min(bytes, buffer.size())))) {
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(buffer.data()), in.gcount());
    bytes -= in.gcount();
  }
  return sum;
}

absl::Status Failure(std::string_view action, const fs::path& path, int error = errno) {
  const std::string message =
      fmt::format("cannot {} {}: {}", action, path.filename().string(), std::generic_category().message(error));
  return error == ENOSPC || error == EDQUOT ? absl::ResourceExhaustedError(message)
                                            : absl::FailedPreconditionError(message);
}

absl::Status Write(const fs::path& path, absl::FunctionRef<absl::Status(std::ostream&)> write) {
  const fs::path folder = fs::absolute(path).parent_path();
  if (const int error = CreateFolders(folder)) return Failure("write", path, error);
  const fs::path partial = fmt::format("{}.{:x}{}", path.string(), std::random_device()(), kPartialExtension);
  const absl::Cleanup discard = [&] { unlink(partial.c_str()); };
  std::fstream file(partial, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
  if (!file) return Failure("write", path);
  RETURN_IF_ERROR(write(file));
  if (!file.flush()) return Failure("write", path);
  const uint32_t sum = Checksum(file, fs::file_size(partial));
  file.seekp(0, std::ios::end).write(reinterpret_cast<const char*>(&sum), sizeof sum);
  file.close();
  if (!file) return Failure("write", path);
  if (const int error = SyncPath(partial)) return Failure("write", path, error);
  fs::rename(partial, path);
  const int error = SyncPath(folder);
  return error == 0 ? absl::OkStatus() : Failure("write", path, error);
}

absl::Status Damaged(const fs::path& path, std::string_view sign) {
  return absl::DataLossError(fmt::format("{} is damaged or incomplete: {}", path.filename().string(), sign));
}

}  // namespace

absl::Status WriteCheckedFile(const fs::path& path, absl::FunctionRef<absl::Status(std::ostream&)> write) {
  try {
    return Write(path, write);
  } catch (const fs::filesystem_error& error) {
    return Failure("write", path, error.code().value());
  } catch (const std::exception&) {
    // A stream that failed, or an allocation, left its cause in errno.
    return Failure("write", path);
  }
}

absl::Status ReadCheckedFile(const fs::path& path, absl::FunctionRef<absl::Status(std::istream&)> read) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) return Failure("read", path);
  uint32_t stored = 0;
  const std::streamoff bytes = file.tellg() - std::streamoff{sizeof stored};
  if (bytes <= 0) return Damaged(path, "it is too short");
  const uint32_t sum = Checksum(file, bytes);
  if (!file.read(reinterpret_cast<char*>(&stored), sizeof stored)) return Failure("read", path);
  if (sum != stored) return Damaged(path, "its checksum is wrong");
  try {
    return read(file.seekg(0));
  } catch (const std::bad_alloc&) {
    return Failure("read", path, ENOMEM);
  } catch (const std::exception& error) {
    return Damaged(path, error.what());
  }
}

}  // namespace robustnn
