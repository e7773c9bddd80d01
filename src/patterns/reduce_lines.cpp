// Folds of rows and columns. An iteration is one line, and where that splits well, there is no more
// to it.
//
// But a matrix lies on the devices, and passes through them out of core, by rows. So the columns of
// a tall one are folded in two stages: the host and each device fold their own slabs of rows, and
// one device then folds the columns of those partial results. A slab is an aligned power of two of
// rows, and thus a subtree of every column. Ranks do the same, in as many stages as it takes to
// leave a short matrix.
#include "skepu/patterns/reduce_lines.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "exec/call/footprint.hpp"
#include "exec/driver.hpp"
#include "runtime/fixed_list.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

// Shorter slabs would leave too many partial results to be worth it.
constexpr std::size_t kLeastSlabRows = 8;
constexpr std::size_t kTall = 2 * kLeastSlabRows;  // Rows for each partition.
constexpr std::size_t kMostGathered = 16 << 20;    // Bytes.

void* addressOf(const Operand& operand, void* origin, std::size_t element) {
  const std::size_t bytes = (operand.footprint.first + element) * stateOf(operand).elementSize();
  return static_cast<std::byte*>(origin) + bytes;
}

/// The primitive of one stage, and what it reads and makes.
struct LinePrimitive {
  LinesTask fold;
  std::size_t valueSize;       ///< Of a partial result.
  bool readsPartials = false;  ///< Whether an earlier stage made the matrix.

  LinePrimitive ofNextStage() const { return {fold, valueSize, true}; }
};

using LineOperands = FixedList<Operand, 3>;

/// The operands of a call that reads the lines of `call` in another way.
LineOperands withAlong(const Call& call, std::initializer_list<Operand> others) {
  LineOperands operands;
  for (const Operand& operand : others) operands.push(operand);
  if (call.operands.size() == 3) operands.push(call.operands[2]);
  return operands;
}

const void* alongAt(const Call& call, const Task& task, std::size_t element) {
  return call.operands.size() == 3 ? addressOf(call.operands[2], task.origins[2], element)
                                   : nullptr;
}

/// The `rows` x `cols` elements of `source` from `first` on, to be read by columns.
Operand asColumns(Operand source, std::size_t first, std::size_t rows, std::size_t cols) {
  source.role = Role::Column;
  source.writes = false;
  source.rows = rows;
  source.cols = cols;
  source.footprint = columnsFrom(first, rows, cols);
  return source;
}

Operand asRows(Operand matrix) {
  matrix.role = Role::Row;
  matrix.footprint = {matrix.footprint.first, static_cast<std::ptrdiff_t>(matrix.cols),
                      matrix.cols};
  return matrix;
}

/// One stage of a fold of lines. Only the stage that reads the matrix tells the skeleton where it
/// ran.
class Stage : public Pattern {
 public:
  /// Returns the choice that it ran by, which may have fallen back to the host.
  Choice runPartitions(const Call& call, const Choice& choice, const Partitions& partitions) {
    Execution execution(call, choice, partitions);
    if (!primitive_.readsPartials) execution.report();
    execution.run([&](const Task& task, std::size_t) { compute(call, task); });
    return execution.choice();
  }

 protected:
  explicit Stage(LinePrimitive primitive) : primitive_(primitive) {}
  ~Stage() = default;

  LinePrimitive primitive_;
};

/// The two stages of a fold of columns, and the pattern of the first, which has an iteration for
/// each row.
class Slabs final : public Stage {
 public:
  Slabs(const Call& columns, std::size_t slabRows, LinePrimitive primitive)
      : Stage(primitive),
        slabRows_(slabRows),
        count_(divideUp(columns.operands[1].rows, slabRows)),
        cols_(columns.operands[1].cols),
        partials_(Buffer::zeroed(count_ * cols_, primitive.valueSize)),
        ofFirst_(withAlong(columns, {columns.operands[0], asRows(columns.operands[1])})),
        first_{columns.settings, columns.gpu, ofFirst_, {}, columns.operands[1].rows},
        second_{columns.settings, columns.gpu, ofSecond_, {}, cols_} {
    form = Form::Columns;
    first_.holdsDevicePointer = second_.holdsDevicePointer = columns.holdsDevicePointer;
    hasDirectPath = false;
    for (Operand& operand : ofFirst_) operand.needsCopy = false;  // Only the second stage writes.
    ofFirst_[0].buffer = &partials_;
    ofFirst_[0].footprint = {0, static_cast<std::ptrdiff_t>(cols_), cols_, slabRows};
    ofSecond_[0] = columns.operands[0];
    ofSecond_[1] = asColumns(ofFirst_[0], 0, count_, cols_);
  }

