// Running a stencil. Its input is an operand like any other, whose footprint has a halo, but for
// one thing that depends on how the call is split: it may wrap round to an end which another place
// holds.
#include "skepu/exec/stencil.hpp"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <vector>

#include "exec/dispatch.hpp"
#include "exec/execution.hpp"
#include "exec/footprint.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

/// The outputs of one colour, or all of them.
class Pass {
 public:
  Pass(const Call& call, const Choice& choice, std::size_t input, const Stencil& shape,
       StencilCall::Compute compute)
      : call_(call), choice_(choice), input_(input), shape_(shape), compute_(compute) {}

  void run() {
    // On the host, a cyclic input is at hand.
    const auto compute = [&](const Share& share) { compute_(share, shape_); };
    if (runInPlace(call_, choice_, compute)) return;
    operands_.reserve(call_.operands.size() + 1);
    operands_.assign(call_.operands.begin(), call_.operands.end());
    call_.operands = operands_;
    const Parts parts = split(call_, choice_);
    if (!parts.empty() && input().footprint.width != 0) prepareInput(parts);

    Execution execution(call_, choice_, parts);
    execution.report();
    execution.run([&](const Share& share, std::size_t) {
      if (seam_.size() != 0) shape_.seam = share.origins[operands_.size() - 1];
      compute(share);
    });
  }

 private:
  Operand& input() const { return call_.operands[input_]; }

  void prepareInput(const Parts& parts) {
    const auto [last, first] = farEndsOf(input().footprint, call_.lo(), call_.hi());
    if (shape_.axes[0].edge != Edge::Cyclic || (last.empty() && first.empty())) return;

    const Operand sliced = input();
    input().role = Role::Side;
    input().footprint = {0, 0, sliced.buffer->size()};
    const std::size_t wrapped = last.size() + first.size();
    const bool isAllHere = parts.size() == 1 && !call_.isShared() && fits(call_, parts);
    if (wrapped >= sliced.buffer->size() || isAllHere) return;
    input() = sliced;
    addSeam(last, first);
    shape_.slabsBeforeSeam = static_cast<std::ptrdiff_t>(last.size() / sliced.footprint.halo->slab);
  }

  /// A place holds one interval of a container, so the far ends go into a small one of their own.
  void addSeam(Interval last, Interval first) {
    const auto source = stateOf(input()).inspect();
    seam_ = Buffer::uninitialised(last.size() + first.size(), source->elementSize());
    auto* to = static_cast<std::byte*>(seam_.onHost(HostAccess::Write));
    for (const Interval end : {last, first}) {
      if (end.empty()) continue;
      source->checkNotLost(end);
      source->readInto(to, end);
      to += source->bytes(end);
    }
    Operand seam = input();
    seam.buffer = &seam_;
    seam.role = Role::Side;
    seam.needsCopy = false;
    seam.footprint = {0, 0, seam_.size()};
    operands_.push_back(seam);
    call_.operands = operands_;
  }

  Call call_;
  const Choice& choice_;
  std::size_t input_;
  Stencil shape_;
  StencilCall::Compute compute_;
  Buffer seam_;
  alignas(Operand) std::array<std::byte, 16 * sizeof(Operand)> arena_;
  std::pmr::monotonic_buffer_resource memory_{arena_.data(), arena_.size()};
  std::pmr::vector<Operand> operands_{&memory_};
};

}  // namespace

void StencilCall::execute(Compute compute) const {
  Stencil shape = shape_;
  // A sample of the tuner has only the first slabs. It takes as long without the far end.
  if (call_.settings.tuning != nullptr && shape.axes[0].edge == Edge::Cyclic) {
    shape.axes[0].edge = Edge::Duplicate;
  }
  const auto runPass = [&](const Call& call, const Choice& choice) {
    Pass(call, choice, input_, shape, compute).run();
  };
  const auto forEachColour = [&](const Call& call, const auto& run) {
    shape.colour = update_ == UpdateMode::Normal  ? Stencil::kNoColour
                   : update_ == UpdateMode::Black ? Stencil::kBlack
                                                  : Stencil::kRed;
    run();
    shape.colour = Stencil::kBlack;
    try {
      if (update_ == UpdateMode::RedBlack) run();
    } catch (...) {
      markOutputsLost(call);  // They are half done.
      throw;
    }
  };
  dispatch(
      call_, Form::Map,
      [&](const Call& call, const Choice& choice) {
        forEachColour(call, [&] { runPass(call, choice); });
      },
      // The second colour needs the halos of the first.
      [&] { forEachColour(call_, [&] { runOverRanks(call_, Form::Map, runPass); }); });
}

}  // namespace skepu::detail
