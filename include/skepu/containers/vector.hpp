// Vector: the dense one-dimensional container.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <ostream>
#include <string>
#include <tuple>

#include "skepu/containers/dense.hpp"
#include "skepu/containers/index.hpp"
#include "skepu/containers/printed.hpp"
#include "skepu/containers/proxies.hpp"
#include "skepu/containers/text_file.hpp"

namespace skepu {
namespace detail {

/// A tensor's extents, and their product.
struct TensorShape {
  std::size_t extents[4];
  std::size_t size;
};

/// Leads from a Vector to the shape of the tensor whose base it is, if any. It stays with the
/// object when the elements are copied or moved.
struct ShapeLink {
  TensorShape* shape = nullptr;

  ShapeLink() = default;
  ShapeLink(const ShapeLink&) noexcept {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): nothing is assigned.
  ShapeLink& operator=(const ShapeLink&) noexcept { return *this; }
};

}  // namespace detail

/// A one-dimensional array that moves its own data between the host and devices.
///
///     skepu::Vector<float> v(1000, 1.f);
///     twice(v, v);          // May run on a GPU, and leave v there.
///     std::cout << v(0);    // 2: fetched when it is read.
///
/// detail::Dense has the members that it shares with Matrix, and the rules of host access.
template <class T>
class Vector : public detail::Dense<Vector<T>, T, 1> {
  using Base = detail::Dense<Vector<T>, T, 1>;

 public:
  using typename Base::size_type;
  using proxy_type = Vec<T>;

  Vector() = default;
  explicit Vector(size_type size) : Vector(size, Base::defaultValue()) {}
  explicit Vector(size_type size, const T& value) : Base(Base::filled(size, value)) {}
  Vector(std::initializer_list<T> values) : Base(Base::copied(values.begin(), values.end())) {}

  template <std::input_iterator It, std::sentinel_for<It> End>
  Vector(It first, End last) : Base(Base::copied(std::move(first), last)) {}

  template <detail::RangeOf<T> Values>
  requires(!std::is_base_of_v<Vector, std::remove_cvref_t<Values>>) explicit Vector(Values&& range)
      : Base(Base::copied(range)) {}

  /// Uses `storage` with no copy, and later calls `delete[]` on it. With `skepu::no_dealloc` the
  /// caller keeps it. The array and the vector always agree; see `setAutoFlush`.
  template <detail::StorageFor<T> Pointer>
  Vector(Pointer storage, size_type size, bool dealloc = true)
      : Base(Base::wrapped(storage, size, dealloc)) {}

  template <detail::Label Label>
  explicit Vector(Label label) : Base({}, std::string(std::move(label))) {}

  template <detail::Label Label>
  explicit Vector(size_type size, Label label, const T& value = Base::defaultValue())
      : Base(Base::filled(size, value), std::string(std::move(label))) {}

  /// A vector over `memory` on `devices()[device]`, with no copy. The caller keeps the memory.
  /// Every skeleton call takes its input from there and leaves its result there; see
  /// `setAutoFlush`. Throws ShapeError unless the memory is that device's, and aligned to 16 bytes.
  [[nodiscard]] static Vector wrapDevice(T* memory, size_type size, size_type device = 0) {
    Vector vector;
    vector.buffer_ = detail::Buffer::overDeviceMemory(size, sizeof(T), alignof(T), memory, device);
    return vector;
  }

  /// Takes the list's length.
  Vector& operator=(std::initializer_list<T> values) {
    this->assign(Base::copied(values.begin(), values.end()));
    return *this;
  }

  /// Allocates an empty vector; throws ShapeError if it already has elements.
  void init(size_type size, const T& value = Base::defaultValue()) {
    this->initialise(size, value);
  }

  /// Keeps the leading elements.
  void resize(size_type size, const T& value = Base::defaultValue()) {
    this->buffer_.resize(size, sizeof(T), &value);
  }

  void swap(Vector& other) noexcept { this->swapStorage(other); }

  /// These elements, for a skeleton to take in place of a vector. Throws ShapeError out of range.
  detail::Block<Vector, 1> block(Range i) { return {*this, {i}}; }
  detail::Block<const Vector, 1> block(Range i) const { return {*this, {i}}; }

  size_type size_i() const { return this->size(); }
  size_type size_j() const { return 0; }
  size_type total_cols() const { return this->size(); }
  std::tuple<size_type> size_info() const { return {this->size()}; }
  Index1D indexOf(size_type position) const { return {position}; }

  /// Unchecked. Fetches the whole vector, so `&v[0]` is the whole array.
  T& operator[](size_type i) { return this->ownData()[i]; }
  const T& operator[](size_type i) const { return this->ownData()[i]; }

  /// As `v(i)`, but throws ShapeError out of range.
  T& at(size_type i) { return (*this)(this->checked("index", i, this->size())); }
  const T& at(size_type i) const { return (*this)(this->checked("index", i, this->size())); }

  Vec<T> hostProxy() { return {this->data(), this->size()}; }
  Vec<const T> hostProxy() const { return {this->data(), this->size()}; }

  /// Sets each element to `rand() % max + min`: as in SkePU, `max` is a count.
  void randomize(int min = 0, int max = RAND_MAX) {
    if (max <= 0) detail::throwBadRandomRange(this->name(), min, max);
    this->generate([&] { return T(static_cast<long long>(std::rand() % max) + min); });
  }

  /// Writes every element followed by `delimiter`. Throws IoError.
  void save(const std::string& file, const std::string& delimiter = " ") const {
    detail::saveText<T>(file, this->buffer_, delimiter);
  }

  /// Takes the first `count` elements of such a file, or all for 0. Throws IoError.
  void load(const std::string& file, size_type count = 0) {
    const std::vector<T> values = detail::loadText<T>(file, 0, count);
    detail::checkValueCount(file, values.size(), count, 1);
    this->assign(Base::copied(values.begin(), values.end()));
  }

  friend std::ostream& operator<<(std::ostream& os, const Vector& vector) {
    const auto values = vector.read();
    os << values.size() << ".... ";
    for (const T& value : values) detail::printElement(os, value) << ' ';
    return os;
  }

 protected:
  detail::ShapeLink shapeLink_;

 private:
  friend struct detail::Internals;
};

}  // namespace skepu
