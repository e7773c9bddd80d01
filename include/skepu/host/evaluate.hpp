// Reading a source on the host. The loops are plain, so that the compiler vectorises them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "skepu/core/generator.hpp"
#include "skepu/core/multiple.hpp"
#include "skepu/core/source.hpp"
#include "skepu/host/vectorised.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail::host {

/// The stack that a loop over these sources and outputs needs. Without optimisation, each function
/// on the way to the user's has its own copies of a value.
template <class... Nodes>
inline constexpr std::size_t kStackForLoop = 32 * largest(kLargestValue<Nodes>...);

/// The same for a fold or a scan of T, which keeps a few values for each level of its tree.
template <class T, class... Nodes>
inline constexpr std::size_t kStackForFold = 256 * sizeof(T) + kStackForLoop<Nodes...>;

// `at` gives a node's value at one iteration. `Dense` promises that every stride is 1. Some leaves
// are cursors that `seek` must position first, so read a source through `generate`.

template <bool Dense, class T>
SKEPU_DETAIL_INLINE T& at(const Elements<T>& leaf, std::size_t iteration) {
  return Dense ? leaf.data[iteration] : *leaf.address(iteration);
}

template <bool Dense, class T, int Rank>
SKEPU_DETAIL_INLINE T& at(const BlockElements<T, Rank>& leaf, std::size_t iteration) {
  return leaf.row[iteration];
}

template <bool Dense, class T, class Maker>
SKEPU_DETAIL_INLINE const T& at(const Buffered<T, Maker>& leaf, std::size_t iteration) {
  return leaf.values.item[iteration - leaf.first];
}

template <bool Dense, class T>
SKEPU_DETAIL_INLINE const T& at(const Constant<T>& leaf, std::size_t) {
  return leaf.value;
}

template <bool Dense, class T>
SKEPU_DETAIL_INLINE const T& at(const Borrowed<T>& leaf, std::size_t) {
  return *leaf.value;
}

template <bool Dense, class T, class Value>
SKEPU_DETAIL_INLINE const Value& at(const Awaited<T, Value>& leaf, std::size_t) {
  return leaf.known.item[0];
}

template <bool Dense, class Make, bool Flat>
SKEPU_DETAIL_INLINE typename Make::Value at(const Located<Make, Flat>& leaf,
                                            std::size_t iteration) {
  const std::size_t position = leaf.offset + iteration;
  return Flat ? leaf.make(position, position)
              : leaf.make(leaf.row, position - leaf.row * leaf.columns);
}

template <bool Dense, class Index, int Rank>
SKEPU_DETAIL_INLINE Index at(const InVolume<Index, Rank>& leaf, std::size_t iteration) {
  return leaf.indexAt(leaf.offset + iteration);
}

template <bool Dense, class Value>
SKEPU_DETAIL_INLINE Value at(Drawn<Value>& leaf, std::size_t iteration) {
  const Value value(leaf.state);
  leaf.state = afterDraws<Value::kDraws>(leaf.state);
  leaf.iteration = iteration + 1;
  return value;
}

template <bool Dense, class Result, class Function, std::size_t... I, class... Arguments>
SKEPU_DETAIL_INLINE Result
at(Apply<Result, Function, Fields<std::index_sequence<I...>, Arguments...>>& node,
   [[maybe_unused]] std::size_t iteration) {
  if constexpr (std::is_same_v<Result, NoResult>) {
    node.function(host::at<Dense>(field<I>(node.arguments), iteration)...);
    return {};
  } else {
    return node.function(host::at<Dense>(field<I>(node.arguments), iteration)...);
  }
}

template <class Leaf>
SKEPU_DETAIL_INLINE void settle(Leaf&) {}

/// Reads a Future's value once, before a loop. The loop would not vectorise if it read through the
/// pointer.
template <class T, class Value>
SKEPU_DETAIL_INLINE void settle(Awaited<T, Value>& leaf) {
  if (leaf.pending != nullptr) construct<Value>(leaf.known.item, *leaf.pending);
}

template <class Leaf>
SKEPU_DETAIL_INLINE void seek(Leaf& leaf, std::size_t, std::size_t&) {
  host::settle(leaf);
}

/// Moves the leaf to the row of `iteration`, and lowers `run` to the iterations that are left in
/// that row.
template <class Make>
SKEPU_DETAIL_INLINE void seek(Located<Make, false>& leaf, std::size_t iteration, std::size_t& run) {
  const std::size_t position = leaf.offset + iteration;
  leaf.row = position == (leaf.row + 1) * leaf.columns ? leaf.row + 1 : position / leaf.columns;
  run = smaller(run, (leaf.row + 1) * leaf.columns - position);
}

