#include "server/available_cpus.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <thread>

#include "server/cgroup.h"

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

}  // namespace

std::optional<size_t> CgroupCpuQuota(const fs::path& root) { return TightestCgroupLimit(root, "cpu", QuotaOf); }

size_t AvailableCpus() {
  const size_t cpus = AffinityCpus();
  return std::min(cpus, CgroupCpuQuota("/").value_or(cpus));
}

}  // namespace robustnn::server
