// Computing the tasks of a stencil so that a read beyond the radius is an error.
//
// Every primitive of one step checks a few outputs. The host then throws. A kernel cannot, and
// faults. So the first call on a device with some radii computes one output first, and waits for
// it.
#pragma once

#include <cstdint>

#include "skepu/patterns/stencil.hpp"

namespace skepu::detail {

/// The primitive of one call, with that check round it.
class StencilTasks {
 public:
  StencilTasks(const StencilCall& stencil, ComputeStencil primitive)
      : stencil_(stencil), primitive_(primitive) {}

  /// Throws ShapeError for a read beyond the radius.
  void compute(const Task& task, const Stencil& shape) const;

  /// A primitive of several steps checks nothing. While this is set, one step of one output comes
  /// before it.
  bool checksSeveralSteps = true;

 private:
  std::uint64_t hashOfRadii() const;
  bool mustWait(const Task& task) const;
  /// Returns the iteration after that output.
  std::size_t computeFirstOutput(Task task, Stencil shape) const;

  const StencilCall& stencil_;
  ComputeStencil primitive_;
};

/// Runs the call as it is laid out, in one pass for each colour.
void runStencilTasks(const StencilCall& stencil, const StencilTasks& tasks);

}  // namespace skepu::detail
