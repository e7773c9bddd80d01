// The memory of a target's accumulators.
#pragma once

#include <cstddef>
#include <cstring>

#include "host/reused_memory.hpp"
#include "skepu/core/accumulators.hpp"

namespace skepu::detail::host {

/// How the accumulators of a target lie in one allocation: first a *header* of the faults and the
/// pages' flags, which must be cleared, and then the States.
struct AccumulatorLayout {
  TargetShape shape;
  std::size_t stateBytes;

  std::size_t pages() const { return divideUp(shape.size, Accumulators::kPage); }
  std::size_t headerBytes() const {
    return divideUp(sizeof(ScatterFaults) + pages(), kMaxAlignment) * kMaxAlignment;
  }
  std::size_t pageBytes() const { return Accumulators::kPage * stateBytes; }
  std::size_t bytes() const { return headerBytes() + pages() * pageBytes(); }

  Accumulators at(std::byte* memory) const {
    return {memory + headerBytes(),
            reinterpret_cast<unsigned char*>(memory + sizeof(ScatterFaults)),
            reinterpret_cast<ScatterFaults*>(memory), shape};
  }
};

/// Accumulators on the host, at first untouched. Only the pages that are touched take memory.
class OwnedAccumulators {
 public:
  explicit OwnedAccumulators(const AccumulatorLayout& layout)
      : memory_(layout.bytes()), view_(layout.at(memory_.data())) {
    std::memset(memory_.data(), 0, layout.headerBytes());
  }

  const Accumulators& view() const { return view_; }

 private:
  ReusedMemory memory_;
  Accumulators view_;
};

}  // namespace skepu::detail::host
