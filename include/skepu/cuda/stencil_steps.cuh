// Several time steps of a stencil in one pass over a GPU's memory, by the plan of steps_plan.hpp.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/cuda/steps_in_line.cuh"
#include "skepu/cuda/steps_in_strip.cuh"

namespace skepu::detail::gpu {

template <int R, class Source, class Inputs, std::size_t... I, class... Ts>
void launchSteps(Workspace& workspace, const Source& source, const Inputs& inputs,
                 const Fields<std::index_sequence<I...>, Elements<Ts>...>& outputs, std::size_t lo,
                 std::size_t hi) {
  using Outputs = Record<Elements<Ts>...>;
  constexpr LaneShape kLane = StepperFor<R, Source, Inputs>::lane();
  if constexpr (kLane.steps > 1) {
    void* const origins[] = {field<I>(outputs).data...};
    const StepsPlan plan(inputs.shape, kLane, inputs.erased(), origins, lo, hi);
    if constexpr (Inputs::kRank == 1) {
      launch(lineStepsKernel<R, Source, Inputs, Outputs>, workspace,
             divideUp(plan.teams, kWarpsInBlock), source, inputs, outputs, plan);
    } else {
      using Team = TeamFor<R, Source, Inputs, Outputs>;
      constexpr int kWarps = Team::kInBlock * Team::kWarps;
      launch(stripStepsKernel<R, Source, Inputs, Outputs, kWarps * kWarp, Team::kResidentBlocks>,
             workspace, {divideUp(plan.teams, Team::kInBlock), kWarps}, source, inputs, outputs,
             plan);
    }
  } else {
    throwTooManySteps();
  }
}

template <class Source, class Inputs, class Outputs>
void stencilSteps(Workspace& workspace, const Source& source, const Inputs& inputs,
                  const Outputs& outputs, std::size_t lo, std::size_t hi) {
  const Path path = inputs.shape.innerPath;
  if (path == Path::Usual) return launchSteps<1>(workspace, source, inputs, outputs, lo, hi);
  if (path == Path::RadiusTwo) return launchSteps<2>(workspace, source, inputs, outputs, lo, hi);
  throwTooManySteps();
}

}  // namespace skepu::detail::gpu