template <class Index, int Rank>
SKEPU_DETAIL_INLINE void seek(InVolume<Index, Rank>& leaf, std::size_t iteration,
                              std::size_t& run) {
  const std::size_t position = leaf.offset + iteration;
  position == leaf.rowBegin + leaf.columns ? leaf.nextRow() : leaf.moveTo(position);
  run = smaller(run, leaf.rowBegin + leaf.columns - position);
}

template <class T, int Rank>
SKEPU_DETAIL_INLINE void seek(BlockElements<T, Rank>& leaf, std::size_t iteration,
                              std::size_t& run) {
  leaf.row = leaf.address(iteration, run) - iteration;
}

template <class T, class Maker>
SKEPU_DETAIL_INLINE void seek(Buffered<T, Maker>& leaf, std::size_t iteration, std::size_t& run) {
  if (iteration < leaf.first || iteration >= leaf.end) {
    leaf.first = iteration;
    leaf.end = iteration + leaf.maker.fill(iteration, smaller(run, leaf.kLength), leaf.values.item);
  }
  run = smaller(run, leaf.end - iteration);
}

template <class Value>
SKEPU_DETAIL_INLINE void seek(Drawn<Value>& leaf, std::size_t iteration, std::size_t&) {
  if (iteration != leaf.iteration) leaf.state = skipAhead<Value::kDraws>(leaf.origin, iteration);
}

/// Calls `take(i, value)` with the value of iteration `begin + i`, for each i below `count`, in
/// order. The source is a copy, so that no store can alias it and its uniforms stay in registers.
template <bool Dense, class Source, class Take>
SKEPU_DETAIL_INLINE void generate(Source source, std::size_t begin, std::size_t count,
                                  const Take& take) {
  for (std::size_t done = 0; done < count;) {
    std::size_t run = count - done;
    forEachLeaf(source, [&](auto& leaf) { host::seek(leaf, begin + done, run); });
    for (std::size_t i = done; i < done + run; ++i) take(i, host::at<Dense>(source, begin + i));
    done += run;
  }
}

/// Each component of a result goes to its own place, unless the one place takes them all.
template <std::size_t... I, class Value, class... Ts>
SKEPU_DETAIL_INLINE void constructEach(std::index_sequence<I...>,
                                       [[maybe_unused]] const Value& value, Ts*... places) {
  if constexpr (sizeof...(Ts) == 1 && (kIsMultiple<Ts> && ...)) {
    (construct<Ts>(places, value), ...);
  } else {
    (construct<Ts>(places, component<I>(value)), ...);
  }
}

/// Stores the values of `count` iterations of a dense source, which must not read `results`.
template <class Source, class... Ts>
void fill(const Source& source, std::size_t begin, std::size_t count, Ts*... results) {
  vectorised(
      [&](Ts*... out) {
        generate<true>(source, begin, count,
                       [=]([[maybe_unused]] std::size_t i, const auto& value) {
                         constructEach(std::index_sequence_for<Ts...>{}, value, (out + i)...);
                       });
      },
      results...);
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

/// How far ahead of a loop its memory is prefetched. A Xeon's own prefetcher keeps too few lines in
/// flight: with this, 16 cores sum in three quarters of the time. 8 to 32 KiB all measured alike.
inline constexpr std::size_t kPrefetchBytes = 16384;

/// Prefetches the cache line at `address + offset`, which need not be mapped.
SKEPU_DETAIL_INLINE void prefetchLine(const void* address, std::size_t offset) {
  const std::uintptr_t line = reinterpret_cast<std::uintptr_t>(address) + offset;
  __builtin_prefetch(reinterpret_cast<const void*>(line), 0,
                     1);  // NOLINT(performance-no-int-to-ptr)
  asm volatile("");       // GCC takes code that only prefetches for dead, and removes it.
}

/// Prefetches the operands of `count` iterations of a dense source, kPrefetchBytes ahead.
template <class Source>
SKEPU_DETAIL_INLINE void prefetch(const Source& source, std::size_t iteration, std::size_t count) {
  forEachLeaf(source, [&]<class Leaf>([[maybe_unused]] const Leaf& leaf) {
    if constexpr (kIsElements<Leaf> || kIsBlockElements<Leaf>) {
      const auto* first = denseAddress(leaf, iteration);
      for (std::size_t byte = 0; byte < count * sizeof(*first); byte += kCacheLine)
        prefetchLine(first, kPrefetchBytes + byte);
    }
  });
}

/// What a fold takes for element k of a row or a column.
template <class E>
SKEPU_DETAIL_INLINE const E& termOf(const Unpaired&, const E& element, std::size_t) {
  return element;
}

template <class Function, class X, class E>
SKEPU_DETAIL_INLINE auto termOf(const Paired<Function, X>& term, const E& element, std::size_t k) {
  return term.function(element, term.along[k]);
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
