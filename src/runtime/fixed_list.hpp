#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace skepu::detail {

/// Up to N plain values, with no heap and nothing to initialise.
template <class T, std::size_t N>
class FixedList {
 public:
  FixedList() {}  // NOLINT(modernize-use-equals-default): `{}` would then zero the items.
  FixedList(const FixedList& other) : size_(other.size_) { std::ranges::copy(other, begin()); }
  FixedList& operator=(const FixedList& other) {
    if (this != &other) std::ranges::copy(other, begin());
    size_ = other.size_;
    return *this;
  }
  ~FixedList() = default;

  void push(const T& item) { items_.at(size_++) = item; }
  /// Drops the items from `first` on.
  void erase(const T* first) { size_ = static_cast<std::size_t>(first - begin()); }
  void clear() { size_ = 0; }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool isFull() const { return size_ == N; }

  T* begin() { return items_.data(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return items_.data(); }
  const T* end() const { return begin() + size_; }
  T& operator[](std::size_t i) { return items_[i]; }
  const T& operator[](std::size_t i) const { return items_[i]; }
  T& back() { return items_[size_ - 1]; }

 private:
  std::array<T, N> items_;
  std::size_t size_ = 0;
};

}  // namespace skepu::detail
