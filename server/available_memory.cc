#include "server/available_memory.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "server/cgroup.h"

namespace robustnn::server {
namespace {

// "No limit" is "max" in version 2, and more than any machine has in version 1.
std::optional<size_t> LimitOf(const std::filesystem::path& group) {
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    if (size_t bytes = 0; std::ifstream(group / file) >> bytes) return bytes;
  }
  return std::nullopt;
}

}  // namespace

std::optional<size_t> CgroupMemoryLimit(const std::filesystem::path& root) {
  return TightestCgroupLimit(root, "memory", LimitOf);
}

size_t AvailableMemory() {
  const auto physical = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min(physical, CgroupMemoryLimit("/").value_or(physical));
}

}  // namespace robustnn::server
