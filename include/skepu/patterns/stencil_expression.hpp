// StencilExpression: a deferred call of a stencil, which another call evaluates in its own pass.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/bind/expression.hpp"
#include "skepu/host/stencil_values.hpp"
#include "skepu/patterns/stencil.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/stencil_values.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// What a stencil's `lazy` returns: the Expression `Arguments`, which keeps the function and its
/// arguments, with the stencil's geometry. Its first operand only gives it the shape of the first
/// field, and touches no element. The operands of `Arguments` follow.
template <class Params, class Arguments, class Typed, class Pads>
class StencilExpression : public ExpressionTag {
  static constexpr std::size_t kInputs = Params::kElementwise;

 public:
  using value_type = typename Arguments::value_type;

  static constexpr int kDimensions = Arguments::kDimensions;
  static constexpr std::size_t kOperands = 1 + Arguments::kOperands;
  static constexpr Demands kDemands =
      Arguments::kDemands + Demands{sizeof(Typed::template all<0>())};

  /// Throws ShapeError if the fields do not fit each other, or the settings an expression.
  StencilExpression(Arguments arguments, const Settings& settings, const StencilSettings& stencil,
                    const RegionSettings* regions, const Pads& pads)
      : arguments_(std::move(arguments)), pads_(pads) {
    Operand operands[kOperands] = {firstOperand(1)};
    bindRest(operands, {0, 1});
    for (std::size_t k = 0; k < kInputs; ++k) operands[1 + k].argument = static_cast<int>(1 + k);
    for (Operand& operand : operands) operand.isFused = false;
    Call call(settings, GpuSupport::Ready, {operands, 1 + kInputs}, {kDimensions});
    ProvenRadii unused{};
    StencilCall laidOut(call, 1, {regions, Params::kRegions}, layouts_, unused);
    layOutStencilExpression(laidOut, stencil);
    shape_ = laidOut.shape;
  }

  bool hasEndedInput() const { return arguments_.hasEndedInput(); }
  void noteAddresses(Call& call) const { arguments_.noteAddresses(call); }

  Operand firstOperand(int argument) const {
    Operand shape = arguments_.firstOperand(argument);
    shape.role = Role::Element;
    return shape;
  }

  void bindRest(Operand* operands, SlotPositions at) const {
    operands[at.rest] = arguments_.firstOperand(operands[at.first].argument);
    arguments_.bindRest(operands, at.from(1));
  }

  void layOutRest(const Call& call, Operand* operands, SlotPositions at) const {
    operands[at.first].footprint.width = 0;
    for (std::size_t k = 0; k < kInputs; ++k)
      layOutFusedInput(call, shape_, layouts_[k], operands[at.rest + k]);
    arguments_.layOutRest(call, operands, at.from(1));
  }

  template <bool OnGpu>
  auto source(const Task& task, const Operand* operands, SlotPositions at) const {
    auto values = stencilValues(arguments_.template source<OnGpu>(task, operands, at.from(1)),
                                Typed::template all<0>());
    values.inputs.shape = shape_;
    Typed::describe(values.inputs, layouts_, pads_, operands + at.rest, task.origins + at.rest);
    for (int d = 0; d < kDimensions; ++d)
      values.extents[d] = WideDivisor(static_cast<std::size_t>(shape_.axes[d].extent));
    if constexpr (OnGpu) {
      return values;
    } else {
      return host::buffered(values);
    }
  }

 private:
  Arguments arguments_;
  Pads pads_;
  InputLayout layouts_[kInputs];
  Stencil shape_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
