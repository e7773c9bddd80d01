// Tensor3 and Tensor4: the dense containers of three and four dimensions.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <ostream>
#include <string>
#include <tuple>
#include <utility>

#include "skepu/containers/printed.hpp"
#include "skepu/containers/vector.hpp"

namespace skepu {
namespace detail {

/// A `size_t`, and a Range, for each dimension.
template <std::size_t Dimension>
using SizeIn = std::size_t;
template <std::size_t Dimension>
using RangeIn = Range;

template <class Derived, class T, class Dimensions>
class Tensor;

/// Tensor3 and Tensor4: a Vector with a shape. Dense has the rules of host access.
template <class Derived, class T, std::size_t... D>
class Tensor<Derived, T, std::index_sequence<D...>> : public Vector<T> {
  using Flat = Vector<T>;
  static constexpr int kDimensions = sizeof...(D);
  template <class U>
  using Proxy = std::conditional_t<kDimensions == 3, Ten3<U>, Ten4<U>>;
  using Index = std::conditional_t<kDimensions == 3, Index3D, Index4D>;

 public:
  using size_type = std::size_t;
  using iterator = Iterator<Derived>;
  using const_iterator = Iterator<const Derived>;
  using proxy_type = Proxy<T>;

  Tensor() = default;
  Tensor(const Tensor& other) : Flat(other), shape_(other.shape_) {}
  Tensor(Tensor&& other) noexcept : Tensor() { *this = std::move(other); }
  Tensor& operator=(const Tensor&) = default;
  Tensor& operator=(Tensor&&) noexcept = default;

  Tensor(SizeIn<D>... extents) : Tensor(extents..., Flat::defaultValue()) {}
  Tensor(SizeIn<D>... extents, const T& value)
      : Flat(checkedVolume({extents...}), value), shape_{{extents...}, this->size()} {}

  /// Throws ShapeError unless the range has exactly one value for each element.
  template <RangeOf<T> Values>
  requires(!std::is_convertible_v<Values, T>) Tensor(SizeIn<D>... extents, Values&& range)
      : shape_(shapeOf(extents...)) {
    this->buffer_ = Flat::copied(range);
    if (this->size() != shape_.size) throwWrongCount(name(), this->size(), {extents...});
  }

  /// Uses `storage` with no copy, and later calls `delete[]` on it. With `skepu::no_dealloc` the
  /// caller keeps it. The array and the tensor always agree; see `setAutoFlush`.
  template <StorageFor<T> Pointer>
  Tensor(Pointer storage, SizeIn<D>... extents, bool dealloc = true)
      : Flat(storage, checkedVolume({extents...}), dealloc), shape_{{extents...}, this->size()} {}

  template <Label Text>
  explicit Tensor(Text label) : Flat(std::move(label)) {}

  template <Label Text>
  Tensor(SizeIn<D>... extents, Text label, const T& value = Flat::defaultValue())
      : Tensor(extents..., value) {
    this->setLabel(std::string(std::move(label)));
  }

  /// Allocates an empty tensor; throws ShapeError if it already has elements.
  void init(SizeIn<D>... extents, const T& value = Flat::defaultValue()) {
    if (!this->empty()) throwAlreadyInitialised(name(), this->size());
    resize(extents..., value);
  }

  /// Keeps the leading elements in storage order.
  void resize(SizeIn<D>... extents, const T& value = Flat::defaultValue()) {
    const Shape shape = shapeOf(extents...);
    Flat::resize(shape.size, value);
    shape_ = shape;
  }

  void swap(Derived& other) noexcept {
    Flat::swap(other);
    std::swap(shape_, other.shape_);
  }
  friend void swap(Derived& a, Derived& b) noexcept { a.swap(b); }

  size_type size_i() const { return extent(0); }
  size_type size_j() const { return extent(1); }
  size_type size_k() const { return extent(2); }
  size_type size_l() const { return kDimensions == 4 ? extent(kDimensions - 1) : 0; }
  auto size_info() const { return std::make_tuple(extent(D)...); }
  Index indexOf(size_type position) const {
    if (this->empty()) return {};
    size_type index[kDimensions];
    for (int d = kDimensions - 1; d > 0; position /= extent(d--)) index[d] = position % extent(d);
    index[0] = position;
    return {index[D]...};
  }

  /// One element, unchecked. Moves a small block, not the tensor.
  T& operator()(SizeIn<D>... index) { return (*this)(positionOf(index...)); }
  const T& operator()(SizeIn<D>... index) const { return (*this)(positionOf(index...)); }
  using Flat::operator();

  /// These elements, for a skeleton to take in place of a tensor. Throws ShapeError out of range.
  Block<Derived, kDimensions> block(RangeIn<D>... ranges) { return {getParent(), {ranges...}}; }
  Block<const Derived, kDimensions> block(RangeIn<D>... ranges) const {
    return {getParent(), {ranges...}};
  }