  std::size_t count() const { return count_; }
  const Call& first() const { return first_; }
  const Call& second() const { return second_; }

  /// Tries to reserve memory on `device` for all the partial results, so that those which it
  /// computes itself need not move.
  void expectGatherOn(Device& device) const {
    const Interval all{0, partials_.size()};
    BufferState::of(partials_).lock()->reserve(device, all, all);
  }

  void compute(const Call&, const Task& task) override {
    primitive_.fold(task, {Role::Column, addressOf(ofFirst_[1], task.origins[1], task.lo * cols_),
                           task.hi - task.lo, cols_, 0, cols_,
                           addressOf(ofFirst_[0], task.origins[0], task.lo / slabRows_ * cols_),
                           slabRows_, primitive_.readsPartials, alongAt(first_, task, task.lo)});
  }

  void schedule(const Call& call, const Choice& choice) override {
    runPartitions(call, choice, split(call, choice));
  }

 private:
  std::size_t slabRows_, count_, cols_;
  Buffer partials_;
  LineOperands ofFirst_;
  Operand ofSecond_[2] = {};
  Call first_, second_;
};

/// One stage of a fold: the first operand of a call gets the lines of the second. Their elements
/// are paired with those of a third, if there is one.
class LineFold final : public Stage {
 public:
  LineFold(const Call& call, LinePrimitive primitive) : Stage(primitive) {
    form = call.operands[1].role == Role::Row ? Form::Rows : Form::Columns;
  }

  /// Runs a later stage of a call that is already under way.
  static void runStage(const Call& call, const Choice& choice, LinePrimitive primitive) {
    LineFold stage(call, primitive);
    runHere(call, choice, stage);
  }

  void compute(const Call& call, const Task& task) override {
    const Operand& matrix = call.operands[1];
    primitive_.fold(task, {matrix.role, addressOf(matrix, task.origins[1], 0), matrix.rows,
                           task.packsBands ? task.hi - task.lo : matrix.cols, task.lo, task.hi,
                           addressOf(call.operands[0], task.origins[0], 0), 0,
                           primitive_.readsPartials, alongAt(call, task, 0)});
  }

  void schedule(const Call& call, const Choice& choice) override {
    form == Form::Rows ? runRows(call, choice) : runColumns(call, choice);
  }

 private:
  void runRows(const Call& call, const Choice& choice) {
    const Operand& matrix = call.operands[1];
    try {
      runPartitions(call, choice, split(call, choice));
    } catch (const OutOfDeviceMemory&) {
      if (call.operands.size() == 3) throw;  // The vector is as long as a row, and must be whole.
      // A row that does not fit is the one column of a tall matrix.
      for (std::size_t row = call.lo(); row < call.hi(); ++row) {
        Operand operands[] = {call.operands[0],
                              asColumns(matrix, row * matrix.cols, matrix.cols, 1)};
        operands[0].footprint.first = row;
        runStage({call.settings, call.gpu, operands, {}, 1}, choice, primitive_);
      }
    }
  }

