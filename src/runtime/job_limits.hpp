// The cores and the memory that this process may use. In a container or a batch job, Linux's
// control groups allow less than the machine has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace skepu::detail {

/// The tightest limits of a process's control groups and of their ancestors.
struct JobLimits {
  std::size_t cores = SIZE_MAX;  ///< The CPU quota, rounded down but at least 1.
  std::size_t memory = SIZE_MAX;
};

/// Reads `proc/self/cgroup` and `sys/fs/cgroup/` under `root`, in version 1 or 2.
JobLimits readJobLimits(const std::string& root);

/// This process's own, read once.
const JobLimits& jobLimits();

/// The machine's memory in bytes, or the job's limit if that is lower.
std::size_t hostMemory();

}  // namespace skepu::detail
