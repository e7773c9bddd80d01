// The host's stable sorts: by radix for numbers in their usual order, and otherwise by merging.
// Both go back and forth between the items and a spare copy.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/sorting.hpp"
#include "skepu/core/values.hpp"
#include "skepu/runtime/host_memory.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

/// Uninitialised memory for a copy of some items.
class ItemMemory {
 public:
  ItemMemory(std::size_t count, std::size_t keyBytes, std::size_t valueBytes)
      : keys_(count * keyBytes), values_(count * valueBytes) {}

  ErasedItems items() const {
    return {static_cast<std::byte*>(keys_.data()), static_cast<std::byte*>(values_.data())};
  }

 private:
  HostTemporary keys_, values_;
};

/// The input of a radix sort with its types erased, for the compiled library.
struct RadixItems {
  ErasedItems own, spare;
  std::size_t keyBytes, valueBytes;
  bool isSigned, isReal, descends;
};

void radixSort(const Team& team, const RadixItems& items, std::size_t count);

/// Both sorts call `begin` once they have their memory, before they change any item.
template <bool Descends, class K, class V>
void radixSort(const Team& team, Items<K, V> items, std::size_t count, FunctionRef<void()> begin) {
  const ItemMemory spare(count, sizeof(K), kValueBytes<V>);
  begin();
  radixSort(team,
            {itemsAs<std::byte, std::byte>(items), spare.items(), sizeof(K), kValueBytes<V>,
             std::is_signed_v<K>, std::is_floating_point_v<K>, Descends},
            count);
}

/// Two sorted ranges of one array, and where their items go in another.
struct Merge {
  std::size_t left, leftEnd, right, rightEnd, to;
};

/// Each step of a merge waits for the one before, so a thread takes several merges in turns.
inline constexpr std::size_t kMergesAtOnce = 4;

/// A Merger with its types erased.
struct MergeOperations {
  std::size_t keyBytes, valueBytes, stackBytes;
  FunctionRef<bool(const void* key, const void* other)> isLess;
  FunctionRef<void(ErasedItems from, ErasedItems to, const Merge* merges)> merge;

  /// The items from number `first` on.
  ErasedItems from(ErasedItems items, std::size_t first) const {
    return {items.keys + first * keyBytes, items.values + first * valueBytes};
  }
};

/// Merges the sorted `runs` that `bounds` delimit into `result`, which may be either of the other
/// two arrays. Each round of merges is divided evenly among the threads.
void mergeRuns(const Team& team, const MergeOperations& operations,
               std::span<const std::size_t> bounds, ErasedItems runs, ErasedItems spare,
               ErasedItems result);

/// Sorts the items [lo, hi), and leaves them in place or in the spare copy.
using SortBlock = FunctionRef<void(std::size_t lo, std::size_t hi, bool intoSpare)>;

/// Each thread sorts a block, and then the blocks are merged.
void mergeInParallel(const Team& team, const MergeOperations& operations, ErasedItems items,
                     ErasedItems spare, std::size_t count, SortBlock sortBlock);

/// Stable merges, which threads may run at once on disjoint ranges. If `Less` is no strict weak
/// order, the result is still the same items in some order.
template <class K, class V, class Less>
class Merger {
 public:
  explicit Merger(const Less& less) : less_(less) {}

  /// They refer to this object.
  MergeOperations operations() const {
    // A compiler may inline the keys and values of `sortTwo` into every level of the recursion.
    return {sizeof(K), kValueBytes<V>, 256 * (sizeof(K) + kValueBytes<V>), *this, *this};
  }

  bool operator()(const void* key, const void* other) const {
    return less_(*static_cast<const K*>(key), *static_cast<const K*>(other));
  }

