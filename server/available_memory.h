#ifndef ROBUSTNN_SERVER_AVAILABLE_MEMORY_H_
#define ROBUSTNN_SERVER_AVAILABLE_MEMORY_H_

#include <cstddef>
#include <filesystem>
#include <optional>

namespace robustnn::server {

// The bytes that this process may hold: the machine's memory, capped by its cgroup's limit.
size_t AvailableMemory();

// The tightest memory limit on this process's cgroup (v1 or v2) and its ancestors, in bytes.
// `root` is the folder that holds proc/ and sys/.
std::optional<size_t> CgroupMemoryLimit(const std::filesystem::path& root);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_AVAILABLE_MEMORY_H_
