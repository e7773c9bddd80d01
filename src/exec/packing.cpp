// To the execution layer such a call is a Map into fresh outputs with room for every step, so it is
// split, streamed and tuned as any other. Afterwards the gaps between the shares' results are
// closed.
#include "skepu/exec/packing.hpp"

#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "exec/dispatch.hpp"
#include "exec/execution.hpp"
#include "exec/layout.hpp"
#include "exec/subtrees.hpp"
#include "memory/borrowed.hpp"
#include "runtime/seat.hpp"

namespace skepu::detail {
namespace {

class Packing {
 public:
  Packing(const Call& asked, std::span<const PackedOutput> outputs, PackShare pack)
      : call_(asked), operands_(asked.operands.begin(), asked.operands.end()), pack_(pack) {
    inputs_ = operands_.size();
    roomy_.reserve(outputs.size());
    for (const PackedOutput& output : outputs) {
      roomy_.push_back(Buffer::zeroed(asked.steps, output.elementSize));
      operands_.push_back({&roomy_.back(),
                           output.label,
                           0,
                           asked.steps,
                           0,
                           Role::Element,
                           true,
                           static_cast<int>(roomy_.size()),
                           {0, 1, asked.steps != 0 ? 1U : 0U}});
    }
    call_.operands = operands_;
    call_.needsOldOutputs = false;
  }

  void run() {
    const auto runHere = [&](const Call& call, const Choice& chosen) {
      runWhereScratchFits(call, chosen, [&](const Choice& choice) { packShares(call, choice); });
    };
    dispatch(call_, Form::Map, runHere, [&] {
      RankCall ranks(call_, Form::Map);
      Bytes sizes(sizeof(std::size_t));
      const auto runShare = [&](const Call& call, const Choice& choice) {
        runHere(call, choice);
        std::memcpy(sizes.data(), &sizeHere_, sizeof(sizeHere_));
      };
      ranks.carryOut(runShare, sizes, kConcatenate);
      isRepeated_ = ranks.isRepeated();
      if (isRepeated_) return;
      rankBegins_.resize(seat().ranks + 1);
      std::memcpy(&rankBegins_[1], sizes.data(), sizes.size());
      std::partial_sum(rankBegins_.begin(), rankBegins_.end(), rankBegins_.begin());
    });
  }

  /// What output number `i` is to hold.
  Buffer takeResult(std::size_t i, std::size_t elementSize) {
    // Copying so few costs next to nothing, and gives the rest of the room back.
    const bool isFew = sizeHere_ <= call_.steps / 64;
    if (!isFew && rankBegins_.empty() && pieces_.size() == 1 && pieces_[0].begin == 0) {
      BufferState& state = BufferState::of(roomy_[i]);
      const auto copies = state.lock();
      copies->shorten(state.size = sizeHere_);
      return std::move(roomy_[i]);
    }
    Buffer result = Buffer::zeroed(size(), elementSize);
    copyResult(i, result);
    return result;
  }

  /// The same into a buffer of the right size.
  void copyResult(std::size_t i, const Buffer& result) const {
    if (result.size() == 0) return;
    const auto source = BufferState::of(roomy_[i]).inspect();
    const auto copies = BufferState::of(result).lockFor({0, size()});
    std::size_t to = rankBegins_.empty() ? 0 : rankBegins_[seat().rank];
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
  void packShares(const Call& call, const Choice& choice) {
    Execution execution(call, choice);
    Subtrees counts(execution, call, sizeof(std::size_t), Subtrees::Unit::Share);
    counts.collect([&](const Share& share, const FoldSlots& count) {
      pack_(share, share.origins + inputs_, count);
    });
    pieces_.clear();
    sizeHere_ = 0;
    for (std::size_t share = 0; share < counts.size(); ++share) {
      std::size_t count = 0;
      std::memcpy(&count, counts.value(share), sizeof(count));
      if (count != 0) pieces_.push_back({counts.begin(share), counts.begin(share) + count});
      sizeHere_ += count;
    }
  }

  Call call_;
  std::vector<Operand> operands_;  // The inputs, and then `roomy_`.
  std::size_t inputs_;
  std::vector<Buffer> roomy_;
  PackShare pack_;
  std::vector<Interval> pieces_;  // Where the results of this process lie in `roomy_`.
  std::size_t sizeHere_ = 0;
  std::vector<std::size_t> rankBegins_;  // Empty unless the ranks have shared the steps.
  bool isRepeated_ = false;
};

}  // namespace

void executePacking(const Call& asked, std::span<const PackedOutput> outputs, PackShare pack) {
  if (outputs.size() == 2 && outputs[0].buffer == outputs[1].buffer) {
    refuse(asked.settings,
           "arguments 1 and 2 are the same container. Give each output one of its own.");
  }
  Packing packing(asked, outputs, pack);
  packing.run();
  // The program may look for the results in storage of its own.
  const auto keepsStorage = [&](const Buffer& buffer) {
    return buffer.size() == packing.size() && buffer.isBorrowed();
  };
  std::vector<Buffer> results(outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!keepsStorage(*outputs[i].buffer))
      results[i] = packing.takeResult(i, outputs[i].elementSize);
  }
  // What can fail comes first.
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (keepsStorage(*outputs[i].buffer)) packing.copyResult(i, *outputs[i].buffer);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Buffer& output = *outputs[i].buffer;
    if (!keepsStorage(output)) output.assignKeepingPointers(results[i]);
    if (output.size() != 0) returnToProgram(BufferState::of(output));
  }
}

}  // namespace skepu::detail
