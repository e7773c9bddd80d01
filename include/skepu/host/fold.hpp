// The host's fold, in the order of core/tree.hpp.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/device/pending_value.hpp"
#include "skepu/host/evaluate.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

/// How many values are folded at a time, level by level in the L1 cache.
template <class T>
inline constexpr std::size_t kTile = floorPowerOfTwo(larger<std::size_t>(16384 / sizeof(T), 4));

/// Two levels of the tree: `out[i]` is the fold of four neighbours. This loop is what the compiler
/// vectorises, whatever the operator.
template <class T, class Op>
void foldFours(T* out, const T* in, std::size_t count, const Op& op) {
  vectorised<Combines::Neighbours>(
      [&](T* folds) {
        for (std::size_t i = 0; i < count; ++i) {
          const T* four = in + 4 * i;
          construct<T>(folds + i,
                       combine(op, combine(op, four[0], four[1]), combine(op, four[2], four[3])));
        }
      },
      out);
}

/// The fold of one, two or three values.
template <class T, class Op>
T foldRest(const T* values, std::size_t count, const Op& op) {
  const T pair = count == 1 ? values[0] : combine(op, values[0], values[1]);
  return count == 3 ? combine(op, pair, values[2]) : pair;
}

/// Folds each of `rows` adjacent rows of `length` values, and returns where the results lie.
/// `scratch` has space for as many values as `in`.
template <class T, class Op>
[[gnu::noinline]] const T* foldLevels(const T* in, T* scratch, std::size_t rows, std::size_t length,
                                      const Op& op) {
  while (length > 1) {
    const std::size_t fours = length / 4;
    const std::size_t rest = length % 4;
    const std::size_t next = divideUp(length, 4);
    if (rest == 0) foldFours(scratch, in, rows * fours, op);
    for (std::size_t row = 0; rest != 0 && row < rows; ++row) {
      if (fours != 0) foldFours(scratch + row * next, in + row * length, fours, op);
      construct<T>(scratch + row * next + fours, foldRest(in + row * length + 4 * fours, rest, op));
    }
    in = scratch;
    scratch += rows * next;
    length = next;
  }
  return in;
}

/// The values of `count` iterations of a dense source as an array of T: the operand itself if it is
/// one, else `buffer`.
template <class T, class Source>
const T* valuesOf(const Source& source, std::size_t begin, std::size_t count, T* buffer) {
  if constexpr (std::is_same_v<Source, Elements<const T>>) {
    return source.data + begin;
  } else {
    host::fill(source, begin, count, buffer);
    return buffer;
  }
}

/// Puts the value of one iteration of a dense source into raw memory.
template <class T, class Source>
void storeValue(void* to, const Source& source, std::size_t iteration) {
  Pack<T, 1> buffer;
  construct<T>(to, *valuesOf(source, iteration, 1, buffer.item));
}

template <class T, class Source>
const T* stridedValuesOf(const Source& source, std::size_t begin, std::size_t count, T* buffer) {
  vectorised(
      [&](T* out) {
        generate<false>(source, begin, count,
                        [=](std::size_t i, const auto& value) { construct<T>(out + i, value); });
      },
      buffer);
  return buffer;
}

/// Integers are exact, so any grouping gives the same result, and a running value is quickest.
template <class T, class Source, class Op>
SKEPU_DETAIL_INLINE T foldIntegers(const Source& source, const Op& op, std::size_t begin,
                                   std::size_t length) {
  T result{};
  generate<false>(source, begin, 1,
                  [&](std::size_t, const auto& value) { result = static_cast<T>(value); });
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

/// Folds at most a tile of iterations. The first levels go in short strips, each of which
/// prefetches a later one, so that the memory is kept busy while the core adds.
template <class T, class Source, class Op>
[[gnu::noinline]] T foldTile(const Source& source, const Op& op, std::size_t begin,
                             std::size_t length) {
  constexpr std::size_t kStrip = floorPowerOfTwo(larger<std::size_t>(512 / sizeof(T), 4));
  alignas(kCacheLine) Pack<T, kStrip> buffer;
  alignas(kCacheLine) Pack<T, kTile<T> / 4> quarters;
  alignas(kCacheLine) Pack<T, kTile<T> / 4 + 4> scratch;
  const bool dense = isDense(source);
  // Then every four strips go through two more levels at once, which leaves little for the end.
  const bool isEven = length % (4 * kStrip) == 0;
  for (std::size_t done = 0; done < length;) {
    const std::size_t count = smaller(kStrip, length - done);
    if (dense && count == kStrip) prefetch(source, begin + done, kStrip);
    const T* values = dense ? valuesOf(source, begin + done, count, buffer.item)
                            : stridedValuesOf(source, begin + done, count, buffer.item);
    if (count >= 4) foldFours(quarters.item + done / 4, values, count / 4, op);
    done += count;
    if (count % 4 != 0)
      construct<T>(quarters.item + done / 4, foldRest(values + count / 4 * 4, count % 4, op));
    if (isEven && done % (4 * kStrip) == 0) {
      const std::size_t first = done / 4 - kStrip;
      foldFours(scratch.item + first / 4, quarters.item + first, kStrip / 4, op);
    }
  }
  if (isEven) return *foldLevels<T>(scratch.item, quarters.item, 1, length / 16, op);
  return *foldLevels<T>(quarters.item, scratch.item, 1, divideUp(length, 4), op);
}

/// The fold of `length` > 0 iterations from `begin`, on the calling thread.
template <class T, class Source, class Op>
[[gnu::noinline]] T foldSerially(const Source& source, const Op& op, std::size_t begin,
                                 std::size_t length) {
  if constexpr (std::is_integral_v<T>) {
    T result;
    vectorised([&] { result = foldIntegers<T>(source, op, begin, length); });
    return result;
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
                    FunctionRef<void(std::size_t, std::size_t, void*)> foldSubtree, void* result);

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
