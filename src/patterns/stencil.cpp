// Running a stencil. Its inputs are operands like any other, whose footprints have halos, but for
// one thing that depends on how the call is split: an input may wrap round to an end which another
// device or rank holds.
#include "skepu/patterns/stencil.hpp"

#include <algorithm>
#include <array>
#include <list>
#include <memory_resource>
#include <vector>

#include "exec/call/footprint.hpp"
#include "exec/driver.hpp"
#include "patterns/stencil_tasks.hpp"

namespace skepu::detail {
namespace {

/// One pass, over devices or with data to move. It adds the wrap-around halos to the operands.
class ScheduledPass {
 public:
  ScheduledPass(const StencilCall& stencil, const Call& call, const Choice& choice)
      : stencil_(stencil), call_(call), choice_(choice) {}

  void run(ComputeTask compute) {
    const std::span<const Operand> asked = call_.operands;
    operands_.reserve(asked.size() + stencil_.inputs.size());
    operands_.assign(asked.begin(), asked.end());
    call_.operands = operands_;
    const Partitions partitions = split(call_, choice_);
    if (!partitions.empty()) provideFarEnds(asked, partitions);

    Execution execution(call_, choice_, partitions);
    execution.report();
    execution.run([&](const Task& task, std::size_t) {
      void* const* origin = task.origins + asked.size();
      for (const WrapHalo& halo : wrapHalos_) halo.input.wrapHalo = *origin++;
      compute(task);
    });
  }

 private:
  /// A device or a rank holds one interval of a container, so the far ends of a cyclic input go
  /// into a small buffer of their own.
  struct WrapHalo {
    InputLayout& input;
    Buffer slabs;
  };

  /// The inputs that wrap round are made whole if they then fit one location, or are no larger.
  void provideFarEnds(std::span<const Operand> asked, const Partitions& partitions) {
    const auto forEachThatWraps = [&](const auto& visit) {
      for (std::size_t k = 0; k < stencil_.inputs.size(); ++k) {
        const Operand& sliced = asked[stencil_.outputs + k];
        if (stencil_.inputs[k].axes[0].edge != Edge::Cyclic || sliced.footprint.width == 0)
          continue;
        const auto [last, first] = farEndsOf(sliced.footprint, call_.lo(), call_.hi());
        if (!last.empty() || !first.empty()) visit(k, sliced, last, first);
      }
    };
    bool wraps = false;
    forEachThatWraps([&](std::size_t k, const Operand& sliced, Interval, Interval) {
      operands_[stencil_.outputs + k].role = Role::Side;
      operands_[stencil_.outputs + k].footprint = {0, 0, sliced.buffer->size()};
      wraps = true;
    });
    if (!wraps || (partitions.size() == 1 && !call_.isShared() && fits(call_, partitions))) return;
    forEachThatWraps([&](std::size_t k, const Operand& sliced, Interval last, Interval first) {
      if (last.size() + first.size() >= sliced.buffer->size()) return;
      operands_[stencil_.outputs + k] = sliced;
      addWrapHalo(stencil_.inputs[k], sliced, last, first);
    });
  }

  /// The halo has first the slabs that come before position 0, and then those after the last.
  void addWrapHalo(InputLayout& input, Operand operand, Interval last, Interval first) {
    const auto source = stateOf(operand).inspect();
    wrapHalos_.push_back(
        {input, Buffer::uninitialised(last.size() + first.size(), source->elementSize())});
    Buffer& slabs = wrapHalos_.back().slabs;
    auto* to = static_cast<std::byte*>(slabs.onHost(HostAccess::Write));
    for (const Interval end : {last, first}) {
      if (end.empty()) continue;
      source->checkNotLost(end);
      source->readInto(to, end);
      to += source->bytes(end);
    }
    InputAxis& outer = input.axes[0];
    outer.before = static_cast<std::ptrdiff_t>(last.size() / input.halo.slab);
    outer.after = outer.before - outer.extent;
    operand.buffer = &slabs;
    operand.role = Role::Side;
    operand.needsCopy = false;
    operand.footprint = {0, 0, slabs.size()};
    operands_.push_back(operand);
    call_.operands = operands_;
  }

  const StencilCall& stencil_;
  Call call_;
  const Choice& choice_;
  std::list<WrapHalo> wrapHalos_;
  alignas(Operand) std::array<std::byte, 64 * sizeof(Operand)> arena_;
  std::pmr::monotonic_buffer_resource memory_{arena_.data(), arena_.size()};
  std::pmr::vector<Operand> operands_{&memory_};
};

/// The pattern of a stencil: two passes for a red-black update, and otherwise one.
class StencilPattern final : public Pattern {
 public:
  StencilPattern(const StencilCall& stencil, const StencilTasks& tasks)
      : stencil_(stencil), tasks_(tasks), shape_(stencil.shape) {
    passes = stencil.update == UpdateMode::RedBlack ? 2 : 1;
  }

  /// The host has all of a cyclic input at hand.
  void compute(const Call& call, const Task& task) override {
    prepare(call);
    tasks_.compute(task, shape_);
  }

  void schedule(const Call& call, const Choice& choice) override {
    prepare(call);
    ScheduledPass(stencil_, call, choice).run([&](const Task& task) {
      tasks_.compute(task, shape_);
    });
  }

 private:
  void prepare(const Call& call) {
    const BlockShape* block = call.grid.block;
    shape_.colour = stencil_.update == UpdateMode::Normal               ? Stencil::kNoColour
                    : stencil_.update == UpdateMode::Black || pass == 1 ? Stencil::kBlack
                                                                        : Stencil::kRed;
    // A block's elements have the colours of their positions in its container.
    for (int d = 0; d < shape_.rank && block != nullptr && shape_.colour != Stencil::kNoColour; ++d)
      shape_.colour ^= shape_.axes[d].givesColour ? static_cast<int>(block->corner[d] % 2) : 0;
    for (InputLayout& input : stencil_.inputs) {
      if (!input.halo.wraps) continue;
      input.wrapHalo = nullptr;
      // A sample has only the first slabs. It takes as long without the wrap-around halo.
      input.axes[0].setEdge(call.isSample ? Edge::Duplicate : Edge::Cyclic);
    }
  }

  const StencilCall& stencil_;
  const StencilTasks& tasks_;
  Stencil shape_;
};

}  // namespace

void runStencilTasks(const StencilCall& stencil, const StencilTasks& tasks) {
  StencilPattern pattern(stencil, tasks);
  runCall(stencil.call, pattern);
}

void driveStencil(const StencilCall& stencil, ComputeStencil compute) {
  CallRecord(stencil.call.settings).setRemark({});
  runStencilTasks(stencil, StencilTasks(stencil, compute));
}

}  // namespace skepu::detail
