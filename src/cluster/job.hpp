// The life of this process as a rank: MPI starts when it is first needed, and ends with the
// program.
#pragma once

#include <atomic>

#include "cluster/wire.hpp"
#include "skepu/runtime/cluster.hpp"

namespace skepu::detail {

#ifdef SKEPU_MPI
inline constexpr bool kHasMpi = true;
#else
inline constexpr bool kHasMpi = false;
#endif

/// False once the process is known to be alone.
extern constinit std::atomic<bool> mayHaveOtherRanks;

/// `isCollective`, at no cost to a small call of a lone process.
inline bool isCollectiveCall() {
  return kHasMpi && mayHaveOtherRanks.load(std::memory_order_relaxed) && isCollective();
}

/// Starts MPI if this is a rank of a job, and the calling thread may. `rankInfo()` is then valid.
void joinJob();

/// Only while `isCollective()`, or inside a Collective.
Wire& wire();

/// While one exists, `isCollective()` is false on this thread, so its calls are local to the rank.
class Alone {
 public:
  Alone();
  Alone(const Alone&) = delete;
  Alone& operator=(const Alone&) = delete;
  ~Alone();
};

/// Sets what all ranks do together just before MPI ends.
void setLastCollectiveWork(void (*work)() noexcept);

void countMessage(std::size_t bytes, bool isFromDevice);
void countStatusExchange();

}  // namespace skepu::detail
