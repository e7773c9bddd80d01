// The host's fold, in the order of core/tree.hpp.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/tree.hpp"
#include "skepu/device/pending_value.hpp"
#include "skepu/host/evaluate.hpp"
#include "skepu/host/loop.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

/// How many values are folded at a time, level by level in the L1 cache.
template <class T>
inline constexpr std::size_t kTile = floorPowerOfTwo(larger<std::size_t>(16384 / sizeof(T), 4));

/// Two levels of the tree: `out[i]` is the fold of four neighbours. This loop is what the compiler
/// vectorises, whatever the operator.
template <class T, class Op>
SKEPU_DETAIL_INLINE void foldFoursInline(T* __restrict out, const T* __restrict in,
                                         std::size_t count, const Op op) {
  for (std::size_t i = 0; i < count; ++i) {
    const T* four = in + 4 * i;
    construct<T>(out + i,
                 combine(op, combine(op, four[0], four[1]), combine(op, four[2], four[3])));
  }
}

template <class T, class Op>
[[gnu::noinline]] void foldFours(T* out, const T* in, std::size_t count, const Op op) {
  foldFoursInline(out, in, count, op);
}

/// Folds each of `rows` adjacent rows of `length` values, and returns where the results lie.
/// `scratch` has space for as many values as `in`.
template <class T, class Op>
const T* foldLevels(const T* in, T* scratch, std::size_t rows, std::size_t length, const Op& op) {
  while (length > 1) {
    const std::size_t fours = length / 4;
    const std::size_t rest = length % 4;
    const std::size_t next = divideUp(length, 4);
    if (rest == 0) foldFours(scratch, in, rows * fours, op);
    for (std::size_t row = 0; rest != 0 && row < rows; ++row) {
      if (fours != 0) foldFours(scratch + row * next, in + row * length, fours, op);
      const T* tail = in + row * length + 4 * fours;
      const T pair = rest == 1 ? tail[0] : combine(op, tail[0], tail[1]);
      construct<T>(scratch + row * next + fours, rest == 3 ? combine(op, pair, tail[2]) : pair);
    }
    in = scratch;
    scratch += rows * next;
    length = next;
  }
  return in;
}

/// The values of `count` iterations as an array of T: the operand itself if it is one, else
/// `buffer`.
template <bool Dense, class T, class Source>
SKEPU_DETAIL_INLINE const T* materialise(const Source& source, std::size_t begin, std::size_t count,
                                         T* buffer) {
  if constexpr (Dense && std::is_same_v<Source, Elements<const T>>) {
    return source.data + begin;
  } else {
    generate<Dense>(source, begin, count,
                    [&](std::size_t i, const auto& value) { construct<T>(buffer + i, value); });
    return buffer;
  }
}

/// Integers are exact, so any grouping gives the same result, and a running value is quickest.
template <class T, class Source, class Op>
T foldIntegers(const Source& source, const Op& op, std::size_t begin, std::size_t length) {
  T result{};
  materialise<false>(source, begin, 1, &result);
  const auto add = [&](std::size_t, const auto& value) {
    result = combine(op, result, static_cast<T>(value));
  };
  if (isDense(source)) {
    generate<true>(source, begin + 1, length - 1, add);
  } else {
    generate<false>(source, begin + 1, length - 1, add);
  }
  return result;
}

/// Returns 1, hidden from the optimiser. A compiler would unroll a short loop of known length
/// before it vectorises, and then fill each vector one element at a time.
SKEPU_DETAIL_INLINE std::size_t unknownOne() {
  std::size_t one = 1;
  asm("" : "+r"(one));
  return one;
}

