// Turning the elements of a .npy file into those of a container.
#pragma once

#include <cstddef>

#include "containers/files/input_file.hpp"
#include "containers/files/npy_header.hpp"
#include "skepu/containers/number_type.hpp"

namespace skepu::detail {

/// Reads all the elements, in the file's order. Throws at one that would change beyond rounding.
void readNpyElements(InputFile& file, const NpyHeader& header, NumberType type, std::byte* to);

}  // namespace skepu::detail
