// The position of an iteration, as a user function's first parameter.
#pragma once

#include <cstddef>
#include <iosfwd>

namespace skepu {

struct Index1D {
  std::size_t i;
};

struct Index2D {
  std::size_t row, col;
};

struct Index3D {
  std::size_t i, j, k;
};

struct Index4D {
  std::size_t i, j, k, l;
};

std::ostream& operator<<(std::ostream& os, const Index1D& index);
std::ostream& operator<<(std::ostream& os, const Index2D& index);
std::ostream& operator<<(std::ostream& os, const Index3D& index);
std::ostream& operator<<(std::ostream& os, const Index4D& index);

namespace detail {

/// The dimensions of an index type; 0 for any other type.
template <class T>
inline constexpr int kIndexRank = 0;
template <>
inline constexpr int kIndexRank<Index1D> = 1;
template <>
inline constexpr int kIndexRank<Index2D> = 2;
template <>
inline constexpr int kIndexRank<Index3D> = 3;
template <>
inline constexpr int kIndexRank<Index4D> = 4;

}  // namespace detail
}  // namespace skepu
