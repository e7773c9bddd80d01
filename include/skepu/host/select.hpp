// The host's selection: the values of the steps that pass a test, side by side.
#pragma once

#include <cstddef>
#include <span>

#include "skepu/host/evaluate.hpp"
#include "skepu/host/marks.hpp"

namespace skepu::detail::host {

/// Returns their number.
template <class T, class Values, class Test>
std::size_t select(const Team& team, const Values& values, const Test& test, T* out, std::size_t lo,
                   std::size_t hi) {
  const Team workers = team.withStack(kStackForLoop<T, Values, Test>);
  const Marks kept(workers, lo, hi, [&](std::size_t first, std::size_t count, bool* passes) {
    prefetch(test, first, count);
    generate<true>(test, first, count, [=](std::size_t i, bool value) { passes[i] = value; });
  });
  kept.forEach([&](std::span<const std::size_t> steps, std::size_t earlier) {
    T* next = out + earlier;
    for (const std::size_t step : steps) {
      generate<true>(values, step, 1,
                     [&](std::size_t, const T& value) { construct<T>(next++, value); });
    }
  });
  return kept.size();
}

}  // namespace skepu::detail::host
