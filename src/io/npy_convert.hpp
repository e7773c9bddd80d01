// Turning the elements of a .npy file into those of a container.
#pragma once

#include <cstddef>

#include "io/input_file.hpp"
#include "io/npy_header.hpp"
#include "skepu/containers/number_type.hpp"

namespace skepu::detail {

// For a file that is at its first element. Both throw at one that would change beyond rounding,
// and leave the file at its end.

/// Reads `count` elements from `first` on, in the file's order.
void readNpyElements(InputFile& file, const NpyHeader& header, NumberType type, std::byte* to,
                     std::size_t first, std::size_t count);
/// Reads them all, in C's order.
void readNpyArray(InputFile& file, const NpyHeader& header, NumberType type, void* to);

}  // namespace skepu::detail
