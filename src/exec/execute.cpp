#include "skepu/exec/execute.hpp"

#include <cstring>

#include "exec/dispatch.hpp"
#include "exec/execution.hpp"
#include "exec/rank_folds.hpp"
#include "exec/subtrees.hpp"
#include "skepu/host/prefixes.hpp"

namespace skepu::detail {
namespace {

// Out of line, so that a small host call does not pay for an Execution's stack frame.

[[gnu::noinline]] void executeInParts(const Call& call, const Choice& choice,
                                      FunctionRef<void(const Share&)> compute) {
  Execution execution(call, choice);
  execution.run([&](const Share& share, std::size_t) { compute(share); });
}

[[gnu::noinline]] void foldInParts(const Call& call, const Choice& choice, const Combiner& combiner,
                                   FunctionRef<void(const Share&, const FoldSlots&)> fold,
                                   void* result, PendingValue* pending) {
  Execution execution(call, choice);
  if (call.steps == 0) return;
  if (pending != nullptr && execution.parts().size() == 1 && execution.isResident(0)) {
    *pending = PendingValue(*execution.parts()[0].place, combiner.valueSize);
    if (pending->isSet()) {
      const FoldSlots slots{pending->address(), pending->mailbox(), call.steps, true};
      execution.run([&](const Share& share, std::size_t) { fold(share, slots); });
      return pending->noteLaunch(execution.lastLaunch(0));
    }
  }
  Subtrees subtrees(execution, call, combiner.valueSize);
  subtrees.collect(fold);
  std::memcpy(result, subtrees.merge(combiner), combiner.valueSize);
}

/// Several shares are first folded, which gives the prefixes between their subtrees. Each subtree
/// can then be scanned by itself.
[[gnu::noinline]] void scanInParts(const Call& call, const Choice& choice, const Combiner& combiner,
                                   FunctionRef<void(const Share&, const FoldSlots&)> fold,
                                   FunctionRef<void(const Share&, const ScanBlock&)> scan) {
  Execution execution(call, choice);
  const ScanBlock whole{0, call.steps};
  if (call.steps == 0 || execution.shareEnd(0, 0) == call.steps) {
    return execution.run([&](const Share& share, std::size_t) { scan(share, whole); });
  }
  Subtrees subtrees(execution, call, combiner.valueSize);
  subtrees.survey(fold);
  host::Prefixes prefixes(combiner, whole);
  subtrees.scanEach(prefixes, nullptr, scan);
}

}  // namespace

void execute(const Call& asked, FunctionRef<void(const Share&)> compute) {
  dispatch(asked, Form::Map, [&](const Call& call, const Choice& choice) {
    if (!runInPlace(call, choice, compute)) executeInParts(call, choice, compute);
  });
}

void executeUndivided(Call call, FunctionRef<void(const Share&, FunctionRef<void()>)> compute) {
  bool hasBegun = false;
  CollectiveStep* step = nullptr;
  call.hasBegunWriting = &hasBegun;
  const auto computeShare = [&](const Share& share) {
    compute(share, [&] {
      if (step != nullptr) step->agree();
      hasBegun = true;
    });
  };
  const auto run = [&](const Call& own, const Choice& chosen) {
    runWhereScratchFits(own, chosen, [&](const Choice& choice) {
      if (!runInPlace(own, choice, computeShare)) executeInParts(own, choice, computeShare);
    });
  };
  dispatch(call, Form::Map, run, [&] {
    RankCall ranks(call, Form::Map);
    step = &ranks.step();
    ranks.carryOut(run);
  });
}

void executeFold(const Call& asked, const Combiner& combiner,
                 FunctionRef<void(const Share&, const FoldSlots&)> fold, void* result,
                 PendingValue* pending) {
  dispatch(
      asked, Form::Fold,
      [&](const Call& call, const Choice& choice) {
        const auto foldAll = [&](const Share& share) { fold(share, {result, {}, call.steps}); };
        if (!runInPlace(call, choice, foldAll))
          foldInParts(call, choice, combiner, fold, result, pending);
      },
      [&] { foldOverRanks(asked, combiner, fold, result); });
}

void executeScan(const Call& asked, const Combiner& combiner,
                 FunctionRef<void(const Share&, const FoldSlots&)> fold,
                 FunctionRef<void(const Share&, const ScanBlock&)> scan) {
  dispatch(
      asked, Form::Map,
      [&](const Call& call, const Choice& choice) {
        const auto scanAll = [&](const Share& share) { scan(share, {0, call.steps}); };
        if (!runInPlace(call, choice, scanAll)) scanInParts(call, choice, combiner, fold, scan);
      },
      [&] { scanOverRanks(asked, combiner, fold, scan); });
}

}  // namespace skepu::detail
