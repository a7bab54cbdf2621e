#include "core/storage/folders.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/runtime/sync_path.h"

namespace robustnn {

namespace fs = std::filesystem;

int CreateFolders(const fs::path& path) {
  fs::path made = path.is_absolute() ? "" : ".";
  for (const fs::path& part : path) {
    const fs::path parent = made;
    made /= part;
    if (access(made.c_str(), F_OK) == 0) continue;
    if (mkdir(made.c_str(), S_IRWXU) != 0 && errno != EEXIST) return errno;
    if (const int error = SyncPath(parent)) return error;
  }
  return 0;
}

std::vector<fs::path> ListFolder(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace robustnn
