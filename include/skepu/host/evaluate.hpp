// Reading a source on the host. The loops are plain, so that the compiler vectorises them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "skepu/core/multiple.hpp"
#include "skepu/core/source.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail::host {

// `at` gives a node's value at one step. `Dense` promises that every stride is 1.

template <bool Dense, class T>
SKEPU_DETAIL_INLINE T& at(const Elements<T>& leaf, std::size_t step) {
  return Dense ? leaf.data[step] : *leaf.address(step);
}

template <bool Dense, class T>
SKEPU_DETAIL_INLINE const T& at(const Constant<T>& leaf, std::size_t) {
  return leaf.value;
}

template <bool Dense, class T>
SKEPU_DETAIL_INLINE const T& at(const Borrowed<T>& leaf, std::size_t) {
  return *leaf.value;
}

template <bool Dense, class Make, bool Flat>
SKEPU_DETAIL_INLINE typename Make::Value at(const Located<Make, Flat>& leaf, std::size_t step) {
  const std::size_t position = leaf.offset + step;
  return Flat ? leaf.make(position, position)
              : leaf.make(leaf.row, position - leaf.row * leaf.columns);
}

template <bool Dense, class Result, class Function, std::size_t... I, class... Arguments>
SKEPU_DETAIL_INLINE Result
at(const Apply<Result, Function, Fields<std::index_sequence<I...>, Arguments...>>& node,
   [[maybe_unused]] std::size_t step) {
  return node.function(host::at<Dense>(field<I>(node.arguments), step)...);
}

template <class Leaf>
SKEPU_DETAIL_INLINE void seek(Leaf&, std::size_t, std::size_t&) {}

/// Moves the leaf to the row of `step`, and lowers `end` to the step at which that row ends.
template <class Make>
SKEPU_DETAIL_INLINE void seek(Located<Make, false>& leaf, std::size_t step, std::size_t& end) {
  const std::size_t position = leaf.offset + step;
  leaf.row = position == (leaf.row + 1) * leaf.columns ? leaf.row + 1 : position / leaf.columns;
  end = smaller(end, (leaf.row + 1) * leaf.columns - leaf.offset);
}

/// Calls `take(step, value)` for each step of [lo, hi), in order. The source is a copy, so that no
/// store can alias it and its uniforms stay in registers.
template <bool Dense, class Source, class Take>
SKEPU_DETAIL_INLINE void generate(Source source, std::size_t lo, std::size_t hi, const Take& take) {
  while (lo < hi) {
    std::size_t end = hi;
    forEachLeaf(source, [&](auto& leaf) { host::seek(leaf, lo, end); });
    for (std::size_t step = lo; step < end; ++step) take(step, host::at<Dense>(source, step));
    lo = end;
  }
}

/// Calls `visit` on each leaf that is the elements of a container.
template <class Node, class Visit>
SKEPU_DETAIL_INLINE void forEachOperand(Node& node, const Visit& visit) {
  forEachLeaf(node, [&](auto& leaf) {
    if constexpr (kIsElements<std::remove_cvref_t<decltype(leaf)>>) visit(leaf);
  });
}

template <class Node>
SKEPU_DETAIL_INLINE bool isDense(const Node& node) {
  bool dense = true;
  forEachOperand(node, [&](const auto& leaf) { dense = dense && leaf.stride == 1; });
  return dense;
}

#ifndef K_AHEAD
#define K_AHEAD 4096
#endif
#ifndef K_LOC
#define K_LOC 2
#endif
/// Asks for the memory that lies a page after these steps of a dense source. The processor's own
/// prefetcher keeps too few lines in flight for one core to take its share of the bandwidth.
template <class Source>
SKEPU_DETAIL_INLINE void prefetch(const Source& source, std::size_t step, std::size_t count) {
  constexpr std::size_t kAhead = K_AHEAD;
  if (kAhead == 0) return;
  forEachOperand(source, [&](const auto& leaf) {
    const auto first = reinterpret_cast<std::uintptr_t>(leaf.data + step) + kAhead;
    for (std::size_t byte = 0; byte < count * sizeof(*leaf.data); byte += kCacheLine) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the operand, which is
      // harmless.
      __builtin_prefetch(reinterpret_cast<const void*>(first + byte), 0, K_LOC);
    }
  });
}

template <class Op, class T>
SKEPU_DETAIL_INLINE T combine(const Op& op, const T& left, const T& right) {
  return op(left, right);
}

template <class Op, class... Ts>
SKEPU_DETAIL_INLINE multiple<Ts...> combine(const PerComponent<Op>& each,
                                            const multiple<Ts...>& left,
                                            const multiple<Ts...>& right) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return multiple<Ts...>(each.op(left.template get<I>(), right.template get<I>())...);
  }
  (std::index_sequence_for<Ts...>{});
}

}  // namespace skepu::detail::host
