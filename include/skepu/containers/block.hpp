// Block: a box of a container's elements, which a skeleton takes in place of a container.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>

#include "skepu/containers/checks.hpp"
#include "skepu/containers/traits.hpp"
#include "skepu/core/block.hpp"

namespace skepu {

/// The positions from `begin` up to, but not including, `end`.
struct Range {
  template <class Begin, class End>
  requires(std::is_integral_v<Begin>&& std::is_integral_v<End>) constexpr Range(Begin first,
                                                                                End last)
      : begin(static_cast<std::size_t>(first)), end(static_cast<std::size_t>(last)) {}

  std::size_t begin, end;
};

namespace detail {

inline namespace SKEPU_DETAIL_COMPILER {
struct BlockFiller;  ///< See skeletons/map.hpp.
}

/// Throws ShapeError unless each range runs forwards and ends within its extent.
BlockShape checkedBlock(ContainerName name, const std::size_t* whole, const Range* ranges,
                        int line);
/// For a block whose container has been given other extents.
[[noreturn]] void throwStaleBlock(ContainerName name, const BlockShape& block,
                                  const std::size_t* whole);

/// What `block`, `row` and `column` return. It has `Dimensions` dimensions, and copies nothing.
/// Like an iterator it refers to the container object, and so does not follow the data through a
/// move or a swap.
template <class Container, int Dimensions>
class Block {
 public:
  using value_type = typename Container::value_type;

  Block(Container& parent, std::initializer_list<Range> ranges, int line = BlockShape::kNoLine)
      : parent_(&parent) {
    const std::size_t whole[] = {parent.size_i(), parent.size_j(), parent.size_k(),
                                 parent.size_l()};
    shape_ = checkedBlock(name(), whole, ranges.begin(), line);
  }

  std::size_t size() const { return shape_.size(); }
  bool empty() const { return size() == 0; }
  Container& getParent() const { return *parent_; }

  /// Overwrites its elements, by a Map on the global back end.
  template <class Filler = BlockFiller>
  void fill(const value_type& value) const {
    static_assert(!std::is_const_v<Container>, "skepu: the block is of a const container.");
    Filler::fill(*this, value);
  }

 private:
  friend struct Internals;

  ContainerName name() const { return {kRank<Container>, parent_->getLabel()}; }

  const BlockShape& shape() const {
    const std::size_t whole[] = {parent_->size_i(), parent_->size_j(), parent_->size_k(),
                                 parent_->size_l()};
    for (int d = 0; d < kRank<Container>; ++d) {
      if (whole[d] != shape_.whole[d]) throwStaleBlock(name(), shape_, whole);
    }
    return shape_;
  }

  Container* parent_;
  BlockShape shape_;
};

/// The dimensions of a block's container; 0 for any other type.
template <class T, class Bare = std::remove_cvref_t<T>>
inline constexpr int kAxesOfBlock = 0;
template <class T, class Container, int Dimensions>
inline constexpr int kAxesOfBlock<T, Block<Container, Dimensions>> = kRank<Container>;

template <class T>
inline constexpr bool kIsBlock = kAxesOfBlock<T> != 0;

/// The dimensions of a container, or of a block that has all those of its own; 0 for any other
/// type.
template <class T, class Bare = std::remove_cvref_t<T>>
inline constexpr int kGridRank = kRank<T>;
template <class T, class Container, int Dimensions>
inline constexpr int kGridRank<T, Block<Container, Dimensions>> =
    Dimensions == kRank<Container> ? Dimensions : 0;

}  // namespace detail
}  // namespace skepu
