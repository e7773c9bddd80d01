// The one order of operations that every scan follows.
//
// The prefix of k values is the fold, from left to right, of the largest subtrees (see tree.hpp)
// that make them up. So it is an earlier prefix joined with one subtree, whose length is the lowest
// bit of k. Inside a subtree, all prefixes but the last follow from the one before the subtree.
#pragma once

#include <cstddef>

#include "skepu/core/values.hpp"

namespace skepu::detail {

/// A subtree of a scan's steps, with what it needs of the others.
struct ScanBlock {
  std::size_t begin, length;
  const void* before = nullptr;  ///< The prefix up to `begin`; null if that is 0.
  const void* last = nullptr;    ///< The prefix up to its end; null if that follows from `before`.
};

/// The same with copies of the values, for work that is queued.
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

/// Which prefix a step stores: the one that ends with it, or the one before it.
template <class T>
struct ScanForm {
  bool isExclusive = false;
  bool addsStart = false;  ///< Whether `start` is joined to the left of each exclusive prefix.
  Maybe<T> start;          ///< Set if exclusive, since step 0 stores it.
};

}  // namespace skepu::detail
