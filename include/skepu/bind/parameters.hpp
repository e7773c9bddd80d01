// Sorting a user function's parameters into their groups:
//
//     Result f(index, random, targets..., element-wise..., proxies..., uniforms...)
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

#include "skepu/bind/by_reference.hpp"
#include "skepu/bind/combined.hpp"
#include "skepu/bind/function.hpp"
#include "skepu/bind/random.hpp"
#include "skepu/containers/index.hpp"
#include "skepu/containers/proxies.hpp"
#include "skepu/containers/regions.hpp"
#include "skepu/containers/traits.hpp"
#include "skepu/core/multiple.hpp"

namespace skepu {
SKEPU_DETAIL_BEGIN_CHECKED
template <class T>
struct Target;
SKEPU_DETAIL_END_CHECKED
}  // namespace skepu

namespace skepu::detail {

template <class T>
inline constexpr bool kIsTarget = false;
template <class T>
inline constexpr bool kIsTarget<Target<T>> = true;

/// As a skeleton's arity: count the parameters before the first proxy.
inline constexpr int kDeducedArity = -1;

enum class ParameterKind { Index, Random, Target, Proxy, Value, MutableReference, Container };

template <class P>
constexpr ParameterKind kindOf() {
  if (AnyContainer<P>) return ParameterKind::Container;
  if (kIsRandom<std::remove_cvref_t<P>>) return ParameterKind::Random;
  // A `T&` gets a copy. For a proxy, a region or an index that is more likely a mistake.
  const bool isTarget = kIsTarget<std::remove_cvref_t<P>>;
  const bool isOwnType =
      isTarget || kIsProxy<P> || kIsView<P> || kIndexRank<std::remove_cvref_t<P>> != 0;
  if (std::is_reference_v<P> && !std::is_const_v<std::remove_reference_t<P>> &&
      (isOwnType || !kIsMutableReference<P> || !Storable<std::remove_reference_t<P>>)) {
    return ParameterKind::MutableReference;
  }
  if (isTarget) return ParameterKind::Target;
  if (kIndexRank<std::remove_cvref_t<P>> != 0) return ParameterKind::Index;
  return kIsProxy<P> ? ParameterKind::Proxy : ParameterKind::Value;
}

/// How many parameters a function has in each group, and which rules they break.
struct ParameterGroups {
  std::size_t indices = 0, randoms = 0, targets = 0, elementwise = 0, proxies = 0, uniforms = 0;
  bool hasMutableReference = false, hasContainer = false, arityTooHigh = false, outOfOrder = false;
  bool hasStrayRandom = false, hasStrayTarget = false;
};

template <class... Ps>
constexpr ParameterGroups groupParameters(int arity, const std::tuple<Ps...>*) {
  constexpr std::size_t kCount = sizeof...(Ps);
  const ParameterKind kinds[] = {kindOf<Ps>()..., ParameterKind::Value};
  ParameterGroups groups;
  groups.hasMutableReference = ((kindOf<Ps>() == ParameterKind::MutableReference) || ...);
  groups.hasContainer = ((kindOf<Ps>() == ParameterKind::Container) || ...);
  groups.indices = kinds[0] == ParameterKind::Index ? 1 : 0;
  groups.randoms = kinds[groups.indices] == ParameterKind::Random ? 1 : 0;
  groups.hasStrayRandom =
      (std::size_t{0} + ... + (kindOf<Ps>() == ParameterKind::Random ? 1 : 0)) != groups.randoms;
  while (kinds[groups.indices + groups.randoms + groups.targets] == ParameterKind::Target)
    ++groups.targets;
  groups.hasStrayTarget =
      (std::size_t{0} + ... + (kindOf<Ps>() == ParameterKind::Target ? 1 : 0)) != groups.targets;
  const std::size_t implicit = groups.indices + groups.randoms + groups.targets;
  // An index type after the first parameter is an ordinary value, so that a container can hold
  // indices.
  std::size_t next = implicit;
  while (next != kCount && kinds[next] != ParameterKind::Proxy) ++next;
  groups.elementwise = arity < 0 ? next - implicit : static_cast<std::size_t>(arity);
  groups.arityTooHigh = implicit + groups.elementwise > next;
  if (groups.arityTooHigh) return groups;
  next = implicit + groups.elementwise;
  for (; next != kCount && kinds[next] == ParameterKind::Proxy; ++next) ++groups.proxies;
  groups.uniforms = kCount - next;
  for (; next != kCount; ++next) groups.outOfOrder |= kinds[next] == ParameterKind::Proxy;
  return groups;
}

/// The parameters of a function F that has a signature.
template <class F, int Arity>
struct Parameters {
  using Sig = Signature<F>;
  using Result =
      std::conditional_t<std::is_void_v<typename Sig::Result>, NoResult, typename Sig::Result>;

  static constexpr ParameterGroups kGroups =
      groupParameters(Arity, static_cast<const typename Sig::Parameters*>(nullptr));
  static constexpr std::size_t kIndices = kGroups.indices;
  static constexpr std::size_t kTargets = kGroups.targets;
  /// The leading parameters for which a Binding takes no argument: the index, the Random and the
  /// Targets.
  static constexpr std::size_t kImplicit = kIndices + kGroups.randoms + kTargets;
  static constexpr std::size_t kElementwise = kGroups.elementwise;
  static constexpr std::size_t kProxies = kGroups.proxies;
  static constexpr std::size_t kUniforms = kGroups.uniforms;
  /// The dimensions of the index where the skeleton fixes them; 0 where the first argument does.
  static constexpr int kFixedRank = 0;
  /// How many of the element-wise parameters are the regions, or the pool, of a stencil.
  static constexpr std::size_t kRegions = 0;
  /// Whether an element-wise operand that is longer than the first is a mistake.
  static constexpr bool kNeedsEqualLengths = kIsSideBySide<F>;

