// The data that a sparse matrix derives from its arrays and keeps between calls.
#pragma once

#include <cstdint>

#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

class Buffer;
struct RowTiling;
struct SparsePattern;

/// The tiling and the transpose of a sparse matrix, each made when it is first needed, and kept
/// until the matrix may have changed. The `const` members may be called from several threads at
/// once. A copy starts empty.
class SparseCache {
 public:
  /// The transposed matrix, which stays at one address.
  struct Transpose {
    void* matrix = nullptr;
    void (*destroy)(void*) = nullptr;
    std::uint64_t versions[2] = {};  ///< Of the original and of itself, when it was made.
  };

  SparseCache() = default;
  SparseCache(const SparseCache&) : SparseCache() {}
  SparseCache(SparseCache&& other) noexcept : state_(other.state_), version_(other.version_) {
    other.state_ = nullptr;
  }
  SparseCache& operator=(SparseCache) = delete;
  ~SparseCache();

  void noteNewValues() const { __atomic_fetch_add(&version_, 1, __ATOMIC_RELAXED); }
  void noteNewPattern();
  /// These note a change if the program has written the arrays through a pointer that it has kept.
  void noticeWrites(const SparsePattern& pattern) const;
  void noticeWrites(const Buffer& values) const;
  std::uint64_t version() const { return __atomic_load_n(&version_, __ATOMIC_RELAXED); }

  /// Throws ShapeError if the program has written invalid indices into the pattern's arrays.
  void check(const SparsePattern& pattern) const;
  /// Likewise, or if the pattern has more than 2^32 columns.
  const RowTiling& tiling(const SparsePattern& pattern) const;
  /// Has one thread at a time call `update`, and returns the matrix.
  void* transpose(FunctionRef<void(Transpose&)> update) const;

  /// Frees what the devices hold of the tiling.
  void releaseDevices() const;

 private:
  struct State;
  State& state() const;

  mutable State* state_ = nullptr;
  mutable std::uint64_t version_ = 1;
};

}  // namespace skepu::detail
