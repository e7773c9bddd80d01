// The header of a .npy file: a magic string, a version, a length and a Python dictionary.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"
#include "skepu/containers/number_type.hpp"

namespace skepu::detail {

/// The parsed header of a .npy file: the type, order and shape of the elements that follow it.
struct NpyHeader {
  NumberType type{};       ///< A real may have 2 bytes here.
  bool isSwapped = false;  ///< Whether the byte order differs from this machine's.
  bool isFortranOrder = false;
  std::vector<std::size_t> shape;
  std::size_t count = 0;
};

/// Leaves `file` at the first element. Throws unless the shape has `rank` dimensions, and the rest
/// of the file is exactly its elements, as far as its size is known. A shape of (n, 1) or (1, n)
/// becomes (n,) for a `rank` of 1.
NpyHeader readNpyHeader(InputFile& file, std::size_t rank);

/// Of version 1, for C order and this machine's byte order.
std::string npyHeaderOf(NumberType type, std::span<const std::size_t> shape);
/// For any type, in NumPy's notation, such as "|S3".
std::string npyHeaderOf(std::string_view description, std::span<const std::size_t> shape);

}  // namespace skepu::detail
