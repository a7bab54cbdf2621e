#include "server/cgroup.h"

#include <algorithm>
#include <fstream>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"

namespace robustnn::server {
namespace {

namespace fs = std::filesystem;

// The folders of this process's cgroup and of its ancestors. Inside a container only the
// topmost may exist.
std::vector<fs::path> Groups(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> groups;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // Each line is "id:controllers:path", with no controllers in version 2.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',', absl::SkipEmpty());
    if (!controllers.empty() && !absl::c_linear_search(controllers, controller)) continue;
    groups.push_back(root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller));
    for (const fs::path& part : fs::path(fields[2]).relative_path()) groups.push_back(groups.back() / part);
  }
  return groups;
}

}  // namespace

std::optional<size_t> TightestCgroupLimit(const fs::path& root, const std::string& controller,
                                          CgroupLimitReader limit_of) {
  std::optional<size_t> tightest;
  for (const fs::path& group : Groups(root, controller)) {
    if (const auto limit = limit_of(group)) tightest = std::min(*limit, tightest.value_or(*limit));
  }
  return tightest;
}

}  // namespace robustnn::server
