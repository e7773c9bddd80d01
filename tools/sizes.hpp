// Choosing the sizes of a sweep. A size is a number of elements.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "machine.hpp"
#include "workload.hpp"

namespace tool {

inline constexpr std::size_t kLargestSize = std::size_t{1} << 40;

/// Reads "1000", "2^20" or "4M". Throws a UsageError that names `flag`.
std::size_t parseSize(const std::string& flag, const std::string& text);

/// Rising odd sizes from `least` to `most`, each about `step` times the last. With a step that is a
/// power of two they lie near 1.3 * 2^k, well away from the powers of two that the tuner samples.
std::vector<std::size_t> sizeLadder(std::size_t least, std::size_t most, double step);

/// The largest size at which the operands of each workload fit the host, and each device.
std::size_t largestSizeThatFits(const std::vector<Workload>& workloads, const Machine& machine,
                                bool usesDevices);

}  // namespace tool
