// Several time steps of a stencil in one pass over memory, on the host. A thread copies a tile of
// the grid, with a halo for all the steps, into its own cache. It advances the tile there, by the
// inner loop of a single step, and copies it out.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "skepu/host/stencil.hpp"

namespace skepu::detail::host {

/// The most steps that one pass should take, if the first `fields` of the inputs advance. It is 1
/// unless the halo of two steps is small beside a tile, and beside the grid.
int mostSteps(const Stencil& shape, std::span<const InputRef> inputs, std::size_t fields);

/// Some rows of one step in a tile. They follow each other on the last axis but one.
struct TileRows {
  Strip first;
  std::ptrdiff_t count;
  std::ptrdiff_t pitch;       ///< Between the rows of the results.
  const PaddedTile* inputs;   ///< One for each.
  std::byte* const* results;  ///< For each field, those of the first row.
};

/// Computes the iterations [lo, hi) of `shape.steps` steps into `outputs`. `compute` does the
/// arithmetic.
void forEachTile(const Team& team, const Stencil& shape, std::span<const InputRef> inputs,
                 std::span<void* const> outputs, std::size_t lo, std::size_t hi,
                 FunctionRef<void(const TileRows&)> compute);

template <class Source, class Inputs, std::size_t... I, class... Ts>
void stencilSteps(const Team& team, const Source& source, const Inputs& inputs,
                  const Fields<std::index_sequence<I...>, Elements<Ts>...>& outputs, std::size_t lo,
                  std::size_t hi) {
  const auto compute = [&](const TileRows& rows) {
    const Inputs tiles = withTiles(inputs, rows.inputs, Inputs::kCount);
    const auto fill = [&]<Path P>() {
      vectorised(
          [&](auto*... out) {
            Strip strip = rows.first;
            for (std::ptrdiff_t row = 0; row < rows.count; ++row) {
              fillStrip<P>(source, tiles, strip, strip.inner, (out + row * rows.pitch)...);
              ++strip.first.x[larger(Inputs::kRank - 2, 0)];
            }
          },
          reinterpret_cast<Ts*>(rows.results[I])...);
    };
    const Path path = inputs.shape.innerPath;
    path == Path::Usual       ? fill.template operator()<Path::Usual>()
    : path == Path::RadiusTwo ? fill.template operator()<Path::RadiusTwo>()
                              : fill.template operator()<Path::Dense>();
  };
  void* const origins[] = {field<I>(outputs).data...};
  forEachTile(team.withStack(kStackForStencil<Source, Inputs, Record<Elements<Ts>...>>),
              inputs.shape, inputs.erased(), origins, lo, hi, compute);
}

}  // namespace skepu::detail::host
