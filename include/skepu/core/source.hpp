// *Sources*, the inputs of the back ends' primitives. A source is a small expression tree that
// gives a value for each iteration of a call. The nodes are only data: host/evaluate.hpp and
// cuda/evaluate.cuh say how to read them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "skepu/core/block.hpp"
#include "skepu/core/function_ref.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail {

/// An element-wise operand: iteration e is `data[e * stride]`. Iterations are numbered over the
/// whole call, so if a device holds only a slice of the operand, `data` itself may point outside
/// that slice.
template <class T>
struct Elements {
  using Element = T;

  T* data;
  std::ptrdiff_t stride;

  SKEPU_FUNCTION T* address(std::size_t iteration) const {
    return data + static_cast<std::ptrdiff_t>(iteration) * stride;
  }
};

/// The address of an iteration in an output that has no stride.
template <class T>
SKEPU_FUNCTION T* denseAddress(const Elements<T>& output, std::size_t iteration) {
  return output.data + iteration;
}
template <class T, int Rank>
SKEPU_FUNCTION T* denseAddress(const BlockElements<T, Rank>& output, std::size_t iteration) {
  return output.address(iteration);
}

/// A leaf for the host whose values `maker.fill(iteration, most, to)` computes some at a time. That
/// returns how many it has stored, at least 1.
template <class T, class Maker>
struct Buffered {
  static constexpr std::size_t kLength = larger<std::size_t>(512 / sizeof(T), 1);

  Maker maker;
  std::size_t first = 0, end = 0;  ///< The iterations that `values` holds.
  Pack<T, kLength> values = {};
};

/// The same value at every iteration.
template <class T>
struct Constant {
  T value;
};

/// A constant that is too expensive to copy, held by pointer. Host only.
template <class T>
struct Borrowed {
  const T* value;
};

/// A constant that comes from a Future: the T that an earlier kernel leaves at `pending`, or
/// `known` if that is null. The host's loops first `settle` their copy of the leaf, and then read
/// only `known`.
template <class T, class Value>
struct Awaited {
  const T* pending;
  Pack<Value, 1> known;

  SKEPU_FUNCTION Value read() const {
    return pending != nullptr ? static_cast<Value>(*pending) : known.item[0];
  }
};

/// A value that depends on where the iteration lies: `make(row, column)` for position
/// `offset + iteration` in rows of `columns`. A flat index space passes the position as both.
template <class Make, bool Flat>
struct Located {
  Make make;
  std::size_t offset;
  std::size_t columns;
  std::size_t row = 0;  ///< The host's cursor, which saves it a division at each iteration.
};

/// The `Make` of a Located leaf whose value is the number of the iteration.
struct MakeIteration {
  using Value = std::size_t;

  SKEPU_FUNCTION std::size_t operator()(std::size_t, std::size_t iteration) const {
    return iteration;
  }
};

/// The index of position `offset + iteration` in three or four dimensions. It is a cursor on a row
/// of the last dimension, so that only a jump needs divisions, however short the rows are.
template <class Index, int Rank>
struct InVolume {
  std::size_t offset;
  std::size_t sizeJ, sizeK, columns;
  std::size_t corner[Rank];         ///< Added to each index.
  std::size_t i = 0, j = 0, k = 0;  ///< The row's indices. `k` is one only in four dimensions.
  std::size_t rowBegin = 0;         ///< Its first position.

  SKEPU_FUNCTION void moveTo(std::size_t position) {
    std::size_t row = position / columns;
    rowBegin = row * columns;
    if constexpr (Rank == 4) {
      k = row % sizeK;
      row /= sizeK;
    }
    j = row % sizeJ;
    i = row / sizeJ;
  }

  SKEPU_FUNCTION void nextRow() {
    rowBegin += columns;
    if constexpr (Rank == 4) {
      if (++k != sizeK) return;
      k = 0;
    }
    if (++j != sizeJ) return;
    j = 0;
    ++i;
  }

