// Folds of rows and columns. A step is one line, and where that splits well, there is no more to
// it.
//
// But a matrix lies on the devices, and streams through them, by rows. So the columns of a tall one
// are folded in two stages: each place folds its own slabs of rows, and one device then folds the
// columns of those partial results. A slab is an aligned power of two of rows, and thus a subtree
// of every column. Ranks do the same, in as many stages as it takes to leave a short matrix.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "exec/dispatch.hpp"
#include "exec/execution.hpp"
#include "exec/footprint.hpp"
#include "runtime/fixed_list.hpp"
#include "runtime/seat.hpp"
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

using LinePrimitive = FunctionRef<void(const Share&, const Lines&)>;
using LineOperands = FixedList<Operand, 3>;

/// The operands of a call that reads the lines of `call` in another way.
LineOperands withAlong(const Call& call, std::initializer_list<Operand> others) {
  LineOperands operands;
  for (const Operand& operand : others) operands.push(operand);
  if (call.operands.size() == 3) operands.push(call.operands[2]);
  return operands;
}

const void* alongAt(const Call& call, const Share& share, std::size_t element) {
  return call.operands.size() == 3 ? addressOf(call.operands[2], share.origins[2], element)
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

/// The two stages of a fold of columns. The first has a step for each row.
class Slabs {
 public:
  Slabs(const Call& columns, std::size_t slabRows, std::size_t valueSize)
      : slabRows_(slabRows),
        count_(divideUp(columns.operands[1].rows, slabRows)),
        cols_(columns.operands[1].cols),
        partials_(Buffer::zeroed(count_ * cols_, valueSize)),
        ofFirst_(withAlong(columns, {columns.operands[0], asRows(columns.operands[1])})),
        first_{columns.settings, columns.gpu, ofFirst_, {}, columns.operands[1].rows},
        second_{columns.settings, columns.gpu, ofSecond_, {}, cols_} {
    for (Operand& operand : ofFirst_) operand.needsCopy = false;  // Only the second stage writes.
    ofFirst_[0].buffer = &partials_;
    ofFirst_[0].footprint = {0, static_cast<std::ptrdiff_t>(cols_), cols_, slabRows};
    ofSecond_[0] = columns.operands[0];
    ofSecond_[1] = asColumns(ofFirst_[0], 0, count_, cols_);
  }
  Slabs(const Slabs&) = delete;
  Slabs& operator=(const Slabs&) = delete;
  ~Slabs() = default;

  std::size_t count() const { return count_; }
  const Call& first() const { return first_; }
  const Call& second() const { return second_; }

  /// Gives `device` room for all the partial results, if it is free, so that its own need not move.
  void expectGatherOn(Device& device) const {
    const Interval all{0, partials_.size()};
    BufferState::of(partials_).lock()->reserve(device, all, all);
  }

  void runFirst(Execution& execution, LinePrimitive primitive, bool readsPartials) const {
    if (!readsPartials) execution.report();
    execution.run([&](const Share& share, std::size_t) {
      primitive(share, {Role::Column, addressOf(ofFirst_[1], share.origins[1], share.lo * cols_),
                        share.hi - share.lo, cols_, 0, cols_,
                        addressOf(ofFirst_[0], share.origins[0], share.lo / slabRows_ * cols_),
                        slabRows_, readsPartials, alongAt(first_, share, share.lo)});
    });
  }

 private:
  std::size_t slabRows_, count_, cols_;
  Buffer partials_;
  LineOperands ofFirst_;
  Operand ofSecond_[2] = {};
  Call first_, second_;
};

/// One stage of a fold: the first operand of `call` gets the lines of the second. Their elements
/// are paired with those of a third, if there is one.
class LineFold {
 public:
  LineFold(const Call& call, const Choice& choice, std::size_t valueSize, LinePrimitive primitive,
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

  void foldLines(const Share& share) const {
    primitive_(share, {matrix().role, addressOf(matrix(), share.origins[1], 0), matrix().rows,
                       share.packsBands ? share.hi - share.lo : matrix().cols, share.lo, share.hi,
                       addressOf(out(), share.origins[0], 0), 0, readsPartials_,
                       alongAt(call_, share, 0)});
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
      if (call_.operands.size() == 3) throw;  // The vector is as long as a row, and must be whole.
      // A row that does not fit is the one column of a tall matrix.
      for (std::size_t row = call_.lo(); row < call_.hi(); ++row) {
        Operand operands[] = {out(), asColumns(matrix(), row * matrix().cols, matrix().cols, 1)};
        operands[0].footprint.first = row;
        LineFold({call_.settings, call_.gpu, operands, {}, 1}, choice_, valueSize_, primitive_)
            .run();
      }
    }
  }

  void runColumns() const {
    Parts byColumns = split(call_, choice_);
    if (call_.steps == 0 || call_.isShared()) return runByLines(byColumns);
    const Operand rows = asRows(matrix());
    auto inputs = withAlong(call_, {rows});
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
        return runInSlabs(byRows, std::max(slabRowsFor(byRows), kLeastSlabRows));
      } catch (const OutOfDeviceMemory&) {
        // A slab does not fit beside its results, but a band may.
      }
    }
    try {
      runByLines(byColumns);
    } catch (const OutOfDeviceMemory&) {  // Not even one column fits.
      if (rows.rows == 1) throw;
      runInSlabs(byRows, std::max<std::size_t>(slabRowsFor(byRows), 2));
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

  void runInSlabs(const Parts& parts, std::size_t slabRows) const {
    const Slabs slabs(call_, slabRows, valueSize_);
    // Gathering many partial results would take longer than another round on all the devices.
    const bool areMany = slabs.count() >= kTall * parts.size() &&
                         slabs.count() * matrix().cols * valueSize_ >= kMostGathered;
    if (!areMany && parts.size() > 1 && !choice_.devices.empty() && fits(slabs.first(), parts))
      slabs.expectGatherOn(choice_.device(0));
    Choice second = choice_;
    {
      Execution execution(slabs.first(), choice_, parts);
      slabs.runFirst(execution, primitive_, readsPartials_);
      second = execution.choice();
    }
    if (!areMany && !second.devices.empty()) {
      second.devices = second.devices.first(1);
      second.cpuShare = 0;
    }
    second.deviceCount = static_cast<std::uint16_t>(
        std::min<std::size_t>(second.deviceCount, second.devices.size()));
    LineFold(slabs.second(), second, valueSize_, primitive_, true).run();
  }

  const Call& call_;
  const Choice& choice_;
  std::size_t valueSize_;
  LinePrimitive primitive_;
  bool readsPartials_;
};

void foldLinesOverRanks(const Call& call, Form form, std::size_t valueSize, LinePrimitive primitive,
                        bool readsPartials) {
  const std::size_t rows = call.operands[1].rows;
  const bool isShort = rows < std::clamp(kLeastSlabRows * seat().ranks, kTall, kMostRuns);
  if (form == Form::Rows || call.steps == 0 || isShort) {
    return runOverRanks(call, form, [&](const Call& own, const Choice& choice) {
      LineFold(own, choice, valueSize, primitive, readsPartials).run();
    });
  }
  // With so many slabs for each rank, few rows lie on the wrong side of a cut.
  constexpr std::size_t kSlabsForARank = 16;
  std::size_t slabRows =
      std::max(floorPowerOfTwo(rows / seat().ranks / kSlabsForARank), kLeastSlabRows);
  std::optional<Slabs> slabs;
  for (;; slabRows = std::max<std::size_t>(slabRows / 8, 2)) {
    try {
      runOverRanks(slabs.emplace(call, slabRows, valueSize).first(), form,
                   [&](const Call& own, const Choice& choice) {
                     Execution execution(own, choice, split(own, choice));
                     slabs->runFirst(execution, primitive, readsPartials);
                   });
      break;
    } catch (const OutOfDeviceMemory&) {  // On all ranks, if on any.
      if (slabRows == 2) throw;
    }
  }
  const LastRun ofMatrix = call.settings.lastRun;
  foldLinesOverRanks(slabs->second(), form, valueSize, primitive, true);
  call.settings.lastRun.restore(ofMatrix);
}

}  // namespace

void executeLines(const Call& asked, std::size_t valueSize,
                  FunctionRef<void(const Share&, const Lines&)> fold) {
  const Form form = asked.operands[1].role == Role::Row ? Form::Rows : Form::Columns;
  dispatch(
      asked, form,
      [&](const Call& call, const Choice& choice) {
        LineFold(call, choice, valueSize, fold).run();
      },
      [&] { foldLinesOverRanks(asked, form, valueSize, fold, false); });
}

}  // namespace skepu::detail
