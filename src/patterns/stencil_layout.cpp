// From the settings of a stencil or a pooling, and the extents of its operands, to its geometry.
#include "patterns/stencil_layout.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <ostream>
#include <string>

#include "exec/call/aliasing.hpp"
#include "exec/call/footprint.hpp"
#include "exec/call/layout.hpp"

namespace skepu {

std::ostream& operator<<(std::ostream& os, Edge edge) {
  return os << std::array{"None", "Cyclic", "Duplicate", "Pad", "Reflect", "Mirror"}.at(
             static_cast<std::size_t>(edge));
}

std::ostream& operator<<(std::ostream& os, Overlap overlap) {
  return os << (overlap == Overlap::RowWise ? "Rowwise" : "Colwise");
}

std::ostream& operator<<(std::ostream& os, UpdateMode mode) {
  return os << std::array{"Normal", "RedBlack", "Red", "Black"}.at(static_cast<std::size_t>(mode));
}

namespace detail {
namespace {

std::ptrdiff_t extentOf(const Operand& operand, int axis) {
  const std::size_t extents[] = {operand.rows, operand.cols, operand.further[0],
                                 operand.further[1]};
  return static_cast<std::ptrdiff_t>(extents[axis]);
}

/// How far a region or a pool reaches before its anchor, and after it.
Stretch reachOf(const InputAxis& axis, bool isPool) {
  return isPool ? Stretch{0, axis.reach - 1} : Stretch{axis.reach, axis.reach};
}

/// The least x for which `x * stride` is at least `distance`, and never negative.
std::ptrdiff_t stridesToCover(std::ptrdiff_t distance, std::ptrdiff_t stride) {
  return distance <= 0 ? 0 : stride == 1 ? distance : (distance + stride - 1) / stride;
}

/// Lays out the axes of one call, and says what is wrong with their extents.
class AxisLayout {
 public:
  AxisLayout(const Call& call, const StencilSettings& settings, int along)
      : call_(call), settings_(settings), along_(along) {}

  void checkSameExtent(const Operand& operand, int d, const char* why) const {
    const Operand& out = call_.operands[0];
    if (extentOf(operand, d) == extentOf(out, d)) return;
    refuse(call_.settings, nameOf(operand), " has ", describe(operand, d), " but needs ",
           extentOf(out, d), ", as ", nameOf(out), " has. ", why);
  }

  /// Whether the input has a whole region or pool in every dimension.
  bool coversOneOutput(const Operand& input, const RegionSettings& region) const {
    for (int d = 0; d < call_.grid.rank; ++d) {
      const std::size_t least = isInView(d) ? settings_.inputFor(region, d - along_, 1) : 1;
      if (static_cast<std::size_t>(extentOf(input, d)) < least) return false;
    }
    return true;
  }

  /// As if no input had an edge.
  Axis outputAxis(int d) const {
    const std::ptrdiff_t extent = extentOf(call_.operands[0], d);
    Axis axis{extent, 0, 1, 1, {0, extent}, {0, extent}, isInView(d)};
    if (!isInView(d)) return axis;
    axis.stride = settings_.stride[d - along_];
    axis.refinement = settings_.refinement[d - along_];
    if (axis.stride > 1 && axis.refinement > 1) {
      refuse(call_.settings, "dimension ", "ijkl"[d - along_], " has both stride ", axis.stride,
             " and refinement ", axis.refinement, ". Set one of them to 1.");
    }
    return axis;
  }

  /// For an input whose elements lie as the outputs do on this axis.
  InputAxis alignedAxis(const Operand& input, int d, const char* why) const {
    checkSameExtent(input, d, why);
    return inContainer(withEdge(input, d, 0, Edge::Duplicate), input, d);
  }

  /// Also narrows the outputs that are inner, and that are computed.
  InputAxis regionAxis(const Operand& input, const RegionSettings& region, int d, Axis& out) const {
    if (!isInView(d)) {
      return alignedAxis(input, d,
                         "A Region1D keeps the other dimension of a matrix; setOverlapMode chooses "
                         "which that is.");
    }
    InputAxis axis = withEdge(input, d, region.reach[d - along_],
                              settings_.isPool ? Edge::None : region.edge[d - along_]);
    if (out.refinement > 1) {
      checkRefined(input, axis, out, d);
    } else {
      axis.anchor = settings_.isPool || out.stride > 1 ? anchorAtStart(input, axis, out, d)
                                                       : anchorAtCentre(input, axis, out, d);
    }
    axis = inContainer(axis, input, d);
    const Stretch reach = reachOf(axis, settings_.isPool);
    const auto outputsBefore = [&](std::ptrdiff_t position) {
      return std::min(stridesToCover(position - axis.anchor, out.stride), out.extent) *
             out.refinement;
    };
    const Stretch inner{outputsBefore(reach.lo), outputsBefore(axis.extent - reach.hi)};
    out.inner = out.inner.within(inner);
    if (axis.edge == Edge::None) out.computed = out.computed.within(inner);
    return axis;
  }

