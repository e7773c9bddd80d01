// The host's stable sorts: by radix for numbers in their usual order, and otherwise by merging.
// Both go back and forth between the items and a spare copy.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/sorting.hpp"
#include "skepu/core/values.hpp"
#include "skepu/runtime/host_memory.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

/// The input of a radix sort with its types erased, for the compiled library.
struct RadixItems {
  Items<void, void> own, spare;
  std::size_t keyBytes, valueBytes;
  bool isSigned, isReal, descends;
};

void radixSort(const Team& team, const RadixItems& items, std::size_t count);

/// Uninitialised memory for a second copy of the items.
template <class K, class V>
class SpareItems {
 public:
  explicit SpareItems(std::size_t count)
      : keys_(count * sizeof(K)), values_(count * kValueBytes<V>) {}

  Items<K, V> items() const {
    return {static_cast<K*>(keys_.data()), static_cast<V*>(values_.data())};
  }

 private:
  HostTemporary keys_, values_;
};

/// Both sorts call `begin` once they have their memory, before they change any item.
template <bool Descends, class K, class V>
void radixSort(const Team& team, Items<K, V> items, std::size_t count, FunctionRef<void()> begin) {
  const SpareItems<K, V> spare(count);
  begin();
  radixSort(team,
            {{items.keys, items.values},
             {spare.items().keys, spare.items().values},
             sizeof(K),
             kValueBytes<V>,
             std::is_signed_v<K>,
             std::is_floating_point_v<K>,
             Descends},
            count);
}

/// Two sorted ranges of one copy, and where their items go in the other.
struct Merge {
  std::size_t left, leftEnd, right, rightEnd, to;
};

/// A merge sort with its types erased. Copy 0 is the items, and copy 1 the spare.
struct MergeOperations {
  FunctionRef<void(std::size_t lo, std::size_t hi, int into)> sort;
  FunctionRef<bool(int copy, std::size_t a, std::size_t b)> isLess;
  FunctionRef<void(int from, const Merge&)> merge;
};

/// Each thread sorts a block, and then every round of merges is divided evenly among the threads.
void mergeInParallel(const Team& team, const MergeOperations& operations, std::size_t count);

/// The typed operations behind a MergeOperations. They are stable, and threads may run them at once
/// on disjoint ranges.
template <class K, class V, class Less>
class MergeSorter {
 public:
  MergeSorter(Items<K, V> items, Items<K, V> spare, const Less& less)
      : copies_{items, spare}, less_(less) {}

  /// Sorts the items [lo, hi) into one of the copies.
  void sort(std::size_t lo, std::size_t hi, int into) const {
    if (hi - lo <= 2) return sortTwo(lo, hi, copies_[into]);
    const std::size_t middle = lo + (hi - lo + 2) / 4 * 2;
    sort(lo, middle, 1 - into);
    sort(middle, hi, 1 - into);
    merge(1 - into, {lo, middle, middle, hi, lo});
  }

  bool isLess(int copy, std::size_t a, std::size_t b) const {
    return less_(copies_[copy].keys[a], copies_[copy].keys[b]);
  }

  /// It selects and does not branch, since no branch on random keys can be predicted.
  void merge(int copy, Merge at) const {
    const Items<K, V> from = copies_[copy], to = copies_[1 - copy];
    const Less less = less_;
    constexpr std::size_t kLong = 32;
    const bool isInOrder = at.leftEnd - at.left >= kLong && at.right < at.rightEnd &&
                           !less(from.keys[at.right], from.keys[at.leftEnd - 1]);
    while (!isInOrder && at.left < at.leftEnd && at.right < at.rightEnd) {
      const std::size_t takesRight = less(from.keys[at.right], from.keys[at.left]) ? 1 : 0;
      move(to, at.to++, from, at.left + ((at.right - at.left) & -takesRight));
      at.right += takesRight;
      at.left += 1 - takesRight;
    }
    for (; at.left < at.leftEnd; ++at.left) move(to, at.to++, from, at.left);
    for (; at.right < at.rightEnd; ++at.right) move(to, at.to++, from, at.right);
  }

 private:
  SKEPU_DETAIL_INLINE static void move(Items<K, V> to, std::size_t i, Items<K, V> from,
                                       std::size_t j) {
    construct<K>(to.keys + i, from.keys[j]);
    if constexpr (kValueBytes<V> != 0) construct<V>(to.values + i, from.values[j]);
  }

  void sortTwo(std::size_t lo, std::size_t hi, Items<K, V> to) const {
    const std::size_t swaps = hi - lo == 2 && isLess(0, lo + 1, lo) ? 1 : 0;
    Pack<K, 2> keys;
    Pack<V, 2> values;
    const Items<K, V> held{keys.item, values.item};
    for (std::size_t i = 0; i < hi - lo; ++i) move(held, i ^ swaps, copies_[0], lo + i);
    for (std::size_t i = 0; i < hi - lo; ++i) move(to, lo + i, held, i);
  }

  Items<K, V> copies_[2];
  Less less_;
};

/// If `less` is no strict weak order, the result is still the same items in some order.
template <class K, class V, class Less>
void mergeSort(const Team& team, Items<K, V> items, std::size_t count, const Less& less,
               FunctionRef<void()> begin) {
  const SpareItems<K, V> spare(count);
  begin();
  const MergeSorter<K, V, Less> sorter(items, spare.items(), less);
  // A compiler may inline the keys and values of `sortTwo` into every level of the recursion.
  mergeInParallel(
      team.withStack(256 * (sizeof(K) + kValueBytes<V>)),
      {[&](std::size_t lo, std::size_t hi, int into) { sorter.sort(lo, hi, into); },
       [&](int copy, std::size_t a, std::size_t b) { return sorter.isLess(copy, a, b); },
       [&](int from, const Merge& merge) { sorter.merge(from, merge); }},
      count);
}

}  // namespace skepu::detail::host
