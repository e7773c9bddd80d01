// Finishing the long runs of fold_runs.cuh. A run's first chunk lies in its result, and the others
// in neighbouring slots. Each launch folds 32 chunks into one of the next level, in the same way.
#pragma once

#include <cstddef>

#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

template <class T>
struct Chunks {
  unsigned* numbers;  ///< Of a slot's chunk within its run, from 1; 0 if the slot is empty.
  std::size_t* runs;  ///< Only where the number is 1.
  T* folds;

  SKEPU_DETAIL_DEVICE void setNone(std::size_t slot) const { numbers[slot] = 0; }
  SKEPU_DETAIL_DEVICE void set(std::size_t slot, unsigned number, std::size_t run,
                               const T& fold) const {
    numbers[slot] = number;
    if (number == 1) runs[slot] = run;
    folds[slot] = fold;
  }
  SKEPU_FUNCTION Chunks from(std::size_t slot) const {
    return {numbers + slot, runs + slot, folds + slot};
  }
};

/// A thread for each slot. That of a group's first slot folds the group. At most one group that is
/// not a run's first begins in a warp, so the next level has a slot for each warp.
template <class T, class Op>
__global__ void __launch_bounds__(kBlock)
    joinChunksKernel(const Chunks<T> chunks, std::size_t slots, const __grid_constant__ Op op,
                     T* results) {
  const std::size_t slot = std::size_t{blockIdx.x} * kBlock + threadIdx.x;
  beginKernel(op);
  if (gpu::mustGiveUp(op)) return;
  const auto numberAt = [&](std::size_t at) { return at < slots ? chunks.numbers[at] : 0; };
  const unsigned number = numberAt(slot), beyond = numberAt(slot + kWarp);
  const unsigned long long follows = static_cast<unsigned long long>(__ballot_sync(~0U, beyond > 1))
                                         << kWarp |
                                     __ballot_sync(~0U, number > 1);
  const bool isFirst = number == 1, isLater = number != 0 && number % kWarp == 0;
  const Chunks<T> next = chunks.from(slots);
  if (!__any_sync(~0U, isLater) && laneIndex() == 0 && slot < slots) next.setNone(slot / kWarp);
  if (!isFirst && !isLater) return;

  const int count = min(__ffsll(~(follows >> (laneIndex() + 1))) + isFirst, kWarp);
  const std::size_t run = number <= kWarp ? chunks.runs[slot + 1 - number] : 0;
  const T* rest = chunks.folds + slot - isFirst;
  const T* first = isFirst ? results + run : rest;
  const auto valueAt = [&](int k) -> const T& { return k == 0 ? *first : rest[k]; };
  // With a constant count, all loads are under way at once.
  const T fold = sizeof(T) <= 8 && count == kWarp ? foldInThread<T, kWarp>(valueAt, op, kWarp)
                                                  : foldInThread<T, kWarp>(valueAt, op, count);
  isFirst ? void(results[run] = fold) : next.set(slot / kWarp, number / kWarp, run, fold);
}

/// The slots of all levels, one after another.
template <class T>
class ChunkLevels {
 public:
  ChunkLevels(Workspace& workspace, std::size_t slots)
      : workspace_(workspace),
        slots_(slots),
        room_(divideUp(slots + slots / (kWarp - 1) + 64, kMaxAlignment) * kMaxAlignment),
        memory_(workspace, room_ * (sizeof(unsigned) + sizeof(std::size_t) + sizeof(T))) {}

  Chunks<T> first() const {
    auto* numbers = static_cast<unsigned*>(memory_.data());
    auto* runs = reinterpret_cast<std::size_t*>(numbers + room_);
    return {numbers, runs, reinterpret_cast<T*>(runs + room_)};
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
  std::size_t slots_, room_;
  DeviceTemporary memory_;
};

}  // namespace skepu::detail::gpu
