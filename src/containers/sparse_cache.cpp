#include "skepu/containers/sparse_cache.hpp"

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/text.hpp"
#include "skepu/containers/row_tiling.hpp"
#include "skepu/containers/sparse_pattern.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

/// The cached data, allocated at the first use. `mutex` guards the other members.
struct SparseCache::State {
  std::mutex mutex;
  bool isSuspect = false;                    ///< Whether the program may have written the indices.
  std::array<std::uint64_t, 2> ofPattern{};  ///< The fingerprints that were seen last.
  std::uint64_t ofValues = 0;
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

void SparseCache::noticeWrites(const SparsePattern& pattern) const {
  State& kept = state();
  const std::lock_guard lock(kept.mutex);
  const std::array now{Internals::buffer(pattern.rowPointers).fingerprint(),
                       Internals::buffer(pattern.columns).fingerprint()};
  if (std::exchange(kept.ofPattern, now) == now) return;
  noteNewValues();
  kept.tiling.reset();
  kept.isSuspect = true;
}

void SparseCache::noticeWrites(const Buffer& values) const {
  State& kept = state();
  const std::lock_guard lock(kept.mutex);
  const std::uint64_t now = values.fingerprint();
  if (std::exchange(kept.ofValues, now) != now) noteNewValues();
}

void SparseCache::check(const SparsePattern& pattern) const {
  State& kept = state();
  const std::lock_guard lock(kept.mutex);
  if (kept.isSuspect && !pattern.rowPointers.empty()) {
    SparsePattern::check(pattern.rows(), pattern.cols, pattern.columns.size(),
                         Internals::read(pattern.rowPointers), Internals::read(pattern.columns));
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
  if (!kept) kept.emplace(Internals::read(pattern.rowPointers), Internals::read(pattern.columns));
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
