// The Sort skeleton. Under nvcc this includes CUB, so <skepu/skepu.hpp> leaves it out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/patterns/sort.hpp"
#include "skepu/skeletons/generic.hpp"

namespace skepu {
namespace detail {

template <class Less>
inline constexpr bool kAdmitsEqual = false;
template <class T>
inline constexpr bool kAdmitsEqual<std::less_equal<T>> = true;
template <class T>
inline constexpr bool kAdmitsEqual<std::greater_equal<T>> = true;

template <class Sig>
constexpr bool comparesTwo() {
  if constexpr (Sig::kCount != 2) {
    return false;
  } else {
    using Key = const std::remove_cvref_t<typename Sig::template Parameter<0>>&;
    return std::is_same_v<typename Sig::Result, bool> &&
           std::is_convertible_v<Key, typename Sig::template Parameter<0>> &&
           std::is_convertible_v<Key, typename Sig::template Parameter<1>>;
  }
}

template <class Less>
constexpr bool checkOrder() {
  if constexpr (!checkSignature<Less>()) {
    return false;
  } else {
    constexpr bool kIsOrder = comparesTwo<Signature<Less>>() && !kAdmitsEqual<Less>;
    static_assert(kIsOrder,
                  "skepu::Sort: the function takes two keys, and returns a bool that says whether "
                  "the first must come before the second. For equal keys that is false.");
    return kIsOrder;
  }
}

/// A generic comparison, for keys of type K. The standard ones keep their names, by which the radix
/// sort knows them.
template <class K, class Less>
auto settledOrder(const Less& less) {
  using Key = std::add_lvalue_reference_t<const K>;
  if constexpr (!std::is_invocable_v<HostFormOf<Less>, Key, Key>) {
    return Unsettled{};
  } else if constexpr (std::is_same_v<Less, std::less<>>) {
    return std::less<K>();
  } else if constexpr (std::is_same_v<Less, std::greater<>>) {
    return std::greater<K>();
  } else if constexpr (kAdmitsEqual<Less>) {
    return std::less_equal<K>();  // Which is refused.
  } else {
    return Typed<Less, std::invoke_result_t<HostFormOf<Less>, Key, Key>, Key, Key>{less};
  }
}

inline constexpr const char* kWhySortIsUndivided = "Any key may move anywhere";

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of Sort.
template <class Less>
class SortSkeleton : public Skeleton<SortSkeleton<Less>> {
  using Key = std::remove_cvref_t<typename Signature<Less>::template Parameter<0>>;

 public:
  SortSkeleton(Less less, FileOptions options)
      : Skeleton<SortSkeleton>("Sort", options, kWhySortIsUndivided), less_(std::move(less)) {}

  /// Returns the keys: by reference, unless they are a temporary.
  template <class Keys, class... Values>
  Keys operator()(Keys&& keys, Values&&... values) const {
    constexpr bool kAreContainers =
        sizeof...(Values) <= 1 && isWritable<Keys>() && (isWritable<Values>() && ...);
    constexpr bool kAreKeys = std::is_same_v<ElementOf<Keys>, Key>;
    static_assert(kAreContainers,
                  "skepu::Sort: a call takes a container of keys, and perhaps one of values. It "
                  "sorts them in place, so neither may be const, an iterator or an expression.");
    static_assert(!kAreContainers || kAreKeys,
                  "skepu::Sort: the function's parameters must have exactly the keys' type.");
    if constexpr (kAreContainers && kAreKeys) {
      Operand operands[] = {operandOf(keys, Role::Element, true, 1),
                            operandOf(values, Role::Element, true, 2)...};
      using Value = std::tuple_element_t<0, std::tuple<ElementOf<Values>..., NoValue>>;
      runSort<Key, Value>(this->settings(), less_, operands);
    }
    return std::forward<Keys>(keys);
  }

 private:
  template <class Container>
  static constexpr bool isWritable() {
    return kRank<Container> != 0 && !Referent<Container>::kIsConst;
  }

  friend Skeleton<SortSkeleton>;
  void callOnSamples(std::size_t size) const {
    static_assert(std::is_arithmetic_v<Key>,
                  "skepu::Sort: tune() can make up only numbers. Call tuneOn with real keys.");
    Vector<Key> keys(size);
    std::uint64_t state = 1;
    for (Key& key : keys.write()) key = static_cast<Key>(state *= 0xd1342543de82ef95);
    (*this)(keys);
  }

  Less less_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that sorts a container in place. Equal keys keep their order, so every back end
/// gives the same result.
///
///     auto sort = skepu::Sort(std::less<float>());
///     sort(keys);          // {3, 1, 4, 1} becomes {1, 1, 3, 4}
///     sort(keys, values);  // Each value moves with its key.
///
/// `less` must be a strict weak order. Numbers with `std::less` or `std::greater` are sorted by
/// radix, which is several times quicker, and NaNs then come last, in their old order. A call
/// borrows as much memory as it sorts, and is never split over devices or ranks.
///
/// A call throws ShapeError, and changes nothing, unless there are as many values as keys.
template <class Less>
[[nodiscard]] auto Sort(Less less, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<Less>) {
    return detail::GenericSkeleton(
        "Sort", options,
        [=]<class... Args>(detail::Types<Args...>) {
          return Sort(detail::settledOrder<detail::ElementOf<detail::ArgumentAt<0, Args...>>>(less),
                      options);
        },
        detail::kWhySortIsUndivided);
  } else if constexpr (detail::checkOrder<Less>()) {
    return detail::SortSkeleton<Less>(std::move(less), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu

SKEPU_DETAIL_RESTORE_MACROS
