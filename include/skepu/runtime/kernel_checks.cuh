// How a failed check gets out of a kernel. A trap would end CUDA for the process, and to carry on
// could loop for ever, so the thread records its violation and exits. Barriers and shuffles do not
// wait for a thread that has exited.
#pragma once

#include <cstddef>
#include <cstdio>

#include "skepu/runtime/violation.hpp"

namespace skepu::detail::gpu {

/// The state that a failed check needs. It is in the block's shared memory, because a check may be
/// at any depth of the user's code and gets no context argument.
struct BlockChecks {
  static constexpr unsigned kThreads = 256;

  unsigned long long stamp;
  ViolationRecord* record;
  /// Whether a thread has exited, so that values which others expected from it are garbage.
  volatile unsigned isSpoilt;
  std::size_t iterationOf[kThreads];
};

__device__ __forceinline__ BlockChecks& blockChecks() {
  __shared__ BlockChecks checks;
  return checks;
}

/// A number that identifies this launch. Shared memory keeps what earlier kernels left in it, so
/// BlockChecks is valid only if it has this stamp.
__device__ __forceinline__ unsigned long long stampOfLaunch() {
  unsigned long long launch;
  asm("mov.u64 %0, %%gridid;" : "=l"(launch));
  return launch ^ 0x5ce9'c4ec'4ed0'b10cULL;
}

/// Called by every thread of a block, before any user function.
__device__ __forceinline__ void openChecks(ViolationRecord* record) {
  BlockChecks& checks = blockChecks();
  checks.iterationOf[threadIdx.x] = Violation::kNoIteration;
  if (threadIdx.x == 0) {
    checks.stamp = stampOfLaunch();
    checks.record = record;
    // An earlier launch of the call may have left rubbish too.
    checks.isSpoilt = __ldcg(&record->claim) != 0;
  }
  __syncthreads();
}

/// Records a violation. The lowest iteration wins, so that every run and every back end reports the
/// same one.
inline __device__ void submit(ViolationRecord& record, const Violation::Check& check,
                              std::size_t iteration) {
  const unsigned long long claim = ~iteration;
  const auto isBeaten = [&] {
    return *static_cast<volatile unsigned long long*>(&record.claim) > claim;
  };
  if (isBeaten() || atomicMax(&record.claim, claim) >= claim) return;
  while (!isBeaten()) {
    if (atomicCAS(&record.lock, 0, 1) != 0) continue;
    __threadfence();
    if (!isBeaten()) record.violation.set(check, iteration);
    __threadfence();
    atomicExch(&record.lock, 0);
    return;
  }
}

[[noreturn]] inline __device__ __noinline__ void leaveWithViolation(const char* what,
                                                                    const char* where, int line,
                                                                    std::size_t index,
                                                                    std::size_t extent,
                                                                    const void* data) {
  BlockChecks& checks = blockChecks();
  if (checks.stamp != stampOfLaunch()) {  // The program's own kernel: nobody reads the record.
    line != 0
        ? printf("skepu: SKEPU_CHECK(%s) failed at %s:%d.\n", what, where, line)
        : printf("skepu: %s %ld is outside a %s of extent %lu.\n", what, index, where, extent);
    __trap();
  }
  checks.isSpoilt = 1;
  __threadfence_block();
  submit(*checks.record, {what, where, line, index, extent, data}, checks.iterationOf[threadIdx.x]);
  asm volatile("exit;");
  __builtin_unreachable();
}

}  // namespace skepu::detail::gpu
