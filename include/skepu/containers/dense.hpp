// What the dense containers share: elements in a Buffer, host access to them, and coherence.
#pragma once

#include <cstddef>
#include <iterator>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "skepu/containers/block.hpp"
#include "skepu/containers/checks.hpp"
#include "skepu/containers/iterator.hpp"
#include "skepu/containers/traits.hpp"
#include "skepu/core/values.hpp"
#include "skepu/memory/buffer.hpp"
#include "skepu/runtime/lifeline.hpp"

namespace skepu {

enum class FlushMode { Default, Dealloc };

/// For the constructors that take a pointer: the caller keeps the memory.
inline constexpr bool no_dealloc = false;

namespace detail {

/// Text that names a container. A literal 0 does not count, so it still means a size or a fill
/// value.
template <class L>
concept Label = std::is_convertible_v<L, std::string> && !std::is_null_pointer_v<std::decay_t<L>>;

/// `T*` or `nullptr`, but again not a literal 0.
template <class P, class T>
concept StorageFor = std::is_same_v<P, T*> || std::is_null_pointer_v<P>;

template <class R, class T>
concept RangeOf = !Label<R> && requires(R & range) {
  std::ranges::end(range);
  static_cast<T>(*std::ranges::begin(range));
};

/// The base of the dense containers. Every host access sees the newest data, from any number of
/// threads, and every host write is seen by the next skeleton call. As with `std::vector`, a
/// reference, pointer or span is good until the container is resized, assigned or destroyed,
/// wherever the calls in between run. Access through a `const` container keeps device copies valid.
///
/// Under MPI, `flush`, `data` and whatever else takes all the elements are collective. Indexing and
/// iterators never are: they throw Error where they would need another rank's data.
template <class Derived, class T, int Rank>
class Dense {
  static_assert(Storable<T> && !std::is_const_v<T>,
                "skepu: elements are copied between memories as bytes, so they must be numbers or "
                "plain structs, with no const and no destructor of their own.");

 public:
  using value_type = T;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;
  using const_reference = const T&;
  using iterator = Iterator<Derived>;
  using const_iterator = Iterator<const Derived>;

  size_type size() const { return buffer_.size(); }
  bool empty() const { return size() == 0; }
  size_type size_k() const { return 0; }
  size_type size_l() const { return 0; }

  /// The whole, current contents. On a container that is not `const`, this invalidates device
  /// copies.
  T* data() { return static_cast<T*>(buffer_.gatheredAndExposed(HostAccess::Write)); }
  const T* data() const {
    return static_cast<const T*>(buffer_.gatheredAndExposed(HostAccess::Read));
  }
  T* getAddress() { return data(); }
  const T* getAddress() const { return data(); }

  /// The fast ways to loop on the host. `read` keeps device copies valid.
  std::span<const T> read() const { return {data(), size()}; }
  std::span<T> write() { return {data(), size()}; }

  /// The whole, current contents on `devices()[device]`, for other CUDA code; null if empty. Work
  /// on them goes to `stream(device)` or to CUDA's default stream, and must be queued before the
  /// next skeleton call or host access that takes the container. Until then nothing evicts them.
  /// Throws BackendError if there is no such device, and OutOfDeviceMemory.
  const T* deviceRead(size_type device = 0) const {
    return static_cast<const T*>(buffer_.onDevice(device, false));
  }
  /// The same, and invalidates every other copy.
  T* deviceWrite(size_type device = 0) { return static_cast<T*>(buffer_.onDevice(device, true)); }

  /// One element by its flat index, unchecked. Moves a small block, not the container.
  T& operator()(size_type n) { return element(n, HostAccess::Write); }
  const T& operator()(size_type n) const { return element(n, HostAccess::Read); }

  iterator begin() { return {self(), 0}; }
  iterator end() { return begin() + static_cast<difference_type>(size()); }
  const_iterator begin() const { return {self(), 0}; }
  const_iterator end() const { return begin() + static_cast<difference_type>(size()); }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }

  /// Overwrites every element, and fetches nothing.
  void fill(const T& value) {
    const T copy = value;  // It may be one of the elements.
    buffer_.fill(&copy);
  }

  Derived& getParent() { return self(); }
  const Derived& getParent() const { return self(); }

  /// The name under which messages mention the container.
  void setLabel(std::string label) { label_ = std::move(label); }
  const std::string& getLabel() const { return label_; }
  bool hasLabel() const { return !label_.empty(); }

  // No program needs the calls below to get right results. They choose when data moves.

