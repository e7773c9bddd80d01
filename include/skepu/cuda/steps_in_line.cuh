// Several time steps of a line. A warp loads its strip, advances it in registers, and stores the
// part that is still right.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/cuda/stepper.cuh"

namespace skepu::detail::gpu {

/// Loads the columns of input K from x on.
template <std::size_t K, class Steps, class Columns>
SKEPU_DETAIL_DEVICE void loadInLine(const Steps& steps, Columns& to, std::ptrdiff_t x) {
  constexpr int W = Steps::W;
  using T = typename Steps::template Element<K>;
  const Stretch plain = steps.plan.held.within({0, steps.extent(0)});
  if (plain.holds(x) && plain.holds(x + W - 1)) {
    const Elements<const T> columns{field<K>(steps.inputs.all).origin + x, 1};
    return load<W, Shape::Contiguous>(to, columns, 0, W);
  }
#pragma unroll
  for (int j = 0; j < W; ++j) to.item[j] = *steps.template slabAt<K>(x + j);
}

/// Stores those of the columns from x on that are among `own`.
template <int W, class T>
SKEPU_DETAIL_DEVICE void storeInLine(T* output, const Pack<T, W>& row, std::ptrdiff_t x,
                                     Stretch own) {
  if (own.holds(x) && own.holds(x + W - 1))
    return store<W, Shape::Contiguous>(Elements<T>{output + x, 1}, 0, W, row);
#pragma unroll
  for (int j = 0; j < W; ++j) {
    if (own.holds(x + j)) output[x + j] = row.item[j];
  }
}

template <int R, class Source, class Inputs, std::size_t... I, std::size_t... E, class Outputs>
SKEPU_DETAIL_DEVICE void advanceLine(
    const Stepper<R, Source, Inputs, std::index_sequence<I...>, std::index_sequence<E...>>& steps,
    const Outputs& outputs, std::ptrdiff_t strip) {
  using Steps = StepperFor<R, Source, Inputs>;
  constexpr int W = Steps::W, kUseful = Steps::lane().usefulColumns();
  const Stretch iterations = steps.plan.iterations;
  const std::ptrdiff_t left = iterations.lo / W * W + strip * kUseful;
  const Stretch own = iterations.within({left, left + kUseful});
  const std::ptrdiff_t x = left - Steps::lane().margin() + laneIndex() * W;
  const bool isAtEnd = !steps.isCyclic(0) && x >= 0 && (x < R || x + W + R > steps.extent(0));

  typename Steps::Row row;
  typename Steps::Others others;
  (gpu::loadInLine<I>(steps, field<I>(row), x), ...);
  (gpu::loadInLine<Steps::kFields + E>(steps, field<E>(others), x), ...);
  int counts[W];
#pragma unroll
  for (int j = 0; j < W; ++j) counts[j] = steps.stepsAt(0, x + j, own.lo, own.hi);

#pragma unroll 1
  for (int s = 0; s < steps.inputs.shape.steps; ++s) {
    typename Steps::Windows windows;
    (field<I>(windows).push(field<I>(row)), ...);
    (field<I>(windows).shuffleSides(), ...);
    if (isAtEnd) steps.foldColumns(windows, x);
#pragma unroll
    for (int j = 0; j < W; ++j) {
      if (s < counts[j]) steps.compute(row, windows, others, j, {{steps.inGrid(0, x + j)}});
    }
  }
  (gpu::storeInLine<W>(field<I>(outputs).data, field<I>(row), x, own), ...);
}

template <int R, class Source, class Inputs, class Outputs>
__global__ void __launch_bounds__(kBlock)
    lineStepsKernel(const __grid_constant__ Source source, const __grid_constant__ Inputs inputs,
                    const __grid_constant__ Outputs outputs,
                    const __grid_constant__ StepsPlan plan) {
  const std::size_t strip = std::size_t{blockIdx.x} * kWarpsInBlock + threadIdx.x / kWarp;
  beginKernel(source);
  if (strip >= plan.teams) return;
  gpu::advanceLine(StepperFor<R, Source, Inputs>{source, inputs, plan}, outputs,
                   static_cast<std::ptrdiff_t>(strip));
}

}  // namespace skepu::detail::gpu
