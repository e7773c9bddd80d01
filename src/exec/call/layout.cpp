// Checking the sizes of a call's operands, and giving each its footprint.
#include "skepu/exec/call/call.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "exec/call/aliasing.hpp"
#include "exec/call/footprint.hpp"
#include "exec/call/layout.hpp"

namespace skepu::detail {
namespace {

// The checks that every call passes build their messages out of line, which keeps them short.

[[noreturn, gnu::cold, gnu::noinline]] void refuseIterator(const Call& call,
                                                           const Operand& operand) {
  if (operand.buffer == nullptr) {
    refuse(call.settings, nameOf(operand),
           " is an iterator that belongs to no container. Take one from begin() or end().");
  }
  refuse(call.settings, nameOf(operand), " is an iterator at position ", operand.offset,
         " of a container with ", counted(operand.buffer->size(), "element"),
         ". Keep it between begin() and end().");
}

[[noreturn, gnu::cold, gnu::noinline]] void refuseShort(const Call& call, const Operand& operand,
                                                        std::size_t size, std::size_t needed,
                                                        int stride) {
  refuse(call.settings, nameOf(operand), " has ", counted(size, "element"),
         operand.offset != 0 ? " from its iterator on" : "", " but the call needs ", needed,
         stride == 1 ? "" : concat(" (", call.iterations, " iterations with stride ", stride, ')'),
         ". Every element-wise argument must cover the iterations that argument ",
         call.operands.empty() ? 1 : call.operands.front().argument, " gives; ",
         operand.writes ? "resize this output first."
                        : "resize this one. If a user function is to read it by index, take it as "
                          "const skepu::Vec<T>& there.");
}

/// The elements from the operand's start to its container's end.
inline std::size_t available(const Call& call, const Operand& operand) {
  const auto offset = static_cast<std::size_t>(operand.offset);  // Huge if it is negative.
  if (operand.buffer == nullptr || offset > operand.buffer->size()) refuseIterator(call, operand);
  return operand.size() - offset;
}

[[gnu::noinline]] std::size_t rangeLength(const Call& call, const Operand& first,
                                          const Operand& last) {
  const std::size_t afterFirst = available(call, first);
  const std::size_t afterLast = available(call, last);
  if (first.buffer != last.buffer) {
    refuse(call.settings,
           "the two iterators of the range belong to different containers. Take both from one.");
  }
  if (afterFirst < afterLast) {
    refuse(call.settings, "the range runs backwards, from position ", first.offset, " to ",
           last.offset, ". Swap the iterators; a negative stride walks backwards.");
  }
  return afterFirst - afterLast;
}

/// An *item* of a block's footprint is all its elements with one outermost index, unless the block
/// has no gaps.
[[gnu::noinline]] void layOutBlock(const Call& call, Operand& operand, int stride) {
  if (stride != 1) {
    refuse(call.settings, nameOf(operand), " is a block, but has stride ", stride,
           ". Give it stride 1, or pass an iterator.");
  }
  const BlockShape& block = *operand.block;
  std::size_t width = 1;
  for (int d = 1; d < block.rank; ++d) width += (block.extents[d] - 1) * block.pitch(d);
  const bool hasInnerGaps = width != block.size(1);
  if (!hasInnerGaps && (block.extents[0] == 1 || width == block.pitch(0))) {
    operand.footprint = {block.first(), 1, 1};
    return;
  }
  operand.footprint = {block.first(), static_cast<std::ptrdiff_t>(block.pitch(0)), width,
                       block.size(1)};
  if (hasInnerGaps && operand.oldValues == OldValues::Replaced)
    operand.oldValues = OldValues::PartlyKept;
}

inline void layOutElements(const Call& call, Operand& operand, int stride) {
  const std::size_t size = available(call, operand);
  if (call.iterations == 0) return;
  std::size_t reach = 0;
  if (__builtin_mul_overflow(call.iterations - 1, magnitude(stride), &reach) || reach >= size) {
    refuseShort(call, operand, size, reach + 1, stride);
  }
  if (operand.block != nullptr) return layOutBlock(call, operand, stride);
  operand.footprint.first = static_cast<std::size_t>(operand.offset) + (stride < 0 ? reach : 0);
  operand.footprint.stride = stride;
  operand.footprint.width = 1;
}

/// A MatRow or MatCol follows the position of the iteration in the grid.
[[gnu::noinline]] void layOutLine(const Call& call, Operand& operand) {
  if (call.iterations == 0) return;
  const Grid& grid = call.grid;
  if (grid.block != nullptr) {
    refuse(
        call.settings, nameOf(operand),
        " is taken as a MatRow or a MatCol, but the call iterates over a block. Take it as const "
        "skepu::Mat<T>&, and an index.");
  }
  const bool isRow = operand.role == Role::Row;
  const std::size_t period = grid.rank == 1 ? 1 : grid.columns();
  const std::size_t last = grid.offset + call.iterations - 1;
  std::size_t needed = last / period + 1;
  if (!isRow && grid.rank != 1) {
    needed = grid.offset / period == last / period ? last % period + 1 : period;
  }
  checkLines(call, operand, needed);
  const std::size_t size = operand.buffer->size();
  if (size == 0) return;
  if (isRow) {
    operand.footprint = {0, static_cast<std::ptrdiff_t>(operand.cols), operand.cols, period,
                         grid.offset};
  } else if (grid.rank == 1) {
    operand.footprint = {0, 1, size - operand.cols + 1, 1, grid.offset};
  } else {
    operand.footprint = {0, 0, size};
  }
}

void layOutProxy(const Call& call, Operand& operand) {
  if (operand.role != Role::Whole) return layOutLine(call, operand);
  const std::size_t size = available(call, operand);
  operand.footprint = {static_cast<std::size_t>(operand.offset), 0, size};
}

std::string shapeOf(const Operand& operand) {
  std::string text = concat(operand.rows, " x ", operand.cols);
  for (int d = 2; d < operand.rank; ++d) text += concat(" x ", operand.further[d - 2]);
  return text;
}

/// The stride that the call was given for an element-wise operand.
std::size_t strideOf(const Operand& operand) {
  return operand.block != nullptr ? 1 : magnitude(operand.footprint.stride);
}

/// Element-wise operands are paired in storage order. Between whole containers that is a mistake if
/// the first has no size, or if their rows differ in length.
[[gnu::noinline]] void checkShapes(const Call& call) {
  const auto isWhole = [](const Operand& any) {
    return any.role == Role::Element && any.rank != 0;
  };
  for (const Operand& a : call.operands) {
    if (!isWhole(a)) continue;
    for (const Operand& b : call.operands) {
      if (&b <= &a || !isWhole(b) || b.size() == 0) continue;
      if (&a == call.operands.data() && isUnsized(a)) refuseEmptyOutput(call, a, b);
      if (a.rank == 1 || a.rank != b.rank || call.iterations == 0 || strideOf(a) != strideOf(b) ||
          (a.cols == b.cols && std::ranges::equal(a.further, b.further))) {
        continue;
      }
      refuse(call.settings, nameOf(a), " is ", shapeOf(a), " but ", nameOf(b), " is ", shapeOf(b),
             ", so their rows would be shifted against each other. Give them the same extents "
             "after the first, or pass begin() to pair the elements in storage order.");
    }
  }
}

/// Checks that `vector` has an element for each row of `matrix`, or for each column.
void checkLineCount(const Call& call, const Operand& vector, const Operand& matrix, bool ofRows) {
  const std::size_t lines = ofRows ? matrix.rows : matrix.cols;
  if (vector.buffer->size() == lines) return;
  refuse(call.settings, nameOf(vector), " has ", counted(vector.buffer->size(), "element"),
         " but the ", matrix.rows, " x ", matrix.cols, " matrix has ",
         counted(lines, ofRows ? "row" : "column"),
         ". Give it one element for each, or choose the other axis with setReduceMode.");
}

}  // namespace

std::uint64_t RandomOrigin::get(const Call& call) const {
  if (!isReserved_)
    state_ = call.settings.reserveDraws(call.iterations * call.callsPerIteration * drawsInCall_);
  isReserved_ = true;
  return state_;
}

void layOutByOperand(Call& call, const Operand* last, const int* strides) {
  const Operand& driver = call.operands.front();
  call.iterations = last != nullptr ? rangeLength(call, driver, *last) : available(call, driver);
  if (strides[0] != 1) call.iterations = divideUp(call.iterations, magnitude(strides[0]));
  call.grid = gridOf(driver, call.grid.rank);
  bool hasRows = false;
  bool mayOverlap = false;  // A small call should not pay for comparing all pairs of operands.
  for (Operand& operand : call.operands) {
    if (operand.role != Role::Element) {
      layOutProxy(call, operand);
      mayOverlap = true;
      continue;
    }
    if (*strides != 1) call.grid.offset = 0;  // With strides the index is the iteration's number.
    layOutElements(call, operand, *strides++);
    hasRows |= operand.rank > 1;
    mayOverlap |= operand.buffer->header()->wrapped != nullptr ||
                  (&operand != &driver && (operand.writes || operand.buffer == driver.buffer));
  }
  if (call.iterations == 0 || hasRows) checkShapes(call);
  if (mayOverlap) separateOperands(call);
}

void checkEqualLengths(const Call& call) {
  for (const Operand& operand : call.operands) {
    const bool hasStride =
        operand.block == nullptr && (operand.footprint.stride > 1 || operand.footprint.stride < 0);
    if (operand.role != Role::Element || operand.rank == 0 || hasStride ||
        operand.size() == call.iterations) {
      continue;
    }
    refuse(call.settings, nameOf(operand), " has ", counted(operand.size(), "element"), " but ",
           nameOf(call.operands.front()), " gives ", counted(call.iterations, "iteration"),
           ". Skeletons that || has joined make one pass, so give them operands of one size.");
  }
}

void throwCannotJoin(const Settings& settings, const char* setting) {
  refuse(settings, "it has ", setting,
         ", which >>, || and ^ cannot keep. Join the skeletons first, and then set that.");
}

std::size_t checkedRepeats(const Settings& settings, long long count) {
  if (count < 0) refuse(settings, "^ was given ", count, ". Give it a count of 0 or more.");
  return static_cast<std::size_t>(count);
}

void throwUnfitStart(const Settings& settings, long double start) {
  refuse(settings, "the start value ", start,
         " does not fit the type that this call folds. Spell out the operator's type, as in "
         "std::plus<double>.");
}

void checkLines(const Call& call, const Operand& matrix, std::size_t needed) {
  const bool isRow = matrix.role == Role::Row;
  const std::size_t found = isRow ? matrix.rows : matrix.cols;
  const char* line = isRow ? "row" : "column";
  if (found < needed) {
    refuse(call.settings, nameOf(matrix), " has ", counted(found, line), " but the call needs ",
           needed, ". Each iteration takes the ", line,
           " of its own index; to choose others, take the matrix as const skepu::Mat<T>&.");
  }
}

void layOutIterations(Call& call, FunctionRef<void(Operand&)> layOutLine) {
  for (Operand& operand : call.operands) {
    if (operand.role == Role::Element) {
      layOutElements(call, operand, 1);
    } else if (operand.role == Role::Whole) {
      layOutProxy(call, operand);
    } else if (isProxy(operand)) {
      layOutLine(operand);
    }
  }
  separateOperands(call);
}

void layOutIterations(Call& call) {
  layOutIterations(call, [&](Operand& matrix) { layOutLine(call, matrix); });
}

void layOutByGrid(Call& call, const std::size_t* extents) {
  const auto rank = static_cast<std::size_t>(call.grid.rank);
  if (const auto given =
          static_cast<std::size_t>(std::find(extents, extents + rank, kUnsetExtent) - extents);
      given < rank) {
    refuse(call.settings, "the function has no element-wise input and iterates over ",
           counted(rank, "dimension"), ", but setDefaultSize ",
           given == 0 ? "has not been called" : concat("was given ", counted(given, "extent")),
           ". Pass it one extent for each dimension of the index.");
  }
  std::ptrdiff_t iterations = 1;
  for (int d = 0; d < call.grid.rank; ++d) {
    const std::size_t extent = call.grid.extents[d] = extents[d];
    if (__builtin_mul_overflow(iterations, extent, &iterations)) {
      refuse(call.settings, "extent ", d + 1, " of setDefaultSize is ",
             static_cast<std::ptrdiff_t>(extent),
             ", which gives too many iterations. Check it for a negative number or an overflow.");
    }
  }
  call.iterations = static_cast<std::size_t>(iterations);
  for (Operand& operand : call.operands) layOutProxy(call, operand);
  separateOperands(call);
}

void layOutLines(Call& call) {
  Operand& out = call.operands[0];
  Operand& matrix = call.operands[1];
  const bool byRows = matrix.role == Role::Row;
  call.iterations = byRows ? matrix.rows : matrix.cols;
  checkLineCount(call, out, matrix, byRows);
  layOutElements(call, out, 1);
  layOutLine(call, matrix);
  // Unlike a MatCol, a primitive can take its columns packed.
  if (!byRows && matrix.buffer->size() != 0)
    matrix.footprint = columnsFrom(0, matrix.rows, matrix.cols);
  separate(call, out, matrix);
  if (call.operands.size() == 2) return;
  Operand& along = call.operands[2];
  checkProduct(call, out, matrix, along);
  if (call.iterations != 0) along.footprint = {0, 0, along.buffer->size()};
  separate(call, out, along);
}

void layOutSort(Call& call) {
  const Operand& keys = call.operands.front();
  call.iterations = keys.size();
  call.grid = {1, {keys.size()}};
  for (Operand& values : call.operands) {
    if (values.size() != keys.size()) {
      refuse(call.settings, nameOf(keys), " has ", counted(keys.size(), "key"), " but ",
             nameOf(values), " has ", counted(values.size(), "value"),
             ". Give each key one value.");
    }
    const Operand& first = *std::ranges::find(call.operands, values.buffer, &Operand::buffer);
    if (&first != &values && first.block == nullptr) {
      refuse(call.settings, nameOf(first), " and ", nameOf(values),
             " are the same container. Pass it once.");
    }
    layOutElements(call, values, 1);
  }
  checkShapes(call);
  separateOperands(call);
  for (Operand& operand : call.operands) operand.oldValues = OldValues::Read;
  // On one core a key takes about as long as this many iterations of a light Map.
  call.readsInCall = 64;
  call.remedy = Remedy::None;
}

void checkProduct(const Call& call, const Operand& out, const Operand& matrix,
                  const Operand& along) {
  const bool byRows = matrix.role == Role::Row;
  checkLineCount(call, out, matrix, byRows);
  checkLineCount(call, along, matrix, !byRows);
}

void layOutOnGrid(const Call& call, const Grid& grid, Operand& operand) {
  if (operand.role == Role::Slice || operand.role == Role::Side) return;  // A stencil's own.
  const Call own{call.settings, call.gpu, {}, grid, call.iterations};
  operand.role == Role::Element ? layOutElements(own, operand, 1) : layOutProxy(own, operand);
}

void finishFused(const Call& call) {
  for (const Operand& fused : call.operands) {
    if (fused.isFused && call.iterations != 0 && fused.role == Role::Element &&
        fused.block == nullptr && fused.footprint.stride != 1) {
      refuse(call.settings, "argument ", fused.argument, " is an expression, but has stride ",
             fused.footprint.stride, ". Give it stride 1, or store its values first.");
    }
  }
  checkShapes(call);
  separateOperands(call);
}

void throwEndedInput(const Settings& settings, int argument) {
  throw Error(concat(settings.title(), ": argument ", argument,
                     " is an expression that refers to a container which has ended. Keep the "
                     "container for as long as the expression, or give it to lazy by std::move."));
}

void refuseEmptyOutput(const Call& call, const Operand& output, const Operand& input) {
  refuse(call.settings, nameOf(output), " is empty, but ", nameOf(input), " has ",
         counted(input.size(), "element"),
         ", so the call would do nothing. A call never resizes it: give it a size first.");
}

void refuseSameOutputs(const Call& call) {
  refuse(call.settings,
         "arguments 1 and 2 are the same container. Give each output one of its own.");
}

void refuseAsNoOrder(const Settings& settings) {
  refuse(
      settings,
      "the comparison contradicts itself. It must be a strict weak order, as < is and <= is not. "
      "For NaNs, use std::less or std::greater, which put them last.");
}

void throwStridedExpression(const Settings& settings) {
  refuse(settings, "lazy takes no strides. Set them all to 1, or call the Map as usual.");
}

int checkedStride(const Settings& settings, std::size_t position, long long stride) {
  if (stride == 0 || stride < -INT_MAX || stride > INT_MAX) {
    refuse(settings, "stride ", position + 1, " is ", stride,
           ". Pass an int other than 0; a value that every iteration needs is a uniform.");
  }
  return static_cast<int>(stride);
}

void throwStridedProduct(const Settings& settings) {
  refuse(settings,
         "a call with a matrix and a vector takes no strides. Call setStride(1, 1) first.");
}

void throwNotScatterOperator(const Settings& settings) {
  throw Error(
      concat(settings.title(),
             ": the operator is a function other than skepu::util::min and "
             "skepu::util::max. Pass one of those, std::plus or a bitwise operator; for any "
             "other, use Sort and ReduceByKey."));
}

void throwEmptyFold(const Settings& settings) {
  refuse(settings,
         "a result has nothing to fold, and its type has no default value. Call setStartValue.");
}

}  // namespace skepu::detail
