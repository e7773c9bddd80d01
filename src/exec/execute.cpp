#include "skepu/exec/execute.hpp"

#include <algorithm>
#include <cstring>
#include <exception>

#include "exec/dispatch.hpp"
#include "exec/execution.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail {
namespace {

/// The folds of the largest subtrees of a call's shares, in the order of their steps.
class Subtrees {
 public:
  Subtrees(Execution& execution, std::size_t steps, std::size_t valueSize)
      : execution_(execution), valueSize_(valueSize) {
    const Parts& parts = execution.parts();
    ofParts_.reserve(parts.size());
    begins_.reserve(16 * parts.size());
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const std::size_t first = begins_.size();
      for (FoldRange share{parts[part].lo, 0, steps}; share.lo < parts[part].hi;
           share.lo = share.hi) {
        share.hi = execution.shareEnd(part, share.lo);
        share.forEachSubtree([&](std::size_t begin, std::size_t) { begins_.push_back(begin); });
      }
      Workspace* gpu = execution.workspace(part);
      const std::size_t words = (begins_.size() - first) * Mailbox::wordsFor(valueSize);
      ofParts_.push_back(
          {first, begins_.size(), gpu != nullptr ? gpu->openMailbox(words) : Mailbox{}});
    }
    values_ = static_cast<std::byte*>(execution.memory().allocate(
        begins_.size() * valueSize, smaller(valueSize & -valueSize, kMaxAlignment)));
    begins_.push_back(steps);
  }
  Subtrees(const Subtrees&) = delete;
  Subtrees& operator=(const Subtrees&) = delete;

  /// After a failure, an emulated device may still be about to store its values.
  ~Subtrees() {
    for (std::size_t part = received_; part < ofParts_.size(); ++part) {
      try {
        if (isEmulated(part)) execution_.parts()[part].place->wait();
      } catch (const std::exception&) {
        // An exception is already on its way.
      }
    }
  }

  FoldSlots slotsFor(const Share& share, std::size_t part) const {
    return slotsAt(part, static_cast<std::size_t>(std::ranges::lower_bound(begins_, share.lo) -
                                                  begins_.begin()));
  }

  /// Waits for the devices' values, and returns where the fold of all lies.
  void* merge(const Combiner& combiner) {
    for (; received_ < ofParts_.size(); ++received_) receive(received_);
    std::size_t next = 0;
    return merge(next, begins_.back(), combiner);
  }

 private:
  struct OfPart {
    std::size_t first, last;  // Its subtrees.
    Mailbox mailbox;
  };

  bool isEmulated(std::size_t part) const {
    return execution_.parts()[part].place != nullptr && execution_.workspace(part) == nullptr;
  }

  FoldSlots slotsAt(std::size_t part, std::size_t subtree) const {
    Mailbox mailbox = ofParts_[part].mailbox;
    if (mailbox.words != nullptr) {
      mailbox.words += (subtree - ofParts_[part].first) * Mailbox::wordsFor(valueSize_);
    }
    return {values_ + subtree * valueSize_, mailbox, begins_.back()};
  }

  void receive(std::size_t part) {
    if (isEmulated(part)) execution_.parts()[part].place->wait();
    Workspace* gpu = execution_.workspace(part);
    for (std::size_t i = ofParts_[part].first; gpu != nullptr && i < ofParts_[part].last; ++i) {
      const FoldSlots slots = slotsAt(part, i);
      gpu->receive(slots.mailbox, slots.values, valueSize_);
    }
    execution_.noteDone(part);
  }

  /// Consumes the subtrees that make up `length` steps.
  void* merge(std::size_t& next, std::size_t length, const Combiner& combiner) {
    if (begins_[next + 1] - begins_[next] == length) return values_ + next++ * valueSize_;
    void* left = merge(next, leftLength(length), combiner);
    combiner.combine(left, merge(next, length - leftLength(length), combiner));
    return left;
  }

  Execution& execution_;
  std::size_t valueSize_;
  std::pmr::vector<std::size_t> begins_{&execution_.memory()};  // And then the end of the last.
  std::pmr::vector<OfPart> ofParts_{&execution_.memory()};
  std::byte* values_ = nullptr;
  std::size_t received_ = 0;  // Parts.
};

// Out of line, so that a small host call does not pay for an Execution's stack frame.

[[gnu::noinline]] void executeInParts(const Call& call, const Choice& choice,
                                      FunctionRef<void(const Share&)> compute) {
  Execution execution(call, choice, split(call, choice));
  execution.report();
  execution.run([&](const Share& share, std::size_t) { compute(share); });
}

[[gnu::noinline]] void foldInParts(const Call& call, const Choice& choice, const Combiner& combiner,
                                   FunctionRef<void(const Share&, const FoldSlots&)> fold,
                                   void* result) {
  Execution execution(call, choice, split(call, choice));
  execution.report();
  if (call.steps == 0) return;
  Subtrees subtrees(execution, call.steps, combiner.valueSize);
  execution.run(
      [&](const Share& share, std::size_t part) { fold(share, subtrees.slotsFor(share, part)); });
  std::memcpy(result, subtrees.merge(combiner), combiner.valueSize);
}

}  // namespace

void execute(const Call& asked, FunctionRef<void(const Share&)> compute) {
  dispatch(asked, Form::Map, [&](const Call& call, const Choice& choice) {
    if (!runInPlace(call, choice, compute)) executeInParts(call, choice, compute);
  });
}

void executeFold(const Call& asked, const Combiner& combiner,
                 FunctionRef<void(const Share&, const FoldSlots&)> fold, void* result) {
  dispatch(asked, Form::Fold, [&](const Call& call, const Choice& choice) {
    const auto foldAll = [&](const Share& share) { fold(share, {result, {}, call.steps}); };
    if (!runInPlace(call, choice, foldAll)) foldInParts(call, choice, combiner, fold, result);
  });
}

}  // namespace skepu::detail
