// Messages whose sizes depend on the data, from every rank to every other.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "cluster/collective.hpp"

namespace skepu::detail {

/// The `own` values of all ranks, in order, on every rank. It takes one status exchange.
template <class T>
std::vector<T> fromAllRanks(Collective& collective, std::span<const T> own) {
  Bytes bytes;
  kConcatenate(bytes, std::as_bytes(own));
  collective.agree(bytes, kConcatenate);
  std::vector<T> all(bytes.size() / sizeof(T));
  if (!all.empty()) std::memcpy(all.data(), bytes.data(), bytes.size());
  return all;
}

/// Sends each rank a part of an array, and receives the parts for this rank side by side, in the
/// order of their senders. All ranks use it together, inside `collective`.
class AllToAll {
 public:
  /// Rank r is to get the items from `sent[r]` up to `sent[r + 1]`.
  AllToAll(Collective& collective, std::vector<std::size_t> sent);

  /// The same bounds for the items that this rank gets.
  std::span<const std::size_t> received() const { return received_; }

  /// It may be repeated, for several arrays with those bounds.
  void run(const void* from, void* to, std::size_t itemBytes) const;

 private:
  Collective& collective_;
  std::vector<std::size_t> sent_, received_;
};

}  // namespace skepu::detail
