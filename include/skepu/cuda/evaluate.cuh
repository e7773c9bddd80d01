// Reading a source on a GPU, N neighbouring iterations at a time. `fetch` issues the loads and
// `value` computes, so that a kernel can have several packs in flight before it uses the first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "skepu/core/generator.hpp"
#include "skepu/core/multiple.hpp"
#include "skepu/core/pairs.hpp"
#include "skepu/core/source.hpp"
#include "skepu/cuda/access.cuh"

namespace skepu::detail::gpu {

/// The length of a *pack*, the iterations that a thread takes together: as many as fill 16 bytes of
/// the widest operand. `readsElements` tells whether the source has element-wise operands at all.
constexpr int packLength(Traffic traffic, bool readsElements) {
  if (traffic.readsByIndex || traffic.widest == 0) return 1;
  const auto length = static_cast<int>(floorPowerOfTwo(16 / traffic.widest));
  // A function of the index alone is bound by arithmetic, and wants more threads, not wider stores.
  return readsElements ? length : smaller(length, 4);
}

/// How many of the N iterations from `offset` on come before `length`.
template <int N>
SKEPU_DETAIL_DEVICE int iterationsLeft(int offset, int length) {
  return min(max(length - offset, 0), N);
}

/// The data of a node for N iterations, in registers. Each kind of node specialises it: `fetch`
/// loads, and `value(node, k)` gives iteration k. One that asks more of an aligned pack than that
/// it is whole also has `isAligned(node, iteration)`.
template <int N, class Node>
struct Fetched;

template <int N, Shape S, class Leaf>
SKEPU_FUNCTION bool hasShape([[maybe_unused]] const Leaf& leaf,
                             [[maybe_unused]] std::size_t iteration) {
  if constexpr (S == Shape::Aligned && requires { Fetched<N, Leaf>::isAligned(leaf, iteration); }) {
    return Fetched<N, Leaf>::isAligned(leaf, iteration);
  } else {
    return true;
  }
}

template <int N, Shape S, class Result, class Function, class Arguments>
SKEPU_FUNCTION bool hasShape(const Apply<Result, Function, Arguments>& node, std::size_t iteration);

template <int N, Shape S, std::size_t... I, class... Ts>
SKEPU_FUNCTION bool hasShape([[maybe_unused]] const Fields<std::index_sequence<I...>, Ts...>& nodes,
                             [[maybe_unused]] std::size_t iteration) {
  return (gpu::hasShape<N, S>(field<I>(nodes), iteration) && ...);
}

template <int N, Shape S, class Result, class Function, class Arguments>
SKEPU_FUNCTION bool hasShape(const Apply<Result, Function, Arguments>& node,
                             std::size_t iteration) {
  return gpu::hasShape<N, S>(node.arguments, iteration);
}

/// The elements of a leaf that lies in memory: a container, or a block of one.
template <int N, class T, class Leaf>
struct LoadedPack {
  Pack<T, N> pack;

  template <Shape S>
  SKEPU_DETAIL_DEVICE void fetch(const Leaf& leaf, std::size_t iteration, int count) {
    load<N, S>(pack, leaf, iteration, count);
  }
  SKEPU_DETAIL_DEVICE const T& value(const Leaf&, int k) const { return pack.item[k]; }
};

template <int N, class T>
struct Fetched<N, Elements<const T>> : LoadedPack<N, T, Elements<const T>> {};

template <int N, class T, int Rank>
struct Fetched<N, BlockElements<const T, Rank>> : LoadedPack<N, T, BlockElements<const T, Rank>> {};

template <int N, class T>
struct Fetched<N, Constant<T>> {
  template <Shape S>
  SKEPU_DETAIL_DEVICE void fetch(const Constant<T>&, std::size_t, int) {}
  SKEPU_DETAIL_DEVICE const T& value(const Constant<T>& leaf, int) const { return leaf.value; }
};

template <int N, class T, class Value>
struct Fetched<N, Awaited<T, Value>> {
  Pack<Value, 1> pack;

  template <Shape S>
  SKEPU_DETAIL_DEVICE void fetch(const Awaited<T, Value>& leaf, std::size_t, int) {
    const Value read = leaf.read();
    memcpy(static_cast<void*>(pack.item), &read, sizeof(Value));  // It may lack an assignment.
  }
  SKEPU_DETAIL_DEVICE const Value& value(const Awaited<T, Value>&, int) const {
    return pack.item[0];
  }
};

template <int N, class Make, bool Flat>
struct Fetched<N, Located<Make, Flat>> {
  Pack<typename Make::Value, N> pack;

