#include "cluster/all_to_all.hpp"

#include <algorithm>
#include <utility>

#include "cluster/job.hpp"
#include "runtime/rank_info.hpp"

namespace skepu::detail {

AllToAll::AllToAll(Collective& collective, std::vector<std::size_t> sent)
    : collective_(collective), sent_(std::move(sent)), received_{0} {
  const std::vector<std::size_t> all = fromAllRanks<std::size_t>(collective, sent_);
  for (std::size_t at = rankInfo().rank; at < all.size(); at += sent_.size())
    received_.push_back(received_.back() + all[at + 1] - all[at]);
}

void AllToAll::run(const void* from, void* to, std::size_t itemBytes) const {
  const std::size_t own = rankInfo().rank, ranks = rankInfo().ranks;
  const auto partOf = [&](auto* items, const std::vector<std::size_t>& bounds, std::size_t rank) {
    return std::span(items + bounds[rank] * itemBytes,
                     (bounds[rank + 1] - bounds[rank]) * itemBytes);
  };
  const auto* const out = static_cast<const std::byte*>(from);
  auto* const in = static_cast<std::byte*>(to);
  wire().reserve(2 * ranks, (sent_.back() + received_.back()) * itemBytes);
  collective_.agree();
  // Each rank starts with its neighbours, so that they do not all send to the same rank first.
  for (std::size_t turn = 1; turn < ranks; ++turn) {
    const std::size_t sender = (own + ranks - turn) % ranks;
    if (const auto part = partOf(in, received_, sender); !part.empty())
      wire().startReceiving(sender, part);
  }
  for (std::size_t turn = 1; turn < ranks; ++turn) {
    const std::size_t receiver = (own + turn) % ranks;
    const auto part = partOf(out, sent_, receiver);
    if (part.empty()) continue;
    wire().startSending(receiver, part);
    countMessage(part.size(), false);
  }
  std::ranges::copy(partOf(out, sent_, own), partOf(in, received_, own).begin());
  wire().finish();
}

}  // namespace skepu::detail
