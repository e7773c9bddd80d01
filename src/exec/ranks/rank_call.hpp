// A call that all ranks make together.
#pragma once

#include "exec/schedule/pattern.hpp"

namespace skepu::detail {

/// Gives each rank a partition of the iterations and the elements that those touch, has it run one
/// pass over that partition as a lone process would run a whole call, and joins the partial
/// results. `pattern` is run on every rank, even with no iterations; for a stencil, perhaps in
/// several pieces.
///
/// The ranks exchange their status at the end, and also at the start if any data must move.
void runOverRanks(const Call& call, Pattern& pattern);

/// Gives rank r the iterations from `cuts[r]` up to `cuts[r + 1]`. The cuts follow an input that
/// already lies on all ranks, and are otherwise even. They depend only on what all ranks know.
void cutForRanks(const Call& call, std::span<std::size_t> cuts);

/// Whether every rank runs all the iterations. The partial result is then that of rank 0.
bool isRepeatedOnRanks(const Call& call);

/// Whether rank 0 runs all the iterations, and then sends every rank what they have written. That
/// is so if they may write a proxy anywhere. Ranks that each ran them could get different results,
/// since those of atomic operations depend on the order.
bool isLeftToFirstRank(const Call& call);

}  // namespace skepu::detail
