#ifndef ROBUSTNN_SERVER_CGROUP_H_
#define ROBUSTNN_SERVER_CGROUP_H_

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

namespace robustnn::server {

// Reads one limit from a cgroup's folder, which may not exist.
using CgroupLimitReader = std::optional<size_t> (*)(const std::filesystem::path& group);

// The smallest limit on this process's cgroup (v1 or v2) for `controller`, and on its ancestors.
// `root` is the folder that holds proc/ and sys/.
std::optional<size_t> TightestCgroupLimit(const std::filesystem::path& root, const std::string& controller,
                                          CgroupLimitReader limit_of);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_CGROUP_H_
