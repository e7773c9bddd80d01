// `executeFold` and `executeScan` for a call that all ranks make.
#pragma once

#include "skepu/exec/execute.hpp"

namespace skepu::detail {

void foldOverRanks(const Call& call, const Combiner& combiner,
                   FunctionRef<void(const Share&, const FoldSlots&)> fold, void* result);

void scanOverRanks(const Call& call, const Combiner& combiner,
                   FunctionRef<void(const Share&, const FoldSlots&)> fold,
                   FunctionRef<void(const Share&, const ScanBlock&)> scan);

}  // namespace skepu::detail
