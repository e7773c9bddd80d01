// Finishing the long runs of fold_runs.cuh. A run's first chunk lies in its result, and the others
// in neighbouring slots. Each launch folds 32 chunks into one of the next level, in the same way.
#pragma once

#include <cstddef>

#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

/// One level of slots in device memory, each of which may hold the fold of a chunk. A chunk's
/// *number* counts from its run's first, and is 0 for an empty slot. The slot of number 1 also
/// records its run.
template <class T>
struct Chunks {
  /// The word of number 1 is this plus the run, which spares scattered accesses to `runs`. If there
  /// may be too many runs for that, `usesRuns` is set instead.
  static constexpr unsigned kWithRun = 1U << 31;

  unsigned* words;
  std::size_t* runs;
  T* folds;
  bool usesRuns;

  SKEPU_DETAIL_DEVICE unsigned number(std::size_t slot) const {
    const unsigned word = words[slot];
    return !usesRuns && word >= kWithRun ? 1 : word;
  }
  SKEPU_DETAIL_DEVICE std::size_t run(std::size_t slot) const {
    return usesRuns ? runs[slot] : words[slot] - kWithRun;
  }
  SKEPU_DETAIL_DEVICE void setNone(std::size_t slot) const { words[slot] = 0; }
  SKEPU_DETAIL_DEVICE void set(std::size_t slot, unsigned number, std::size_t run,
                               const T& fold) const {
    words[slot] = number == 1 && !usesRuns ? kWithRun + static_cast<unsigned>(run) : number;
    if (number == 1 && usesRuns) runs[slot] = run;
    folds[slot] = fold;
  }
  SKEPU_FUNCTION Chunks from(std::size_t slot) const {
    return {words + slot, usesRuns ? runs + slot : nullptr, folds + slot, usesRuns};
  }
};

/// A thread for each slot. The thread of a group's first slot folds the group. At most one group
/// that is not a run's first begins in a warp, so the next level has a slot for each warp.
template <class T, class Op>
__global__ void __launch_bounds__(kBlock)
    joinChunksKernel(const Chunks<T> chunks, std::size_t slots, const __grid_constant__ Op op,
                     T* results) {
  const std::size_t slot = std::size_t{blockIdx.x} * kBlock + threadIdx.x;
  beginKernel(op);
  if (gpu::mustGiveUp(op)) return;
  const auto numberAt = [&](std::size_t at) { return at < slots ? chunks.number(at) : 0; };
  const unsigned number = numberAt(slot), beyond = numberAt(slot + kWarp);
  const unsigned long long follows = static_cast<unsigned long long>(__ballot_sync(~0U, beyond > 1))
                                         << kWarp |
                                     __ballot_sync(~0U, number > 1);
  const bool isFirst = number == 1, isLater = number != 0 && number % kWarp == 0;
  const Chunks<T> next = chunks.from(slots);
  if (!__any_sync(~0U, isLater) && laneIndex() == 0 && slot < slots) next.setNone(slot / kWarp);
  if (!isFirst && !isLater) return;

  const int count = min(__ffsll(~(follows >> (laneIndex() + 1))) + isFirst, kWarp);
  const std::size_t run = number <= kWarp ? chunks.run(slot + 1 - number) : 0;
  const T* rest = chunks.folds + slot - isFirst;
  const T* first = isFirst ? results + run : rest;
  const auto valueAt = [&](int k) -> const T& { return k == 0 ? *first : rest[k]; };
  // With a constant count, all loads are under way at once.
  const T fold = sizeof(T) <= 8 && count == kWarp ? foldInThread<T, kWarp>(valueAt, op, kWarp)
                                                  : foldInThread<T, kWarp>(valueAt, op, count);
  isFirst ? void(results[run] = fold) : next.set(slot / kWarp, number / kWarp, run, fold);
}

/// Owns the slots of all levels, one after another, and launches the kernels that join them.
template <class T>
class ChunkLevels {
 public:
  ChunkLevels(Workspace& workspace, std::size_t slots, std::size_t mostRuns)
      : workspace_(workspace),
        slots_(slots),
        capacity_(divideUp(slots + slots / (kWarp - 1) + 64, kMaxAlignment) * kMaxAlignment),
        runCapacity_(mostRuns > Chunks<T>::kWithRun ? capacity_ : 0),
        memory_(workspace,
                capacity_ * (sizeof(unsigned) + sizeof(T)) + runCapacity_ * sizeof(std::size_t)) {}

  Chunks<T> first() const {
    auto* words = static_cast<unsigned*>(memory_.data());
    auto* runs = reinterpret_cast<std::size_t*>(words + capacity_);
    return {words, runs, reinterpret_cast<T*>(runs + runCapacity_), runCapacity_ != 0};
  }

  template <class Op>
  void join(const Op& op, T* results) const {
    Chunks<T> level = first();
    for (std::size_t slots = slots_; slots > 1; slots = divideUp(slots, kWarp)) {
      launch(joinChunksKernel<T, Op>, workspace_, divideUp(slots, kBlock), level, slots, op,
             results);
      level = level.from(slots);
    }
  }

 private:
  Workspace& workspace_;
  std::size_t slots_, capacity_, runCapacity_;
  DeviceTemporary memory_;
};

}  // namespace skepu::detail::gpu
