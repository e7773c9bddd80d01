// Converts the arguments of a call to untyped operands, and those to the leaves of a source. A
// *source* gives a value for each iteration; a *leaf* is the source of one parameter of the user
// function.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/bind/addresses.hpp"
#include "skepu/bind/host_function.hpp"
#include "skepu/containers/dense.hpp"
#include "skepu/containers/future.hpp"
#include "skepu/containers/index.hpp"
#include "skepu/containers/proxies.hpp"
#include "skepu/core/source.hpp"
#include "skepu/exec/call/call.hpp"
#include "skepu/exec/call/task.hpp"

namespace skepu::detail {

/// The base class by which an Expression is recognised.
struct ExpressionTag {};

/// What `lazy` gives; see expression.hpp.
template <class Arg>
concept Lazy = std::is_base_of_v<ExpressionTag, std::remove_cvref_t<Arg>>;

/// What a container, an iterator, a block or an expression refers to. For any other type `Element`
/// is void.
template <class Arg, class Bare = std::remove_cvref_t<Arg>, bool = kRank<Bare> != 0>
struct Referent {
  using Element = void;
  static constexpr int kDimensions = 0;
  static constexpr bool kIsConst = true;
};

template <class Arg, class Bare>
struct Referent<Arg, Bare, true> {
  using Element = typename Bare::value_type;
  static constexpr int kDimensions = kRank<Bare>;
  static constexpr bool kIsConst = std::is_const_v<std::remove_reference_t<Arg>>;
};

template <class Arg, class Container>
struct Referent<Arg, Iterator<Container>, false> : Referent<Container> {};

template <class Arg, class Container, int Dimensions>
struct Referent<Arg, Block<Container, Dimensions>, false> : Referent<Container> {
  static constexpr int kDimensions = Dimensions;
};

template <class Arg, Sparse Bare>
struct Referent<Arg, Bare, false> : Referent<int> {
  using Element = typename Bare::value_type;
};

template <class Arg, Lazy Bare>
struct Referent<Arg, Bare, false> {
  using Element = typename Bare::value_type;
  static constexpr int kDimensions = Bare::kDimensions;
  static constexpr bool kIsConst = true;
};

template <class Arg>
using ElementOf = typename Referent<Arg>::Element;

/// What some arguments require of a call besides their operands. `+` combines the requirements.
struct Demands {
  std::size_t bytes = 0;  ///< The bytes that they add to a kernel's parameters.
  GpuSupport support = GpuSupport::Ready;
  bool mayHoldContainers = false;

  constexpr Demands operator+(const Demands& other) const {
    return {bytes + other.bytes, support | other.support,
            mayHoldContainers || other.mayHoldContainers};
  }
};

template <class Arg, bool IsElementwise>
constexpr Demands demandsOf() {
  const Demands ofElements{
      0, IsElementwise ? kValueSupport<ElementOf<Arg>> : kCopySupport<ElementOf<Arg>>};
  if constexpr (Lazy<Arg>) {
    return ofElements + std::remove_cvref_t<Arg>::kDemands;
  } else {
    return ofElements;
  }
}

/// What a call keeps of the uniform `Arg`, for a parameter of type Value.
template <class Arg, class Value>
struct KeptUniform {
  using Type = Value;
};
template <class T, class Value>
struct KeptUniform<Future<T>, Value> {
  using Type = FutureUniform<T, Value>;
};

template <class Uniform>
inline constexpr bool kReachesAGpu = Plain<Uniform>;
template <class T, class Value>
inline constexpr bool kReachesAGpu<FutureUniform<T, Value>> = true;

template <class... Uniforms>
inline constexpr GpuSupport kUniformSupport = (kReachesAGpu<Uniforms> && ...)
                                                  ? GpuSupport::Ready
                                                  : GpuSupport::UniformNotPlain;

/// A sparse matrix is its values, its row pointers and its columns.
template <class Arg>
inline constexpr std::size_t kOperandsOf = Sparse<Arg> ? 3 : 1;
template <Lazy Arg>
inline constexpr std::size_t kOperandsOf<Arg> = std::remove_cvref_t<Arg>::kOperands;

/// Where an argument's operands lie among the call's: the first in the argument's slot, and the
/// rest together after all slots.
struct SlotPositions {
  std::size_t first, rest;

