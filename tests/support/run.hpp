// Calling a skeleton and checking where it ran.
#pragma once

#include <utility>

#include "skepu/runtime/backend.hpp"

namespace support {

/// Fails the current test unless `used` is what was asked for. Anything satisfies `Auto`.
void noteRun(const skepu::BackendSpec& asked, const skepu::BackendSpec& used);

/// What this thread's last `runOn` used.
skepu::BackendSpec lastRun();

template <class Skeleton, class... Args>
decltype(auto) runOn(const skepu::BackendSpec& spec, Skeleton&& skeleton, Args&&... args) {
  skeleton.setBackend(spec);
  decltype(auto) result = skeleton(std::forward<Args>(args)...);
  noteRun(spec, skeleton.lastBackend());
  return result;
}

}  // namespace support