  /// For a position in the cursor's row.
  SKEPU_FUNCTION Index indexAt(std::size_t position) const {
    if constexpr (Rank == 4) {
      return fromCorner(i, j, k, position - rowBegin);
    } else {
      return fromCorner(i, j, position - rowBegin);
    }
  }

  template <class... Indices>
  SKEPU_FUNCTION Index fromCorner(Indices... indices) const {
    int d = 0;
    return {corner[d++] + indices...};
  }
};

/// A `Random` parameter: iteration e is `Value(state)`, where the state is `origin` advanced by
/// `e * Value::kDraws` draws.
template <class Value>
struct Drawn {
  std::uint64_t origin;
  /// The host's cursor. Reading one iteration advances it to the next.
  std::uint64_t state = origin;
  std::size_t iteration = 0;
};

/// `function` applied to the values of the sources in the Record `arguments`.
template <class Result, class Function, class Arguments>
struct Apply {
  Function function;
  Arguments arguments;
};

/// Specialised for a function that wants the number of the iteration before its other arguments.
template <class Function>
inline constexpr bool kTakesIteration = false;

/// Specialised for a function that is called through a pointer, and so is never inlined.
template <class Function>
inline constexpr bool kIsIndirect = false;

/// Calls `visit` on each leaf of a source, or of a Record of outputs.
template <class Node, class Visit>
SKEPU_DETAIL_INLINE void forEachLeaf(Node& node, const Visit& visit);

template <class Node, class Visit, std::size_t... I, class... Ts>
SKEPU_DETAIL_INLINE void forEachField(Node& node, const Visit& visit,
                                      const Fields<std::index_sequence<I...>, Ts...>&) {
  (forEachLeaf(field<I>(node), visit), ...);
}

template <class Node>
inline constexpr bool kIsApply = false;
template <class Result, class Function, class Arguments>
inline constexpr bool kIsApply<Apply<Result, Function, Arguments>> = true;

template <class Node>
inline constexpr bool kIsRecord = false;
template <class Indices, class... Ts>
inline constexpr bool kIsRecord<Fields<Indices, Ts...>> = true;

template <class Node>
inline constexpr bool kIsElements = false;
template <class T>
inline constexpr bool kIsElements<Elements<T>> = true;

template <class Node, class Visit>
SKEPU_DETAIL_INLINE void forEachLeaf(Node& node, const Visit& visit) {
  if constexpr (kIsApply<std::remove_const_t<Node>>) {
    forEachLeaf(node.arguments, visit);
  } else if constexpr (kIsRecord<std::remove_const_t<Node>>) {
    forEachField(node, visit, node);
  } else {
    visit(node);
  }
}

/// The same function, with each leaf replaced by `change(position, leaf)`. The position is a
/// `std::integral_constant`.
template <class Result, class Function, std::size_t... I, class... Leaves, class Change>
SKEPU_DETAIL_INLINE auto withLeaves(
    const Apply<Result, Function, Fields<std::index_sequence<I...>, Leaves...>>& node,
    [[maybe_unused]] const Change& change) {
  using Changed = Record<decltype(change(std::integral_constant<std::size_t, I>{},
                                         field<I>(node.arguments)))...>;
  return Apply<Result, Function, Changed>{
      node.function,
      {{change(std::integral_constant<std::size_t, I>{}, field<I>(node.arguments))}...}};
}

/// Specialised for values through which a function reads a container. One iteration of such a
/// function is often a whole loop, so a GPU gives each iteration a thread of its own.
template <class T>
inline constexpr bool kReadsByIndex = false;

/// The memory accesses of a source, or of a Record of outputs, as known at compile time.
struct Traffic {
  std::size_t bytes = 0;   ///< Of element-wise operands, for each iteration.
  std::size_t widest = 0;  ///< The size of their largest element.
  bool readsByIndex = false;
  bool readsRegions = false;  ///< Whether it includes a stencil.