/// Folds at most a tile of iterations. The first levels go in short strips, each of which
/// prefetches a later one, so that the memory is kept busy while the core adds.
template <class T, class Source, class Op>
[[gnu::noinline]] T foldTile(const Source& source, const Op& op, std::size_t begin,
                             std::size_t length) {
  constexpr std::size_t kStrip = floorPowerOfTwo(larger<std::size_t>(256 / sizeof(T), 4));
  alignas(kCacheLine) Pack<T, kStrip> buffer;
  alignas(kCacheLine) Pack<T, kTile<T> / 4> quarters;
  alignas(kCacheLine) Pack<T, kTile<T> / 4 + 4> scratch;
  const bool dense = isDense(source);
  // Then every four strips go through two more levels at once, which leaves little for the end.
  const bool isEven = dense && length % (4 * kStrip) == 0;
  std::size_t done = 0;
  while (dense && done + kStrip <= length) {
    prefetch(source, begin + done, kStrip);
    foldFoursInline(quarters.item + done / 4,
                    materialise<true>(source, begin + done, kStrip, buffer.item),
                    unknownOne() * (kStrip / 4), op);
    done += kStrip;
    if (isEven && done % (4 * kStrip) == 0) {
      const std::size_t first = done / 4 - kStrip;
      foldFours(scratch.item + first / 4, quarters.item + first, kStrip / 4, op);
    }
  }
  if (isEven) return *foldLevels<T>(scratch.item, quarters.item, 1, length / 16, op);
  for (; done < length; done += kStrip) {
    const std::size_t count = smaller(kStrip, length - done);
    const T* values = materialise<false>(source, begin + done, count, buffer.item);
    T* out = quarters.item + done / 4;
    foldFours(out, values, count / 4, op);
    if (count % 4 != 0) {
      construct<T>(out + count / 4,
                   *foldLevels(values + count / 4 * 4, scratch.item, 1, count % 4, op));
    }
  }
  return *foldLevels<T>(quarters.item, scratch.item, 1, divideUp(length, 4), op);
}

/// The fold of `length` > 0 iterations from `begin`, on the calling thread.
template <class T, class Source, class Op>
[[gnu::noinline]] T foldSerially(const Source& source, const Op& op, std::size_t begin,
                                 std::size_t length) {
  if constexpr (std::is_integral_v<T>) {
    return foldIntegers<T>(source, op, begin, length);
  } else {
    if (length <= kTile<T>) return foldTile<T>(source, op, begin, length);
    const std::size_t split = leftLength(length);
    const T left = foldSerially<T>(source, op, begin, split);
    return combine(op, left, foldSerially<T>(source, op, begin + split, length - split));
  }
}

/// Has the team fold subtrees by `foldSubtree(begin, length, value)`, and combines them into
/// `result`.
void foldInParallel(const Team& team, std::size_t begin, std::size_t length,
                    const Combiner& combiner,
                    Loop<void(std::size_t, std::size_t, void*)> foldSubtree, void* result);

/// `op` on untyped pointers, as the `combine` of a Combiner.
template <class T, class Op>
auto erasedCombine(const Op& op) {
  return [&op](void* left, const void* right) {
    construct<T>(left, combine(op, *static_cast<const T*>(left), *static_cast<const T*>(right)));
  };
}

/// Constructs the fold of `length` > 0 iterations from `begin` at `result`.
template <class T, class Source, class Op>
void fold(const Team& team, const Source& source, const Op& op, std::size_t begin,
          std::size_t length, void* result) {
  static_assert(sizeof(T) <= kMostHeldValueBytes,
                "skepu: the results of a fold may have at most 512 KiB together, since the calling "
                "thread keeps copies on its stack. Fold them in separate calls.");
  foldInParallel(
      team.withStack(kStackForFold<T, Source>), begin, length, {sizeof(T), erasedCombine<T>(op)},
      [&](std::size_t first, std::size_t count, void* value) {
        construct<T>(value, foldSerially<T>(source, op, first, count));
      },
      result);
}

/// Constructs the folds of the range's largest subtrees in the array at `values`.
template <class T, class Source, class Op>
void foldSubtrees(const Team& team, const Source& source, const Op& op, FoldRange range,
                  void* values) {
  T* next = static_cast<T*>(values);
  range.forEachSubtree([&](std::size_t begin, std::size_t length) {
    fold<T>(team, source, op, begin, length, next++);
  });
}

/// The same for a fold that may give a future. If the range is the whole fold, its value is posted
/// with the start value joined to it, as a kernel would post it.
template <class T, class Source, class Op>
void foldSubtrees(const Team& team, const Source& source, const Op& op, FoldRange range,
                  const AsyncResults<T>& results) {
  foldSubtrees<T>(team, source, op, range, results.values);
  if (!results.isWhole) return;
  if (results.start.isSet) {
    construct<T>(results.values, combine(op, results.start.get(), *results.values));
  }
  post(results.mailbox, results.values, sizeof(T));
}

}  // namespace skepu::detail::host
