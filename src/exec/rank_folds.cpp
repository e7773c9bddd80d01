#include "exec/rank_folds.hpp"

#include <cstring>

#include "exec/execution.hpp"
#include "exec/forest.hpp"
#include "exec/rank_call.hpp"
#include "exec/subtrees.hpp"
#include "runtime/immortal.hpp"
#include "runtime/seat.hpp"
#include "skepu/host/prefixes.hpp"

namespace skepu::detail {
namespace {

/// Empty, with the room that earlier calls have needed.
Bytes& keptTrees() {
  static const Immortal<Bytes> kept;
  kept->clear();
  return *kept;
}

void addAll(const Forest& forest, Bytes& trees, const Subtrees& subtrees) {
  for (std::size_t i = 0; i < subtrees.size(); ++i) {
    forest.add(trees, {subtrees.begin(i), subtrees.length(i)}, subtrees.value(i));
  }
}

}  // namespace

void foldOverRanks(const Call& call, const Combiner& combiner,
                   FunctionRef<void(const Share&, const FoldSlots&)> fold, void* result) {
  const Forest forest(combiner, call.steps);
  Bytes& trees = keptTrees();
  RankCall ranks(call, Form::Fold);
  const auto foldShare = [&](const Call& own, const Choice& choice) {
    const bool counts = !ranks.isRepeated() || seat().rank == 0;
    const auto foldInPlace = [&](const Share& share) {
      const FoldRange range{share.lo, share.hi, call.steps};
      range.forEachSubtree([&](std::size_t begin, std::size_t length) {
        Share subtree = share;
        subtree.lo = begin;
        subtree.hi = begin + length;
        fold(subtree, {forest.room(), {}, call.steps});
        if (counts) forest.add(trees, {begin, length}, forest.room());
      });
    };
    if (runInPlace(own, choice, foldInPlace)) return;
    Execution execution(own, choice);
    Subtrees subtrees(execution, own, combiner.valueSize);
    subtrees.collect(fold);
    if (counts) addAll(forest, trees, subtrees);
  };
  ranks.carryOut(foldShare, trees, forest);
  forest.forEach(trees, [&](Forest::Subtree, const void* value) {
    std::memcpy(result, value, combiner.valueSize);
  });
}

/// Every rank learns the largest subtrees of every share, and so the prefix at which its own
/// begins.
void scanOverRanks(const Call& call, const Combiner& combiner,
                   FunctionRef<void(const Share&, const FoldSlots&)> fold,
                   FunctionRef<void(const Share&, const ScanBlock&)> scan) {
  const Forest forest(combiner, call.steps);
  const HostScratch before(combiner.valueSize);
  Bytes& trees = keptTrees();
  RankCall ranks(call, Form::Map);
  ranks.carryOut([&](const Call& own, const Choice& choice) {
    Execution execution(own, choice);
    Subtrees subtrees(execution, own, combiner.valueSize);
    subtrees.survey(fold);
    addAll(forest, trees, subtrees);
    ranks.step().agree(trees, kConcatenate);

    host::Prefixes prefixes(combiner, {0, call.steps});
    forest.forEach(trees, [&](Forest::Subtree tree, void* value) {
      if (tree.begin >= own.lo()) return;
      prefixes.advance(tree.length, value);
      std::memcpy(before.data(), value, combiner.valueSize);
    });
    subtrees.scanEach(prefixes, own.lo() != 0 ? before.data() : nullptr, scan);
  });
}

}  // namespace skepu::detail