  iterator begin() { return {getParent(), 0}; }
  iterator end() { return begin() + static_cast<std::ptrdiff_t>(this->size()); }
  const_iterator begin() const { return {getParent(), 0}; }
  const_iterator end() const { return begin() + static_cast<std::ptrdiff_t>(this->size()); }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }

  Derived& getParent() { return static_cast<Derived&>(*this); }
  const Derived& getParent() const { return static_cast<const Derived&>(*this); }

  Proxy<T> hostProxy() { return tensorProxy(this->data(), extent(D)...); }
  Proxy<const T> hostProxy() const { return tensorProxy(this->data(), extent(D)...); }

  /// Sets each element to `rand() % max + min`: as in SkePU, `max` is a count.
  void randomize(int min = 0, int max = RAND_MAX) {
    if (max <= 0) throwBadRandomRange(name(), min, max);
    Flat::randomize(min, max);
  }

  friend bool operator==(const Derived& a, const Derived& b) {
    return a.size_info() == b.size_info() &&
           static_cast<const Flat&>(a) == static_cast<const Flat&>(b);
  }

  friend std::ostream& operator<<(std::ostream& os, const Derived& tensor) {
    tensor.print(os);
    return os;
  }

 protected:
  void assignInOrder(std::initializer_list<T> values) {
    if (values.size() != this->size()) throwWrongCount(name(), values.size(), {extent(D)...});
    Flat::operator=(values);
  }

 private:
  using Shape = TensorShape;

  /// Points the base's `shapeLink_` at `shape_`. As a member, it does so in every constructor.
  struct Linked {
    explicit Linked(Tensor& tensor) { tensor.shapeLink_.shape = &tensor.shape_; }
  };

  static Shape shapeOf(SizeIn<D>... extents) { return {{extents...}, checkedVolume({extents...})}; }

  /// A move, or any function that takes a Vector&, may change the size behind the shape's back. The
  /// elements then lie along the first dimension, so that no index reaches beyond them.
  size_type extent(std::size_t dimension) const {
    const size_type size = this->size();
    if (size == shape_.size) [[likely]] {
      return shape_.extents[dimension];
    }
    return dimension == 0 ? size : smaller<size_type>(size, 1);
  }

  size_type positionOf(SizeIn<D>... index) const {
    size_type position = 0;
    ((position = position * extent(D) + index), ...);
    return position;
  }

  ContainerName name() const { return {kDimensions, this->getLabel()}; }

  /// The planes of the last three dimensions stand side by side.
  void print(std::ostream& os) const {
    const size_type planes = extent(kDimensions - 3);
    const size_type rows = extent(kDimensions - 2);
    const size_type cols = extent(kDimensions - 1);
    const T* values = this->data();
    os << (kDimensions == 3 ? "Tensor3: (" : "Tensor4: (");
    ((os << extent(D) << (D + 1 < kDimensions ? " x " : ")\n")), ...);
    for (size_type block = 0; block < (kDimensions == 3 ? 1 : extent(0)); ++block) {
      for (size_type row = 0; row < rows; ++row) {
        for (size_type plane = block * planes; plane < (block + 1) * planes; ++plane) {
          for (size_type col = 0; col < cols; ++col) {
            os.width(5);
            detail::printElement(os, values[(plane * rows + row) * cols + col]) << ' ';
          }
          os << " | ";
        }
        os << '\n';
      }
      if (kDimensions == 4) os << std::string(33, '-') << '\n';
    }
    os << '\n';
  }

  Shape shape_ = {};
  Linked linked_{*this};
};

}  // namespace detail

/// A three-dimensional array, stored with the last index fastest, that moves its own data between
/// the host and devices. It binds to a `Vector<T>&`, as which it is flat.
///
///     skepu::Tensor3<float> volume(64, 128, 256);
///     volume(1, 2, 3) = 4.f;
template <class T>
class Tensor3 : public detail::Tensor<Tensor3<T>, T, std::make_index_sequence<3>> {
  using Base = detail::Tensor<Tensor3<T>, T, std::make_index_sequence<3>>;

 public:
  using Base::Base;

  /// Fills in storage order; throws ShapeError unless the list has `size()` elements.
  Tensor3& operator=(std::initializer_list<T> values) {
    this->assignInOrder(values);
    return *this;
  }
};

/// As Tensor3, in four dimensions.
template <class T>
class Tensor4 : public detail::Tensor<Tensor4<T>, T, std::make_index_sequence<4>> {
  using Base = detail::Tensor<Tensor4<T>, T, std::make_index_sequence<4>>;

 public:
  using Base::Base;

  Tensor4& operator=(std::initializer_list<T> values) {
    this->assignInOrder(values);
    return *this;
  }
};

}  // namespace skepu
