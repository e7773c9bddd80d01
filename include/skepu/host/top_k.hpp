// The host's selection of the first items of a stable sort. Each thread keeps candidates, and tests
// its keys against the last one that it could still need.
#pragma once

#include <cstddef>

#include "skepu/host/find.hpp"
#include "skepu/host/fold.hpp"
#include "skepu/host/sort.hpp"

namespace skepu::detail::host {

/// Sorts some Candidates. `order` is a CandidateOrder.
template <class Item, class Order>
void sortCandidates(const Team& team, Item* items, std::size_t count, const Order& order) {
  mergeSort(team, Items<Item, NoValue>{items, nullptr}, count, order, [] {});
}

/// Calls `select(first, last, take)` on even blocks in parallel, and passes on what each gives to
/// `take`, one block at a time.
void selectInBlocks(const Team& team, std::size_t lo, std::size_t hi, std::size_t least,
                    FunctionRef<void(std::size_t, std::size_t, TakeCandidates)> select,
                    TakeCandidates take);

/// Gives `take` some Candidates of the iterations [lo, hi), among which are the first `wanted`.
template <class K, class V, class Keys, class Values, class Less>
void topK(const Team& team, const Keys& keys, const Values& values, const Less& less,
          std::size_t wanted, std::size_t lo, std::size_t hi, TakeCandidates take) {
  using Item = Candidate<K, V>;
  constexpr std::size_t kStrip = smaller(Marks::kStrip, kTile<K>);
  const auto select = [&](std::size_t first, std::size_t last, TakeCandidates give) {
    const std::size_t most = 2 * wanted + kStrip;
    const HostTemporary memory(smaller(most + kStrip, last - first) * sizeof(Item));
    auto* const items = static_cast<Item*>(memory.data());
    std::size_t count = 0;
    const auto keepWanted = [&] {
      sortCandidates(Team{}, items, count, CandidateOrder<Less>{less});
      count = smaller(count, wanted);
    };
    for (const Item* bound = nullptr; first < last; first += kStrip) {
      const std::size_t length = smaller(kStrip, last - first);
      Pack<K, kStrip> buffer;
      prefetch(keys, first, length);
      const K* key = valuesOf(keys, first, length, buffer.item);
      // A later iteration with an equal key comes after the bound.
      bool passes[kStrip];
      __builtin_memset(passes, 1, length);
      if (bound != nullptr) {
        vectorised(
            [&](bool* isBefore) {
              const K limit = bound->key.item[0];
              for (std::size_t i = 0; i < length; ++i) isBefore[i] = less(key[i], limit);
            },
            passes);
        if (__builtin_memchr(passes, 1, length) == nullptr) continue;
      }
      for (std::size_t i = 0; i < length; ++i) {
        if (!passes[i]) continue;
        Item* item = new (items + count++) Item;
        item->position = first + i;
        construct<K>(item->key.item, key[i]);
        if constexpr (kValueBytes<V> != 0) storeValue<V>(item->value.item, values, first + i);
      }
      if (count < most) continue;
      keepWanted();
      bound = items + wanted - 1;
    }
    keepWanted();
    give(items, count);
  };
  selectInBlocks(team.withStack(kStackForFold<Item, Keys, Values>), lo, hi, wanted, select, take);
}

}  // namespace skepu::detail::host
