// The containers' iterator.
#pragma once

#include <compare>
#include <cstddef>
#include <iterator>
#include <type_traits>

namespace skepu::detail {

/// A position in a container, in storage order. Making and moving one fetches nothing, so it can
/// name a range for a skeleton; dereferencing one fetches the whole container. It refers to the
/// container object, and so does not follow the data through a move or a swap.
template <class Container>
class Iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = typename Container::value_type;
  using difference_type = std::ptrdiff_t;
  using pointer = std::conditional_t<std::is_const_v<Container>, const value_type*, value_type*>;
  using reference = std::remove_pointer_t<pointer>&;

  Iterator() = default;
  Iterator(Container& parent, difference_type position) : parent_(&parent), position_(position) {}

  template <class Mutable>
  requires(std::is_same_v<const Mutable, Container> && !std::is_const_v<Mutable>)
      Iterator(const Iterator<Mutable>& other)
      : parent_(other.parent_), position_(other.position_) {}

  reference operator*() const { return *data(); }
  pointer operator->() const { return data(); }
  reference operator[](difference_type n) const { return data()[n]; }
  reference operator()(difference_type n) const { return data()[n]; }

  pointer data() const { return parent_->ownData() + position_; }
  pointer getAddress() const { return data(); }
  Container& getParent() const { return *parent_; }
  /// The index of this position in the container, from Index1D to Index4D.
  auto getIndex() const { return parent_->indexOf(static_cast<std::size_t>(position_)); }
  /// The elements from here to the container's end.
  std::size_t size() const { return parent_->size() - static_cast<std::size_t>(position_); }
  Iterator begin() const { return *this; }

  Iterator& operator+=(difference_type n) {
    position_ += n;
    return *this;
  }
  Iterator& operator-=(difference_type n) { return *this += -n; }
  Iterator& operator++() { return *this += 1; }
  Iterator& operator--() { return *this -= 1; }
  Iterator operator++(int) { return {*parent_, position_++}; }
  Iterator operator--(int) { return {*parent_, position_--}; }

  friend Iterator operator+(Iterator it, difference_type n) { return it += n; }
  friend Iterator operator+(difference_type n, Iterator it) { return it += n; }
  friend Iterator operator-(Iterator it, difference_type n) { return it -= n; }
  friend difference_type operator-(Iterator a, Iterator b) { return a.position_ - b.position_; }
  friend bool operator==(Iterator a, Iterator b) { return a.position_ == b.position_; }
  friend std::strong_ordering operator<=>(Iterator a, Iterator b) {
    return a.position_ <=> b.position_;
  }

 private:
  template <class>
  friend class Iterator;
  friend struct Internals;

  Container* parent_ = nullptr;
  difference_type position_ = 0;
};

}  // namespace skepu::detail
