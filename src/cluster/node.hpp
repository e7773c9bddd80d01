// Dividing a node's cores and GPUs among its ranks.
#pragma once

#include <sched.h>

#include <cstddef>
#include <span>

#include "cluster/wire.hpp"

namespace skepu::detail {

/// What a rank has been given by its launcher.
struct Allowance {
  cpu_set_t cores;
  std::size_t gpus;  ///< Equal for ranks that see the same ones.
};

/// The number of threads for `node[own]`, at least 1. A core that n ranks may use counts as 1/n.
std::size_t threadsFor(std::span<const Allowance> node, std::size_t own);

/// Sets `rankInfo()`, and OpenMP's number of threads unless the user has. All ranks call it.
void shareOutNode(Wire& wire);

}  // namespace skepu::detail
