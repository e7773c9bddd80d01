#include "skepu/host/prefixes.hpp"

#include <bit>
#include <cstring>

namespace skepu::detail::host {

namespace {

/// The bytes of a stack for `length` iterations if they exceed `capacity`, and else 0.
std::size_t spilledBytes(std::size_t length, std::size_t valueSize, std::size_t capacity) {
  const std::size_t bytes = 2 * static_cast<std::size_t>(std::bit_width(length)) * valueSize;
  return bytes > capacity ? bytes : 0;
}

}  // namespace

Prefixes::Prefixes(const Combiner& combiner, const ScanBlock& whole)
    : combiner_(combiner),
      whole_(whole),
      spill_(spilledBytes(whole.length, combiner.valueSize, sizeof(inline_))),
      stack_(spill_.data() != nullptr ? spill_.data() : inline_) {}

std::byte* Prefixes::foldAt(int depth) const {
  return stack_ + 2 * static_cast<std::size_t>(depth) * combiner_.valueSize;
}

void Prefixes::advance(std::size_t length, void* value) {
  if (!std::has_single_bit(length)) return;
  const std::size_t size = combiner_.valueSize;
  int depth = std::popcount(done_);
  std::memcpy(foldAt(depth), value, size);
  done_ += length;
  for (; depth >= std::popcount(done_); --depth)
    combiner_.combine(foldAt(depth - 1), foldAt(depth));

  const void* before = depth > 0 ? prefixAt(depth - 1) : whole_.before;
  if (done_ == whole_.length && whole_.last != nullptr) {
    std::memcpy(prefixAt(depth), whole_.last, size);
  } else {
    std::memcpy(prefixAt(depth), before != nullptr ? before : foldAt(depth), size);
    if (before != nullptr) combiner_.combine(prefixAt(depth), foldAt(depth));
  }
  std::memcpy(value, prefixAt(depth), size);
}

ScanBlock Prefixes::blockOf(std::size_t begin, std::size_t length, const void* value) const {
  const void* previous =
      static_cast<const std::byte*>(value) - (begin == whole_.begin ? 0 : combiner_.valueSize);
  return {begin, length, begin == whole_.begin ? whole_.before : previous,
          std::has_single_bit(length) ? value : nullptr};
}

}  // namespace skepu::detail::host
