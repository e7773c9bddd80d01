#include "runtime/job_limits.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

namespace support {
namespace {

using CoresAndMemory = std::pair<std::size_t, std::size_t>;

/// The limits of a process in `groups`, on a machine with these files under /sys/fs/cgroup.
CoresAndMemory limitsWith(const std::string& groups, std::map<std::string, std::string> files) {
  const std::filesystem::path root = testing::TempDir() + "cgroups" + std::to_string(getpid());
  files["../../../proc/self/cgroup"] = groups;
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = (root / "sys/fs/cgroup" / name).lexically_normal();
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  const skepu::detail::JobLimits limits = skepu::detail::readJobLimits(root);
  std::filesystem::remove_all(root);
  return {limits.cores, limits.memory};
}

TEST(JobLimitsTest, ContainerSeesItsOwnGroupAtTheTop) {
  EXPECT_EQ(limitsWith("0::/", {{"cpu.max", "250000 100000"}, {"memory.max", "4096"}}),
            CoresAndMemory(2, 4096));
  EXPECT_EQ(limitsWith("0::/docker/abc", {{"cpu.max", "50000 100000"}, {"memory.max", "max"}}),
            CoresAndMemory(1, SIZE_MAX));
}

TEST(JobLimitsTest, TightestAncestorCounts) {
  EXPECT_EQ(limitsWith("0::/slurm/job_7/task_0", {{"slurm/cpu.max", "800000 100000"},
                                                  {"slurm/job_7/cpu.max", "max 100000"},
                                                  {"slurm/job_7/memory.max", "1000"},
                                                  {"slurm/job_7/task_0/memory.max", "9000"},
                                                  {"slurm/job_8/memory.max", "10"}}),
            CoresAndMemory(8, 1000));
}

TEST(JobLimitsTest, Version1HasAFolderForEachController) {
  EXPECT_EQ(limitsWith("5:memory:/job\n3:cpu,cpuacct:/job\n1:name=systemd:/",
                       {{"cpu,cpuacct/cpu.cfs_quota_us", "-1"},
                        {"cpu,cpuacct/cpu.cfs_period_us", "100000"},
                        {"cpu,cpuacct/job/cpu.cfs_quota_us", "300000"},
                        {"cpu,cpuacct/job/cpu.cfs_period_us", "100000"},
                        {"memory/memory.limit_in_bytes", "9223372036854771712"},
                        {"memory/job/memory.limit_in_bytes", "2048"}}),
            CoresAndMemory(3, 2048));
}

TEST(JobLimitsTest, WithoutGroupsThereIsNoLimit) {
  EXPECT_EQ(limitsWith("", {}), CoresAndMemory(SIZE_MAX, SIZE_MAX));
}

}  // namespace
}  // namespace support
