// A list with a fixed capacity, for paths that must not allocate.
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>

namespace skepu::detail {

/// Up to N plain values, with no heap and nothing to initialise.
template <class T, std::size_t N>
class FixedList {
 public:
  FixedList() {}  // NOLINT(modernize-use-equals-default): the union rules that out.
  FixedList(const FixedList& other) { *this = other; }
  FixedList& operator=(const FixedList& other) {
    if (this != &other) std::uninitialized_copy(other.begin(), other.end(), begin());
    size_ = other.size_;
    return *this;
  }
  ~FixedList() = default;

  void push(const T& item) {
    if (isFull()) throw std::length_error("skepu: an internal list is full.");
    std::construct_at(items_ + size_++, item);
  }
  /// Drops the items from `first` on.
  void erase(const T* first) { size_ = static_cast<std::size_t>(first - begin()); }
  void clear() { size_ = 0; }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool isFull() const { return size_ == N; }

  T* begin() { return items_; }
  T* end() { return begin() + size_; }
  const T* begin() const { return items_; }
  const T* end() const { return begin() + size_; }
  T& operator[](std::size_t i) { return items_[i]; }
  const T& operator[](std::size_t i) const { return items_[i]; }
  T& back() { return items_[size_ - 1]; }

 private:
  union {  // Or the default values of T's members would be stored in all N.
    T items_[N];
  };
  std::size_t size_ = 0;
};

}  // namespace skepu::detail
