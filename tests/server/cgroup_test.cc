#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "gtest/gtest.h"
#include "server/available_cpus.h"
#include "server/available_memory.h"

namespace robustnn::server {
namespace {

class CgroupTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void Write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }

  std::optional<size_t> Quota() const { return CgroupCpuQuota(root_); }
  std::optional<size_t> Memory() const { return CgroupMemoryLimit(root_); }

 private:
  std::filesystem::path root_ = testing::TempDir() + "robustnn-cgroup-" + std::to_string(getpid());
};

TEST_F(CgroupTest, NoFilesMeanNoQuota) { EXPECT_EQ(Quota(), std::nullopt); }

TEST_F(CgroupTest, Version2RoundsUp) {
  Write("proc/self/cgroup", "0::/\n");
  Write("sys/fs/cgroup/cpu.max", "max 100000\n");
  EXPECT_EQ(Quota(), std::nullopt);
  Write("sys/fs/cgroup/cpu.max", "250000 100000\n");
  EXPECT_EQ(Quota(), 3);
  Write("sys/fs/cgroup/cpu.max", "1000 100000\n");
  EXPECT_EQ(Quota(), 1);
}

TEST_F(CgroupTest, TheTightestAncestorCounts) {
  Write("proc/self/cgroup", "0::/pods/pod/container\n");
  Write("sys/fs/cgroup/pods/cpu.max", "800000 100000\n");
  Write("sys/fs/cgroup/pods/pod/cpu.max", "200000 100000\n");
  Write("sys/fs/cgroup/pods/pod/container/cpu.max", "400000 100000\n");
  EXPECT_EQ(Quota(), 2);
}

TEST_F(CgroupTest, Version1InAContainerThatSeesOnlyItsOwnGroup) {
  Write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n");
  Write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(Quota(), std::nullopt);
  Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
  EXPECT_EQ(Quota(), 4);
}

TEST_F(CgroupTest, MemoryInVersion2) {
  Write("proc/self/cgroup", "0::/pod/container\n");
  Write("sys/fs/cgroup/pod/container/memory.max", "max\n");
  EXPECT_EQ(Memory(), std::nullopt);
  Write("sys/fs/cgroup/pod/memory.max", "8589934592\n");
  EXPECT_EQ(Memory(), size_t{8} << 30);
}

TEST_F(CgroupTest, MemoryInVersion1) {
  Write("proc/self/cgroup", "5:memory:/job\n4:cpu:/other\n");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  Write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4096\n");
  EXPECT_EQ(Memory(), 4096);
}

TEST(AvailableCpusTest, FollowsTheAffinityMask) {
  // On a thread of its own, since the mask would outlast the test.
  const std::jthread pinned([] {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(sched_getcpu(), &mask);
    ASSERT_EQ(sched_setaffinity(0, sizeof(mask), &mask), 0);
    EXPECT_EQ(AvailableCpus(), 1);
  });
}

}  // namespace
}  // namespace robustnn::server
