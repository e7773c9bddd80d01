// The Sort skeleton. Under nvcc this includes CUB, so <skepu/skepu.hpp> leaves it out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/patterns/for_each.hpp"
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
                  "skepu: a comparison takes two keys, and returns a bool that says whether "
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

template <class Less>
using KeyOf = std::remove_cvref_t<typename Signature<Less>::template Parameter<0>>;

/// Several values that move with one key.
template <class... Vs>
struct Bundle {
  Record<Vs...> values;
};

template <class... Vs>
struct ToBundle {
  SKEPU_DETAIL_ON_EITHER_SIDE
  SKEPU_FUNCTION Bundle<Vs...> operator()(const Vs&... values) const { return {{{values}...}}; }
};

template <std::size_t I, class V, class Bundled>
struct FromBundle {
  SKEPU_DETAIL_ON_EITHER_SIDE
  SKEPU_FUNCTION V operator()(const Bundled& bundle) const { return field<I>(bundle.values); }
};

inline constexpr const char* kWhySortIsUndivided = "Any key may move anywhere";

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of Sort.
template <class Less>
class SortSkeleton : public Skeleton<SortSkeleton<Less>> {
  using Key = KeyOf<Less>;

 public:
  SortSkeleton(Less less, FileOptions options)
      : Skeleton<SortSkeleton>("Sort", options, kWhySortIsUndivided), less_(std::move(less)) {}

  /// Returns the keys: by reference, unless they are a temporary.
  template <class Keys, class... Values>
  Keys operator()(Keys&& keys, Values&&... values) const {
    constexpr bool kAreContainers = isWritable<Keys>() && (isWritable<Values>() && ...);
    constexpr bool kAreKeys = std::is_same_v<ElementOf<Keys>, Key>;
    static_assert(
        kAreContainers,
        "skepu::Sort: a call takes a container of keys, and any number of values. Each may "
        "be a block of a Vector. It sorts them in place, so none may be const, an iterator "
        "or an expression.");
    static_assert(!kAreContainers || kAreKeys,
                  "skepu::Sort: the function's parameters must have exactly the keys' type.");
    if constexpr (kAreContainers && kAreKeys) {
      int argument = 0;
      Operand operands[] = {operandOf(keys, Role::Element, true, ++argument),
                            operandOf(values, Role::Element, true, ++argument)...};
      if constexpr (sizeof...(Values) <= 1) {
        using Value = std::tuple_element_t<0, std::tuple<ElementOf<Values>..., NoValue>>;
        runSort<Key, Value>(this->settings(), less_, operands);
      } else {
        sortBundled(operands, std::index_sequence_for<Values...>{}, values...);
      }
    }
    return std::forward<Keys>(keys);
  }

 private:
  template <class Container>
  static constexpr bool isWritable() {
    return (kRank<Container> != 0 || kAxesOfBlock<Container> == 1) &&
           !Referent<Container>::kIsConst;
  }

  /// The primitives move one array of values, so these go through a temporary.
  template <std::size_t... I, class... Values>
  void sortBundled(std::span<Operand> operands, std::index_sequence<I...>,
                   Values&... values) const {
    using Bundled = Bundle<ElementOf<Values>...>;
    const Operand keys = operands.front();
    Call asMade{this->settings(), GpuSupport::Ready, operands};
    layOutSort(asMade);  // It checks the sizes.
    Vector<Bundled> bundles(keys.size(), placeholder<Bundled>().item[0]);
    // The copies leave the sort's record and times alone.
    Settings ofCopies("Sort", this->settings().options);
    ofCopies.options.fallsBack = ofCopies.hasOwnSpec = true;
    ofCopies.ownSpec = this->settings().specFor(keys.size());
    const auto copy = [&]<class F>(const F& function, auto&... args) {
      runForEach<Parameters<F, kDeducedArity>>(ofCopies, function, unitStrides<sizeof...(args)>(),
                                               nullptr, args...);
    };
    copy(ToBundle<ElementOf<Values>...>{}, bundles, values...);
    Operand both[] = {keys, operandOf(bundles, Role::Element, true, 2)};
    runSort<Key, Bundled>(this->settings(), less_, both);
    if (this->settings().interceptor != nullptr) return;  // The tuner has only timed the sort.
    if (keys.size() != 0) (copy(FromBundle<I, ElementOf<Values>, Bundled>{}, values, bundles), ...);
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
///     sort(keys, x, y);    // Each value moves with its key.
///
/// `less` must be a strict weak order. Numbers with `std::less` or `std::greater` are sorted by
/// radix, which is several times quicker, and NaNs then come last, in their old order. A call
/// borrows as much memory as it sorts, and twice that if it has several containers of values or is
/// split. It is split over ranks, and over devices if it does not fit one.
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
