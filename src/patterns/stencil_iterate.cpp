// `iterate`: a loop of time steps, as a few calls. Each is a *round* of one step or several, from
// the fields into their twins or back. A round of several steps is an ordinary call with a deeper
// halo, so devices, ranks and out-of-core pipelines need no code for it.
#include <algorithm>
#include <list>
#include <vector>

#include "exec/call/aliasing.hpp"
#include "exec/call/footprint.hpp"
#include "exec/call/layout.hpp"
#include "exec/call/record.hpp"
#include "exec/select/choose.hpp"
#include "memory/borrowed.hpp"
#include "memory/twin.hpp"
#include "patterns/stencil_layout.hpp"
#include "patterns/stencil_tasks.hpp"
#include "skepu/cuda/steps_plan.hpp"
#include "tune/calls/rounds.hpp"

namespace skepu::detail {
namespace {

void checkIterable(const StencilCall& stencil, long long steps) {
  const Call& call = stencil.call;
  if (steps < 0) refuse(call.settings, "iterate was given ", steps, " steps. Pass 0 or more.");
  for (const Axis& axis : std::span(stencil.shape.axes, stencil.shape.rank)) {
    if (axis.stride == 1 && axis.refinement == 1) continue;
    refuse(call.settings, "iterate keeps each field's shape, but the stencil has ",
           axis.stride != 1 ? "stride " : "refinement ", axis.stride * axis.refinement,
           ". Set that to 1.");
  }
  for (Operand& field : call.operands.first(stencil.outputs)) {
    for (Operand other : call.operands.subspan(2 * stencil.outputs)) {
      other.role = Role::Side;  // So that even the same elements count as shared.
      other.needsCopy = false;
      separate(call, field, other);
      if (!other.needsCopy) continue;
      refuse(
          call.settings, "iterate changes its field ", field.argument,
          ", which is also an element-wise input or a proxy. Read it through its region, or pass "
          "a copy.");
    }
  }
}

/// The most steps that a round can take. If that is 1, `why` says so for `explain`.
struct DepthLimit {
  int steps;
  const char* why = nullptr;
};

#define SKEPU_DETAIL_ONE_STEP "iterate takes one step in each pass over memory, since "

DepthLimit depthLimitOf(const StencilCall& stencil) {
  const Call& call = stencil.call;
  const Stencil& shape = stencil.shape;
  if (call.settings.options.isChecked) return {1, SKEPU_DETAIL_ONE_STEP "SKEPU_CHECKED is on."};
  if (shape.rank == 4) return {1, SKEPU_DETAIL_ONE_STEP "the grid has four dimensions."};
  if (!shape.axes[0].givesColour || !shape.axes[shape.rank - 1].givesColour)
    return {1, SKEPU_DETAIL_ONE_STEP "its Region1D lies in a matrix."};
  const auto isLine = [](const Operand& any) { return isProxy(any) && any.role != Role::Whole; };
  if (std::ranges::any_of(call.operands, isLine))
    return {1, SKEPU_DETAIL_ONE_STEP "the function takes a MatRow or a MatCol."};
  std::vector<InputRef> inputs;
  for (std::size_t k = 0; k < stencil.inputs.size(); ++k) {
    const InputAxis* axes = stencil.inputs[k].axes;
    inputs.push_back(
        {nullptr, nullptr, nullptr, axes, stateOf(stencil.operandOfInput(k)).elementSize()});
    for (int d = 0; d < shape.rank && k < stencil.outputs; ++d) {
      if ((axes[d].edge == Edge::Cyclic) != (inputs[0].axes[d].edge == Edge::Cyclic))
        return {1, SKEPU_DETAIL_ONE_STEP "only some of the fields are cyclic."};
    }
  }
  const int onHost = host::mostSteps(shape, inputs, stencil.outputs);
  if (onHost == 1)
    return {1, SKEPU_DETAIL_ONE_STEP "the radius is large for this grid and these elements."};
  if (!mayRunOnDevices(call, Form::Map)) return {onHost};
  return {std::min(onHost, gpu::mostSteps(shape, inputs, stencil.outputs)), SKEPU_DETAIL_ONE_STEP
          "the call may run on a GPU. That takes several only with radius 1 or 2 throughout, "
          "and with as few bytes of fields as fit its registers."};
}

/// Null unless every step must leave its results in the fields themselves.
const char* whyStepsAreInPlace(const StencilCall& stencil) {
  const std::span operands = stencil.call.operands;
  if (stencil.update != UpdateMode::Normal) return SKEPU_DETAIL_ONE_STEP "it updates by colours.";
  if (std::ranges::any_of(operands, &Operand::block))
    return SKEPU_DETAIL_ONE_STEP "an argument is a block.";
  if (std::ranges::any_of(operands.first(stencil.outputs), &Operand::needsCopy))
    return SKEPU_DETAIL_ONE_STEP "the function has captured a field.";
  return nullptr;
}

/// A loop in progress.
class TimeLoop {
 public:
  TimeLoop(StencilCall& stencil, ComputeStencil compute)
      : stencil_(stencil),
        call_(stencil.call),
        tasks_(stencil, compute),
        operands_(call_.operands.begin(), call_.operands.end()),
        inputs_(stencil.inputs.begin(), stencil.inputs.end()),
        readsInStep_(call_.readsInCall) {
    for (const Operand& field : fields()) twins_.emplace_back(*field.buffer);
  }

