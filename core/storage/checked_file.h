#ifndef ROBUSTNN_CORE_STORAGE_CHECKED_FILE_H_
#define ROBUSTNN_CORE_STORAGE_CHECKED_FILE_H_

#include <filesystem>
#include <iosfwd>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

// Files that end in a CRC-32 of their contents. An exception from a callback becomes a status.
namespace robustnn {

// The extension of a file that is being written, or whose writer died.
inline constexpr std::string_view kPartialExtension = ".partial";

// The file appears whole and synced, or not at all, and replaces any with that path. Its folder is
// created if need be, for this user alone. RESOURCE_EXHAUSTED if the disk is full.
absl::Status WriteCheckedFile(const std::filesystem::path& path, absl::FunctionRef<absl::Status(std::ostream&)> write);

// Calls `read` only after the whole file has passed its check. DATA_LOSS if it does not.
absl::Status ReadCheckedFile(const std::filesystem::path& path, absl::FunctionRef<absl::Status(std::istream&)> read);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_CHECKED_FILE_H_
