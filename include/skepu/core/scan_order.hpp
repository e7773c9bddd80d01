// The one order of operations that every scan follows.
//
// The prefix of k values is the fold, from left to right, of the largest subtrees (see tree.hpp)
// that make them up. So it is an earlier prefix joined with one subtree, whose length is the lowest
// bit of k. Inside a subtree, all prefixes but the last follow from the one before the subtree.
#pragma once

#include <cstddef>

#include "skepu/core/values.hpp"

namespace skepu::detail {

/// A range of a scan's iterations that is one subtree, with the prefixes that it needs to be
/// scanned independently of the others.
struct ScanBlock {
  std::size_t begin, length;
  const void* before = nullptr;  ///< The prefix up to `begin`; null if that is 0.
  const void* last = nullptr;    ///< The prefix up to its end; null if that follows from `before`.
};

/// A ScanBlock that owns copies of its prefixes, so that queued work can keep it.
template <class T>
struct OwnedScanBlock {
  explicit OwnedScanBlock(const ScanBlock& block) : begin(block.begin), length(block.length) {
    if (block.before != nullptr) before.set(*static_cast<const T*>(block.before));
    if (block.last != nullptr) last.set(*static_cast<const T*>(block.last));
  }

  ScanBlock view() const {
    return {begin, length, before.isSet ? &before.get() : nullptr,
            last.isSet ? &last.get() : nullptr};
  }

  std::size_t begin, length;
  Maybe<T> before, last;
};

/// Whether a scan is inclusive or exclusive, and how it uses its start value.
template <class T>
struct ScanForm {
  bool isExclusive = false;
  bool addsStart = false;  ///< Whether `start` is joined to the left of each exclusive prefix.
  Maybe<T> start;          ///< Set if exclusive, since iteration 0 stores it.
};

}  // namespace skepu::detail
