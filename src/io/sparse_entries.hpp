// The entries of a sparse matrix as a file lists them, and their sorting into rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "io/input_file.hpp"
#include "io/numbers.hpp"
#include "skepu/containers/matrix_market.hpp"

namespace skepu::detail {

/// Of a sparse matrix in a file, so that a row and a column fit one word.
inline constexpr std::size_t kLargestExtent = UINT32_MAX;

/// Two 32-bit numbers in a word that sorts by the first.
inline std::size_t pack(std::size_t high, std::size_t low) { return high << 32 | low; }
inline std::size_t highOf(std::size_t word) { return word >> 32; }
inline std::size_t lowOf(std::size_t word) { return word & UINT32_MAX; }

/// The entries in the order of the file, before they are mirrored and sorted into rows.
struct Listed {
  NumberType type{};
  std::size_t rows = 0, cols = 0, count = 0;
  std::unique_ptr<std::size_t[]> coordinates;  ///< Rows and columns, packed.
  std::unique_ptr<std::byte[]> values;
  /// If set, an entry also stands for the one across the diagonal, whose value this makes.
  std::function<void(std::byte*)> mirror;
};

/// Why a matrix of this shape cannot be loaded, or nothing if it can. The container needs `count`
/// items of `size` bytes, however few entries the file lists.
std::string faultOfShape(std::size_t rows, std::size_t cols, std::size_t count, std::size_t size);

/// Adds a repeated entry to `sum`, or throws.
void addEntry(const InputFile& file, NumberType type, std::byte* sum, const std::byte* term,
              std::size_t row, std::size_t col);

/// Sorts the entries and adds repeated ones. As in `readSparseMtx`, the values go where `allocate`
/// says. `file` is for messages.
CsrArrays<std::byte> compressRows(const InputFile& file, Listed listed,
                                  FunctionRef<void*(std::size_t)> allocate);

}  // namespace skepu::detail
