#include "skepu/cuda/steps_plan.hpp"

#include <algorithm>
#include <cstdint>

#include "skepu/cuda/stencil_plan.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail::gpu {
namespace {

/// The pieces of `length` that cover `whole`, and at least one.
unsigned piecesOf(std::ptrdiff_t whole, int length) {
  return static_cast<unsigned>(std::max<std::ptrdiff_t>((whole + length - 1) / length, 1));
}

bool isAlignedForWords(const void* origin) {
  return reinterpret_cast<std::uintptr_t>(origin) % 16 == 0;
}

}  // namespace

int mostSteps(const Stencil& shape, std::span<const InputRef> inputs, std::size_t fields) {
  const bool hasKernel = shape.innerPath == Path::Usual || shape.innerPath == Path::RadiusTwo;
  if (!hasKernel || !isNarrow(shape, inputs)) return 1;
  int fieldWords = wordsOf(inputs[0].elementSize), otherWords = 0;
  for (std::size_t k = 1; k < inputs.size(); ++k)
    (k < fields ? fieldWords : otherWords) += wordsOf(inputs[k].elementSize);
  return LaneShape(shape.rank, shape.innerPath == Path::Usual ? 1 : 2, fieldWords, otherWords)
      .steps;
}

void throwTooManySteps() {
  throw Error(
      "skepu::MapOverlap: the back end was changed to a GPU during a call of iterate. Change "
      "it between calls.");
}

StepsPlan::StepsPlan(const Stencil& shape, LaneShape lane, std::span<const InputRef> inputs,
                     std::span<void* const> outputs, std::size_t lo, std::size_t hi)
    : iterations{static_cast<std::ptrdiff_t>(lo), static_cast<std::ptrdiff_t>(hi)} {
  if (shape.steps > lane.steps) throwTooManySteps();
  const Axis& outer = shape.axes[0];
  const Stretch rows = shape.slabsTouchedBy(iterations);
  const int halo = shape.steps * lane.radius;
  const Stretch needed{rows.lo - halo, rows.hi + halo}, inGrid = needed.within({0, outer.extent});
  held = inputs[0].axes[0].edge == Edge::Cyclic ? needed : inGrid;
  if (shape.rank == 1) {
    teams = piecesOf(rows.length() + rows.lo % lane.width, lane.usefulColumns());
    return;
  }

  firstRow = static_cast<int>(rows.lo);
  endRow = static_cast<int>(rows.hi);
  wholeRows = shape.slabsCoveredBy(iterations);
  // An inner team reads element-wise inputs while its steps fill, and loads some rows ahead.
  if (shape.steps == lane.steps)
    innerRows = {inGrid.lo + 2 * halo, inGrid.hi - halo - 2 * lane.rows()};
  cutIntoParts(shape, lane, inputs[0].axes[1].edge == Edge::Cyclic);
  teams = std::size_t{bands} * strips * layers;
  isAligned = columns % lane.width == 0 && std::ranges::all_of(outputs, isAlignedForWords) &&
              std::ranges::all_of(inputs, isAlignedForWords, &InputRef::origin);
}

void StepsPlan::cutIntoParts(const Stencil& shape, LaneShape lane, bool areColumnsCyclic) {
  const int margin = lane.margin(), useful = lane.usefulColumns();
  columns = static_cast<int>(shape.axes[1].extent);
  // The callers keep a halo within half of each extent.
  // An edge that does not wrap round needs no margin. It lies at the side of a strip, where only
  // one member has to apply the edge mode, and the other strips' outputs stay a halo away from it.
  const int outside = areColumnsCyclic ? margin : 0;
  firstColumn = -outside;
  lastColumn = columns + outside - useful - 2 * margin;
  strips = 1 + piecesOf(lastColumn - firstColumn, useful);
  lastLeft = std::min(firstColumn + static_cast<int>(strips - 1) * useful + margin,
                      columns - shape.steps * lane.radius);
  sideStrips = std::min(strips, areColumnsCyclic ? 3U : 2U);
  if (shape.rank == 3) layers = piecesOf(shape.axes[2].extent, lane.usefulLanes());

  // Tall bands repeat less of each other's work, but there must be enough to fill the GPU a few
  // times.
  const int teamsWanted = shape.rank == 2 ? 8192 : 1400, rows = endRow - firstRow;
  constexpr int kTallest = 160;
  const std::int64_t fair = std::int64_t{rows} * strips * layers / teamsWanted;
  const std::int64_t shortest = std::int64_t{2} * shape.steps * lane.radius;
  bands = piecesOf(rows, static_cast<int>(std::clamp<std::int64_t>(fair, shortest, kTallest)));
  height = static_cast<int>(piecesOf(rows, static_cast<int>(bands)));
}

}  // namespace skepu::detail::gpu