  void runColumns(const Call& call, const Choice& choice) {
    Partitions byColumns = split(call, choice);
    if (call.iterations == 0 || call.isShared()) {
      runPartitions(call, choice, byColumns);
      return;
    }
    const Operand rows = asRows(call.operands[1]);
    auto inputs = withAlong(call, {rows});
    Call overRows{call.settings, call.gpu, inputs, {}, rows.rows};
    overRows.grain = kLeastSlabRows;
    const Partitions byRows = split(overRows, choice);

    const bool isTall = rows.rows >= kTall * std::max(byRows.size(), byColumns.size());
    const bool isHeld = fits(overRows, byRows);
    if (isTall && isHeld && byRows.size() == 1) {
      byColumns.clear();
      byColumns.push({0, call.iterations, byRows[0].location});
    } else if (isTall &&
               (isHeld || (choice.mayGoOutOfCore && slabRowsFor(rows, byRows) >= kLeastSlabRows))) {
      try {
        return runInSlabs(call, choice, byRows,
                          std::max(slabRowsFor(rows, byRows), kLeastSlabRows));
      } catch (const OutOfDeviceMemory&) {
        // A slab does not fit beside its results, but a band may.
      }
    }
    try {
      runPartitions(call, choice, byColumns);
    } catch (const OutOfDeviceMemory&) {  // Not even one column fits.
      if (rows.rows == 1) throw;
      runInSlabs(call, choice, byRows, std::max<std::size_t>(slabRowsFor(rows, byRows), 2));
    }
  }

  /// The tallest slabs that cross no partition boundary, and of which a device can hold several at
  /// a time when it runs out of core.
  static std::size_t slabRowsFor(const Operand& matrix, const Partitions& byRows) {
    const std::size_t rowBytes = matrix.cols * stateOf(matrix).elementSize();
    std::size_t multiples = ceilPowerOfTwo(matrix.rows);
    for (const Partition& partition : byRows) {
      multiples |= partition.lo;
      if (partition.location != nullptr)
        multiples |= floorPowerOfTwo(partition.location->info().memory / 8 / rowBytes);
    }
    return multiples & -multiples;
  }

  void runInSlabs(const Call& call, const Choice& choice, const Partitions& partitions,
                  std::size_t slabRows) const {
    Slabs slabs(call, slabRows, primitive_);
    // Gathering many partial results would take longer than another round on all the devices.
    const bool areMany =
        slabs.count() >= kTall * partitions.size() &&
        slabs.count() * call.operands[1].cols * primitive_.valueSize >= kMostGathered;
    if (!areMany && partitions.size() > 1 && !choice.devices.empty() &&
        fits(slabs.first(), partitions))
      slabs.expectGatherOn(choice.device(0));
    Choice second = slabs.runPartitions(slabs.first(), choice, partitions);
    if (!areMany && !second.devices.empty()) {
      second.devices = second.devices.first(1);
      second.cpuFraction = 0;
    }
    second.deviceCount = static_cast<std::uint16_t>(
        std::min<std::size_t>(second.deviceCount, second.devices.size()));
    runStage(slabs.second(), second, primitive_.ofNextStage());
  }
};

/// The ranks hold a matrix by rows, so each stage but the last is a call over slabs of rows.
void foldInStages(const Call& call, LinePrimitive primitive) {
  const std::size_t ranks = ranksOf(call);
  const std::size_t rows = call.operands[1].rows;
  if (ranks == 1 || call.operands[1].role == Role::Row || call.iterations == 0 ||
      rows < std::clamp(kLeastSlabRows * ranks, kTall, kMostRuns)) {
    LineFold pattern(call, primitive);
    runCall(call, pattern);
    return;
  }
  // With this many slabs for each rank, few rows lie on the wrong side of a cut.
  constexpr std::size_t kSlabsForARank = 16;
  std::size_t slabRows = std::max(floorPowerOfTwo(rows / ranks / kSlabsForARank), kLeastSlabRows);
  std::optional<Slabs> slabs;
  for (;; slabRows = std::max<std::size_t>(slabRows / 8, 2)) {
    try {
      slabs.emplace(call, slabRows, primitive);
      runCall(slabs->first(), *slabs);
      break;
    } catch (const OutOfDeviceMemory&) {  // On all ranks, if on any.
      if (slabRows == 2) throw;
    }
  }
  const LastRun ofMatrix = call.settings.lastRun;
  foldInStages(slabs->second(), primitive.ofNextStage());
  call.settings.lastRun.restore(ofMatrix);
}

}  // namespace

void driveLines(const Call& call, std::size_t valueSize, LinesTask fold) {
  foldInStages(call, {fold, valueSize});
}

}  // namespace skepu::detail