  constexpr Traffic operator+(const Traffic& other) const {
    return {bytes + other.bytes, larger(widest, other.widest), readsByIndex || other.readsByIndex,
            readsRegions || other.readsRegions};
  }
};

template <class Node>
inline constexpr Traffic kTraffic{};
template <class T>
inline constexpr Traffic kTraffic<Elements<T>>{sizeof(T), sizeof(T), false};
template <class T, int Rank>
inline constexpr Traffic kTraffic<BlockElements<T, Rank>>{sizeof(T), sizeof(T), false};
template <class T, class Maker>
inline constexpr Traffic kTraffic<Buffered<T, Maker>> = kTraffic<Maker>;
template <class T>
inline constexpr Traffic kTraffic<Constant<T>>{0, 0, kReadsByIndex<T>};
template <class Make, bool Flat>
inline constexpr Traffic kTraffic<Located<Make, Flat>>{0, 0, kReadsByIndex<typename Make::Value>};
template <class Indices, class... Ts>
inline constexpr Traffic kTraffic<Fields<Indices, Ts...>> = (Traffic{} + ... + kTraffic<Ts>);
template <class Result, class Function, class Arguments>
inline constexpr Traffic kTraffic<Apply<Result, Function, Arguments>> = kTraffic<Arguments>;

/// The size of the largest value that reading a source, or storing a Record of outputs, may copy.
template <class Node>
inline constexpr std::size_t kLargestValue = sizeof(Node);
template <class T>
inline constexpr std::size_t kLargestValue<Elements<T>> = sizeof(T);
template <class T, int Rank>
inline constexpr std::size_t kLargestValue<BlockElements<T, Rank>> = sizeof(T);
template <class Indices, class... Ts>
inline constexpr std::size_t kLargestValue<Fields<Indices, Ts...>> = largest(kLargestValue<Ts>...);
template <class Result, class Function, class Arguments>
inline constexpr std::size_t kLargestValue<Apply<Result, Function, Arguments>> =
    larger(sizeof(Result), kLargestValue<Arguments>);

/// An operator that folds each component of a `multiple` by itself.
template <class Op>
struct PerComponent {
  Op op;
};

/// What a fold of rows or columns makes of element k of a line: `function(element, along[k])`.
template <class Function, class X>
struct Paired {
  Function function;
  const X* along;

  /// For lines that begin at their element k.
  SKEPU_FUNCTION Paired from(std::size_t k) const { return {function, along + k}; }
};

/// Takes the place of Paired in a fold of the elements as they are.
struct Unpaired {
  SKEPU_FUNCTION Unpaired from(std::size_t) const { return {}; }
};

/// Whether a node, or a function in it, refers to an object that is destroyed when the call
/// returns.
template <class Node>
inline constexpr bool kBorrows = false;
template <class T>
inline constexpr bool kBorrows<Borrowed<T>> = true;
template <class T, class Maker>
inline constexpr bool kBorrows<Buffered<T, Maker>> = kBorrows<Maker>;
template <class Signature>
inline constexpr bool kBorrows<FunctionRef<Signature>> = true;
template <class Op>
inline constexpr bool kBorrows<PerComponent<Op>> = kBorrows<Op>;
template <class Function, class X>
inline constexpr bool kBorrows<Paired<Function, X>> = kBorrows<Function>;
template <class Indices, class... Ts>
inline constexpr bool kBorrows<Fields<Indices, Ts...>> = (kBorrows<Ts> || ...);
template <class Result, class Function, class Arguments>
inline constexpr bool kBorrows<Apply<Result, Function, Arguments>> =
    kBorrows<Function> || kBorrows<Arguments>;

/// Where the folds of rows or columns go: `out[i] = start op fold`, or the fold alone.
template <class T, class Out>
struct FoldResults {
  Out* out;
  Maybe<T> start;
};

}  // namespace skepu::detail
