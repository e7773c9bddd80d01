// Partial results that an operator combines. Each task folds its largest subtrees, and the host
// merges those in the order of core/tree.hpp.
#include <algorithm>
#include <bit>
#include <memory_resource>
#include <vector>

#include "exec/combine/subtrees.hpp"
#include "exec/driver.hpp"

namespace skepu::detail {
namespace {

/// The pattern for `driveFold`. The result has the same bits however the call is split.
class TreeFold final : public Pattern {
 public:
  TreeFold(const Call& call, const Combiner& combiner, FoldTask fold, void* result,
           PendingValue* pending)
      : iterations_(call.iterations),
        combiner_(combiner),
        fold_(fold),
        result_(result),
        pending_(pending) {
    form = Form::Fold;
    if (ranksOf(call) > 1) ofRank_ = &subtreesToSend();
  }

  void compute(const Call& call, const Task& task) override {
    if (!call.isShared()) return fold_(task, {result_, {}, task.hi});
    const PartialFolds partials(combiner_, iterations_);
    FoldRange{task.lo, task.hi, iterations_}.forEachSubtree(
        [&](std::size_t begin, std::size_t length) {
          Task subtree = task;
          subtree.lo = begin;
          subtree.hi = begin + length;
          fold_(subtree, {partials.scratch(), {}, iterations_});
          partials.add(*ofRank_, {begin, length}, partials.scratch());
        });
  }

  void schedule(const Call& call, const Choice& choice) override {
    Execution execution(call, choice);
    if (call.lo() == call.hi() || leavePending(call, execution)) return;
    Subtrees subtrees(execution, call, combiner_.valueSize);
    combiner_.isFinal != nullptr ? subtrees.collectUntil(fold_, combiner_.isFinal)
                                 : subtrees.collect(fold_);
    const PartialFolds partials(combiner_, call.iterations);
    if (call.isShared()) return subtrees.addTo(*ofRank_, partials);
    std::pmr::vector<std::byte> list(&execution.memory());
    list.reserve(std::min<std::size_t>(subtrees.size(), std::bit_width(call.iterations)) *
                 partials.bytesPerSubtree());
    subtrees.addTo(list, partials);
    partials.copyTotal(list, result_);
  }

  Bytes* partialResult() override { return ofRank_; }

  void join(Bytes& left, std::span<const std::byte> right) const override {
    PartialFolds(combiner_, iterations_).join(left, right);
  }

  void takeJoined() const { PartialFolds(combiner_, iterations_).copyTotal(*ofRank_, result_); }

 private:
  /// Launches the fold without waiting for it, if the caller wants that and one launch can make it.
  bool leavePending(const Call& call, Execution& execution) const {
    if (pending_ == nullptr || call.isShared() || call.isSample ||
        execution.partitions().size() != 1 || !execution.isResident(0)) {
      return false;
    }
    *pending_ = PendingValue(*execution.partitions()[0].location, combiner_.valueSize);
    if (!pending_->isSet()) return false;
    const FoldSlots slots{pending_->address(), pending_->mailbox(), call.iterations, true};
    execution.run([&](const Task& task, std::size_t) { fold_(task, slots); });
    pending_->noteLaunch(execution.lastLaunch(0));
    return true;
  }

  std::size_t iterations_;  // Of the real call. A tuner's sample has fewer, and no other ranks.
  const Combiner& combiner_;
  FoldTask fold_;
  void* result_;
  PendingValue* pending_;
  Bytes* ofRank_ = nullptr;  // This rank's subtrees, if there are other ranks.
};

}  // namespace

bool driveFold(const Call& call, const Combiner& combiner, FoldTask fold, void* result,
               PendingValue* pending) {
  TreeFold pattern(call, combiner, fold, result, pending);
  const Ran ran = runCall(call, pattern);
  if (ran == Ran::No || call.iterations == 0) return false;
  if (ran != Ran::Alone) pattern.takeJoined();
  return pending == nullptr || !pending->isSet();
}

}  // namespace skepu::detail
