// The host's radix sort: a byte at a time, from the lowest. Each thread counts the digits of its
// block, and then moves the block's items to where those counts put them.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "host/blocks.hpp"
#include "skepu/host/sort.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail::host {
namespace {

using DigitCounts = std::array<std::size_t, 256>;

// An order turns a key's bits into a number that ascends as the keys must.

template <class KeyBits>
class IntegerOrder {
 public:
  using Bits = KeyBits;

  explicit IntegerOrder(const RadixItems& items)
      : flipped_(static_cast<Bits>((items.isSigned ? kSign : 0) ^ (items.descends ? kAll : 0))) {}

  std::size_t digit(Bits bits, std::size_t shift) const {
    return static_cast<std::uint8_t>((bits ^ flipped_) >> shift);
  }

 private:
  static constexpr Bits kAll = static_cast<Bits>(~0ULL), kSign = kAll / 2 + 1;
  Bits flipped_;
};

/// The order of floating-point keys, with NaNs last; see `radixRank`.
template <class Real, bool Descends>
struct RealOrder {
  using Bits = typename FloatBits<Real>::Bits;

  explicit RealOrder(const RadixItems&) {}

  std::size_t digit(Bits bits, std::size_t shift) const {
    return static_cast<std::uint8_t>(radixRank<Real, Descends>(bits) >> shift);
  }
};

template <class Bits>
Bits keyAt(const std::byte* keys, std::size_t i) {
  Bits bits = 0;
  std::memcpy(&bits, keys + i * sizeof(Bits), sizeof(Bits));
  return bits;
}

/// Moves the items [lo, hi) to the positions `next` of their digits. `valueBytes` is a number, or a
/// `std::integral_constant` for the usual sizes.
template <class Order, class Size>
void scatter(ErasedItems from, ErasedItems to, Size valueBytes, Order order, std::size_t shift,
             DigitCounts next, std::size_t lo, std::size_t hi) {
  using Bits = typename Order::Bits;
  for (std::size_t i = lo; i < hi; ++i) {
    const auto key = keyAt<Bits>(from.keys, i);
    const std::size_t position = next[order.digit(key, shift)]++;
    std::memcpy(to.keys + position * sizeof(Bits), &key, sizeof(Bits));
    __builtin_prefetch(to.keys + position * sizeof(Bits) + kCacheLine, 1);
    if (valueBytes == 0) continue;
    std::memcpy(to.values + position * valueBytes, from.values + i * valueBytes, valueBytes);
    __builtin_prefetch(to.values + position * valueBytes + kCacheLine, 1);
  }
}

/// Turns the counts into first positions. False if all keys have the same digit.
bool countsToOffsets(std::span<DigitCounts> counts, std::size_t size) {
  std::size_t position = 0;
  for (std::size_t digit = 0; digit < 256; ++digit) {
    const std::size_t first = position;
    for (DigitCounts& ofBlock : counts) position += std::exchange(ofBlock[digit], position);
    if (position - first == size) return false;
  }
  return true;
}

template <class Order, class Size>
void sortByBits(const Team& team, const RadixItems& items, Size valueBytes, std::size_t size) {
  using Bits = typename Order::Bits;
  const Order order(items);
  const EvenBlocks blocks(team, size, 4096);
  const HostScratch memory(blocks.count() * sizeof(DigitCounts));
  const std::span counts(reinterpret_cast<DigitCounts*>(memory.data()), blocks.count());
  ErasedItems from = items.own, to = items.spare;

  for (std::size_t shift = 0; shift < 8 * sizeof(Bits); shift += 8) {
    blocks.forEach([&](std::size_t block, std::size_t lo, std::size_t hi) {
      DigitCounts own{};
      for (; lo < hi; ++lo) ++own[order.digit(keyAt<Bits>(from.keys, lo), shift)];
      counts[block] = own;
    });
    if (!countsToOffsets(counts, size)) continue;
    blocks.forEach([&](std::size_t block, std::size_t lo, std::size_t hi) {
      scatter(from, to, valueBytes, order, shift, counts[block], lo, hi);
    });
    std::swap(from, to);
  }
  if (from.keys == items.own.keys) return;
  blocks.forEach([&](std::size_t, std::size_t lo, std::size_t hi) {
    std::copy(from.keys + lo * sizeof(Bits), from.keys + hi * sizeof(Bits),
              to.keys + lo * sizeof(Bits));
    std::copy(from.values + lo * valueBytes, from.values + hi * valueBytes,
              to.values + lo * valueBytes);
  });
}

template <std::size_t N>
constexpr std::integral_constant<std::size_t, N> kFixedSize;

template <class Order>
void sortByBits(const Team& team, const RadixItems& items, std::size_t size) {
  if (items.valueBytes == 0) return sortByBits<Order>(team, items, kFixedSize<0>, size);
  if (items.valueBytes == 4) return sortByBits<Order>(team, items, kFixedSize<4>, size);
  if (items.valueBytes == 8) return sortByBits<Order>(team, items, kFixedSize<8>, size);
  sortByBits<Order>(team, items, items.valueBytes, size);
}

template <class Real>
void sortReals(const Team& team, const RadixItems& items, std::size_t size) {
  items.descends ? sortByBits<RealOrder<Real, true>>(team, items, size)
                 : sortByBits<RealOrder<Real, false>>(team, items, size);
}

}  // namespace

void radixSort(const Team& team, const RadixItems& items, std::size_t count) {
  if (items.isReal && items.keyBytes == 4) return sortReals<float>(team, items, count);
  if (items.isReal) return sortReals<double>(team, items, count);
  if (items.keyBytes == 1) return sortByBits<IntegerOrder<std::uint8_t>>(team, items, count);
  if (items.keyBytes == 2) return sortByBits<IntegerOrder<std::uint16_t>>(team, items, count);
  if (items.keyBytes == 4) return sortByBits<IntegerOrder<std::uint32_t>>(team, items, count);
  sortByBits<IntegerOrder<std::uint64_t>>(team, items, count);
}

}  // namespace skepu::detail::host
