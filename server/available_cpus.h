#ifndef ROBUSTNN_SERVER_AVAILABLE_CPUS_H_
#define ROBUSTNN_SERVER_AVAILABLE_CPUS_H_

#include <cstddef>
#include <filesystem>
#include <optional>

namespace robustnn::server {

// The CPUs that this process can keep busy: its affinity mask, capped by its cgroup's quota. At least 1.
size_t AvailableCpus();

// The tightest CPU quota, rounded up, on this process's cgroup (v1 or v2) and its ancestors.
// `root` is the folder that holds proc/ and sys/.
std::optional<size_t> CgroupCpuQuota(const std::filesystem::path& root);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_AVAILABLE_CPUS_H_