 private:
  bool isInView(int d) const { return along_ <= d && d < along_ + settings_.rank; }

  static InputAxis withEdge(const Operand& input, int d, int reach, Edge edge) {
    InputAxis axis{};
    axis.extent = extentOf(input, d);
    axis.reach = reach;
    axis.setEdge(edge);
    return axis;
  }

  /// A block is anchored as a container of its extents would be, but reads on beyond them.
  static InputAxis inContainer(InputAxis axis, const Operand& input, int d) {
    if (input.block == nullptr) return axis;
    axis.anchor += static_cast<std::ptrdiff_t>(input.block->corner[d]);
    axis.extent = static_cast<std::ptrdiff_t>(input.block->whole[d]);
    axis.setEdge(axis.edge);
    return axis;
  }

  /// As in "5 rows", or "size_k 5".
  std::string describe(const Operand& operand, int d) const {
    const auto extent = static_cast<std::size_t>(extentOf(operand, d));
    if (call_.grid.rank > 2) return concat("size_", "ijkl"[d], ' ', extent);
    return counted(extent, call_.grid.rank == 1 ? "element" : d == 0 ? "row" : "column");
  }

  template <class... Parts>
  [[noreturn]] void refuseInput(const Operand& input, int d, const Parts&... parts) const {
    refuse(call_.settings, nameOf(input), " has ", describe(input, d), ", but an output with ",
           describe(call_.operands[0], d), " needs ", parts...);
  }

  void checkRefined(const Operand& input, const InputAxis& axis, const Axis& out, int d) const {
    const std::ptrdiff_t least = stridesToCover(out.extent, out.refinement);
    if (axis.extent >= least) return;
    refuseInput(input, d, "at least ", least, " (refinement ", out.refinement,
                "). This input is enough for ", axis.extent * out.refinement, '.');
  }

  std::ptrdiff_t anchorAtStart(const Operand& input, const InputAxis& axis, const Axis& out,
                               int d) const {
    const Stretch reach = axis.edge == Edge::None ? reachOf(axis, settings_.isPool) : Stretch{};
    const std::ptrdiff_t width = reach.lo + reach.hi + 1;
    const std::ptrdiff_t most = stridesToCover(axis.extent - width + 1, out.stride);
    if (out.extent <= most) return reach.lo;
    refuseInput(input, d, "at least ",
                (out.extent - 1) * static_cast<std::size_t>(out.stride) + width, " (",
                settings_.isPool ? concat("pools of ", axis.reach)
                                 : concat("radius ", axis.reach, ", Edge::", axis.edge),
                ", stride ", out.stride, "). This input is enough for ", most, '.');
  }

  std::ptrdiff_t anchorAtCentre(const Operand& input, const InputAxis& axis, const Axis& out,
                                int d) const {
    const std::ptrdiff_t surplus = axis.extent - out.extent;
    const std::ptrdiff_t border = std::ptrdiff_t{2} * axis.reach;
    if (axis.edge == Edge::None && surplus != 0 && surplus != border) {
      refuseInput(input, d, out.extent, border == 0 ? "" : concat(" or ", out.extent + border),
                  " (Edge::None, radius ", axis.reach,
                  "). Make them equal to keep the output's border, or make the output smaller by "
                  "twice the radius.");
    }
    if (surplus % 2 != 0) {
      refuseInput(input, d, out.extent,
                  ", or a number that differs from that by an even one, so that both have one "
                  "centre. To skip inputs, call setStride.");
    }
    if (axis.extent == 0 && call_.iterations != 0 && axis.edge != Edge::Pad) {
      refuseInput(input, d, "at least 1 under Edge::", axis.edge,
                  ". Only Edge::Pad can do without.");
    }
    return surplus / 2;
  }