  /// The positions of the argument's operands from number `k` on.
  constexpr SlotPositions from(std::size_t k) const {
    return {k == 0 ? first : rest + k - 1, rest + k};
  }
};

template <class Container>
requires(kRank<Container> != 0) Operand
    operandOf(const Container& container, Role role, bool writes, int argument) {
  return {&Internals::buffer(container),
          &container.getLabel(),
          0,
          container.size_i(),
          container.size_j(),
          role,
          writes,
          argument,
          {},
          {container.size_k(), container.size_l()},
          OldValues::Replaced,
          false,
          false,
          kRank<Container>};
}

template <class Container>
Operand operandOf(const Iterator<Container>& iterator, Role role, bool writes, int argument) {
  const Container* parent = Internals::parent(iterator);
  if (parent == nullptr) return {nullptr, nullptr, 0, 0, 0, role, writes, argument};
  Operand operand = operandOf(*parent, role, writes, argument);
  operand.offset = Internals::position(iterator);
  operand.rank = 0;
  return operand;
}

template <class Container, int Dimensions>
Operand operandOf(const Block<Container, Dimensions>& block, Role role, bool writes, int argument) {
  Operand operand = operandOf(block.getParent(), role, writes, argument);
  const BlockShape& shape = *(operand.block = &Internals::shape(block));
  operand.rank = Dimensions;
  operand.rows = Dimensions == 1 ? shape.size() : shape.extents[0];
  operand.cols = Dimensions == 1 ? 0 : shape.extents[1];
  operand.further[0] = shape.extents[2];
  operand.further[1] = shape.extents[3];
  return operand;
}

template <class T>
Operand operandOf(const SparseMatrix<T>& matrix, Role role, bool /*writes*/, int argument) {
  return operandOf(matrix.values(), role, false, argument);
}

template <Lazy Arg>
Operand operandOf(const Arg& expression, Role, bool /*writes*/, int argument) {
  return expression.firstOperand(argument);
}

template <class Arg>
void bindRest([[maybe_unused]] const Arg& arg, [[maybe_unused]] Operand* operands,
              [[maybe_unused]] SlotPositions at) {
  if constexpr (Lazy<Arg>) {
    arg.bindRest(operands, at);
  } else if constexpr (Sparse<Arg>) {
    const auto& pattern = Internals::pattern(arg);
    const int argument = operands[at.first].argument;
    operands[at.rest] = operandOf(pattern.rowPointers, Role::Whole, false, argument);
    operands[at.rest + 1] = operandOf(pattern.columns, Role::Whole, false, argument);
  }
}

/// Looks for pointers in what the argument holds; see addresses.hpp.
template <class Arg>
void noteAddressesOf([[maybe_unused]] const Arg& arg, Call& call,
                     [[maybe_unused]] const Operand& operand) {
  if constexpr (Lazy<Arg>) {
    arg.noteAddresses(call);
  } else if (!operand.writes || operand.role != Role::Element) {
    noteAddressesInElements<ElementOf<Arg>>(call, operand);
  }
}

/// `arg` may be null unless it is an expression.
template <class Arg>
void layOutRest([[maybe_unused]] const Arg* arg, [[maybe_unused]] const Call& call,
                [[maybe_unused]] Operand* operands, [[maybe_unused]] SlotPositions at) {
  if constexpr (Lazy<Arg>) {
    arg->layOutRest(call, operands, at);
  } else if constexpr (Sparse<Arg>) {
    layOutOnGrid(call, call.grid, operands[at.rest]);
    layOutOnGrid(call, call.grid, operands[at.rest + 1]);
  }
}

template <class T>
Elements<T> elementsLeaf(const Operand& operand, void* origin) {
  return {static_cast<T*>(origin) + operand.footprint.first, operand.footprint.stride};
}

/// The leaf for the elements of an `Arg`, as T.
template <class T, class Arg>
auto leafOfElements(const Operand& operand, void* origin) {
  if constexpr (kAxesOfBlock<Arg> >= 2) {
    return BlockElements<T, kAxesOfBlock<Arg>>(static_cast<T*>(origin), *operand.block);
  } else {
    return elementsLeaf<T>(operand, origin);
  }
}

/// The leaf for an element-wise input. `arg` may be null unless it is an expression.
template <bool OnGpu, class Arg>
auto inputLeaf([[maybe_unused]] const Arg* arg, const Task& task, const Operand* operands,
               SlotPositions at) {
  if constexpr (Lazy<Arg>) {
    return arg->template source<OnGpu>(task, operands, at);
  } else {
    return leafOfElements<const ElementOf<Arg>, Arg>(operands[at.first], task.origins[at.first]);
  }
}

template <bool OnGpu, class Value>
auto uniformLeaf(const Task&, const Value& value) {
  if constexpr (OnGpu || kIsCheapToCopy<Value>) {
    return Constant<Value>{value};
  } else {
    return Borrowed<Value>{&value};
  }
}

/// A Future is not an operand: it does not affect where a call runs, and its value is made
/// available wherever each task runs.
template <bool OnGpu, class T, class Value>
auto uniformLeaf(const Task& task, const FutureUniform<T, Value>& uniform) {
  return uniform.leafOn(task.device);
}

template <class Result, class Function, class... Leaves>
auto applied(const Function& function, const Leaves&... leaves) {
  if constexpr (kTakesIteration<Function>) {
    using Iteration = Located<MakeIteration, true>;
    return Apply<Result, Function, Record<Iteration, Leaves...>>{
        function, {{Iteration{{}, 0, 0}}, {leaves}...}};
  } else {
    return Apply<Result, Function, Record<Leaves...>>{function, {{leaves}...}};
  }
}

/// Makes an iteration's Index1D or Index2D from its row and column.
template <class Index>
struct MakeIndex {
  using Value = Index;
  Index corner;  ///< Of a block in its container.

