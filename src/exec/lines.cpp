// Folds of rows and columns. A step is one line, and where that splits well, there is no more to
// it.
//
// But a matrix lies on the devices, and streams through them, by rows. So the columns of a tall one
// are folded in two stages: each place folds its own slabs of rows, and one device then folds the
// columns of those partial results. A slab is an aligned power of two of rows, and thus a subtree
// of every column.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "exec/dispatch.hpp"
#include "exec/execution.hpp"
#include "exec/footprint.hpp"
#include "runtime/fixed_list.hpp"
#include "skepu/exec/execute.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

// Shorter slabs would leave too many partial results to be worth it.
constexpr std::size_t kLeastSlabRows = 8;
constexpr std::size_t kTall = 2 * kLeastSlabRows;  // Rows for each place.
constexpr std::size_t kMostGathered = 16 << 20;    // Bytes.

void* addressOf(const Operand& operand, void* origin, std::size_t element) {
  const std::size_t bytes = (operand.footprint.first + element) * stateOf(operand).elementSize();
  return static_cast<std::byte*>(origin) + bytes;
}

/// One stage of a fold: the first operand of `call` gets the lines of the second. Their elements
/// are paired with those of a third, if there is one.
class LineFold {
 public:
  using Primitive = FunctionRef<void(const Share&, const Lines&)>;

  LineFold(const Call& call, const Choice& choice, std::size_t valueSize, Primitive primitive,
           bool readsPartials = false)
      : call_(call),
        choice_(choice),
        valueSize_(valueSize),
        primitive_(primitive),
        readsPartials_(readsPartials) {}

  void run() const {
    if (runInPlace(call_, choice_, [&](const Share& share) { foldLines(share); })) return;
    matrix().role == Role::Row ? runRows() : runColumns();
  }

 private:
  const Operand& out() const { return call_.operands[0]; }
  const Operand& matrix() const { return call_.operands[1]; }
  bool isPaired() const { return call_.operands.size() == 3; }

  /// The operands of a call that reads the same lines in another way.
  FixedList<Operand, 3> withAlong(std::initializer_list<Operand> others) const {
    FixedList<Operand, 3> operands;
    for (const Operand& operand : others) operands.push(operand);
    if (isPaired()) operands.push(call_.operands[2]);
    return operands;
  }

  const void* along(const Share& share, std::size_t element) const {
    return isPaired() ? addressOf(call_.operands[2], share.origins[2], element) : nullptr;
  }

  void foldLines(const Share& share) const {
    primitive_(share, {matrix().role, addressOf(matrix(), share.origins[1], 0), matrix().rows,
                       share.packsBands ? share.hi - share.lo : matrix().cols, share.lo, share.hi,
                       addressOf(out(), share.origins[0], 0), 0, readsPartials_, along(share, 0)});
  }

  void runByLines(const Parts& parts) const {
    Execution execution(call_, choice_, parts);
    if (!readsPartials_) execution.report();
    execution.run([&](const Share& share, std::size_t) { foldLines(share); });
  }

  void runRows() const {
    try {
      return runByLines(split(call_, choice_));
    } catch (const OutOfDeviceMemory&) {
      if (isPaired()) throw;  // The vector is as long as a row, and must be whole.
      // A row that does not fit is the one column of a tall matrix.
      for (std::size_t row = 0; row < matrix().rows; ++row) {
        Operand result = out();
        result.footprint.first = row;
        runColumnsOf(matrix(), row * matrix().cols, matrix().cols, 1, result, choice_, false);
      }
    }
  }

  /// Folds the columns of the `rows` x `cols` elements of `source` from `first` on.
  void runColumnsOf(Operand source, std::size_t first, std::size_t rows, std::size_t cols,
                    const Operand& results, const Choice& choice, bool isPartials) const {
    source.role = Role::Column;
    source.writes = false;
    source.rows = rows;
    source.cols = cols;
    source.footprint = columnsFrom(first, rows, cols);
    auto operands = withAlong({results, source});
    const Call call{
        call_.settings, call_.gpu, {operands.begin(), isPartials ? 2 : operands.size()}, {}, cols};
    LineFold(call, choice, valueSize_, primitive_, isPartials).run();
  }

