#ifndef ROBUSTNN_CORE_RUNTIME_SYNC_PATH_H_
#define ROBUSTNN_CORE_RUNTIME_SYNC_PATH_H_

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace robustnn {

// Of a file or a folder. Returns 0 or an errno value. Inline, since the command line does not link the engine.
inline int SyncPath(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  const int error = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  return error;
}

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RUNTIME_SYNC_PATH_H_
