// From the settings of a stencil or a pooling, and the extents of its operands, to its geometry.
#include <algorithm>
#include <array>
#include <climits>
#include <ostream>
#include <string>

#include "exec/call/aliasing.hpp"
#include "exec/call/footprint.hpp"
#include "exec/call/layout.hpp"
#include "skepu/patterns/stencil.hpp"

namespace skepu {

std::ostream& operator<<(std::ostream& os, Edge edge) {
  return os << std::array{"None", "Cyclic", "Duplicate", "Pad"}.at(static_cast<std::size_t>(edge));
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
Stretch reachOf(const Axis& axis, bool isPool) {
  return isPool ? Stretch{0, axis.reach - 1} : Stretch{axis.reach, axis.reach};
}

/// The least x for which `x * stride` is at least `distance`, and never negative.
std::ptrdiff_t stridesToCover(std::ptrdiff_t distance, std::ptrdiff_t stride) {
  return distance <= 0 ? 0 : (distance + stride - 1) / stride;
}

/// Lays out the axes of one call, and says what is wrong with their extents.
class AxisLayout {
 public:
  AxisLayout(const Call& call, const Operand& input, const StencilSettings& settings, int along)
      : call_(call), input_(input), settings_(settings), along_(along) {}

  void checkSameExtent(const Operand& operand, int d, const char* why) const {
    const Operand& out = call_.operands[0];
    if (extentOf(operand, d) == extentOf(out, d)) return;
    refuse(call_.settings, nameOf(operand), " has ", describe(operand, d), " but needs ",
           extentOf(out, d), ", as ", nameOf(out), " has. ", why);
  }

  /// Whether the input has a whole region or pool in every dimension.
  bool coversOneOutput(int rank) const {
    for (int d = 0; d < rank; ++d) {
      const int own = d - along_;
      const std::size_t least = own >= 0 && own < settings_.rank ? settings_.inputFor(own, 1) : 1;
      if (static_cast<std::size_t>(extentOf(input_, d)) < least) return false;
    }
    return true;
  }

  Axis axis(int d) const {
    Axis axis{};
    axis.in = extentOf(input_, d);
    axis.out = extentOf(call_.operands[0], d);
    axis.stride = 1;
    axis.computed = axis.inner = {0, axis.out};
    const int own = d - along_;
    if (own < 0 || own >= settings_.rank) {
      checkSameExtent(input_, d,
                      "A Region1D keeps the other dimension of a matrix; setOverlapMode chooses "
                      "which that is.");
      return axis;
    }
    axis.stride = settings_.stride[own];
    axis.reach = settings_.reach[own];
    axis.edge = settings_.isPool ? Edge::None : settings_.edge;
    axis.givesColour = true;
    settings_.isPool || axis.stride > 1 ? anchorAtStart(axis, d) : anchorAtCentre(axis, d);

    const Stretch reach = reachOf(axis, settings_.isPool);
    const std::ptrdiff_t first = stridesToCover(reach.lo - axis.anchor, axis.stride);
    const std::ptrdiff_t end = stridesToCover(axis.in - reach.hi - axis.anchor, axis.stride);
    axis.inner.lo = std::min(first, axis.out);
    axis.inner.hi = std::clamp(end, axis.inner.lo, axis.out);
    if (axis.edge == Edge::None) axis.computed = axis.inner;
    return axis;
  }

 private:
  /// As in "5 rows", or "size_k 5".
  std::string describe(const Operand& operand, int d) const {
    const auto extent = static_cast<std::size_t>(extentOf(operand, d));
    if (call_.grid.rank > 2) return concat("size_", "ijkl"[d], ' ', extent);
    return counted(extent, call_.grid.rank == 1 ? "element" : d == 0 ? "row" : "column");
  }

  template <class... Parts>
  [[noreturn]] void refuseInput(int d, const Parts&... parts) const {
    refuse(call_.settings, nameOf(input_), " has ", describe(input_, d), ", but an output with ",
           describe(call_.operands[0], d), " needs ", parts...);
  }

  void anchorAtStart(Axis& axis, int d) const {
    const bool staysInside = axis.edge == Edge::None;
    const Stretch reach = staysInside ? reachOf(axis, settings_.isPool) : Stretch{};
    axis.anchor = reach.lo;
    const std::ptrdiff_t width = reach.lo + reach.hi + 1;
    const std::ptrdiff_t most = stridesToCover(axis.in - width + 1, axis.stride);
    if (axis.out <= most) return;
    refuseInput(d, "at least ", (axis.out - 1) * static_cast<std::size_t>(axis.stride) + width,
                " (",
                settings_.isPool ? concat("pools of ", axis.reach)
                                 : concat("radius ", axis.reach, ", Edge::", axis.edge),
                ", stride ", axis.stride, "). This input is enough for ", most, '.');
  }

  void anchorAtCentre(Axis& axis, int d) const {
    const std::ptrdiff_t surplus = axis.in - axis.out;
    axis.anchor = surplus / 2;
    const std::ptrdiff_t border = std::ptrdiff_t{2} * axis.reach;
    if (axis.edge == Edge::None && surplus != 0 && surplus != border) {
      refuseInput(d, axis.out, border == 0 ? "" : concat(" or ", axis.out + border),
                  " (Edge::None, radius ", axis.reach,
                  "). Make them equal to keep the output's border, or make the output smaller by "
                  "twice the radius.");
    }
    if (surplus % 2 != 0) {
      refuseInput(d, axis.out,
                  ", or a number that differs from that by an even one, so that both have one "
                  "centre. To skip inputs, call setStride.");
    }
    if (axis.in == 0 && call_.iterations != 0 && axis.edge != Edge::Pad) {
      refuseInput(d, "at least 1 under Edge::", axis.edge, ". Only Edge::Pad can do without.");
    }
  }

  const Call& call_;
  const Operand& input_;
  const StencilSettings& settings_;
  int along_;
};

Path innerPathOf(const StencilSettings& settings) {
  const auto allAre = [&](const int* values, int value) {
    return std::count(values, values + settings.rank, value) == settings.rank;
  };
  if (settings.update != UpdateMode::Normal) return Path::Inner;
  const int usual = settings.isPool ? 2 : 1;
  if (allAre(settings.reach, usual) && allAre(settings.stride, usual)) return Path::Usual;
  if (!allAre(settings.stride, 1)) return Path::Inner;
  return !settings.isPool && allAre(settings.reach, 2) ? Path::RadiusTwo : Path::Dense;
}

}  // namespace

std::size_t StencilSettings::inputFor(int axis, std::size_t out) const {
  const auto size = static_cast<std::size_t>(reach[axis]);
  const std::size_t width = isPool ? size : edge == Edge::None ? 2 * size + 1 : 1;
  return (out - 1) * static_cast<std::size_t>(stride[axis]) + width;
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

StencilCall::StencilCall(Call& call, std::size_t outputs, const StencilSettings& settings)
    : call_(call), input_(outputs), update_(settings.update) {
  Operand& input = call.operands[outputs];
  const int rank = shape_.rank = call.grid.rank;
  shape_.along = settings.rank < rank && settings.overlap == Overlap::RowWise ? 1 : 0;
  shape_.isPool = settings.isPool;
  shape_.colour = Stencil::kNoColour;
  shape_.innerPath = innerPathOf(settings);
  call.iterations = call.operands[0].buffer->size();

  const AxisLayout layout(call, input, settings, shape_.along);
  if (isUnsized(call.operands[0]) && layout.coversOneOutput(rank)) {
    refuseEmptyOutput(call, call.operands[0], input);
  }
  bool skipsOutputs = update_ != UpdateMode::Normal;
  std::size_t reads = 1;
  for (int d = 0; d < rank; ++d) {
    for (const Operand& other : call.operands.first(outputs)) {
      layout.checkSameExtent(other, d, "Give all outputs one shape.");
    }
    const Axis& axis = shape_.axes[d] = layout.axis(d);
    call.grid.extents[d] = static_cast<std::size_t>(axis.out);
    skipsOutputs |= axis.computed.hi - axis.computed.lo != axis.out;
    const Stretch reach = reachOf(axis, settings.isPool);
    reads =
        std::min<std::size_t>(reads * static_cast<std::size_t>(reach.lo + reach.hi + 1), 1 << 20);
  }
  call.readsInCall = reads;
  for (Operand& output : call.operands.first(outputs)) {
    if (skipsOutputs) output.oldValues = OldValues::PartlyKept;
  }
  input.role = Role::Slice;
  layOutIterations(call);
  if (call.iterations == 0) return;

  std::ptrdiff_t inPitch = 1;
  std::ptrdiff_t outPitch = 1;
  for (int d = rank; d-- > 0;) {
    Axis& axis = shape_.axes[d];
    axis.inPitch = std::exchange(inPitch, input.buffer->size() != 0 ? inPitch * axis.in : 0);
    axis.outPitch = std::exchange(outPitch, outPitch * axis.out);
  }
  const Axis& outer = shape_.axes[0];
  const Stretch reach = reachOf(outer, settings.isPool);
  halo_ = {outer.anchor - reach.lo,
           reach.lo + reach.hi + 1,
           outer.stride,
           outer.in,
           static_cast<std::size_t>(outer.inPitch),
           outer.anchor,
           outer.edge == Edge::Cyclic};
  input.footprint = {
      .stride = std::min(outer.stride, outer.in) * outer.inPitch,
      .width = static_cast<std::size_t>(std::min(halo_.count, outer.in)) * halo_.slab,
      .period = static_cast<std::size_t>(outer.outPitch),
      .halo = &halo_};
  for (Operand& output : call.operands.first(outputs)) separate(call, output, input);
}

}  // namespace detail
}  // namespace skepu