  SKEPU_FUNCTION Index operator()([[maybe_unused]] std::size_t row, std::size_t column) const {
    if constexpr (std::is_same_v<Index, Index1D>) {
      return {corner.i + column};
    } else {
      return {corner.row + row, corner.col + column};
    }
  }
};

/// Makes an iteration's MatRow or MatCol.
template <class Proxy>
struct MakeLine {
  using Value = Proxy;
  typename ProxyTraits<Proxy>::Element* matrix;
  std::size_t rows, cols;

  SKEPU_FUNCTION Proxy operator()([[maybe_unused]] std::size_t row,
                                  [[maybe_unused]] std::size_t column) const {
    if constexpr (ProxyTraits<Proxy>::kKind == ProxyKind::MatRow) {
      return {matrix + row * cols, cols};
    } else {
      return {matrix + column, rows, cols};
    }
  }
};

template <class P>
requires kIsProxy<P>
inline constexpr bool kReadsByIndex<P> = true;

template <class Index>
auto indexLeaf(const Grid& grid) {
  constexpr int kDimensions = kIndexRank<Index>;
  const BlockShape* block = grid.block;
  if constexpr (kDimensions == 1) {
    const Index corner{block != nullptr ? block->corner[larger(block->line, 0)] : 0};
    return Located<MakeIndex<Index>, true>{{corner}, grid.offset, grid.columns()};
  } else if constexpr (kDimensions == 2) {
    using Leaf = Located<MakeIndex<Index>, false>;
    return block == nullptr ? Leaf{{{0, 0}}, grid.offset, grid.columns()}
                            : Leaf{{{block->corner[0], block->corner[1]}}, 0, block->extents[1]};
  } else {
    InVolume<Index, kDimensions> leaf{
        grid.offset, grid.extents[1], grid.extents[2], grid.columns(), {}};
    for (int d = 0; d < kDimensions && block != nullptr; ++d) leaf.corner[d] = block->corner[d];
    return leaf;
  }
}

constexpr Role roleOf(ProxyKind kind) {
  if (kind == ProxyKind::MatRow) return Role::Row;
  return kind == ProxyKind::MatCol ? Role::Column : Role::Whole;
}

template <class Proxy, bool Flat>
auto proxyLeaf(const Task& task, const Operand* operands, SlotPositions at,
               [[maybe_unused]] const Grid& grid) {
  const Operand& operand = operands[at.first];
  constexpr ProxyKind kKind = ProxyTraits<Proxy>::kKind;
  auto* data = static_cast<typename ProxyTraits<Proxy>::Element*>(task.origins[at.first]);
  if constexpr (kKind == ProxyKind::SparseMat) {
    return Constant<Proxy>{{data, static_cast<std::size_t*>(task.origins[at.rest]),
                            static_cast<std::size_t*>(task.origins[at.rest + 1]), operand.rows}};
  } else if constexpr (kKind == ProxyKind::Vec) {
    return Constant<Proxy>{{data + operand.footprint.first, operand.footprint.width}};
  } else if constexpr (kKind == ProxyKind::Mat) {
    return Constant<Proxy>{{data, operand.rows, operand.cols}};
  } else if constexpr (kKind == ProxyKind::Ten3) {
    return Constant<Proxy>{tensorProxy(data, operand.rows, operand.cols, operand.further[0])};
  } else if constexpr (kKind == ProxyKind::Ten4) {
    return Constant<Proxy>{
        tensorProxy(data, operand.rows, operand.cols, operand.further[0], operand.further[1])};
  } else {
    return Located<MakeLine<Proxy>, Flat>{
        {data, operand.rows, operand.cols}, grid.offset, grid.columns()};
  }
}

}  // namespace skepu::detail
