// The host's fold of each run of equal neighbouring keys, in the order of core/tree.hpp.
#pragma once

#include <cstddef>
#include <span>

#include "skepu/core/floats.hpp"
#include "skepu/host/fold.hpp"
#include "skepu/host/marks.hpp"

namespace skepu::detail::host {

/// The fold of `length` values, from 1 to N, without the set-up that pays only for a long fold.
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

/// `differs[i]` says whether `key[i + 1]` begins a run.
template <class K>
SKEPU_DETAIL_INLINE void markChanges(bool* differs, const K* key, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const bool hasNan = kHasFastMath && (isNan(key[i]) || isNan(key[i + 1]));
    differs[i] = hasNan || !(key[i] == key[i + 1]);
  }
}

/// Stores the first key and the fold of each run of the iterations from 0 on, and their number at
/// `total`, as a `std::size_t`.
template <class K, class T, class Keys, class Values, class Op>
void foldRuns(const Team& team, const Keys& keys, const Values& values, const Op& op, K* outKeys,
              T* outValues, std::size_t iterations, void* total) {
  const Team workers = team.withStack(kStackForFold<T, Keys, Values>);
  const Marks heads(
      workers, 0, iterations, [&](std::size_t first, std::size_t count, bool* begins) {
        constexpr std::size_t kPiece = smaller(Marks::kStrip, kTile<K>);
        Pack<K, kPiece + 1> buffer;
        prefetch(keys, first, count);
        if (first == 0) begins[0] = true;
        for (std::size_t done = first == 0 ? 1 : 0; done < count; done += kPiece) {
          const std::size_t length = smaller(kPiece, count - done);
          const K* key = valuesOf(keys, first + done - 1, length + 1, buffer.item);
          vectorised([&](bool* differs) { markChanges(differs, key, length); }, begins + done);
        }
      });
  const auto storeKey = [&](std::size_t run, std::size_t iteration) {
    Pack<K, 1> buffer;
    construct<K>(outKeys + run, *valuesOf(keys, iteration, 1, buffer.item));
  };
  heads.forEachRun(
      [&](std::span<const std::size_t> bounds, std::size_t run) {
        constexpr std::size_t kFew = sizeof(T) <= 64 ? 16 : 1;
        Pack<T, kFew> buffer;
        for (std::size_t i = 0; i + 1 < bounds.size(); ++i, ++run) {
          const std::size_t length = bounds[i + 1] - bounds[i];
          storeKey(run, bounds[i]);
          construct<T>(
              outValues + run,
              length <= kFew
                  ? foldFew<kFew>(valuesOf(values, bounds[i], length, buffer.item), length, op)
                  : foldSerially<T>(values, op, bounds[i], length));
        }
      },
      [&](std::span<const std::size_t> bounds, std::size_t run) {
        storeKey(run, bounds[0]);
        fold<T>(team, values, op, bounds[0], bounds[1] - bounds[0], outValues + run);
      });
  construct<std::size_t>(total, heads.size());
}

}  // namespace skepu::detail::host
