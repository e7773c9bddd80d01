#include "skepu/containers/checks.hpp"

#include <cstdint>
#include <cstring>
#include <span>

#include "runtime/text.hpp"
#include "skepu/containers/block.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

template <class... Parts>
[[noreturn]] void refuse(ContainerName name, const Parts&... parts) {
  constexpr const char* kTypes[] = {"Vector", "Matrix", "Tensor3", "Tensor4"};
  throw ShapeError(concat("skepu::", kTypes[name.rank - 1],
                          name.label.empty() ? "" : ' ' + quote(name.label), ": ", parts...));
}

std::string shapeOf(std::span<const std::size_t> extents) {
  std::string text;
  for (const std::size_t extent : extents) text += concat(text.empty() ? "" : " x ", extent);
  return text;
}

}  // namespace

std::size_t checkedArea(std::size_t rows, std::size_t cols) {
  std::ptrdiff_t area = 0;
  if (__builtin_mul_overflow(rows, cols, &area)) {
    refuse({2, {}}, rows, " x ", cols,
           " elements are too many. Check the extents for a negative number or an overflow.");
  }
  return static_cast<std::size_t>(area);
}

std::size_t checkedVolume(std::initializer_list<std::size_t> extents) {
  std::ptrdiff_t volume = 1;
  bool isEmpty = false;
  // Goes on after an extent of 0, so that no product of some of the extents can overflow.
  for (const std::size_t extent : extents) {
    isEmpty = isEmpty || extent == 0;
    if (extent != 0 && __builtin_mul_overflow(volume, extent, &volume)) {
      refuse({static_cast<int>(extents.size()), {}}, shapeOf(extents),
             " elements are too many. Check the extents for a negative number or an overflow.");
    }
  }
  return isEmpty ? 0 : static_cast<std::size_t>(volume);
}

void throwOutOfRange(ContainerName name, const char* what, std::size_t index, std::size_t extent) {
  refuse(name, what, ' ', static_cast<std::ptrdiff_t>(index), " is out of range. ",
         extent == 0 ? "The extent is 0; call init or resize first."
                     : concat("Use 0 to ", extent - 1, '.'));
}

BlockShape checkedBlock(ContainerName name, const std::size_t* whole, const Range* ranges,
                        int line) {
  BlockShape block{name.rank, line, {}, {}, {}};
  for (int d = 0; d < name.rank; ++d) {
    const auto [begin, end] = ranges[d];
    const bool fits = begin <= end && end <= whole[d];
    if (!fits && line != BlockShape::kNoLine)
      throwOutOfRange(name, d == 0 ? "row" : "column", begin, whole[d]);
    if (!fits) {
      refuse(name, "a block was given the range {", static_cast<std::ptrdiff_t>(begin), ", ",
             static_cast<std::ptrdiff_t>(end), "} in dimension ", "ijkl"[d], ", whose extent is ",
             whole[d], ". Pass {begin, end} with 0 <= begin <= end <= ", whole[d], '.');
    }
    block.whole[d] = whole[d];
    block.corner[d] = begin;
    block.extents[d] = end - begin;
  }
  return block;
}

void throwStaleBlock(ContainerName name, const BlockShape& block, const std::size_t* whole) {
  const auto rank = static_cast<std::size_t>(block.rank);
  refuse(name, "a block was taken when its size was ", shapeOf({block.whole, rank}),
         ", but it is now ", shapeOf({whole, rank}), ". Take the block again.");
}

void throwAlreadyInitialised(ContainerName name, std::size_t size) {
  refuse(name, "init needs an empty container, but this one has ", counted(size, "element"),
         ". Use resize to change its size.");
}

void throwWrongCount(ContainerName name, std::size_t given, std::size_t rows, std::size_t cols) {
  refuse(name, "got ", counted(given, "value"), " for a ", rows, " x ", cols,
         " matrix. Give exactly ", rows * cols, ", row by row.");
}

void throwWrongCount(ContainerName name, std::size_t given,
                     std::initializer_list<std::size_t> extents) {
  refuse(name, "got ", counted(given, "value"), " for a ", shapeOf(extents),
         " tensor. Give exactly ", checkedVolume(extents), ", with the last index fastest.");
}

void throwShapesDiffer(ContainerName name, std::size_t rows, std::size_t cols,
                       std::size_t otherRows, std::size_t otherCols) {
  refuse(name, "the left operand is ", rows, " x ", cols, " but the right one is ", otherRows,
         " x ", otherCols, ". Element-wise arithmetic needs equal shapes.");
}

void throwBadRandomRange(ContainerName name, int min, int max) {
  refuse(name, "randomize(", min, ", ", max, ") has no values to choose from. ",
         name.rank != 2 ? "The second argument is their count; pass at least 1."
                        : "Pass a maximum that is at least the minimum.");
}

void throwDivisionByZero(ContainerName name) {
  refuse(name, "an integer divisor is 0. Divide by values that are not.");
}

void checkNotSelfReferring(int rank, const void* element, std::size_t bytes) {
  std::uintptr_t word = 0;
  for (std::size_t at = 0; at + sizeof(word) <= bytes; at += sizeof(word)) {
    std::memcpy(&word, static_cast<const std::byte*>(element) + at, sizeof(word));
    if (word - reinterpret_cast<std::uintptr_t>(element) >= bytes) continue;
    refuse({rank, {}}, "an element holds a pointer into itself, at byte ", at,
           ", but elements are moved as bytes. Store an index in place of the pointer.");
  }
}

}  // namespace skepu::detail
