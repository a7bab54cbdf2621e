#include "server/available_cpus.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"

namespace robustnn::server {
namespace {

namespace fs = std::filesystem;

size_t AffinityCpus() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof(mask), &mask) == 0) return CPU_COUNT(&mask);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

// "No limit" is "max" in version 2 and -1 in version 1; neither reads as a positive number.
std::optional<size_t> QuotaOf(const fs::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (std::ifstream version2(group / "cpu.max"); version2) {
    version2 >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

// The folders of this process's CPU cgroup and of its ancestors. Inside a container only the
// topmost may exist.
std::vector<fs::path> CpuGroups(const fs::path& root) {
  std::vector<fs::path> groups;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // Each line is "id:controllers:path", with no controllers in version 2.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',', absl::SkipEmpty());
    if (!controllers.empty() && !absl::c_linear_search(controllers, "cpu")) continue;
    groups.push_back(root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu"));
    for (const fs::path& part : fs::path(fields[2]).relative_path()) groups.push_back(groups.back() / part);
  }
  return groups;
}

}  // namespace

std::optional<size_t> CgroupCpuQuota(const fs::path& root) {
  std::optional<size_t> tightest;
  for (const fs::path& group : CpuGroups(root)) {
    if (const auto quota = QuotaOf(group)) tightest = std::min(*quota, tightest.value_or(*quota));
  }
  return tightest;
}

size_t AvailableCpus() {
  const size_t cpus = AffinityCpus();
  return std::min(cpus, CgroupCpuQuota("/").value_or(cpus));
}

}  // namespace robustnn::server
