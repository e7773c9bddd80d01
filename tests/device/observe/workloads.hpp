// Labelled skeleton calls behind ordinary functions, so that their kernels are compiled once.
#pragma once

#include <string>

#include "skepu/containers/vector.hpp"
#include "skepu/runtime/backend.hpp"

namespace support {

/// A Map: `out[i] = in[i] + 1`.
void increment(const std::string& label, const skepu::BackendSpec& spec, skepu::Vector<int>& out,
               const skepu::Vector<int>& in);

/// A Reduce.
int sum(const std::string& label, const skepu::BackendSpec& spec, const skepu::Vector<int>& in);

/// A Map on one core with a single step, which calls `step`.
void callInside(const std::string& label, void (*step)());

}  // namespace support
