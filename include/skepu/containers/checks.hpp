// The containers' errors. Their text is built in the compiled library, off the hot path.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>

namespace skepu::detail {

/// A container, as a message names it.
struct ContainerName {
  int rank;
  const std::string& label;
};

/// `rows * cols`; throws ShapeError if that overflows.
std::size_t checkedArea(std::size_t rows, std::size_t cols);
/// Likewise for the extents of a tensor.
std::size_t checkedVolume(std::initializer_list<std::size_t> extents);

/// `what` is "index", "row" or "column".
[[noreturn]] void throwOutOfRange(ContainerName name, const char* what, std::size_t index,
                                  std::size_t extent);
[[noreturn]] void throwAlreadyInitialised(ContainerName name, std::size_t size);
[[noreturn]] void throwWrongCount(ContainerName name, std::size_t given, std::size_t rows,
                                  std::size_t cols);
[[noreturn]] void throwWrongCount(ContainerName name, std::size_t given,
                                  std::initializer_list<std::size_t> extents);
[[noreturn]] void throwShapesDiffer(ContainerName name, std::size_t rows, std::size_t cols,
                                    std::size_t otherRows, std::size_t otherCols);
[[noreturn]] void throwBadRandomRange(ContainerName name, int min, int max);
[[noreturn]] void throwDivisionByZero(ContainerName name);

/// Throws ShapeError if the element holds a pointer to one of its own bytes.
void checkNotSelfReferring(int rank, const void* element, std::size_t bytes);

}  // namespace skepu::detail
