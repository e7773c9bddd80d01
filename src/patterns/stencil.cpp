// Running a stencil. Its input is an operand like any other, whose footprint has a halo, but for
// one thing that depends on how the call is split: it may wrap round to an end which another device
// or rank holds.
#include "skepu/patterns/stencil.hpp"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <vector>

#include "exec/call/footprint.hpp"
#include "exec/driver.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

/// One pass, over devices or with data to move. It adds the wrap-around halo to the operands.
class ScheduledPass {
 public:
  ScheduledPass(const Call& call, const Choice& choice, std::size_t input, const Stencil& shape,
                StencilCall::Compute compute)
      : call_(call), choice_(choice), input_(input), shape_(shape), compute_(compute) {}

  void run() {
    operands_.reserve(call_.operands.size() + 1);
    operands_.assign(call_.operands.begin(), call_.operands.end());
    call_.operands = operands_;
    const Partitions partitions = split(call_, choice_);
    if (!partitions.empty() && input().footprint.width != 0) prepareInput(partitions);

    Execution execution(call_, choice_, partitions);
    execution.report();
    execution.run([&](const Task& task, std::size_t) {
      if (wrapHalo_.size() != 0) shape_.wrapHalo = task.origins[operands_.size() - 1];
      compute_(task, shape_);
    });
  }

 private:
  Operand& input() const { return call_.operands[input_]; }

  void prepareInput(const Partitions& partitions) {
    const auto [last, first] = farEndsOf(input().footprint, call_.lo(), call_.hi());
    if (shape_.axes[0].edge != Edge::Cyclic || (last.empty() && first.empty())) return;

    const Operand sliced = input();
    input().role = Role::Side;
    input().footprint = {0, 0, sliced.buffer->size()};
    const std::size_t wrapped = last.size() + first.size();
    const bool isAllHere = partitions.size() == 1 && !call_.isShared() && fits(call_, partitions);
    if (wrapped >= sliced.buffer->size() || isAllHere) return;
    input() = sliced;
    addWrapHalo(last, first);
    shape_.slabsBeforeWrap = static_cast<std::ptrdiff_t>(last.size() / sliced.footprint.halo->slab);
  }

  /// A device or a rank holds one interval of a container, so the wrap-around halo goes into a
  /// small buffer of its own.
  void addWrapHalo(Interval last, Interval first) {
    const auto source = stateOf(input()).inspect();
    wrapHalo_ = Buffer::uninitialised(last.size() + first.size(), source->elementSize());
    auto* to = static_cast<std::byte*>(wrapHalo_.onHost(HostAccess::Write));
    for (const Interval end : {last, first}) {
      if (end.empty()) continue;
      source->checkNotLost(end);
      source->readInto(to, end);
      to += source->bytes(end);
    }
    Operand wrapHalo = input();
    wrapHalo.buffer = &wrapHalo_;
    wrapHalo.role = Role::Side;
    wrapHalo.needsCopy = false;
    wrapHalo.footprint = {0, 0, wrapHalo_.size()};
    operands_.push_back(wrapHalo);
    call_.operands = operands_;
  }

  Call call_;
  const Choice& choice_;
  std::size_t input_;
  Stencil shape_;
  StencilCall::Compute compute_;
  Buffer wrapHalo_;
  alignas(Operand) std::array<std::byte, 16 * sizeof(Operand)> arena_;
  std::pmr::monotonic_buffer_resource memory_{arena_.data(), arena_.size()};
  std::pmr::vector<Operand> operands_{&memory_};
};

/// The pattern of a stencil: two passes for a red-black update, and otherwise one.
class StencilPattern final : public Pattern {
 public:
  StencilPattern(std::size_t input, const Stencil& shape, UpdateMode update,
                 StencilCall::Compute function)
      : input_(input), shape_(shape), update_(update), compute_(function) {
    passes = update == UpdateMode::RedBlack ? 2 : 1;
  }

  /// The host has all of a cyclic input at hand.
  void compute(const Call& call, const Task& task) override { compute_(task, shapeFor(call)); }

  void schedule(const Call& call, const Choice& choice) override {
    ScheduledPass(call, choice, input_, shapeFor(call), compute_).run();
  }

 private:
  const Stencil& shapeFor(const Call& call) {
    shape_.colour = update_ == UpdateMode::Normal               ? Stencil::kNoColour
                    : update_ == UpdateMode::Black || pass == 1 ? Stencil::kBlack
                                                                : Stencil::kRed;
    // A sample has only the first slabs. It takes as long without the wrap-around halo.
    shape_.axes[0].edge = call.isSample && edge_ == Edge::Cyclic ? Edge::Duplicate : edge_;
    return shape_;
  }

  std::size_t input_;
  Stencil shape_;
  Edge edge_ = shape_.axes[0].edge;
  UpdateMode update_;
  StencilCall::Compute compute_;
};

}  // namespace

void StencilCall::drive(Compute compute) const {
  StencilPattern pattern(input_, shape_, update_, compute);
  runCall(call_, pattern);
}

}  // namespace skepu::detail
