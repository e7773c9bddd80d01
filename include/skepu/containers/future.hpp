// Future: the result of a fold that a device may still be computing.
#pragma once

#include <type_traits>

#include "skepu/core/source.hpp"
#include "skepu/core/values.hpp"
#include "skepu/device/pending_value.hpp"

namespace skepu {
namespace detail {

template <class T, class Value>
struct FutureUniform;

}  // namespace detail

/// The result of `async`: a value that a device may still be computing.
///
///     skepu::Future<float> total = sum.async(v);
///     divide(shares, v, total);  // The function gets a float, and the host does not wait.
///
/// Its value never changes. Copies are cheap and share it, and any of them may be destroyed while
/// calls that take it are queued. Several threads may read one Future at once.
template <class T>
class Future {
  static_assert(detail::Storable<T>,
                "skepu::Future: the value is copied as bytes, so it must be a number or a plain "
                "struct.");

 public:
  using value_type = T;

  /// A Future that has its value already, for example to start a loop with.
  explicit Future(const T& value = T()) { __builtin_memcpy(known_, &value, sizeof(T)); }
  explicit Future(const detail::PendingValue& pending) : pending_(pending) {}

  /// Waits for the value. Throws DeviceError if its kernel, or an earlier one, has faulted.
  T get() const {
    detail::Pack<T, 1> value;
    if (pending_.isSet()) {
      pending_.receive(value.item);
    } else {
      __builtin_memcpy(static_cast<void*>(value.item), known_, sizeof(T));
    }
    return value.item[0];
  }

 private:
  template <class, class>
  friend struct detail::FutureUniform;

  unsigned char known_[sizeof(T)] = {};  // Unless it is pending. T may lack an assignment.
  detail::PendingValue pending_;
};

namespace detail {

template <class Arg>
inline constexpr bool kIsFuture = false;
template <class T>
inline constexpr bool kIsFuture<Future<T>> = true;

/// A Future that is passed for a parameter of type Value.
template <class T, class Value>
struct FutureUniform {
  explicit FutureUniform(const Future<T>& given) : future(given) {}

  /// The leaf for a task on `device`, or on the host if that is null. It waits for the value unless
  /// the device can read it in its own memory.
  Awaited<T, Value> leafOn(Device* device) const {
    const bool mayStay = device != nullptr && future.pending_.isSet();
    Awaited<T, Value> leaf{
        mayStay ? static_cast<const T*>(future.pending_.addressOn(*device)) : nullptr, {}};
    __builtin_memset(static_cast<void*>(leaf.known.item), 0, sizeof(Value));
    if (leaf.pending == nullptr) construct<Value>(leaf.known.item, future.get());
    return leaf;
  }

  Future<T> future;
};

}  // namespace detail
}  // namespace skepu