  /// After a failure too, the fields hold the last step that was completed, if they can.
  void run(std::size_t steps) {
    try {
      runRounds(steps);
    } catch (...) {
      try {
        moveBack();
      } catch (const std::exception&) {
        // The first exception is the one to report.
      }
      throw;
    }
    moveBack();
  }

 private:
  std::span<const Operand> fields() const { return std::span(operands_).first(stencil_.outputs); }
  /// An operand refers to any buffer as const, but these are outputs.
  static Buffer& bufferOf(const Operand& field) { return const_cast<Buffer&>(*field.buffer); }

  void runRounds(std::size_t steps) {
    const DepthLimit limit = depthLimitOf(stencil_);
    const int deepest = static_cast<int>(std::min<std::size_t>(limit.steps, steps));
    Rounds rounds(call_, deepest);
    const CallRecord record(call_.settings);
    record.setRemark({limit.steps == 1 ? limit.why : nullptr});
    int depth = 1;
    try {
      while (steps != 0) {
        steps -= rounds.runNext(steps, [&](int chosen) { runRound(depth = chosen); });
      }
    } catch (const OutOfDeviceMemory&) {
      if (depth == 1) throw;
      record.setRemark({SKEPU_DETAIL_ONE_STEP "a device lacks the memory for a deeper halo."});
      if (skipsBorder()) forEachField([&](Buffer& now, Buffer& next) { next = now; });
      haveTwinsValues_ = true;
      for (; steps != 0; --steps) runRound(1);
      return;
    }
    if (rounds.deepest() == 1) return;
    const auto settled = static_cast<std::size_t>(rounds.settledDepth());
    record.setRemark(
        {settled == 0 ? "iterate is still measuring how many steps a pass over memory should take."
         : settled == 1 ? SKEPU_DETAIL_ONE_STEP "that has proved quickest."
                        : "iterate takes # steps in each pass over memory.",
         settled});
  }

  bool skipsBorder() const { return fields().front().oldValues == OldValues::PartlyKept; }

  /// Calls `visit(now, next)` with the buffers that hold each field's present and next values.
  template <class Visit>
  void forEachField(const Visit& visit) {
    const Operand* field = fields().data();
    for (Twin& twin : twins_) {
      Buffer& own = bufferOf(*field++);
      areInTwins_ ? visit(twin.buffer, own) : visit(own, twin.buffer);
    }
  }

  void runRound(int depth) {
    // A round of several steps copies the border that no step computes. A single step leaves it.
    if (depth == 1 && skipsBorder() && !haveTwinsValues_) {
      for (const Operand& field : fields()) takeFromProgram(stateOf(field));
      for (Twin& twin : twins_) twin.copyValues({0, twin.buffer.size()});
    }
    layOutRound(depth);
    runStencilTasks(stencil_, tasks_);
    tasks_.checksSeveralSteps = false;
    haveTwinsValues_ = true;
    areInTwins_ = !areInTwins_;
  }

  void layOutRound(int depth) {
    std::ranges::copy(operands_, call_.operands.begin());
    std::ranges::copy(inputs_, stencil_.inputs.begin());
    std::size_t k = 0;
    forEachField([&](Buffer& now, Buffer& next) {
      call_.operands[k].buffer = &next;
      if (depth > 1) call_.operands[k].oldValues = OldValues::Replaced;
      stencil_.operandOfInput(k).buffer = &now;
      stencil_.operandOfInput(k++).needsCopy = false;
    });
    stencil_.shape.steps = depth;
    call_.readsInCall = (1 + readsInStep_) * static_cast<std::size_t>(depth) - 1;
    call_.expressions = depth > 1 ? "several steps" : nullptr;  // `Auto` times those apart.
    if (depth == 1) return;
    const auto reachOf = [](const InputLayout& input) { return input.axes[0].reach; };
    const std::ptrdiff_t halo =
        std::ptrdiff_t{depth} * reachOf(std::ranges::max(inputs_, {}, reachOf));
    for (k = 0; k < inputs_.size(); ++k) {
      for (int d = 0; d < stencil_.shape.rank; ++d) {
        if (inputs_[0].axes[d].edge == Edge::Cyclic)
          stencil_.inputs[k].axes[d].setEdge(Edge::Cyclic);
      }
      giveHalo(stencil_, k, {halo, halo});
    }
  }

  void moveBack() {
    if (!areInTwins_) return;
    const Operand* field = fields().data();
    for (Twin& twin : twins_) twin.moveValuesTo(bufferOf(*field++));
  }

  StencilCall& stencil_;
  Call& call_;
  StencilTasks tasks_;
  // These three are as for one step in place.
  const std::vector<Operand> operands_;
  const std::vector<InputLayout> inputs_;
  const std::size_t readsInStep_;
  std::list<Twin> twins_;
  bool areInTwins_ = false, haveTwinsValues_ = false;
};

}  // namespace

void iterateStencil(StencilCall& stencil, long long steps, ComputeStencil compute) {
  checkIterable(stencil, steps);
  if (steps == 0) return;
  if (stencil.call.iterations == 0) return driveStencil(stencil, compute);
  const char* whyInPlace = whyStepsAreInPlace(stencil);
  if (whyInPlace == nullptr) return TimeLoop(stencil, compute).run(static_cast<std::size_t>(steps));
  for (; steps != 0; --steps) driveStencil(stencil, compute);
  CallRecord(stencil.call.settings).setRemark({whyInPlace});
}

#undef SKEPU_DETAIL_ONE_STEP

}  // namespace skepu::detail
