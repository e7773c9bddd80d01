// Matching the arguments of a call with the user function's parameters, at compile time:
//
//     skeleton(outputs..., element-wise containers..., containers for proxies..., uniforms...)
//
// In the range form the first of these is a pair of iterators.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/bind/leaves.hpp"
#include "skepu/bind/parameters.hpp"
#include "skepu/containers/regions.hpp"
#include "skepu/core/multiple.hpp"

namespace skepu::detail {

struct Refused;

enum class ArgumentFault {
  None,
  Reported,  ///< An argument is the result of a call that has already failed to compile.
  Count,
  OutputKind,
  OutputType,
  InexactResult,
  InputKind,
  InputType,
  ProxyKind,
  ProxyType,
  UniformType,
  FutureType,
  ViewType,
  IndexRank,
  FixedIndexRank,
  LineInVolume,
};

/// Whether a function's result may be an expression, as Eigen's `a + b` is, that refers to
/// parameters which have ended by the time it is converted to a T.
template <class Result, class T>
inline constexpr bool kMayDangle =
    std::is_class_v<Result>&& std::is_class_v<T>&& kHasOwnCopy<T> && !std::is_same_v<Result, T>;

/// The arguments `Args` of a call with `Outputs` outputs, for a function with `Params`. A *slot* is
/// an argument's number with the end of a range left out.
template <class Params, std::size_t Outputs, class... Args>
struct Arguments {
  static constexpr std::size_t kStrided = Outputs + Params::kElementwise;
  static constexpr std::size_t kOperands = kStrided + Params::kProxies;
  static constexpr std::size_t kSlots = kOperands + Params::kUniforms;

  static constexpr bool isRange() {
    if constexpr (sizeof...(Args) == kSlots + 1 && kStrided > 0 && Outputs <= 1) {
      return kIsIterator<std::tuple_element_t<0, std::tuple<Args...>>> &&
             kIsIterator<std::tuple_element_t<1, std::tuple<Args...>>>;
    } else {
      return false;
    }
  }
  static constexpr bool kIsRange = isRange();

  static constexpr std::size_t position(std::size_t slot) {
    return kIsRange && slot > 0 ? slot + 1 : slot;
  }

  template <std::size_t Slot>
  using Arg = std::tuple_element_t<position(Slot), std::tuple<Args...>>;
  /// For a slot that is no output.
  template <std::size_t Slot>
  using Parameter = typename Params::template ForArgument<Slot - Outputs>;
  template <std::size_t Slot>
  using Value = std::remove_cvref_t<Parameter<Slot>>;
  template <std::size_t Slot>
  using Uniform = typename KeptUniform<std::remove_cvref_t<Arg<Slot>>, Value<Slot>>::Type;

  /// The dimensions of the index space.
  static constexpr int rank() {
    if constexpr (kStrided > 0) {
      return larger(Referent<Arg<0>>::kDimensions, Params::kFixedRank);
    } else {
      return larger(Params::indexRank(), 1);
    }
  }

  /// Whether the function may write the operand in this slot through a proxy.
  template <std::size_t Slot>
  static constexpr bool isWrittenProxy() {
    if constexpr (Slot < kStrided) {
      return false;
    } else {
      return !std::is_reference_v<Parameter<Slot>> &&
             !std::is_const_v<typename ProxyTraits<Value<Slot>>::Element> &&
             !Referent<Arg<Slot>>::kIsConst;
    }
  }

  template <std::size_t... Slot>
  static constexpr bool writesAProxy(std::index_sequence<Slot...>) {
    return (isWrittenProxy<Slot>() || ...);
  }

  template <std::size_t Slot>
  static constexpr ArgumentFault faultOf() {
    using Fault = ArgumentFault;
    using Element = ElementOf<Arg<Slot>>;
    constexpr int kDimensions = Referent<Arg<Slot>>::kDimensions;
    if constexpr (Slot < Outputs) {
      using Given = decltype(component<Slot>(std::declval<typename Params::Result>()));
      if (kDimensions == 0 || Referent<Arg<Slot>>::kIsConst) return Fault::OutputKind;
      if (kMayDangle<std::remove_cvref_t<Given>, Element>) return Fault::InexactResult;
      return std::is_convertible_v<Given, Element> ? Fault::None : Fault::OutputType;
    } else if constexpr (Slot < kStrided) {
      if (kDimensions == 0) return Fault::InputKind;
      if constexpr (kIsView<Value<Slot>>) {
        constexpr bool kIsSame = std::is_same_v<typename Value<Slot>::value_type, Element>;
        return kIsSame ? Fault::None : Fault::ViewType;
      } else {
        return std::is_convertible_v<std::add_lvalue_reference_t<const Element>, Value<Slot>>
                   ? Fault::None
                   : Fault::InputType;
      }
    } else if constexpr (Slot < kOperands) {
      using Proxy = ProxyTraits<Value<Slot>>;
      const bool isItsKind = Proxy::kKind == ProxyKind::SparseMat ? Sparse<Arg<Slot>>
                             : Proxy::kKind == ProxyKind::Vec
                                 ? kDimensions == 1
                                 : kRank<Arg<Slot>> == rankFor(Proxy::kKind);
      if (!isItsKind || Lazy<Arg<Slot>> || kIsBlock<Arg<Slot>>) return Fault::ProxyKind;
      if (!std::is_same_v<std::remove_const_t<typename Proxy::Element>, Element>) {
        return Fault::ProxyType;
      }
      return roleOf(Proxy::kKind) != Role::Whole && rank() > 2 ? Fault::LineInVolume : Fault::None;
    } else if constexpr (kIsFuture<std::remove_cvref_t<Arg<Slot>>>) {
      // A kernel makes the conversion, and could not call a constructor of the host's.
      using T = typename std::remove_cvref_t<Arg<Slot>>::value_type;
      const bool areNumbers = std::is_arithmetic_v<T> && std::is_arithmetic_v<Value<Slot>>;
      return areNumbers || std::is_same_v<T, Value<Slot>> ? Fault::None : Fault::FutureType;
    } else {
      return std::is_convertible_v<Arg<Slot>&, Value<Slot>> ? Fault::None : Fault::UniformType;
    }
  }

