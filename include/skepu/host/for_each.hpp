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

template <bool Dense, class Source, std::size_t... I, class... Ts>
void store(const Source& source,
           [[maybe_unused]] Fields<std::index_sequence<I...>, Elements<Ts>...> outputs,
           std::size_t lo, std::size_t hi) {
  generate<Dense>(
      source, lo, hi - lo,
      [&]([[maybe_unused]] std::size_t i, [[maybe_unused]] const auto& result) {
        (construct<Ts>(&host::at<Dense>(field<I>(outputs), lo + i), component<I>(result)), ...);
      });
}

/// Computes short strips in the L1 cache and writes them with non-temporal stores. Unlike ordinary
/// stores, those do not read the output's cache lines first.
template <class Source, class T>
void storeStreaming(const Source& source, T* out, std::size_t lo, std::size_t hi) {
  constexpr std::size_t kStrip = larger(floorPowerOfTwo(512 / sizeof(T)), kCacheLine);
  alignas(kCacheLine) Pack<T, kStrip> strip;
  // The first strip is short, so that the others are whole cache lines.
  std::size_t head = 0;
  while (head < kCacheLine && reinterpret_cast<std::uintptr_t>(out + lo + head) % kCacheLine != 0) {
    ++head;
  }
  for (std::size_t count = head != 0 ? head : kStrip; lo < hi; lo += count, count = kStrip) {
    count = smaller(count, hi - lo);
    prefetch(source, lo, count);
    generate<true>(source, lo, count, [&](std::size_t i, const auto& result) {
      construct<T>(strip.item + i, component<0>(result));
    });
    streamBytes(out + lo, strip.item, count * sizeof(T));
  }
  finishStreaming();
}

/// Whether non-temporal stores pay: for a large output that the call does not read anyway.
template <class Source, class T>
bool shouldStream(const Source& source, const Elements<T>& out, std::size_t iterations) {
  constexpr std::size_t kNeverBelow = 1 << 20;
  if (iterations * sizeof(T) < kNeverBelow || !outgrowsCaches(iterations * sizeof(T))) return false;
  bool inPlace = false;
  forEachOperand(source, [&](const auto& leaf) {
    inPlace = inPlace || static_cast<const void*>(leaf.data) == out.data;
  });
  return !inPlace;
}

template <class Source, class Indices, class... Ts>
void forEach(const Team& team, const Source& source,
             const Fields<Indices, Elements<Ts>...>& outputs, std::size_t lo, std::size_t hi) {
  const Team workers = team.withStack(kStackForLoop<Source, Elements<Ts>...>);
  const bool dense = isDense(source) && isDense(outputs);
  if constexpr (sizeof...(Ts) == 1 && ((sizeof(Ts) <= kCacheLine) && ...) &&
                !kTraffic<Source>.readsByIndex) {
    if (dense && shouldStream(source, field<0>(outputs), hi - lo)) {
      return parallelFor(workers, lo, hi, RangeLoop([&](std::size_t first, std::size_t last) {
                           storeStreaming(source, field<0>(outputs).data, first, last);
                         }));
    }
  }
  parallelFor(workers, lo, hi, RangeLoop([&](std::size_t first, std::size_t last) {
                dense ? store<true>(source, outputs, first, last)
                      : store<false>(source, outputs, first, last);
              }));
}

}  // namespace skepu::detail::host
