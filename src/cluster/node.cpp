#include "cluster/node.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#ifdef SKEPU_OPENMP
#include <omp.h>
#endif

#include "device/cuda/gpus.hpp"
#include "runtime/job_limits.hpp"
#include "runtime/rank_info.hpp"
#include "skepu/runtime/log.hpp"

namespace skepu::detail {
namespace {

Allowance ownAllowance([[maybe_unused]] bool sharesNode) {
  Allowance own{};
  if (sched_getaffinity(0, sizeof(own.cores), &own.cores) != 0) CPU_ZERO(&own.cores);
#ifdef SKEPU_OPENMP
  // Under OMP_PROC_BIND, the main thread has already been bound to the first of its places.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cores(static_cast<std::size_t>(omp_get_place_num_procs(place)));
    omp_get_place_proc_ids(place, cores.data());
    for (const int core : cores) CPU_SET(core, &own.cores);
  }
#endif
#ifdef SKEPU_CUDA
  // Slurm numbers each task's own GPUs from 0, so only their UUIDs tell whether ranks share them.
  // Without the variable all see every GPU, and CUDA need not start.
  if (sharesNode && std::getenv("CUDA_VISIBLE_DEVICES") != nullptr) {
    own.gpus = std::hash<std::string>()(uuidsOfGpus());
  }
#endif
  return own;
}

void limitThreads([[maybe_unused]] std::size_t most) {
#ifdef SKEPU_OPENMP
  const int threads = std::min(omp_get_max_threads(), static_cast<int>(most));
  if (std::getenv("OMP_NUM_THREADS") == nullptr) omp_set_num_threads(threads);
#endif
}

}  // namespace

std::size_t threadsFor(std::span<const Allowance> node, std::size_t own) {
  double cores = 0;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    const auto mayUse = [&](const Allowance& rank) { return CPU_ISSET(core, &rank.cores) != 0; };
    if (mayUse(node[own])) cores += 1.0 / static_cast<double>(std::ranges::count_if(node, mayUse));
  }
  constexpr double kRounding = 1e-6;
  return std::max<std::size_t>(static_cast<std::size_t>(cores + kRounding), 1);
}

void shareOutNode(Wire& wire) {
  const Allowance own = ownAllowance(wire.ranksOnNode() > 1);
  std::vector<Allowance> node(wire.ranksOnNode());
  const std::size_t position = wire.gatherOnNode(std::as_bytes(std::span(&own, 1)),
                                                 reinterpret_cast<std::byte*>(node.data()));
  const auto gpuPeersIn = [&](std::span<const Allowance> ranks) {
    return static_cast<std::size_t>(std::ranges::count(ranks, own.gpus, &Allowance::gpus));
  };
  setRankInfo({wire.rank(), wire.ranks(), node.size(), gpuPeersIn(std::span(node).first(position)),
               gpuPeersIn(node), wire.takesDeviceMemory()});
  if (wire.ranks() == 1) return;
  const std::size_t ofQuota = std::max<std::size_t>(jobLimits().cores / node.size(), 1);
  limitThreads(wire.allowsThreads() ? std::min(threadsFor(node, position), ofQuota) : 1);
  if (!wire.allowsThreads() && wire.rank() == 0) {
    log(LogLevel::Warning,
        "MPI was started with MPI_THREAD_SINGLE, so by default each rank computes on one thread. "
        "Call MPI_Init_thread with MPI_THREAD_FUNNELED, or leave starting MPI to the library.");
  }
}

}  // namespace skepu::detail
