// The stencil pattern: each iteration stores the result of a function on regions of the inputs, or
// on a pool.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "skepu/core/stencil.hpp"
#include "skepu/host/stencil.hpp"
#include "skepu/host/stencil_steps.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/stencil.cuh"
#include "skepu/cuda/stencil_steps.cuh"
#endif

namespace skepu::detail {

/// The values given to the setters for one region, or for the pool.
struct RegionSettings {
  int reach[4] = {1, 1, 1, 1};
  Edge edge[4] = {Edge::Duplicate, Edge::Duplicate, Edge::Duplicate, Edge::Duplicate};
};

/// The values given to the other setters of a MapOverlap or a MapPool.
struct StencilSettings {
  bool isPool;
  int rank;  ///< Of the regions or the pool.
  int stride[4] = {1, 1, 1, 1};
  int refinement[4] = {1, 1, 1, 1};
  Overlap overlap = Overlap::RowWise;
  UpdateMode update = UpdateMode::Normal;

  /// An extent of the region's input that suits an output of `out` > 0 on this axis.
  std::size_t inputFor(const RegionSettings& region, int axis, std::size_t out) const;
};

/// Stores the `count` values of a setter at `to`, or its one value for all four axes. Throws
/// ShapeError, and stores none, for a value below `least` or beyond an `int`.
void setForAxes(const Settings& settings, const char* setter, int least, const long long* values,
                std::size_t count, int* to);

/// The geometry of one input of a call. Its operand's footprint refers to `halo`.
struct InputLayout {
  InputAxis axes[4];
  Halo halo;
  const void* wrapHalo;  ///< See InputRef.
};

/// Hashes of the radii, with the magnitudes of the integer uniforms, within which one function has
/// stayed on a device. A call with any other waits for its first output, so that it can throw.
/// Threads share this with no lock.
struct ProvenRadii {
  std::uint64_t hashes[8];
};

/// A stencil's call. Its operands are the outputs, the inputs of the regions, the element-wise
/// inputs, and the proxies.
struct StencilCall {
  StencilCall(Call& untyped, std::size_t outputCount, std::span<const RegionSettings> ofRegions,
              std::span<InputLayout> layouts, ProvenRadii& ofFunction)
      : call(untyped),
        outputs(outputCount),
        regions(ofRegions),
        inputs(layouts),
        proven(ofFunction) {}

  Operand& operandOfInput(std::size_t k) const { return call.operands[outputs + k]; }

  Call& call;
  std::size_t outputs;
  std::span<const RegionSettings> regions;
  std::span<InputLayout> inputs;
  ProvenRadii& proven;
  Stencil shape;
  UpdateMode update = UpdateMode::Normal;
};

/// Checks the operands, throws ShapeError if they do not fit, and otherwise completes the call.
void layOutStencil(StencilCall& stencil, const StencilSettings& settings);

/// The same for an expression, whose first field stands for the output.
void layOutStencilExpression(StencilCall& stencil, const StencilSettings& settings);
/// Gives an input of such an expression its footprint in `call`. Throws ShapeError if its extents
/// are no longer those of `layout`.
void layOutFusedInput(const Call& call, const Stencil& shape, const InputLayout& layout,
                      Operand& input);

/// Computes a task by the primitive of its side, with the inputs' present layouts. The last
/// argument is for `StencilInputs::report`.
using ComputeStencil = FunctionRef<void(const Task&, const Stencil&, ViolationRecord*)>;

/// Runs the call, in one pass for each colour.
void driveStencil(const StencilCall& stencil, ComputeStencil compute);
/// Advances the fields of a call whose outputs are also the inputs of its regions.
void iterateStencil(StencilCall& stencil, long long steps, ComputeStencil compute);

/// The parameters of a stencil's function, which takes `Regions` views of `Rank` dimensions and
/// then `Arity` element-wise values.
template <class F, std::size_t Regions, int Arity, int Rank>
struct StencilParameters : ParametersOfRank<F, static_cast<int>(Regions) + Arity, Rank> {
  static constexpr std::size_t kRegions = Regions;
};

/// The typed inputs of a call in `Rank` dimensions. `Args` are its arguments after `Outputs`
/// outputs. The types are results of functions, and not aliases: nvcc may spell a kernel's argument
/// by an alias, and cannot if that mentions a host lambda.
template <class Params, int Rank, std::size_t Outputs, class... Args>
class TypedInputs {
  using Numbers = std::make_index_sequence<Params::kElementwise>;

  template <std::size_t K>
  static auto input() {
    using Parameter = std::remove_cvref_t<typename Params::template ForArgument<K>>;
    using Element = ElementOf<std::tuple_element_t<Outputs + K, std::tuple<Args...>>>;
    if constexpr (K < Params::kRegions) {
      return static_cast<RegionInput<Parameter, Rank>*>(nullptr);
    } else {
      return static_cast<ElementwiseInput<Element, Rank>*>(nullptr);
    }
  }
  template <int Along, class... Inputs>
  static auto joined(Inputs*...) {
    return StencilInputs<Rank, Along, Params::kRegions, Record<Inputs...>>();
  }
  template <int Along, std::size_t... K>
  static auto all(std::index_sequence<K...>) {
    return joined<Along>(input<K>()...);
  }

