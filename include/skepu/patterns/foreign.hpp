// The pattern behind Foreign: passes a call's containers, each whole and all on the host or on one
// device, to external code such as a vendor library.
#pragma once

#include <cstddef>
#include <span>

#include "skepu/core/function_ref.hpp"
#include "skepu/exec/call/call.hpp"

namespace skepu {

/// Where the function of a Foreign finds its data.
struct ForeignPlace {
  /// CUDA's number for the GPU, which is current. -1 where the data is in the host's memory, as it
  /// is on an emulated device too.
  int ordinal = -1;
  void* stream = nullptr;   ///< On a GPU, the `cudaStream_t` that all work must go to.
  std::size_t threads = 1;  ///< Elsewhere, the threads that the back end allows.

  bool isGpu() const { return ordinal >= 0; }
};

namespace detail {

/// Calls `function` once, with the address of each operand. `work` is as for `Foreign::setWork`.
void runForeign(const Settings& settings, std::span<Operand> operands, std::size_t work,
                FunctionRef<void(const ForeignPlace&, void* const*)> function);

}  // namespace detail
}  // namespace skepu