  void runColumns() const {
    Parts byColumns = split(call_, choice_);
    if (call_.steps == 0) return runByLines(byColumns);
    Operand rows = matrix();
    rows.role = Role::Row;
    rows.footprint = {matrix().footprint.first, static_cast<std::ptrdiff_t>(rows.cols), rows.cols};
    auto inputs = withAlong({rows});
    Call overRows{call_.settings, call_.gpu, inputs, {}, rows.rows};
    overRows.grain = kLeastSlabRows;
    const Parts byRows = split(overRows, choice_);

    const bool isTall = rows.rows >= kTall * std::max(byRows.size(), byColumns.size());
    const bool isHeld = fits(overRows, byRows);
    if (isTall && isHeld && byRows.size() == 1) {
      byColumns.clear();
      byColumns.push({0, call_.steps, byRows[0].place});
    } else if (isTall && (isHeld || (choice_.mayStream && slabRowsFor(byRows) >= kLeastSlabRows))) {
      try {
        return runInSlabs(rows, byRows, std::max(slabRowsFor(byRows), kLeastSlabRows));
      } catch (const OutOfDeviceMemory&) {
        // A slab does not fit beside its results, but a band may.
      }
    }
    try {
      runByLines(byColumns);
    } catch (const OutOfDeviceMemory&) {  // Not even one column fits.
      if (rows.rows == 1) throw;
      runInSlabs(rows, byRows, std::max<std::size_t>(slabRowsFor(byRows), 2));
    }
  }

  /// The tallest slabs that no cut parts, and of which a device could stream several at a time.
  std::size_t slabRowsFor(const Parts& byRows) const {
    const std::size_t rowBytes = matrix().cols * stateOf(matrix()).elementSize();
    std::size_t multiples = ceilPowerOfTwo(matrix().rows);
    for (const Part& part : byRows) {
      multiples |= part.lo;
      if (part.place != nullptr)
        multiples |= floorPowerOfTwo(part.place->info().memory / 8 / rowBytes);
    }
    return multiples & -multiples;
  }

  void runInSlabs(const Operand& rows, const Parts& parts, std::size_t slabRows) const {
    const std::size_t slabs = divideUp(rows.rows, slabRows);
    const std::size_t cols = rows.cols;
    const Buffer partials(slabs * cols, valueSize_, std::vector<std::byte>(valueSize_).data());
    auto operands = withAlong({out(), rows});
    operands[0].buffer = &partials;
    operands[0].footprint = {0, static_cast<std::ptrdiff_t>(cols), cols, slabRows};
    const Call call{call_.settings, call_.gpu, operands, {}, rows.rows};

    Choice second = choice_;
    {
      Execution execution(call, choice_, parts);
      if (!readsPartials_) execution.report();
      execution.run([&](const Share& share, std::size_t) {
        primitive_(share, {Role::Column, addressOf(rows, share.origins[1], share.lo * cols),
                           share.hi - share.lo, cols, 0, cols,
                           addressOf(operands[0], share.origins[0], share.lo / slabRows * cols),
                           slabRows, readsPartials_, along(share, share.lo)});
      });
      second = execution.choice();
    }
    // Gathering many partial results would take longer than another round on all the devices.
    const bool areMany =
        slabs >= kTall * parts.size() && slabs * cols * valueSize_ >= kMostGathered;
    if (!areMany && !second.devices.empty()) {
      second.devices = second.devices.first(1);
      second.cpuShare = 0;
    }
    second.deviceCount = static_cast<std::uint16_t>(
        std::min<std::size_t>(second.deviceCount, second.devices.size()));
    runColumnsOf(operands[0], 0, slabs, cols, out(), second, true);
  }

  const Call& call_;
  const Choice& choice_;
  std::size_t valueSize_;
  Primitive primitive_;
  bool readsPartials_;
};

}  // namespace

void executeLines(const Call& asked, std::size_t valueSize,
                  FunctionRef<void(const Share&, const Lines&)> fold) {
  const Form form = asked.operands[1].role == Role::Row ? Form::Rows : Form::Columns;
  dispatch(asked, form, [&](const Call& call, const Choice& choice) {
    LineFold(call, choice, valueSize, fold).run();
  });
}

}  // namespace skepu::detail
