#include "skepu/patterns/pairs.hpp"

#include <algorithm>
#include <cstring>
#include <list>

#include "exec/call/footprint.hpp"
#include "exec/call/layout.hpp"

namespace skepu::detail {
namespace {

/// The inputs of one side of the pairs.
struct Inputs {
  std::span<Operand> operands;
  const char* kind;
  const char* line;  ///< "row" or "column", for messages.
};

Inputs verticalOf(const Call& call, const PairOperands& counts) {
  return {call.operands.subspan(counts.outputs, counts.vertical), "vertical", "row"};
}

Inputs horizontalOf(const Call& call, const PairOperands& counts) {
  return {call.operands.subspan(counts.outputs + counts.vertical, counts.horizontal), "horizontal",
          "column"};
}

/// `driver` is the operand that gives the side its `extent`.
void layOutSide(const Call& call, const Inputs& side, std::size_t extent, const Operand& driver,
                Role role, const Footprint& footprint) {
  for (Operand& input : side.operands) {
    if (input.buffer->size() < extent) {
      refuse(call.settings, nameOf(input), ", a ", side.kind, " input, has ",
             counted(input.buffer->size(), "element"), " but needs ", extent, ", since ",
             nameOf(driver), " gives the pairs ", counted(extent, side.line),
             ". The vertical inputs come first, and then the horizontal ones.");
    }
    input.role = role;
    if (call.iterations != 0) input.footprint = footprint;
  }
}

/// An output with more columns than the pairs. The call works on a copy of its corner.
class Corner {
 public:
  Corner(Operand& output, std::size_t rows, std::size_t cols)
      : whole_(*output.buffer),
        rows_(rows),
        rowBytes_(cols * stateOf(output).elementSize()),
        pitch_(output.cols * stateOf(output).elementSize()),
        corner_(Buffer::uninitialised(rows * cols, stateOf(output).elementSize())) {
    copyRows(corner_, rowBytes_, whole_, pitch_);
    output.buffer = &corner_;
  }

  void putBack() const { copyRows(whole_, pitch_, corner_, rowBytes_); }

 private:
  void copyRows(const Buffer& to, std::size_t toPitch, const Buffer& from,
                std::size_t fromPitch) const {
    const auto* source = static_cast<const std::byte*>(from.gathered(HostAccess::Read));
    auto* target = static_cast<std::byte*>(to.gathered(HostAccess::Write));
    for (std::size_t row = 0; row < rows_; ++row) {
      std::memcpy(target + row * toPitch, source + row * fromPitch, rowBytes_);
    }
  }

  const Buffer& whole_;
  std::size_t rows_, rowBytes_, pitch_;
  Buffer corner_;
};

std::size_t extentOf(const Call& call, const Inputs& side, std::size_t byDefault) {
  if (!side.operands.empty()) return side.operands[0].buffer->size();
  if (byDefault == kUnsetExtent) {
    refuse(call.settings, "the function has no ", side.kind, " input, so the number of ", side.line,
           "s is unknown. Call setDefaultSize(rows, cols) first.");
  }
  // As signed, since a huge extent is a negative one that was converted.
  if (const auto given = static_cast<std::ptrdiff_t>(byDefault); given < 0) {
    refuse(call.settings, "setDefaultSize was given ", given, ' ', side.line,
           "s. Pass a number from 0 on.");
  }
  return byDefault;
}

/// The proxies of a fold of pairs. Only a MatRow of the line's own row can be sliced.
void layOutFoldProxy(const Call& call, Operand& proxy, bool byRows) {
  const bool isRow = proxy.role == Role::Row;
  const std::size_t needed = isRow == byRows ? call.iterations : call.callsPerIteration;
  if (call.iterations == 0 || call.callsPerIteration == 0) return;
  checkLines(call, proxy, needed);
  if (isRow && byRows) {
    proxy.footprint = {0, static_cast<std::ptrdiff_t>(proxy.cols), proxy.cols};
    return;
  }
  if (isRow) proxy.role = Role::Whole;
  proxy.footprint = {0, 0, proxy.buffer->size()};
}

}  // namespace

void drivePairs(Call& call, const PairOperands& counts, bool adds, ComputeTask compute) {
  const Operand& first = call.operands[0];
  const std::size_t rows = call.grid.extents[0] = first.rows;
  const std::size_t cols = call.grid.extents[1] = first.cols;
  call.iterations = rows * cols;
  const auto inputs = call.operands.subspan(counts.outputs, counts.vertical + counts.horizontal);
  const auto isEmpty = [](const Operand& input) { return input.buffer->size() == 0; };
  if (isUnsized(first) && !inputs.empty() && std::ranges::none_of(inputs, isEmpty)) {
    refuseEmptyOutput(call, first, inputs.front());
  }
  for (Operand& output : call.operands.first(counts.outputs)) {
    if (output.rows < rows || output.cols < cols) {
      refuse(call.settings, nameOf(output), " has ",
             output.rows < rows ? counted(output.rows, "row") : counted(output.cols, "column"),
             " but needs ", output.rows < rows ? rows : cols, ", as ", nameOf(first),
             " has. Resize it first.");
    }
    if (adds) output.oldValues = OldValues::Read;
  }
  layOutSide(call, verticalOf(call, counts), rows, first, Role::Slice, {0, 1, 1, cols});
  layOutSide(call, horizontalOf(call, counts), cols, first, Role::Side, {0, 0, cols});
  layOutIterations(call);

  std::list<Corner> corners;
  for (Operand& output : call.operands.first(counts.outputs)) {
    if (output.cols != cols && call.iterations != 0) corners.emplace_back(output, rows, cols);
  }
  if (!drive(call, compute)) return;
  for (const Corner& corner : corners) corner.putBack();
}

void layOutPairFolds(Call& call, const PairOperands& counts, bool byRows,
                     const std::size_t* extents) {
  const Inputs kept = byRows ? verticalOf(call, counts) : horizontalOf(call, counts);
  const Inputs folded = byRows ? horizontalOf(call, counts) : verticalOf(call, counts);
  const std::size_t lines = extentOf(call, kept, extents[byRows ? 0 : 1]);
  const std::size_t length = extentOf(call, folded, extents[byRows ? 1 : 0]);
  if (std::ptrdiff_t pairs = 0; __builtin_mul_overflow(lines, length, &pairs)) {
    refuse(call.settings, counted(lines, kept.line), " and ", counted(length, folded.line),
           " are too many pairs to number. Check setDefaultSize for an overflow.");
  }
  call.iterations = lines;
  call.callsPerIteration = length;
  call.grid = {2, {lines, length}, 0, !byRows};

  for (const Operand& output : call.operands.first(counts.outputs)) {
    if (output.buffer->size() < lines) {
      refuse(call.settings, nameOf(output), " has ", counted(output.buffer->size(), "element"),
             " but the pairs have ", counted(lines, kept.line),
             ". Give it one element for each, or choose the other axis with setReduceMode.");
    }
  }
  if (!kept.operands.empty()) layOutSide(call, kept, lines, kept.operands[0], Role::Element, {});
  if (!folded.operands.empty()) {
    layOutSide(call, folded, length, folded.operands[0], Role::Side, {0, 0, length});
  }
  layOutIterations(call, [&](Operand& proxy) { layOutFoldProxy(call, proxy, byRows); });
}

void throwCannotAdd(const Settings& settings) {
  refuse(settings,
         "setInPlace(true) adds with +=, which an output's element type lacks for the function's "
         "result. Define that operator, or call setInPlace(false).");
}

}  // namespace skepu::detail
