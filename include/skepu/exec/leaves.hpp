// From the arguments of a call to untyped operands, and from those back to the leaves of a source.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/containers/dense.hpp"
#include "skepu/containers/index.hpp"
#include "skepu/containers/proxies.hpp"
#include "skepu/core/source.hpp"
#include "skepu/exec/call.hpp"

namespace skepu::detail {

/// What a container or an iterator refers to. For any other type `Element` is void.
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

template <class Arg, Sparse Bare>
struct Referent<Arg, Bare, false> : Referent<int> {
  using Element = typename Bare::value_type;
};

template <class Arg>
using ElementOf = typename Referent<Arg>::Element;

template <class Container>
requires(!Sparse<Container>) Operand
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
          {container.size_k(), container.size_l()}};
}

template <class Container>
Operand operandOf(const Iterator<Container>& iterator, Role role, bool writes, int argument) {
  const Container* parent = Internals::parent(iterator);
  if (parent == nullptr) return {nullptr, nullptr, 0, 0, 0, role, writes, argument};
  Operand operand = operandOf(*parent, role, writes, argument);
  operand.offset = Internals::position(iterator);
  return operand;
}

/// Only its values. Its indices are two more operands.
template <class T>
Operand operandOf(const SparseMatrix<T>& matrix, Role role, bool /*writes*/, int argument) {
  return operandOf(matrix.values(), role, false, argument);
}

template <class T>
Elements<T> elementsLeaf(const Operand& operand, void* origin) {
  return {static_cast<T*>(origin) + operand.footprint.first, operand.footprint.stride};
}

template <class Index>
struct MakeIndex {
  using Value = Index;

  SKEPU_FUNCTION Index operator()([[maybe_unused]] std::size_t row, std::size_t column) const {
    if constexpr (std::is_same_v<Index, Index1D>) {
      return {column};
    } else {
      return {row, column};
    }
  }
};

/// Makes a step's MatRow or MatCol.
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
  if constexpr (kDimensions <= 2) {
    return Located<MakeIndex<Index>, kDimensions == 1>{{}, grid.offset, grid.columns()};
  } else {
    return InVolume<Index, kDimensions>{grid.offset, grid.extents[1], grid.extents[2],
                                        grid.columns()};
  }
}

constexpr Role roleOf(ProxyKind kind) {
  if (kind == ProxyKind::MatRow) return Role::Row;
  return kind == ProxyKind::MatCol ? Role::Column : Role::Whole;
}

template <class Proxy, bool Flat>
auto proxyLeaf(const Operand& operand, void* origin, [[maybe_unused]] const Grid& grid) {
  constexpr ProxyKind kKind = ProxyTraits<Proxy>::kKind;
  auto* data = static_cast<typename ProxyTraits<Proxy>::Element*>(origin);
  if constexpr (kKind == ProxyKind::Vec) {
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