  /// Brings the host's copy up to date; `FlushMode::Dealloc` also frees the device copies.
  void flush(FlushMode mode = FlushMode::Default) {
    buffer_.gathered(HostAccess::Write);
    if (mode == FlushMode::Dealloc) buffer_.releaseDevices();
  }
  void flush(FlushMode mode = FlushMode::Default) const {
    buffer_.gathered(HostAccess::Read);
    if (mode == FlushMode::Dealloc) buffer_.releaseDevices();
  }
  void updateHost(bool enable = true) const {
    if (enable) buffer_.gathered(HostAccess::Read);
  }
  /// Makes the host's copy the only valid one. Elements that a failure has lost get the host's
  /// older values. After `setAutoFlush(false)` it downloads nothing, and so takes the wrapped array
  /// as it is.
  void invalidateDeviceData(bool enable = true) {
    if (enable) buffer_.keepOnlyHost();
  }
  void updateHostAndInvalidateDevice() { flush(); }
  /// Frees the device copies, after saving what only they have.
  void releaseDeviceAllocations() { buffer_.releaseDevices(); }
  void updateHostAndReleaseDeviceAllocations() { flush(FlushMode::Dealloc); }

  /// For a container that wraps your array, on the host or on a device. By default the two always
  /// agree, so a call that runs elsewhere copies the data both ways. `false` lets the data stay
  /// where the calls run. You then call `flush()` before you use a host array, and `deviceRead()`
  /// or `deviceWrite()` before you use device memory. It has no effect on any other container.
  void setAutoFlush(bool flushes) { buffer_.setFlushesAfterCalls(flushes); }

  friend bool operator==(const Derived& a, const Derived& b) {
    if (a.size_info() != b.size_info()) return false;
    const T* x = static_cast<const T*>(a.buffer_.gathered(HostAccess::Read));
    const T* y = static_cast<const T*>(b.buffer_.gathered(HostAccess::Read));
    for (size_type i = 0, n = a.size(); i < n; ++i) {
      if (!(x[i] == y[i])) return false;
    }
    return true;
  }

  friend void swap(Derived& a, Derived& b) noexcept { a.swap(b); }

 protected:
  Dense() = default;
  explicit Dense(Buffer buffer, std::string label = {})
      : buffer_(std::move(buffer)), label_(std::move(label)) {}

  static T defaultValue() {
    static_assert(std::is_default_constructible_v<T>,
                  "skepu: this element type has no default constructor. Give a fill value, as in "
                  "Vector<T>(n, value).");
    if constexpr (std::is_default_constructible_v<T>) {
      return valueInitialised<T>();
    } else {
      __builtin_unreachable();
    }
  }

  static Buffer filled(size_type size, const T& value) {
    checkMovesAsBytes(value);
    return {size, sizeof(T), &value};
  }

  /// A type may have its own copy constructor in order to keep a pointer into itself.
  static void checkMovesAsBytes([[maybe_unused]] const T& sample) {
    if constexpr (!Plain<T>) {
      Pack<T, 1> copy = placeholder<T>();
      asm volatile("" : : "r"(&copy) : "memory");  // The constructor may leave gaps.
      construct<T>(copy.item, sample);
      checkNotSelfReferring(Rank, copy.item, sizeof(T));
    }
  }

  static Buffer wrapped(T* storage, size_type size, bool dealloc) {
    void (*release)(void*) = [](void* p) { delete[] static_cast<T*>(p); };
    return {size, sizeof(T), storage, dealloc ? release : nullptr};
  }

  template <class It, class End>
  static Buffer copied(It first, End last) {
    if constexpr (std::forward_iterator<It>) {
      Buffer buffer = Buffer::uninitialised(
          static_cast<size_type>(std::ranges::distance(first, last)), sizeof(T));
      T* out = static_cast<T*>(buffer.onHost(HostAccess::Write));
      for (size_type i = 0, n = buffer.size(); i < n; ++i, ++first) {
        construct<T>(out + i, static_cast<T>(*first));
      }
      if (buffer.size() != 0) checkMovesAsBytes(*out);
      return buffer;
    } else {  // One pass, and its length is known only at the end.
      std::vector<T> values;
      for (; first != last; ++first) values.push_back(static_cast<T>(*first));
      return copied(values.begin(), values.end());
    }
  }

  template <class Values>
  static Buffer copied(Values& range) {
    if constexpr (kRank<Values> != 0) {
      const auto* first = static_cast<const typename std::remove_cvref_t<Values>::value_type*>(
          range.buffer_.gathered(HostAccess::Read));  // Keeps its device copies valid.
      return copied(first, first + range.size());
    } else {
      return copied(std::ranges::begin(range), std::ranges::end(range));
    }
  }

  /// With an unchanged size the storage stays, for whoever holds a pointer to it.
  void assign(Buffer&& values) {
    if (values.size() == size()) {
      buffer_ = values;
    } else {
      buffer_ = std::move(values);
    }
  }

  /// Overwrites the elements, in storage order, with the results of `next()`. Under MPI those are
  /// rank 0's, since each rank has a `rand()` of its own.
  template <class Next>
  void generate(const Next& next) {
    buffer_.overwriteOnFirstRank("randomize() of a container", [&](void* values) {
      for (T& value : std::span(static_cast<T*>(values), size())) value = next();
    });
  }

