#include "skepu/exec/execute.hpp"

#include <cstring>

#include "exec/dispatch.hpp"
#include "exec/execution.hpp"
#include "exec/subtrees.hpp"
#include "skepu/host/prefixes.hpp"

namespace skepu::detail {
namespace {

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
  subtrees.receive();
  std::memcpy(result, subtrees.merge(combiner), combiner.valueSize);
}

/// Several shares are first folded, which gives the prefixes between their subtrees. Each subtree
/// can then be scanned by itself.
[[gnu::noinline]] void scanInParts(const Call& call, const Choice& choice, const Combiner& combiner,
                                   FunctionRef<void(const Share&, const FoldSlots&)> fold,
                                   FunctionRef<void(const Share&, const ScanBlock&)> scan) {
  Execution execution(call, choice, split(call, choice));
  execution.report();
  const ScanBlock whole{0, call.steps};
  if (call.steps == 0 || execution.shareEnd(0, 0) == call.steps) {
    return execution.run([&](const Share& share, std::size_t) { scan(share, whole); });
  }
  Subtrees subtrees(execution, call.steps, combiner.valueSize);
  execution.survey(
      [&](const Share& share, std::size_t part) { fold(share, subtrees.slotsFor(share, part)); });
  subtrees.receive();
  host::Prefixes prefixes(combiner, whole);
  for (std::size_t i = 0; i < subtrees.size(); ++i) {
    prefixes.advance(subtrees.length(i), subtrees.value(i));
  }
  execution.run([&](const Share& share, std::size_t) {
    for (std::size_t i = subtrees.startingAt(share.lo); subtrees.begin(i) < share.hi; ++i) {
      scan(share, prefixes.blockOf(subtrees.begin(i), subtrees.length(i), subtrees.value(i)));
    }
  });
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

void executeScan(const Call& asked, const Combiner& combiner,
                 FunctionRef<void(const Share&, const FoldSlots&)> fold,
                 FunctionRef<void(const Share&, const ScanBlock&)> scan) {
  dispatch(asked, Form::Map, [&](const Call& call, const Choice& choice) {
    const auto scanAll = [&](const Share& share) { scan(share, {0, call.steps}); };
    if (!runInPlace(call, choice, scanAll)) scanInParts(call, choice, combiner, fold, scan);
  });
}

}  // namespace skepu::detail