  void operator()(ErasedItems erasedFrom, ErasedItems erasedTo, const Merge* merges) const {
    const Items<K, V> from = itemsAs<K, V>(erasedFrom), to = itemsAs<K, V>(erasedTo);
    const Less less = less_;
    static_assert(kMergesAtOnce == 4);
    Merge a = merges[0], b = merges[1], c = merges[2], d = merges[3];
    // Merges of items that are already in order have been cut where one side is empty.
    for (std::size_t steps = 0; (steps = smaller(smaller(stepsIn(a), stepsIn(b)),
                                                 smaller(stepsIn(c), stepsIn(d)))) >= 16;) {
      for (; steps != 0; --steps) {
        step(less, from, to, a);
        step(less, from, to, b);
        step(less, from, to, c);
        step(less, from, to, d);
      }
    }
    for (const Merge& rest : {a, b, c, d}) merge(from, to, rest);
  }

  /// Sorts [lo, hi) of `items` into `to`, with `other` as scratch. One of those two is `items`.
  void sort(Items<K, V> items, Items<K, V> to, Items<K, V> other, std::size_t lo,
            std::size_t hi) const {
    if (hi - lo <= 2) return sortTwo(items, to, lo, hi);
    const std::size_t middle = lo + (hi - lo + 2) / 4 * 2;
    sort(items, other, to, lo, middle);
    sort(items, other, to, middle, hi);
    merge(other, to, {lo, middle, middle, hi, lo});
  }

 private:
  SKEPU_DETAIL_INLINE static void move(Items<K, V> to, std::size_t i, Items<K, V> from,
                                       std::size_t j) {
    construct<K>(to.keys + i, from.keys[j]);
    if constexpr (kValueBytes<V> != 0) construct<V>(to.values + i, from.values[j]);
  }

  /// The steps for which neither side can run out.
  static std::size_t stepsIn(const Merge& at) {
    return smaller(at.leftEnd - at.left, at.rightEnd - at.right);
  }

  /// It selects and does not branch, since no branch on random keys can be predicted.
  SKEPU_DETAIL_INLINE static void step(const Less& less, Items<K, V> from, Items<K, V> to,
                                       Merge& at) {
    const std::size_t takesRight = less(from.keys[at.right], from.keys[at.left]) ? 1 : 0;
    move(to, at.to++, from, at.left + ((at.right - at.left) & -takesRight));
    at.right += takesRight;
    at.left += 1 - takesRight;
  }

  void merge(Items<K, V> from, Items<K, V> to, Merge at) const {
    const Less less = less_;
    constexpr std::size_t kLong = 32;
    const bool isInOrder = at.leftEnd - at.left >= kLong && at.right < at.rightEnd &&
                           !less(from.keys[at.right], from.keys[at.leftEnd - 1]);
    while (!isInOrder && at.left < at.leftEnd && at.right < at.rightEnd) step(less, from, to, at);
    for (; at.left < at.leftEnd; ++at.left) move(to, at.to++, from, at.left);
    for (; at.right < at.rightEnd; ++at.right) move(to, at.to++, from, at.right);
  }

  void sortTwo(Items<K, V> items, Items<K, V> to, std::size_t lo, std::size_t hi) const {
    const std::size_t swaps = hi - lo == 2 && less_(items.keys[lo + 1], items.keys[lo]) ? 1 : 0;
    Pack<K, 2> keys;
    Pack<V, 2> values;
    const Items<K, V> held{keys.item, values.item};
    for (std::size_t i = 0; i < hi - lo; ++i) move(held, i ^ swaps, items, lo + i);
    for (std::size_t i = 0; i < hi - lo; ++i) move(to, lo + i, held, i);
  }

  Less less_;
};

template <class K, class V, class Less>
void mergeSort(const Team& team, Items<K, V> items, std::size_t count, const Less& less,
               FunctionRef<void()> begin) {
  const ItemMemory memory(count, sizeof(K), kValueBytes<V>);
  const Items<K, V> spare = itemsAs<K, V>(memory.items());
  begin();
  const Merger<K, V, Less> merger(less);
  mergeInParallel(team, merger.operations(), itemsAs<std::byte, std::byte>(items), memory.items(),
                  count, [&](std::size_t lo, std::size_t hi, bool intoSpare) {
                    merger.sort(items, intoSpare ? spare : items, intoSpare ? items : spare, lo,
                                hi);
                  });
}

}  // namespace skepu::detail::host