  template <Shape S>
  SKEPU_DETAIL_DEVICE void fetch(const Located<Make, Flat>& leaf, std::size_t iteration,
                                 [[maybe_unused]] int count) {
    const std::size_t position = leaf.offset + iteration;
    std::size_t row = Flat ? position : position / leaf.columns;
    std::size_t column = Flat ? position : position - row * leaf.columns;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (!kIsSide<Make> || k < count) pack.item[k] = leaf.make(row, column);
      ++column;
      if (Flat || column == leaf.columns) {
        ++row;
        column = Flat ? column : 0;
      }
    }
  }
  SKEPU_DETAIL_DEVICE const typename Make::Value& value(const Located<Make, Flat>&, int k) const {
    return pack.item[k];
  }
};

template <int N, class Index, int Rank>
struct Fetched<N, InVolume<Index, Rank>> {
  Pack<Index, N> pack;

  template <Shape S>
  SKEPU_DETAIL_DEVICE void fetch(InVolume<Index, Rank> cursor, std::size_t iteration, int) {
    const std::size_t position = cursor.offset + iteration;
    cursor.moveTo(position);
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (k != 0 && position + k == cursor.rowBegin + cursor.columns) cursor.nextRow();
      pack.item[k] = cursor.indexAt(position + k);
    }
  }
  SKEPU_DETAIL_DEVICE const Index& value(const InVolume<Index, Rank>&, int k) const {
    return pack.item[k];
  }
};

template <int N, class Value>
struct Fetched<N, Drawn<Value>> {
  std::uint64_t states[N];

  template <Shape S>
  SKEPU_DETAIL_DEVICE void fetch(const Drawn<Value>& leaf, std::size_t iteration, int) {
    std::uint64_t state = skipAhead<Value::kDraws>(leaf.origin, iteration);
#pragma unroll
    for (int k = 0; k < N; ++k) {
      states[k] = state;
      state = afterDraws<Value::kDraws>(state);
    }
  }
  SKEPU_DETAIL_DEVICE Value value(const Drawn<Value>&, int k) const { return Value(states[k]); }
};

template <int N, class Result, class Function, std::size_t... I, class... Arguments>
struct Fetched<N, Apply<Result, Function, Fields<std::index_sequence<I...>, Arguments...>>> {
  using Node = Apply<Result, Function, Fields<std::index_sequence<I...>, Arguments...>>;
  Record<Fetched<N, Arguments>...> arguments;

  template <Shape S>
  SKEPU_DETAIL_DEVICE void fetch([[maybe_unused]] const Node& node,
                                 [[maybe_unused]] std::size_t iteration,
                                 [[maybe_unused]] int count) {
    (field<I>(arguments).template fetch<S>(field<I>(node.arguments), iteration, count), ...);
  }
  SKEPU_DETAIL_DEVICE Result value(const Node& node, [[maybe_unused]] int k) const {
    if constexpr (std::is_same_v<Result, NoResult>) {
      node.function(field<I>(arguments).value(field<I>(node.arguments), k)...);
      return {};
    } else {
      return node.function(field<I>(arguments).value(field<I>(node.arguments), k)...);
    }
  }
};

/// The value of one iteration, for code that reads no packs.
template <class T, class Source>
SKEPU_DETAIL_DEVICE T valueOfIteration(const Source& source, std::size_t iteration) {
  Fetched<1, Source> fetched;
  fetched.template fetch<Shape::Any>(source, iteration, 1);
  return static_cast<T>(fetched.value(source, 0));
}

/// What a fold takes for element k of a row or a column.
template <class E>
SKEPU_DETAIL_DEVICE const E& termOf(const Unpaired&, const E& element, std::size_t) {
  return element;
}

template <class Function, class X, class E>
SKEPU_DETAIL_DEVICE auto termOf(const Paired<Function, X>& term, const E& element, std::size_t k) {
  return term.function(element, term.along[k]);
}

template <class Op, class T>
__device__ __noinline__ T combineOutOfLine(const Op& op, const T& left, const T& right) {
  return op(left, right);
}

/// A fold applies its operator in dozens of places, so for a large type it is compiled only once.
template <class Op, class T>
SKEPU_DETAIL_DEVICE T combine(const Op& op, const T& left, const T& right) {
  if constexpr (sizeof(T) > 64) {
    return combineOutOfLine(op, left, right);
  } else {
    return op(left, right);
  }
}

template <class Op, class T, std::size_t... I>
SKEPU_DETAIL_DEVICE T combineEach(const Op& op, const T& left, const T& right,
                                  std::index_sequence<I...>) {
  return T(gpu::combine(op, left.template get<I>(), right.template get<I>())...);
}

template <class Op, class... Ts>
SKEPU_DETAIL_DEVICE multiple<Ts...> combine(const PerComponent<Op>& each,
                                            const multiple<Ts...>& left,
                                            const multiple<Ts...>& right) {
  return combineEach(each.op, left, right, std::index_sequence_for<Ts...>{});
}

}  // namespace skepu::detail::gpu