  const Call& call_;
  const StencilSettings& settings_;
  int along_;
};

Path innerPathOf(const StencilSettings& settings, std::span<const RegionSettings> regions) {
  const auto allAre = [&](const int* values, int value) {
    return std::count(values, values + settings.rank, value) == settings.rank;
  };
  const auto allReach = [&](int value) {
    return std::ranges::all_of(regions,
                               [&](const RegionSettings& any) { return allAre(any.reach, value); });
  };
  if (settings.update != UpdateMode::Normal || !allAre(settings.refinement, 1)) return Path::Inner;
  const int usual = settings.isPool ? 2 : 1;
  if (allReach(usual) && allAre(settings.stride, usual)) return Path::Usual;
  if (!allAre(settings.stride, 1)) return Path::Inner;
  return !settings.isPool && allReach(2) ? Path::RadiusTwo : Path::Dense;
}

/// An empty container has pitches of 0.
template <class AnyAxis>
void setPitches(AnyAxis* axes, int rank, const Operand& operand) {
  std::ptrdiff_t pitch = 1;
  for (int d = rank; d-- > 0;)
    axes[d].pitch = std::exchange(pitch, operand.buffer->size() != 0 ? pitch * axes[d].extent : 0);
}

/// The elements that one call of the function may read through its regions, up to about a million.
std::size_t readsOf(const StencilCall& stencil) {
  std::size_t total = 0;
  for (const InputLayout& input : stencil.inputs.first(stencil.regions.size())) {
    std::ptrdiff_t reads = 1;
    for (int d = 0; d < stencil.shape.rank; ++d) {
      const Stretch reach = reachOf(input.axes[d], stencil.shape.isPool);
      reads = std::min<std::ptrdiff_t>(reads * (reach.lo + reach.hi + 1), 1 << 20);
    }
    total += static_cast<std::size_t>(reads);
  }
  return total;
}

/// The slabs round its anchor that an output reads. Where the outputs overhang the input, a mirror
/// image lies further off than the radius.
Stretch slabsReadOf(const InputAxis& outer, const Axis& out, bool isPool) {
  const std::ptrdiff_t last = outer.anchor + out.anchorOf(out.extent - 1);
  const std::ptrdiff_t overhang =
      std::max({-outer.anchor, last + 1 - outer.extent, std::ptrdiff_t{0}});
  const std::ptrdiff_t more = outer.slope < 0 ? 2 * overhang : 0;
  const Stretch reach = reachOf(outer, isPool);
  return {reach.lo + more, reach.hi + more};
}

Footprint footprintOf(const Halo& halo, const Axis& outer) {
  return {
      .stride = std::min(halo.stride, halo.slabs) * static_cast<std::ptrdiff_t>(halo.slab),
      .width = static_cast<std::size_t>(std::min(halo.count, halo.slabs)) * halo.slab,
      .period = static_cast<std::size_t>(outer.pitch * std::min(outer.refinement, outer.extent)),
      .halo = &halo};
}

}  // namespace

std::size_t StencilSettings::inputFor(const RegionSettings& region, int axis,
                                      std::size_t out) const {
  const auto size = static_cast<std::size_t>(region.reach[axis]);
  const std::size_t width = isPool ? size : region.edge[axis] == Edge::None ? 2 * size + 1 : 1;
  return (out - 1) * static_cast<std::size_t>(stride[axis]) /
             static_cast<std::size_t>(refinement[axis]) +
         width;
}

void setForAxes(const Settings& settings, const char* setter, int least, const long long* values,
                std::size_t count, int* to) {
  for (std::size_t d = 0; d < count; ++d) {
    if (values[d] >= least && values[d] < INT_MAX) continue;
    refuse(settings, setter, " was given ", values[d],
           count > 1 ? concat(" for dimension ", "ijkl"[d]) : "", ". Pass a number from ", least,
           " to ", INT_MAX - 1, '.');
  }
  for (std::size_t d = 0; d < 4; ++d) to[d] = static_cast<int>(values[d < count ? d : 0]);
}

void giveHalo(const StencilCall& stencil, std::size_t k, Stretch reach) {
  const InputAxis& in = stencil.inputs[k].axes[0];
  const Axis& out = stencil.shape.axes[0];
  Halo& halo = stencil.inputs[k].halo;
  halo = {in.anchor - reach.lo,
          reach.lo + reach.hi + 1,
          out.stride,
          in.extent,
          static_cast<std::size_t>(in.pitch),
          in.anchor,
          in.edge == Edge::Cyclic};
  Operand& input = stencil.operandOfInput(k);
  input.role = Role::Slice;
  input.footprint = footprintOf(halo, out);
}

void layOutStencil(StencilCall& stencil, const StencilSettings& settings) {
  Call& call = stencil.call;
  Stencil& shape = stencil.shape;
  const std::span outputs = call.operands.first(stencil.outputs);
  const std::size_t regions = stencil.regions.size();
  const int rank = shape.rank = call.grid.rank;
  shape.along = settings.rank < rank && settings.overlap == Overlap::RowWise ? 1 : 0;
  shape.isPool = settings.isPool;
  shape.colour = Stencil::kNoColour;
  shape.innerPath = innerPathOf(settings, stencil.regions);
  shape.steps = 1;
  stencil.update = settings.update;
  call.iterations = outputs[0].size();
  call.grid.block = outputs[0].block;

  const AxisLayout layout(call, settings, shape.along);
  if (isUnsized(outputs[0]) &&
      layout.coversOneOutput(stencil.operandOfInput(0), stencil.regions[0]))
    refuseEmptyOutput(call, outputs[0], stencil.operandOfInput(0));
  bool skipsOutputs = settings.update != UpdateMode::Normal;
  for (int d = 0; d < rank; ++d) {
    for (const Operand& other : outputs)
      layout.checkSameExtent(other, d, "Give all outputs one shape.");
    Axis& out = shape.axes[d] = layout.outputAxis(d);
    for (std::size_t k = 0; k < stencil.inputs.size(); ++k) {
      const Operand& input = stencil.operandOfInput(k);
      stencil.inputs[k].axes[d] =
          k < regions
              ? layout.regionAxis(input, stencil.regions[k], d, out)
              : layout.alignedAxis(input, d, "An element-wise input has the outputs' shape.");
    }
    call.grid.extents[d] = static_cast<std::size_t>(out.extent);
    skipsOutputs |= out.computed.hi - out.computed.lo != out.extent;
  }
  call.readsInCall = readsOf(stencil);
  for (Operand& output : outputs) {
    if (skipsOutputs) output.oldValues = OldValues::PartlyKept;
  }
  setPitches(shape.axes, rank, outputs[0]);
  for (std::size_t k = 0; k < stencil.inputs.size(); ++k) {
    setPitches(stencil.inputs[k].axes, rank, stencil.operandOfInput(k));
    stencil.inputs[k].halo.wraps = false;
    stencil.inputs[k].wrapHalo = nullptr;
    if (k < regions) stencil.operandOfInput(k).role = Role::Slice;
  }
  layOutIterations(call);
  for (std::size_t k = 0; k < regions && call.iterations != 0; ++k) {
    giveHalo(stencil, k, slabsReadOf(stencil.inputs[k].axes[0], shape.axes[0], shape.isPool));
    for (Operand& output : outputs) separate(call, output, stencil.operandOfInput(k));
  }
}

void layOutStencilExpression(StencilCall& stencil, const StencilSettings& settings) {
  const Settings& of = stencil.call.settings;
  const auto isOne = [](int value) { return value == 1; };
  if (settings.update != UpdateMode::Normal || !std::ranges::all_of(settings.stride, isOne) ||
      !std::ranges::all_of(settings.refinement, isOne)) {
    refuse(of,
           "lazy gives a value for each element of the first field, so it takes no stride, no "
           "refinement and no colours. Call the stencil as usual.");
  }
  layOutStencil(stencil, settings);
  if (stencil.call.iterations != 0 &&
      std::ranges::any_of(std::span(stencil.shape.axes, stencil.shape.rank), [](const Axis& axis) {
        return axis.computed.hi - axis.computed.lo != axis.extent;
      })) {
    refuse(of,
           "under Edge::None, lazy has no values for the border. Pass blocks that leave it "
           "out, or set another edge mode.");
  }
}

void layOutFusedInput(const Call& call, const Stencil& shape, const InputLayout& layout,
                      Operand& input) {
  for (int d = 0; d < shape.rank; ++d) {
    const std::ptrdiff_t extent = input.block != nullptr
                                      ? static_cast<std::ptrdiff_t>(input.block->whole[d])
                                      : extentOf(input, d);
    if (extent == layout.axes[d].extent) continue;
    refuse(call.settings, nameOf(input), " had extent ", layout.axes[d].extent, " in dimension ",
           "ijkl"[d], " when lazy was called, but now has ", extent, ". Call lazy again.");
  }
  if (input.role != Role::Slice || call.iterations == 0) return;
  input.footprint = footprintOf(layout.halo, shape.axes[0]);
  const auto [last, first] = farEndsOf(input.footprint, 0, call.iterations);
  if (last.empty() && first.empty()) return;
  // Only a stencil's own pattern can bring the far ends of a cyclic input apart.
  input.role = Role::Side;
  input.footprint = {0, 0, input.buffer->size()};
}

}  // namespace detail
}  // namespace skepu
