#include "runtime/job_limits.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace skepu::detail {
namespace {

/// 0 unless the file's word at this position is a positive number. "max" and -1 mean no limit.
std::size_t numberIn(const std::filesystem::path& file, int position = 0) {
  std::ifstream words(file);
  long long number = 0;
  for (int i = 0; i <= position; ++i) words >> number;
  return words && number > 0 ? static_cast<std::size_t>(number) : 0;
}

void applyLimitsOf(const std::filesystem::path& group, JobLimits& limits) {
  const auto limitCores = [&](std::size_t quota, std::size_t period) {
    if (quota == 0 || period == 0) return;
    limits.cores = std::clamp<std::size_t>(quota / period, 1, limits.cores);
  };
  limitCores(numberIn(group / "cpu.max"), numberIn(group / "cpu.max", 1));
  limitCores(numberIn(group / "cpu.cfs_quota_us"), numberIn(group / "cpu.cfs_period_us"));
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (const std::size_t bytes = numberIn(group / name)) {
      limits.memory = std::min(limits.memory, bytes);
    }
  }
}

}  // namespace

JobLimits readJobLimits(const std::string& root) {
  JobLimits limits;
  std::ifstream groups(root + "/proc/self/cgroup");
  // A line is "number:controllers:path". Version 2 has one, with no controllers.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    // A container sees its own group at the top, so the folders below that may not exist.
    std::filesystem::path group = root + "/sys/fs/cgroup";
    group /= controllers;
    applyLimitsOf(group, limits);
    for (const auto& name : std::filesystem::path(path).relative_path()) {
      applyLimitsOf(group /= name, limits);
    }
  }
  return limits;
}

const JobLimits& jobLimits() {
  static const JobLimits limits = readJobLimits("");
  return limits;
}

std::size_t hostMemory() {
  const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min(installed, jobLimits().memory);
}

}  // namespace skepu::detail
