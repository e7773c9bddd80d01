// For a test program that links allocation_count.cpp and operator_new.cpp.
#pragma once

#include <atomic>
#include <cstddef>

namespace support {

/// The calls of `operator new` so far, by all threads.
inline std::atomic<std::size_t> allocations;

}  // namespace support
