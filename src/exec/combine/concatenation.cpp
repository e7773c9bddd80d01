// Partial results that are concatenated. To the driver such a call is a Map into fresh outputs with
// an element for every iteration, so it is split, run out of core and tuned as any other.
// Afterwards the gaps between the tasks' results are closed.
#include <cstring>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "exec/call/layout.hpp"
#include "exec/combine/split_runs.hpp"
#include "exec/driver.hpp"
#include "memory/borrowed.hpp"
#include "runtime/rank_info.hpp"

namespace skepu::detail {
namespace {

/// The pattern for `driveConcatenated`. Tasks write to temporary buffers, so the real outputs are
/// untouched until the call has succeeded.
class Concatenation final : public Pattern {
 public:
  Concatenation(const Call& asked, std::span<const PackedOutput> outputs, PackTask pack,
                const KeyRuns* runs)
      : call_(asked),
        operands_(asked.operands.begin(), asked.operands.end()),
        pack_(pack),
        runs_(runs) {
    hasDirectPath = false;
    needsScratch = true;
    inputs_ = operands_.size();
    fullSized_.reserve(outputs.size());
    for (const PackedOutput& output : outputs) {
      fullSized_.push_back(Buffer::zeroed(asked.iterations, output.elementSize));
      operands_.push_back({&fullSized_.back(),
                           output.label,
                           0,
                           asked.iterations,
                           0,
                           Role::Element,
                           true,
                           static_cast<int>(fullSized_.size()),
                           {0, 1, asked.iterations != 0 ? 1U : 0U}});
    }
    call_.operands = operands_;
    call_.needsOldOutputs = false;
  }

  /// False if the tuner took the call.
  bool run() {
    const Ran ran = runCall(call_, *this);
    isRepeated_ = ran == Ran::OnEveryRank;
    if (ran == Ran::SplitAmongRanks) {
      rankBegins_.resize(rankInfo().ranks + 1);
      std::memcpy(&rankBegins_[1], sizes_.data(), sizes_.size());
      std::partial_sum(rankBegins_.begin(), rankBegins_.end(), rankBegins_.begin());
    }
    return ran != Ran::No;
  }

  void compute(const Call&, const Task& task) override {
    pack_(task, task.origins + inputs_, count_);
  }

  void schedule(const Call& call, const Choice& choice) override {
    Execution execution(call, choice);
    std::optional<SplitRuns> split;
    if (runs_ != nullptr) split.emplace(execution, call, *runs_);
    Subtrees counts(execution, call, sizeof(std::size_t), Subtrees::kWholeTasks);
    counts.collect([&](const Task& task, const FoldSlots& count) {
      count_ = count;
      compute(call, task);
    });
    pieces_.clear();
    sizeHere_ = 0;
    for (std::size_t task = 0; task < counts.size(); ++task) {
      std::size_t count = 0;
      std::memcpy(&count, counts.value(task), sizeof(count));
      const std::size_t lo = counts.begin(task);
      const Interval piece{lo + (split && split->goesOnAt(lo) ? 1 : 0), lo + count};
      if (piece.empty()) continue;
      pieces_.push_back(piece);
      sizeHere_ += piece.size();
      if (split && runs_->folds != nullptr)
        setLastFold(split->totalFrom({lo, lo + counts.length(task)}));
    }
  }

  Bytes* partialResult() override {
    kConcatenate(sizes_, std::as_bytes(std::span(&sizeHere_, 1)));
    return &sizes_;
  }

  /// What output number `i` is to hold.
  Buffer takeResult(std::size_t i, std::size_t elementSize) {
    // With so few results a copy costs little, and lets the full-sized buffer be freed.
    const bool isFew = sizeHere_ <= call_.iterations / 64;
    if (!isFew && rankBegins_.empty() && pieces_.size() == 1 && pieces_[0].begin == 0) {
      BufferState& state = BufferState::of(fullSized_[i]);
      const auto copies = state.lock();
      copies->shorten(state.size = sizeHere_);
      return std::move(fullSized_[i]);
    }
    Buffer result = Buffer::zeroed(size(), elementSize);
    copyResult(i, result);
    return result;
  }

  /// Copies the results for output `i` into a buffer of the right size.
  void copyResult(std::size_t i, const Buffer& result) const {
    if (result.size() == 0) return;
    const auto source = BufferState::of(fullSized_[i]).inspect();
    const auto copies = BufferState::of(result).lockFor({0, size()});
    std::size_t to = rankBegins_.empty() ? 0 : rankBegins_[rankInfo().rank];
    for (const Interval piece : pieces_) {
      copies->takeFrom(source.copies, piece, to);
      to += piece.size();
    }
    if (isRepeated_) copies->directory().noteWrittenByAll(copies->all());
    if (rankBegins_.empty()) return;
    copies->markWrittenByRanks([&](std::size_t rank) {
      return Interval{rankBegins_[rank], rankBegins_[rank + 1]};
    });
  }

  std::size_t size() const { return rankBegins_.empty() ? sizeHere_ : rankBegins_.back(); }

 private:
  /// Replaces the last result so far, whose task has folded only a part of its run. It becomes a
  /// piece of its own, since it then lies on the host.
  void setLastFold(const Bytes& total) {
    if (total.empty()) return;
    const Interval last{pieces_.back().end - 1, pieces_.back().end};
    if (pieces_.back() != last)
      pieces_.insert(pieces_.end() - 1, {pieces_.back().begin, last.begin});
    pieces_.back() = last;
    const auto copies = BufferState::of(fullSized_.back()).lockFor(last);
    std::memcpy(copies->openForOverwriting(last), total.data(), total.size());
    copies->markWritten(last, nullptr);
  }

  Call call_;
  std::vector<Operand> operands_;  // The inputs, and then `fullSized_`.
  std::size_t inputs_;
  std::vector<Buffer> fullSized_;
  PackTask pack_;
  const KeyRuns* runs_;
  std::vector<Interval> pieces_;  // Where the results of this process lie in `fullSized_`.
  std::size_t sizeHere_ = 0;
  FoldSlots count_{};                    // Of the task in progress.
  Bytes sizes_;                          // Each rank's `sizeHere_`.
  std::vector<std::size_t> rankBegins_;  // Empty unless the call was split among ranks.
  bool isRepeated_ = false;
};

}  // namespace

void driveConcatenated(const Call& call, std::span<const PackedOutput> outputs, PackTask pack,
                       const KeyRuns* runs) {
  if (outputs.size() == 2 && outputs[0].buffer == outputs[1].buffer) refuseSameOutputs(call);
  Concatenation pattern(call, outputs, pack, runs);
  if (!pattern.run()) return;
  // An output of the right size keeps storage that the program may hold a pointer to.
  const auto keepsStorage = [&](const Buffer& buffer) {
    return buffer.size() == pattern.size() && buffer.isBorrowed();
  };
  std::vector<Buffer> results(outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!keepsStorage(*outputs[i].buffer))
      results[i] = pattern.takeResult(i, outputs[i].elementSize);
  }
  // What can fail comes first.
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (keepsStorage(*outputs[i].buffer)) pattern.copyResult(i, *outputs[i].buffer);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Buffer& output = *outputs[i].buffer;
    if (!keepsStorage(output)) output.assignKeepingPointers(results[i]);
    if (output.size() != 0) returnToProgram(BufferState::of(output));
  }
}

}  // namespace skepu::detail