  template <std::size_t... Slot>
  static constexpr ArgumentFault firstFault(std::index_sequence<Slot...>) {
    const ArgumentFault faults[] = {faultOf<Slot>()..., ArgumentFault::None};
    for (const ArgumentFault fault : faults) {
      if (fault != ArgumentFault::None) return fault;
    }
    if (Params::kIndices == 0) return ArgumentFault::None;
    if (Params::kFixedRank != 0) {
      return Params::indexRank() == Params::kFixedRank ? ArgumentFault::None
                                                       : ArgumentFault::FixedIndexRank;
    }
    if constexpr (kStrided > 0) {  // A row or a column may also take its position in the matrix.
      if (Params::indexRank() == kAxesOfBlock<Arg<0>>) return ArgumentFault::None;
    }
    return Params::indexRank() == rank() ? ArgumentFault::None : ArgumentFault::IndexRank;
  }

  static constexpr ArgumentFault fault() {
    if constexpr ((std::is_same_v<std::remove_cvref_t<Args>, Refused> || ...)) {
      return ArgumentFault::Reported;
    } else if constexpr (sizeof...(Args) == kSlots || kIsRange) {
      return firstFault(std::make_index_sequence<kSlots>{});
    } else {
      return ArgumentFault::Count;
    }
  }
};

/// Whether a parameter is a MatRow or a MatCol.
template <class... Ps>
constexpr bool takesALine(const std::tuple<Ps...>*) {
  return ((roleOf(ProxyTraits<std::remove_cvref_t<Ps>>::kKind) != Role::Whole) || ...);
}

/// Whether the first `Count` of the arguments are containers of these dimensions, and the next
/// `NextCount` of those.
template <std::size_t Count, int Rank, std::size_t NextCount, int NextRank, class... Args>
constexpr bool beginWithContainers() {
  const int ranks[] = {kRank<Args>..., 0};
  for (std::size_t i = 0; i < Count + NextCount; ++i) {
    if (i >= sizeof...(Args) || ranks[i] != (i < Count ? Rank : NextRank)) return false;
  }
  return true;
}

/// Fails with one message unless there is no fault.
template <ArgumentFault Fault>
constexpr bool checkArguments() {
  static_assert(
      Fault != ArgumentFault::Count,
      "skepu: wrong number of arguments. Pass one output for each result (none to "
      "MapReduce or Call), then one argument for each parameter of the function but its index "
      "and its Random.");
  static_assert(Fault != ArgumentFault::OutputKind,
                "skepu: the outputs come first, and each must be a container, or an iterator into "
                "one, that is not const.");
  static_assert(Fault != ArgumentFault::OutputType,
                "skepu: the function's result does not convert to the output's element type.");
  static_assert(Fault != ArgumentFault::InexactResult,
                "skepu: the function must return exactly the type that is stored or folded, since "
                "an expression would outlive its operands. State it, as in -> Eigen::Vector3f.");
  static_assert(
      Fault != ArgumentFault::InputKind,
      "skepu: an element-wise argument must be a skepu container or iterator, or lazy. If it is "
      "meant as a uniform, state the arity, as in Map<1>(f).");
  static_assert(Fault != ArgumentFault::InputType,
                "skepu: an input's elements do not convert to the function's parameter.");
  static_assert(Fault != ArgumentFault::ProxyKind,
                "skepu: a Vec parameter takes a Vector or its iterator; a Mat, MatRow or MatCol "
                "parameter takes a Matrix; Ten3 takes a Tensor3, Ten4 a Tensor4, and "
                "SparseMat a SparseMatrix. None takes an expression or a block.");
  static_assert(Fault != ArgumentFault::ProxyType,
                "skepu: a proxy's element type must be exactly that of its container.");
  static_assert(Fault != ArgumentFault::UniformType,
                "skepu: a uniform argument does not convert to the function's parameter. To pass a "
                "container whole, take it as const skepu::Vec<T>&.");
  static_assert(Fault != ArgumentFault::FutureType,
                "skepu: a Future<T> arrives as a T, and converts only from number to number. Take "
                "a T in the function, or pass the future's get().");
  static_assert(
      Fault != ArgumentFault::IndexRank,
      "skepu: the index must have the dimensions of the call's first container: Index1D "
      "for a Vector, Index2D for a Matrix, Index3D for a Tensor3, Index4D for a Tensor4.");
  static_assert(Fault != ArgumentFault::FixedIndexRank,
                "skepu: the index must have the dimensions of the function's region or pool, and "
                "be an Index2D for pairs.");
  static_assert(Fault != ArgumentFault::ViewType,
                "skepu: the element type of a region or a pool must be exactly that of the input.");
  static_assert(
      Fault != ArgumentFault::LineInVolume,
      "skepu: MatRow and MatCol need a call in one or two dimensions. Take a Mat instead.");
  return Fault == ArgumentFault::None;
}

}  // namespace skepu::detail
