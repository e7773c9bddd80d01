// The host's for-each: one result of a source for each iteration, stored in the outputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "skepu/core/tree.hpp"
#include "skepu/host/evaluate.hpp"
#include "skepu/runtime/host_memory.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

template <class Source, std::size_t... I, class... Ts>
SKEPU_DETAIL_INLINE void storeStrided(
    const Source& source,
    [[maybe_unused]] Fields<std::index_sequence<I...>, Elements<Ts>...> outputs, std::size_t lo,
    std::size_t hi) {
  generate<false>(source, lo, hi - lo, [&]([[maybe_unused]] std::size_t i, const auto& value) {
    constructEach(std::index_sequence<I...>{}, value, field<I>(outputs).address(lo + i)...);
  });
}

/// Computes short strips in the L1 cache, and copies them to the outputs. If `streams`, it does
/// that with non-temporal stores. Unlike ordinary stores, those do not read the cache lines first.
template <class Source, std::size_t... I, class... Ts>
void storeInStrips(const Source& source,
                   const Fields<std::index_sequence<I...>, Elements<Ts>...>& outputs,
                   std::size_t lo, std::size_t hi, bool streams) {
  constexpr std::size_t kLongest =
      larger(floorPowerOfTwo(2048 / largest(sizeof(Ts)...)), kCacheLine);
  const std::size_t length = streams ? larger(kLongest / 4, kCacheLine) : kLongest;
  alignas(kCacheLine) Record<Pack<Ts, kLongest>...> strips;
  // The first strip is short, so that the others are whole cache lines.
  std::size_t head = 0;
  while (streams && head < kCacheLine &&
         reinterpret_cast<std::uintptr_t>(field<0>(outputs).data + lo + head) % kCacheLine != 0) {
    ++head;
  }
  for (std::size_t count = head != 0 ? head : length; lo < hi; lo += count, count = length) {
    count = smaller(count, hi - lo);
    if (streams) prefetch(source, lo, count);
    host::fill(source, lo, count, field<I>(strips).item...);
    (storeBytes(field<I>(outputs).data + lo, field<I>(strips).item, count * sizeof(Ts), streams),
     ...);
  }
  if (streams) finishStreaming();
}

/// Whether an iteration of `source` may read the element that it stores in `out`.
template <class Source, class Output>
bool reads(const Source& source, const Output& out) {
  bool does = false;
  forEachLeaf(source, [&]<class Leaf>([[maybe_unused]] const Leaf& leaf) {
    if constexpr (kIsElements<Leaf> || kIsBlockElements<Leaf>) {
      does = does || static_cast<const void*>(leaf.data) == out.data;
    } else {
      does = does || kTraffic<Leaf>.bytes != 0;
    }
  });
  return does;
}

/// Whether non-temporal stores pay: for a large output that the call does not read anyway.
template <class Source, class Output>
bool shouldStream(const Source& source, const Output& out, std::size_t iterations) {
  constexpr std::size_t kNeverBelow = 1 << 20;
  const std::size_t bytes = iterations * sizeof(*out.data);
  return bytes >= kNeverBelow && outgrowsCaches(bytes) && !reads(source, out);
}

/// An output as plain elements, from `iteration` on. A block lowers `run` to the end of its row.
template <class T>
Elements<T> asElements(const Elements<T>& out, std::size_t, std::size_t&) {
  return out;
}
template <class T, int Rank>
Elements<T> asElements(const BlockElements<T, Rank>& out, std::size_t iteration, std::size_t& run) {
  return {out.address(iteration, run) - iteration, 1};
}

template <class Source, std::size_t... I, class... Outputs>
void forEach(const Team& team, const Source& source,
             const Fields<std::index_sequence<I...>, Outputs...>& outputs, std::size_t lo,
             std::size_t hi) {
  using Flat = Record<Elements<typename Outputs::Element>...>;
  constexpr bool kFitsStrips =
      sizeof...(Outputs) != 0 && ((sizeof(typename Outputs::Element) <= kCacheLine) && ...);
  const bool isInPlace = (reads(source, field<I>(outputs)) || ...);
  const bool dense = isDense(source) && isDense(outputs) && (kFitsStrips || !isInPlace);
  bool streams = false;
  if constexpr (kFitsStrips && sizeof...(Outputs) == 1 && !kTraffic<Source>.readsByIndex)
    streams = shouldStream(source, field<0>(outputs), hi - lo);
  const auto store = [&](const Flat& flat, std::size_t first, std::size_t last) {
    if (!dense) return vectorised([&] { storeStrided(source, flat, first, last); });
    if constexpr (kFitsStrips) {
      const bool streamsThese = streams && last - first >= 4 * kCacheLine;
      if (streamsThese || isInPlace) return storeInStrips(source, flat, first, last, streamsThese);
    }
    host::fill(source, first, last - first, field<I>(flat).data + first...);
  };
  parallelFor(team.withStack(kStackForLoop<Source, Outputs...>), lo, hi,
              [&](std::size_t first, std::size_t last) {
                if constexpr ((kIsElements<Outputs> && ...)) {
                  store(outputs, first, last);
                } else {
                  for (std::size_t run = 0; first < last; first += run) {
                    run = last - first;
                    const Flat flat{{asElements(field<I>(outputs), first, run)}...};
                    store(flat, first, first + run);
                  }
                }
              });
}

}  // namespace skepu::detail::host