  /// As `data`, but never collective.
  T* ownData() { return static_cast<T*>(buffer_.exposed(HostAccess::Write)); }
  const T* ownData() const { return static_cast<const T*>(buffer_.exposed(HostAccess::Read)); }

  T& element(size_type n, HostAccess access) const {
    return static_cast<T*>(buffer_.exposed<sizeof(T)>(n, access))[n];
  }

  ContainerName name() const { return {Rank, label_}; }

  size_type checked(const char* what, size_type index, size_type extent) const {
    if (index >= extent) [[unlikely]] {
      throwOutOfRange(name(), what, index, extent);
    }
    return index;
  }

  void initialise(size_type count, const T& value) {
    if (!empty()) throwAlreadyInitialised(name(), size());
    buffer_ = filled(count, value);
  }

  void swapStorage(Dense& other) noexcept {
    buffer_.swap(other.buffer_);
    label_.swap(other.label_);
  }

  Buffer buffer_;

 private:
  friend struct Internals;
  template <class>
  friend class Iterator;
  template <class, class, int>
  friend class Dense;

  Derived& self() { return static_cast<Derived&>(*this); }
  const Derived& self() const { return static_cast<const Derived&>(*this); }

  std::string label_;
  Lifeline lifeline_;  // For the expressions that refer to this object.
};

/// The library's access to the private members of containers and iterators.
struct Internals {
  template <class Derived, class T, int Rank>
  static const Buffer& buffer(const Dense<Derived, T, Rank>& container) {
    return container.buffer_;
  }

  template <class Derived, class T, int Rank>
  static Buffer& buffer(Dense<Derived, T, Rank>& container) {
    return container.buffer_;
  }

  /// The elements on the host, for code of the library that keeps no pointer to them.
  template <class Derived, class T, int Rank>
  static std::span<T> write(Dense<Derived, T, Rank>& container) {
    return {static_cast<T*>(container.buffer_.gathered(HostAccess::Write)), container.size()};
  }

  template <class Derived, class T, int Rank>
  static std::span<const T> read(const Dense<Derived, T, Rank>& container) {
    return {static_cast<const T*>(container.buffer_.gathered(HostAccess::Read)), container.size()};
  }

  template <class Derived, class T, int Rank>
  static const Lifeline& lifeline(const Dense<Derived, T, Rank>& container) {
    return container.lifeline_;
  }

  /// Null unless the vector is a tensor.
  template <class T>
  static auto* tensorShape(Vector<T>& vector) {
    return vector.shapeLink_.shape;
  }

  template <class Container>
  static const Container* parent(const Iterator<Container>& iterator) {
    return iterator.parent_;
  }

  template <class Container, int Dimensions>
  static const Container* parent(const Block<Container, Dimensions>& block) {
    return block.parent_;
  }

  /// Throws ShapeError if the container's extents have changed.
  template <class Container, int Dimensions>
  static const BlockShape& shape(const Block<Container, Dimensions>& block) {
    return block.shape();
  }

  template <class Container>
  static std::ptrdiff_t position(const Iterator<Container>& iterator) {
    return iterator.position_;
  }

  template <class T>
  static const auto& pattern(const SparseMatrix<T>& matrix) {
    return matrix.currentPattern();
  }

  /// Calls `visit` on each array, and each plain value, that makes up the matrix.
  template <class T, class Visit>
  static void forEachMember(SparseMatrix<T>& matrix, const Visit& visit) {
    visit(matrix.pattern_.cols);
    visit(matrix.pattern_.rowPointers);
    visit(matrix.pattern_.columns);
    visit(matrix.values_);
    visit(matrix.zero_);
  }

  template <class T>
  static const auto& tiling(const SparseMatrix<T>& matrix) {
    return matrix.cache_.tiling(matrix.currentPattern());
  }
};

}  // namespace detail

template <class T>
using VectorIterator = detail::Iterator<Vector<T>>;
template <class T>
using MatrixIterator = detail::Iterator<Matrix<T>>;

/// A new container of the kind and the shape of `model`, with elements `T()`. By default T is the
/// model's element type.
template <class T = void, template <class> class Container, class Element>
requires(detail::kRank<Container<Element>> != 0)
    [[nodiscard]] auto container_like(const Container<Element>& model, std::string label = {}) {
  using Made = Container<std::conditional_t<std::is_void_v<T>, Element, T>>;
  Made made = std::make_from_tuple<Made>(model.size_info());
  made.setLabel(std::move(label));
  return made;
}

/// `flush(Mode)` on each container.
template <FlushMode Mode = FlushMode::Default, class... Containers>
requires(detail::AnyContainer<Containers>&&...) void flush(Containers&... containers) {
  (containers.flush(Mode), ...);
}

}  // namespace skepu
