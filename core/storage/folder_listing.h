#ifndef ROBUSTNN_CORE_STORAGE_FOLDER_LISTING_H_
#define ROBUSTNN_CORE_STORAGE_FOLDER_LISTING_H_

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <vector>

namespace robustnn {

// What a folder holds, ordered by name; nothing if it cannot be read.
inline std::vector<std::filesystem::path> ListFolder(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_FOLDER_LISTING_H_
