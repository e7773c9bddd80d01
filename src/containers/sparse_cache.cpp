#include "skepu/containers/sparse_cache.hpp"

#include <memory>
#include <mutex>
#include <optional>

#include "runtime/text.hpp"
#include "skepu/containers/row_tiling.hpp"
#include "skepu/containers/sparse_pattern.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

struct SparseCache::State {
  std::mutex mutex;
  bool isSuspect = false;  ///< Whether the program may have written the indices.
  std::optional<RowTiling> tiling;
  Transpose transpose;
};

SparseCache::~SparseCache() {
  const std::unique_ptr<State> state(state_);
  if (state && state->transpose.matrix != nullptr)
    state->transpose.destroy(state->transpose.matrix);
}

SparseCache::State& SparseCache::state() const {
  State* present = __atomic_load_n(&state_, __ATOMIC_ACQUIRE);
  if (present != nullptr) return *present;
  auto made = std::make_unique<State>();
  const bool isFirst = __atomic_compare_exchange_n(&state_, &present, made.get(), false,
                                                   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  return isFirst ? *made.release() : *present;
}

void SparseCache::noteNewPattern() {
  State& kept = state();
  const std::lock_guard lock(kept.mutex);
  noteNewValues();
  kept.tiling.reset();
  kept.isSuspect = true;
}

void SparseCache::check(const SparsePattern& pattern) const {
  State& kept = state();
  const std::lock_guard lock(kept.mutex);
  if (kept.isSuspect && !pattern.rowPointers.empty()) {
    SparsePattern::check(pattern.rows(), pattern.cols, pattern.columns.size(),
                         pattern.rowPointers.read(), pattern.columns.read());
  }
  kept.isSuspect = false;
}

const RowTiling& SparseCache::tiling(const SparsePattern& pattern) const {
  constexpr std::size_t kMostColumns = std::size_t{1} << 32;
  if (pattern.cols > kMostColumns) {
    throw ShapeError(concat("skepu::SparseMatrix: a product takes at most ", kMostColumns,
                            " columns, but the matrix has ", pattern.cols,
                            ". Split it into blocks of columns, or use a Map with a SparseMat."));
  }
  check(pattern);
  const std::lock_guard lock(state().mutex);
  std::optional<RowTiling>& kept = state().tiling;
  if (!kept) kept.emplace(pattern.rowPointers.read(), pattern.columns.read());
  return *kept;
}

void* SparseCache::transpose(FunctionRef<void(Transpose&)> update) const {
  State& kept = state();
  const std::lock_guard lock(kept.mutex);
  update(kept.transpose);
  return kept.transpose.matrix;
}

void SparseCache::releaseDevices() const {
  State& kept = state();
  const std::lock_guard lock(kept.mutex);
  if (!kept.tiling) return;
  const RowTiling& made = *kept.tiling;
  flush<FlushMode::Dealloc>(made.tiles, made.rowEnds, made.columns, made.longRows);
}

}  // namespace skepu::detail
