// The host's scan, in the order of core/scan_order.hpp.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/host/fold.hpp"
#include "skepu/host/for_each.hpp"
#include "skepu/host/prefixes.hpp"

namespace skepu::detail::host {

/// The values that are scanned level by level in the L1 cache: a power of four.
template <class T>
inline constexpr std::size_t kScanTile = sizeof(T) <= 8     ? 1024
                                         : sizeof(T) <= 32  ? 256
                                         : sizeof(T) <= 512 ? 16
                                                            : 4;

/// The prefixes before each value of `count` groups of four, from `ends[i]` before group i. No
/// iteration waits for another, so the compiler vectorises this loop.
template <class T, class Op>
SKEPU_DETAIL_INLINE void prefixesOfFours(T* out, const T* in, const T* ends, std::size_t count,
                                         const Op op) {
  for (std::size_t i = 0; i < count; ++i) {
    const T* four = in + 4 * i;
    const T none = ends[i];
    const T one = combine(op, none, four[0]);
    const T two = combine(op, none, combine(op, four[0], four[1]));
    const T three = combine(op, two, four[2]);
    construct<T>(out + 4 * i, none);
    construct<T>(out + 4 * i + 1, one);
    construct<T>(out + 4 * i + 2, two);
    construct<T>(out + 4 * i + 3, three);
  }
}

/// The prefixes after each of up to three values, with nothing before them if `before` is null.
template <class T, class Op>
[[gnu::noinline]] void prefixesOfFew(T* out, const T* in, const T* before, std::size_t count,
                                     const Op& op) {
  const auto after = [&](const T& fold) {
    return before != nullptr ? combine(op, *before, fold) : fold;
  };
  if (count > 0) construct<T>(out, after(in[0]));
  if (count > 1) construct<T>(out + 1, after(combine(op, in[0], in[1])));
  if (count > 2) construct<T>(out + 2, combine(op, out[1], in[2]));
}

/// Stores the prefixes of `count` > 0 values. If that is a power of four, it returns where their
/// fold lies. `scratch` has space for `count` values.
template <class T, class Op>
T* scanLevels(T* out, const T* in, T* scratch, const T* before, std::size_t count, const Op& op) {
  const std::size_t fours = count / 4;
  T* folds = scratch;
  T* ends = scratch + fours;
  T* total = nullptr;
  if (fours != 0) {
    foldFours(folds, in, fours, op);
    total = scanLevels(ends, folds, ends + fours, before, fours, op);
    prefixesOfFew(out, in, before, 3, op);
    if (fours > 1)
      vectorised<Combines::Neighbours>(
          [&](T* later) { prefixesOfFours(later, in + 4, ends, fours - 1, op); }, out + 3);
    before = ends + fours - 1;
    construct<T>(out + 4 * fours - 1, *before);
  }
  prefixesOfFew(out + 4 * fours, in + 4 * fours, before, count % 4, op);
  return fours == 1 ? folds : total;
}

/// Integers are exact, so any grouping gives the same result, and a running value is quickest. Only
/// bytes fill a vector well enough to gain from the levels.
template <class T>
inline constexpr bool kScansByRunningValue = std::is_integral_v<T> && sizeof(T) > 1;

/// Takes a pair at a time, which halves the chain of operations that wait for each other.
template <class T, class Op>
void scanByRunningValue(T* __restrict out, const T* __restrict in, const T* before,
                        std::size_t count, const Op op) {
  T running = before != nullptr ? combine(op, *before, in[0]) : in[0];
  out[0] = running;
  const auto addPair = [&](std::size_t i) {
    const T first = in[i], second = in[i + 1];
    out[i] = combine(op, running, first);
    asm volatile("" : : "r"(out) : "memory");  // Packing the stores into a vector would be slower.
    out[i + 1] = running = combine(op, running, combine(op, first, second));
  };
  std::size_t i = 1;
  for (; i + 4 <= count; i += 4) {
    addPair(i);
    addPair(i + 2);
  }
  for (; i < count; ++i) out[i] = running = combine(op, running, in[i]);
}

/// Stores `count` results. `prefixes[-1]` is the prefix before them, unless they are the first.
template <class T, class Out, class Op>
SKEPU_DETAIL_INLINE void storePrefixes(Out* __restrict out, const T* __restrict prefixes,
                                       bool areFirst, std::size_t count, const ScanForm<T>& form,
                                       const Op& op) {
  std::size_t i = 0;
  if (form.isExclusive) {
    --prefixes;
    if (areFirst) construct<Out>(out + i++, form.start.get());
  }
  if (form.addsStart) {
    const T start = form.start.get();
    for (; i < count; ++i) construct<Out>(out + i, combine(op, start, prefixes[i]));
  } else {
    for (; i < count; ++i) construct<Out>(out + i, prefixes[i]);
  }
}

/// Scans a block tile by tile, on the calling thread. If `streams`, it writes the results with
/// non-temporal stores, which bypass the caches.
template <class T, class Source, class Out, class Op>
class SerialScan {
 public:
  SerialScan(const Source& source, Out* out, const Op& op, const ScanForm<T>& form, bool streams)
      : source_(source), out_(out), op_(op), form_(form), streams_(streams) {}

