#ifndef ROBUSTNN_CORE_STORAGE_FOLDERS_H_
#define ROBUSTNN_CORE_STORAGE_FOLDERS_H_

#include <filesystem>
#include <vector>

namespace robustnn {

// Makes whatever is missing of `path`, for this user alone, and syncs it. Returns 0 or an errno value.
int CreateFolders(const std::filesystem::path& path);

// What a folder holds, ordered by name; nothing if it cannot be read.
std::vector<std::filesystem::path> ListFolder(const std::filesystem::path& folder);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_FOLDERS_H_