 public:
  /// With no addresses and no geometry yet.
  template <int Along>
  static auto all() {
    return all<Along>(Numbers{});
  }

  /// `operands` and `origins` begin with those of the first input.
  template <class Inputs, class Pads>
  static void describe(Inputs& inputs, const InputLayout* layouts, const Pads& pads,
                       const Operand* operands, void* const* origins) {
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      (describeOne<K>(field<K>(inputs.all), layouts[K], pads, operands[K], origins[K]), ...);
    }
    (Numbers{});
  }

 private:
  template <std::size_t K, class Input, class Pads>
  static void describeOne(Input& input, const InputLayout& layout,
                          [[maybe_unused]] const Pads& pads,
                          [[maybe_unused]] const Operand& operand, const void* origin) {
    using T = typename Input::T;
    input.origin = static_cast<const T*>(origin);
    input.wrapHalo = static_cast<const T*>(layout.wrapHalo);
    for (int d = 0; d < Rank; ++d) input.axes[d] = layout.axes[d];
    if constexpr (K < Params::kRegions) {
      construct<T>(input.pad.item, field<K>(pads).item[0]);
    } else if (operand.block != nullptr) {
      input.origin += operand.block->first();
      for (InputAxis& axis : input.axes) axis.anchor = 0;
    }
  }
};

inline namespace SKEPU_DETAIL_COMPILER {

/// One call of a stencil, with its types. `Args` are the outputs, and then the other arguments.
template <class Params, class F, class Pads, class... Args>
class BoundStencil {
  static constexpr std::size_t kOutputs = kComponents<typename Params::Result>;
  static constexpr std::size_t kRegions = Params::kRegions, kInputs = Params::kElementwise;
  using Bound = Binding<Params, kOutputs, Args...>;
  static constexpr int kRank = Bound::kDimensions;
  using Typed = TypedInputs<Params, kRank, kOutputs, Args...>;

  // The limit on a kernel's arguments leaves some space for the library's own.
  static constexpr std::size_t kOwnBytes =
      larger<std::size_t>(sizeof(Typed::template all<0>()), 6144) - 6144;
  static constexpr GpuSupport kSupport =
      Bound::kSupport | supportFor<Bound::kUniformBytes + kOwnBytes, F>();
  static constexpr bool kMayTakeSeveralSteps = Params::kFixedRank == kRank && kRank < 4 &&
                                               !SKEPU_DETAIL_IS_CHECKED && !(kIsBlock<Args> || ...);

 public:
  BoundStencil(const Settings& settings, const F& function, const StencilSettings& stencil,
               const RegionSettings* regions, const Pads& pads, Args&... args)
      : function_(function),
        pads_(pads),
        bound_(settings, kSupport, addressesOf(args...)),
        call_(bound_.call(), kOutputs, {regions, kRegions}, layouts_, proven) {
    bound_.call().needsOldOutputs = kMayHoldContainers<F>;
    noteAddresses(bound_.call(), function);
    layOutStencil(call_, stencil);
  }

  void run() {
    driveStencil(call_, [&](const Task& task, const Stencil& shape, ViolationRecord* report) {
      oneStep(task, shape, report);
    });
  }

  void iterate(long long steps) {
    iterateStencil(
        call_, steps, [&](const Task& task, const Stencil& shape, ViolationRecord* report) {
          if constexpr (kMayTakeSeveralSteps) {
            if (shape.steps > 1) {
              return compute<0>(SKEPU_DETAIL_PRIMITIVE(host::stencilSteps, gpu::stencilSteps), task,
                                shape, report);
            }
          }
          oneStep(task, shape, report);
        });
  }

 private:
  void oneStep(const Task& task, const Stencil& shape, ViolationRecord* report) const {
    const auto primitive = SKEPU_DETAIL_PRIMITIVE(host::stencil, gpu::stencil);
    shape.along == 0 ? compute<0>(primitive, task, shape, report)
                     : compute<kRank - Params::kFixedRank>(primitive, task, shape, report);
  }

  template <int Along, class Primitive>
  void compute(const Primitive& primitive, const Task& task, const Stencil& shape,
               ViolationRecord* report) const {
    decltype(Typed::template all<Along>()) inputs;
    inputs.shape = shape;
    inputs.report = report;
    Typed::describe(inputs, layouts_, pads_, &call_.operandOfInput(0), task.origins + kOutputs);
    launch<kSupport>(task, primitive, [&](auto side) {
      return argumentsOf(side.source(bound_, function_), inputs, bound_.outputs(task), task.lo,
                         task.hi);
    });
  }

  static inline constinit ProvenRadii proven{};

  const F& function_;
  const Pads& pads_;
  Bound bound_;
  InputLayout layouts_[kInputs];
  StencilCall call_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