  void operator()(const ScanBlock& block) const {
    if (block.length <= kLength) {
      scanTile(block, [&](T*, T& last) {
        if (block.last != nullptr) construct<T>(&last, *static_cast<const T*>(block.last));
      });
    } else {
      scanTiles(block);
    }
    if (streams_) finishStreaming();
  }

 private:
  static constexpr std::size_t kLength = kScanTile<T>;

  void scanTiles(const ScanBlock& block) const {
    const auto combineErased = erasedCombine<T>(op_);
    Prefixes prefixes({sizeof(T), combineErased}, block);
    Pack<T, 1> carry;
    const void* before = block.before;
    for (std::size_t done = 0; done < block.length; done += kLength, before = carry.item) {
      const std::size_t count = smaller(kLength, block.length - done);
      scanTile({block.begin + done, count, before}, [&](T* total, T& last) {
        if (count != kLength) return;
        if (total != nullptr) {
          prefixes.advance(count, total);
          construct<T>(&last, *total);
        }
        construct<T>(carry.item, last);
      });
    }
  }

  /// `settle(total, last)` gives the tile's last prefix its value, if that does not follow from the
  /// one before the tile. `total` is null after a running value, which needs none.
  [[gnu::noinline]] void scanTile(const ScanBlock& tile, FunctionRef<void(T*, T&)> settle) const {
    alignas(kCacheLine) Pack<T, kLength> buffer;
    alignas(kCacheLine) Pack<T, 1 + kLength> padded;
    const T* before = static_cast<const T*>(tile.before);
    if (before != nullptr) construct<T>(padded.item, *before);
    const T* values = valuesOf(source_, tile.begin, tile.length, buffer.item);
    // Results that are the prefixes themselves are computed where they belong, unless the input
    // lies there.
    void* results = out_ + tile.begin;
    const bool isDirect = resultsArePrefixes() && !streams_ && results != values;
    T* prefixes = isDirect ? static_cast<T*>(results) : padded.item + 1;
    T& last = prefixes[tile.length - 1];
    if constexpr (kScansByRunningValue<T>) {
      scanByRunningValue(prefixes, values, before, tile.length, op_);
      settle(nullptr, last);
    } else {
      alignas(kCacheLine) Pack<T, kLength> scratch;
      settle(scanLevels(prefixes, values, scratch.item, before, tile.length, op_), last);
    }
    if constexpr (sizeof(Out) <= kCacheLine) {
      if (streams_) return stream(prefixes, tile);
    }
    if (!isDirect)
      storePrefixes(out_ + tile.begin, prefixes, before == nullptr, tile.length, form_, op_);
  }

  bool resultsArePrefixes() const { return std::is_same_v<T, Out> && !form_.isExclusive; }

  /// Writes a tile's results with non-temporal stores, in short strips, each of which prefetches
  /// some input of a later tile.
  void stream(const T* prefixes, const ScanBlock& tile) const {
    constexpr std::size_t kStrip = larger(floorPowerOfTwo(512 / sizeof(Out)), kCacheLine);
    alignas(kCacheLine) Pack<Out, kStrip> strip;
    for (std::size_t done = 0; done < tile.length; done += kStrip) {
      const std::size_t count = smaller(kStrip, tile.length - done);
      prefetch(source_, tile.begin + done, count);
      const void* results = prefixes + done;
      if (!resultsArePrefixes()) {
        storePrefixes(strip.item, prefixes + done, tile.before == nullptr && done == 0, count,
                      form_, op_);
        results = strip.item;
      }
      streamBytes(out_ + tile.begin + done, results, count * sizeof(Out));
    }
  }

  const Source& source_;
  Out* out_;
  const Op& op_;
  const ScanForm<T>& form_;
  bool streams_;
};

/// Every stride of `source` and `out` is 1.
template <class T, class Source, class Out, class Op>
void scan(const Team& team, const Source& source, const Elements<Out>& out, const Op& op,
          const ScanForm<T>& form, const OwnedScanBlock<T>& block) {
  const SerialScan<T, Source, Out, Op> serially(source, out.data, op, form,
                                                shouldStream(source, out, block.length));
  scanInParallel(
      team.withStack(kStackForFold<T, Source, Elements<Out>>), block.view(),
      {sizeof(T), erasedCombine<T>(op)},
      [&](std::size_t first, std::size_t count, void* value) {
        construct<T>(value, foldSerially<T>(source, op, first, count));
      },
      serially);
}

}  // namespace skepu::detail::host
