// The member `data` of a Region1D, through which SkePU programs read `r.data[i * r.stride]`.
//
// Near an edge a region's elements do not lie side by side, so `data` cannot be a plain pointer. It
// is a random-access iterator that reads as `r(i)` does. Only a conversion to a pointer copies.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <new>

#include "skepu/runtime/neighbours.hpp"
#include "skepu/runtime/refusal.hpp"

namespace skepu::detail {

/// A region that reaches beyond the input. It lasts until the user function has returned.
template <class T>
class EdgeRegion {
 public:
  SKEPU_FUNCTION EdgeRegion() {}  // NOLINT(modernize-use-equals-default): that would be zeroed.
  EdgeRegion(const EdgeRegion&) = delete;
  EdgeRegion& operator=(const EdgeRegion&) = delete;
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE ~EdgeRegion() {
#ifndef __CUDA_ARCH__
    if (onHeap_ != nullptr) ::operator delete (onHeap_, std::align_val_t{alignof(T)});
#endif
  }

  SKEPU_FUNCTION void set(const Neighbours<T, 1>& neighbours) { neighbours_ = neighbours; }

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE const T* address(std::ptrdiff_t offset) const {
    Neighbours<T, 1> neighbours = neighbours_;
    neighbours.isNearEdge = true;
    return neighbours.address({offset});
  }

  /// The centre of a copy in which the elements lie side by side.
  SKEPU_FUNCTION const T* centreOfCopy() {
    const std::ptrdiff_t radius = neighbours_.reach[0];
    const auto count = static_cast<std::size_t>(2 * radius + 1);
    if (count > kOnStack && onHeap_ == nullptr) {
#ifdef __CUDA_ARCH__
      refuse(
          "skepu: on a GPU, Region1D::data converts to a pointer only up to radius %lu, but the "
          "radius is %lu. Index it directly, keep it in an `auto` variable, or read r(i).",
          (kOnStack - 1) / 2, static_cast<std::size_t>(radius));
#else
      onHeap_ = static_cast<T*>(::operator new (count * sizeof(T), std::align_val_t{alignof(T)}));
#endif
    }
    T* const centre = (count > kOnStack ? onHeap_ : onStack_.item) + radius;
    for (std::ptrdiff_t i = -radius; !isCopied_ && i <= radius; ++i) {
      __builtin_memcpy(static_cast<void*>(centre + i), address(i), sizeof(T));
    }
    isCopied_ = true;
    return centre;
  }

 private:
  static constexpr std::size_t kOnStack = larger<std::size_t>(1024 / sizeof(T), 3);

  Neighbours<T, 1> neighbours_;
  bool isCopied_ = false;
  T* onHeap_ = nullptr;
  Pack<T, kOnStack> onStack_;
};

/// The type of `Region1D::data`: an offset from the centre of a region, which reads through a plain
/// pointer inside the input, and through an EdgeRegion near an edge.
template <class T>
class RegionData {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using pointer = const T*;
  using reference = const T&;

  RegionData() = default;
  SKEPU_FUNCTION explicit RegionData(const T* centre) : centre_(centre) {}
  SKEPU_FUNCTION explicit RegionData(EdgeRegion<T>& edge) : edge_(&edge) {}

  SKEPU_FUNCTION operator const T*() const {
    return (edge_ != nullptr ? edge_->centreOfCopy() : centre_) + offset_;
  }

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE const T* operator->() const {
    return edge_ != nullptr ? edge_->address(offset_) : centre_ + offset_;
  }
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE const T& operator*() const { return *operator->(); }

  // These take every integer type exactly, or they would be ambiguous with a pointer's operators.
  // An unsigned offset wraps round, as `i * stride` does for a negative i.

  template <std::integral Offset>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE const T& operator[](Offset offset) const {
    return *(*this + offset);
  }
  template <std::integral Offset>
  SKEPU_FUNCTION RegionData& operator+=(Offset offset) {
    offset_ += static_cast<std::ptrdiff_t>(offset);
    return *this;
  }
  template <std::integral Offset>
  SKEPU_FUNCTION RegionData& operator-=(Offset offset) {
    offset_ -= static_cast<std::ptrdiff_t>(offset);
    return *this;
  }
  template <std::integral Offset>
  SKEPU_FUNCTION RegionData operator+(Offset offset) const {
    return RegionData(*this) += offset;
  }
  template <std::integral Offset>
  SKEPU_FUNCTION RegionData operator-(Offset offset) const {
    return RegionData(*this) -= offset;
  }
  template <std::integral Offset>
  SKEPU_FUNCTION friend RegionData operator+(Offset offset, RegionData data) {
    return data += offset;
  }

  SKEPU_FUNCTION RegionData& operator++() { return *this += 1; }
  SKEPU_FUNCTION RegionData& operator--() { return *this -= 1; }
  SKEPU_FUNCTION RegionData operator++(int) { return ++*this - 1; }
  SKEPU_FUNCTION RegionData operator--(int) { return --*this + 1; }

  SKEPU_FUNCTION std::ptrdiff_t operator-(const RegionData& other) const {
    return offset_ - other.offset_;
  }
  SKEPU_FUNCTION bool operator==(const RegionData& other) const { return *this - other == 0; }
  SKEPU_FUNCTION bool operator!=(const RegionData& other) const { return *this - other != 0; }
  SKEPU_FUNCTION bool operator<(const RegionData& other) const { return *this - other < 0; }
  SKEPU_FUNCTION bool operator>(const RegionData& other) const { return *this - other > 0; }
  SKEPU_FUNCTION bool operator<=(const RegionData& other) const { return *this - other <= 0; }
  SKEPU_FUNCTION bool operator>=(const RegionData& other) const { return *this - other >= 0; }

  // A test for null needs no copy.
  SKEPU_FUNCTION explicit operator bool() const { return edge_ != nullptr || centre_ != nullptr; }
  SKEPU_FUNCTION bool operator==(std::nullptr_t) const { return !*this; }
  SKEPU_FUNCTION bool operator!=(std::nullptr_t) const { return !!*this; }

 private:
  const T* centre_ = nullptr;      ///< Of a region that lies inside the input.
  EdgeRegion<T>* edge_ = nullptr;  ///< Of any other.
  std::ptrdiff_t offset_ = 0;
};

}  // namespace skepu::detail