  /// The type of the parameter that takes argument A, counted from the first after the outputs.
  template <std::size_t A>
  using ForArgument = typename Sig::template Parameter<kImplicit + A>;

  /// The dimensions of the index parameter; 0 if there is none.
  static constexpr int indexRank() {
    if constexpr (kIndices == 0) {
      return 0;
    } else {
      return kIndexRank<std::remove_cvref_t<typename Sig::template Parameter<0>>>;
    }
  }
};

/// The parameters of a call that has no function for its iterations, and takes element-wise inputs
/// of these types.
template <class... Ts>
using ValueParameters = Parameters<Typed<NoResult, void, const Ts&...>, sizeof...(Ts)>;

/// Parameters for a skeleton that fixes the dimensions of the index at `Rank`.
template <class F, int Arity, int Rank>
struct ParametersOfRank : Parameters<F, Arity> {
  static constexpr int kFixedRank = Rank;
};

// Each check below fails with at most one message, and returns false to hold back the errors that
// would follow from it.

template <class F>
constexpr bool checkSignature() {
  constexpr bool kDeviceOnly = isDeviceOnlyLambda<F>();
  static_assert(
      !kDeviceOnly,
      "skepu: a __device__ lambda cannot run on the host. Write SKEPU_LAMBDA((T a) { ... }) "
      "instead.");
  constexpr bool kIsUnsettled = std::is_same_v<F, Unsettled>;
  static_assert(!kIsUnsettled,
                "skepu: the generic function does not take the arguments of this call. It must "
                "have one result, and take no Random. Otherwise spell out its parameters' types.");
  if constexpr (kDeviceOnly || kIsUnsettled) {
    return false;
  } else {
    static_assert(
        Signature<F>::kKnown,
        "skepu: here a user function needs one fixed signature. Spell out the types: float, not "
        "auto; std::plus<float>, not std::plus<>.");
    return Signature<F>::kKnown;
  }
}

template <class F, int Arity, bool MayBeVoid = false, bool MayPut = false>
constexpr bool checkMapFunction() {
  if constexpr (!checkSignature<F>()) {
    return false;
  } else {
    constexpr ParameterGroups kGroups = Parameters<F, Arity>::kGroups;
    constexpr bool kLacksResult = !MayBeVoid && std::is_void_v<typename Signature<F>::Result>;
    constexpr bool kMisplacesTarget = kGroups.hasStrayTarget || (!MayPut && kGroups.targets != 0);
    constexpr int kFault = kGroups.hasContainer          ? 1
                           : kGroups.hasMutableReference ? 2
                           : kMisplacesTarget            ? 7
                           : kLacksResult                ? 3
                           : kGroups.hasStrayRandom      ? 6
                           : kGroups.arityTooHigh        ? 4
                           : kGroups.outOfOrder          ? 5
                                                         : 0;
    static_assert(kFault != 1,
                  "skepu: a user function cannot take a container. Take a proxy: const "
                  "skepu::Vec<T>& for a Vector, const skepu::Mat<T>& for a Matrix, Ten3 or Ten4 "
                  "for a tensor, SparseMat for a SparseMatrix.");
    static_assert(kFault != 2,
                  "skepu: a user function takes its parameters by value or by const reference. To "
                  "give several results, return a skepu::multiple.");
    static_assert(kFault != 3, "skepu: the user function must return its result, not void.");
    static_assert(
        kFault != 4,
        "skepu: the arity is larger than the number of element-wise parameters. It counts "
        "those after the index and the Random, and before the first proxy.");
    static_assert(kFault != 5,
                  "skepu: the parameters must come in this order: index, element-wise values, "
                  "proxies, uniforms. Move the proxies before the uniforms, or correct the arity.");
    static_assert(
        kFault != 6,
        "skepu: a function takes one Random<N>&, as its first parameter or right after the index.");
    static_assert(kFault != 7,
                  "skepu: only the function of a Scatter takes Targets. They come first, after any "
                  "index and Random.");
    return kFault == 0;
  }
}

template <class P, class T>
inline constexpr bool kTakes =
    std::is_same_v<std::remove_cvref_t<P>, T> && !std::is_rvalue_reference_v<P>;

template <class Op>
constexpr bool isOperator() {
  using Sig = Signature<Op>;
  using T = typename Sig::Result;
  if constexpr (Sig::kCount != 2 || std::is_void_v<T>) {
    return false;
  } else {
    return kTakes<typename Sig::template Parameter<0>, T> &&
           kTakes<typename Sig::template Parameter<1>, T>;
  }
}

template <class Op>
constexpr bool checkOperator() {
  if constexpr (!checkSignature<Op>()) {
    return false;
  } else if constexpr (!isOperator<Op>()) {
    static_assert(isOperator<Op>(),
                  "skepu: a fold's operator takes two values of one type and returns that type, as "
                  "in [](T a, T b) -> T { return a + b; }. To transform the elements first, use "
                  "MapReduce.");
    return false;
  } else {
    constexpr bool kIsPlain = Storable<typename Signature<Op>::Result>;
    static_assert(kIsPlain,
                  "skepu: a fold's values are copied as bytes, so they must be numbers or plain "
                  "structs, with no destructor of their own.");
    constexpr bool kFits = sizeof(typename Signature<Op>::Result) <= kMostHeldValueBytes;
    static_assert(!kIsPlain || kFits,
                  "skepu: a fold's value may have at most 512 KiB, since the calling thread keeps "
                  "copies on its stack. To count into many bins, use Histogram; to fold long "
                  "arrays, make them the rows of a Matrix and fold its columns.");
    return kIsPlain && kFits;
  }
}

}  // namespace skepu::detail
