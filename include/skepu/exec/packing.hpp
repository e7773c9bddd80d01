// Running a call whose outputs have a size only once it has run.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "skepu/containers/vector.hpp"
#include "skepu/exec/execute.hpp"

namespace skepu::detail {

struct PackedOutput {
  Buffer* buffer;
  const std::string* label;
  std::size_t elementSize;
};

template <class T>
PackedOutput packedOutputOf(Vector<T>& vector) {
  return {&Internals::buffer(vector), &vector.getLabel(), sizeof(T)};
}

/// Stores the results of a share, at most one for each step, side by side from position `share.lo`
/// of each of `origins` on, and leaves their number in `count`, as a `std::size_t`.
using PackShare =
    FunctionRef<void(const Share& share, void* const* origins, const FoldSlots& count)>;

/// Makes `outputs`, which are the first arguments and no operands of the call, the results of all
/// shares, in order. They may be inputs too, and a call that fails leaves them as they were.
void executePacking(const Call& asked, std::span<const PackedOutput> outputs, PackShare pack);

}  // namespace skepu::detail
