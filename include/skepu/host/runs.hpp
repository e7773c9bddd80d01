// The host's primitives for runs of equal neighbouring keys. Each takes the iterations [lo, hi) as
// if a run began at `lo`. A first pass marks the heads, and a second works on the runs.
#pragma once

#include <cstddef>
#include <span>

#include "skepu/core/runs.hpp"
#include "skepu/host/find.hpp"
#include "skepu/host/scan.hpp"

namespace skepu::detail::host {

/// A Marks::Test that passes the heads among the iterations from `lo` on.
template <class K, class Keys, class Equal>
auto headsFrom(std::size_t lo, const Keys& keys, const Equal& equal) {
  return [lo, &keys, &equal](std::size_t first, std::size_t count, bool* isHead) {
    constexpr std::size_t kPiece = smaller(Marks::kStrip, kTile<K>);
    Pack<K, kPiece + 1> buffer;
    prefetch(keys, first, count);
    if (first == lo) isHead[0] = true;
    for (std::size_t done = first == lo ? 1 : 0; done < count; done += kPiece) {
      const std::size_t length = smaller(kPiece, count - done);
      const K* key = valuesOf(keys, first + done - 1, length + 1, buffer.item);
      vectorised(
          [&](bool* differs) {
            for (std::size_t i = 0; i < length; ++i) differs[i] = !equal(key[i], key[i + 1]);
          },
          isHead + done);
    }
  };
}

/// Stores the RunEnds.
template <class K, class Keys, class Equal>
void findRunEnds(const Team& team, const Keys& keys, const Equal& equal, std::size_t lo,
                 std::size_t hi, void* result) {
  const Team workers = team.withStack(kStackForFold<K, Keys>);
  const auto isHead = headsFrom<K>(lo, keys, equal);
  auto* ends = new (result) RunEnds<K>;
  const std::size_t first = search(workers, lo + 1, hi, Direction::Forwards, isHead);
  ends->heads = {
      first, first == kNotFound ? first : search(workers, first, hi, Direction::Backwards, isHead)};
  runWithStack(workers.stackBytes, [&] {
    storeValue<K>(ends->keys.item, keys, lo);
    storeValue<K>(ends->keys.item + 1, keys, hi - 1);
  });
}

/// Stores the first key of each run, and their number at `total`, as a `std::size_t`.
template <class K, class Keys, class Equal>
void unique(const Team& team, const Keys& keys, const Equal& equal, K* out, std::size_t lo,
            std::size_t hi, void* total) {
  const Marks heads(team.withStack(kStackForFold<K, Keys>), lo, hi, headsFrom<K>(lo, keys, equal));
  heads.forEach([&](std::span<const std::size_t> iterations, std::size_t run) {
    for (const std::size_t iteration : iterations) storeValue<K>(out + run++, keys, iteration);
  });
  construct<std::size_t>(total, heads.size());
}

/// Runs of up to so many values do without the set-up that pays only for long ones.
template <class T>
inline constexpr std::size_t kFewValues = sizeof(T) <= 64 ? 16 : 1;

/// The fold of `length` values, from 1 to N.
template <std::size_t N, class T, class Op>
SKEPU_DETAIL_INLINE T foldFew(const T* values, std::size_t length, const Op& op) {
  if constexpr (N == 1) {
    return *values;
  } else {
    const T left = foldFew<N / 2>(values, length, op);
    return length <= N / 2 ? left
                           : combine(op, left, foldFew<N / 2>(values + N / 2, length - N / 2, op));
  }
}

/// Stores the first key and the fold of each run, in the order of core/tree.hpp, and their number
/// at `total`, as a `std::size_t`.
template <class K, class T, class Keys, class Values, class Op>
void foldRuns(const Team& team, const Keys& keys, const Values& values, const Op& op, K* outKeys,
              T* outValues, std::size_t lo, std::size_t hi, void* total) {
  const Marks heads(team.withStack(kStackForFold<T, Keys, Values>), lo, hi,
                    headsFrom<K>(lo, keys, EqualKeys<K>()));
  heads.forEachRun(
      [&](std::span<const std::size_t> bounds, std::size_t run) {
        constexpr std::size_t kFew = kFewValues<T>;
        Pack<T, kFew> buffer;
        for (std::size_t i = 0; i + 1 < bounds.size(); ++i, ++run) {
          const std::size_t length = bounds[i + 1] - bounds[i];
          storeValue<K>(outKeys + run, keys, bounds[i]);
          construct<T>(
              outValues + run,
              length <= kFew
                  ? foldFew<kFew>(valuesOf(values, bounds[i], length, buffer.item), length, op)
                  : foldSerially<T>(values, op, bounds[i], length));
        }
      },
      [&](std::span<const std::size_t> bounds, std::size_t run) {
        storeValue<K>(outKeys + run, keys, bounds[0]);
        fold<T>(team, values, op, bounds[0], bounds[1] - bounds[0], outValues + run);
      });
  construct<std::size_t>(total, heads.size());
}

/// Scans each run, in the order of core/scan_order.hpp.
template <class K, class T, class Keys, class Values, class Out, class Op>
void scanRuns(const Team& team, const Keys& keys, const Values& values, const Elements<Out>& out,
              const Op& op, const ScanForm<T>& form, std::size_t lo, std::size_t hi) {
  const Marks heads(team.withStack(kStackForFold<T, Keys, Values, Elements<Out>>), lo, hi,
                    headsFrom<K>(lo, keys, EqualKeys<K>()));
  const SerialScan<T, Values, Out, Op> serially(values, out.data, op, form, false);
  heads.forEachRun(
      [&](std::span<const std::size_t> bounds, std::size_t) {
        Pack<T, kFewValues<T>> buffer, prefixes, scratch;
        for (std::size_t i = 0; i + 1 < bounds.size(); ++i) {
          const std::size_t begin = bounds[i], length = bounds[i + 1] - begin;
          if (length > kFewValues<T>) {
            serially({begin, length});
            continue;
          }
          // `scratch` has the fold of the largest subtree that ends with each value.
          const T* value = valuesOf(values, begin, length, buffer.item);
          for (std::size_t k = 0; k < length; ++k) {
            T* fold = scratch.item + k;
            construct<T>(fold, value[k]);
            std::size_t size = 1;
            for (; (k & size) != 0; size *= 2)
              construct<T>(fold, combine(op, *(fold - size), *fold));
            construct<T>(prefixes.item + k,
                         k < size ? *fold : combine(op, prefixes.item[k - size], *fold));
          }
          storePrefixes(out.data + begin, prefixes.item, true, length, form, op);
        }
      },
      [&](std::span<const std::size_t> bounds, std::size_t) {
        scan(team, values, out, op, form, OwnedScanBlock<T>({bounds[0], bounds[1] - bounds[0]}));
      });
}

}  // namespace skepu::detail::host
