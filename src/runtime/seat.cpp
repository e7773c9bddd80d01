#include "runtime/seat.hpp"

#include <algorithm>
#include <atomic>

namespace skepu::detail {
namespace {

constexpr Seat kLoneSeat;
constinit Seat givenSeat;
constinit std::atomic<const Seat*> presentSeat = &kLoneSeat;

}  // namespace

const Seat& seat() { return *presentSeat.load(std::memory_order_acquire); }

void takeSeat(const Seat& given) {
  givenSeat = given;
  presentSeat.store(&givenSeat, std::memory_order_release);
}

GpuRange gpusOf(const Seat& seat, std::size_t count) {
  const std::size_t first = seat.gpuPeer * count / seat.gpuPeers;
  return {first, std::max(first + 1, (seat.gpuPeer + 1) * count / seat.gpuPeers)};
}

}  // namespace skepu::detail
