#include "skepu/cuda/steps_plan.hpp"

#include <algorithm>
#include <cstdint>

#include "skepu/cuda/stencil_plan.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail::gpu {

int mostSteps(const Stencil& shape, std::span<const InputRef> inputs, std::size_t fields) {
  const bool hasKernel = shape.innerPath == Path::Usual || shape.innerPath == Path::RadiusTwo;
  if (shape.rank != 2 || !hasKernel || !isNarrow(shape, inputs)) return 1;
  int fieldWords = 0, otherWords = 0;
  for (std::size_t k = 0; k < inputs.size(); ++k)
    (k < fields ? fieldWords : otherWords) += wordsOf(inputs[k].elementSize);
  if (fieldWords == 0) return 1;
  return LaneShape(shape.innerPath == Path::Usual ? 1 : 2, fieldWords, otherWords).steps;
}

void throwTooManySteps() {
  throw Error(
      "skepu::MapOverlap: the back end was changed to a GPU during a call of iterate. Change "
      "it between calls.");
}

StepsPlan::StepsPlan(const Stencil& shape, LaneShape lane, std::span<const InputRef> inputs,
                     std::span<void* const> outputs, std::size_t lo, std::size_t hi)
    : iterations{static_cast<std::ptrdiff_t>(lo), static_cast<std::ptrdiff_t>(hi)},
      columns(static_cast<int>(shape.axes[1].extent)),
      useful(kLanesInStrip * lane.width - 2 * lane.margin()) {
  if (shape.steps > lane.steps) throwTooManySteps();
  firstRow = static_cast<int>(iterations.lo / columns);
  endRow = static_cast<int>((iterations.hi + columns - 1) / columns);
  const int halo = shape.steps * lane.radius;
  const Stretch inGrid{std::max(firstRow - halo, 0),
                       std::min<std::ptrdiff_t>(endRow + halo, shape.axes[0].extent)};
  held = inputs[0].axes[0].edge == Edge::Cyclic ? Stretch{firstRow - halo, endRow + halo} : inGrid;
  // An inner warp reads element-wise inputs while its steps fill, and loads some rows ahead.
  innerRows = {inGrid.lo + 2 * halo, inGrid.hi - halo - 2 * lane.rows()};
  innerLefts = {lane.margin(), columns - useful - lane.margin() + 1};
  if (shape.steps != lane.steps) innerRows = {};

  // Tall bands repeat less of each other's work, but there must be enough to fill the GPU twice.
  constexpr int kWarpsWanted = 4096, kTallest = 192;
  strips = static_cast<unsigned>((columns + useful - 1) / useful);
  const auto fair = static_cast<std::int64_t>(endRow - firstRow) * strips / kWarpsWanted;
  height = static_cast<int>(std::clamp<std::int64_t>(fair, std::int64_t{2} * halo, kTallest));
  bands = static_cast<unsigned>((endRow - firstRow + height - 1) / height);

  isAligned = columns % lane.width == 0;
  const auto check = [&](const void* origin) {
    isAligned &= reinterpret_cast<std::uintptr_t>(origin) % 16 == 0;
  };
  for (const InputRef& input : inputs) check(input.origin);
  for (const void* output : outputs) check(output);
}

}  // namespace skepu::detail::gpu
