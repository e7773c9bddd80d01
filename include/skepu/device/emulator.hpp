// The interface through which a skeleton launches work on an emulated device.
#pragma once

#include <cstddef>

#include "skepu/runtime/threads.hpp"

namespace skepu::detail {

/// A host loop over some iterations, with its type erased.
struct HostTask {
  const void* closure;
  void (*run)(const void* closure, const Team& team);
  /// The closure's size if a copy of its bytes can outlive the call, and otherwise 0.
  std::size_t size;
};

/// What an emulated device has in place of kernels.
class Emulator {
 public:
  /// Queues a copy of the task, as a GPU would. A task that cannot be copied runs before this
  /// returns.
  virtual void launch(const HostTask& task) = 0;

 protected:
  ~Emulator() = default;
};

}  // namespace skepu::detail
