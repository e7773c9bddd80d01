// Recursive doubling, in which only neighbouring blocks of ranks are ever joined.
#include "cluster/status_exchange.hpp"

#include <algorithm>
#include <array>

#include "cluster/failure.hpp"
#include "cluster/job.hpp"
#include "runtime/immortal.hpp"
#include "runtime/rank_info.hpp"
#include "skepu/core/tree.hpp"

namespace skepu::detail {
namespace {

/// The message of one round: the status, and the start of the bytes. The rest follows separately.
struct Packet {
  struct Head {
    Answer answer;
    std::uint64_t bytes;
  } head;
  std::array<std::byte, 992> start;

  std::size_t inside() const { return std::min<std::size_t>(head.bytes, start.size()); }
};

/// One rank's side of one status exchange.
class StatusExchange {
 public:
  StatusExchange(Answer own, Bytes& bytes, Bytes& spare, Join join)
      : ours_(own), bytes_(bytes), theirBytes_(spare), join_(join) {}

  Answer run() {
    const std::size_t rank = rankInfo().rank;
    // The first ranks pair up, which leaves a power of two.
    const std::size_t blocks = floorPowerOfTwo(rankInfo().ranks);
    const std::size_t pairs = rankInfo().ranks - blocks;
    const bool isPaired = rank < 2 * pairs;
    if (isPaired && rank % 2 == 1) {
      trade(rank - 1, Wire::kNobody);
      trade(Wire::kNobody, rank - 1);
      bytes_.swap(theirBytes_);
      return theirs_;
    }
    if (isPaired) {
      trade(Wire::kNobody, rank + 1);
      joinWith(rank + 1);
    }
    const auto rankOf = [&](std::size_t block) { return block + std::min(block, pairs); };
    const std::size_t block = isPaired ? rank / 2 : rank - pairs;
    for (std::size_t width = 1; width < blocks; width *= 2) {
      trade(rankOf(block ^ width), rankOf(block ^ width));
      if ((block & width) != 0) {
        std::swap(ours_, theirs_);
        bytes_.swap(theirBytes_);
      }
      joinWith(rankOf((block | width) & ~(width - 1)));
    }
    if (isPaired) trade(rank + 1, Wire::kNobody);
    return ours_;
  }

 private:
  /// Must not throw: stopping half-way would leave messages that break the next status exchange.
  void trade(std::size_t to, std::size_t from) noexcept {
    Packet out, in;
    out.head = {ours_, to != Wire::kNobody ? bytes_.size() : 0};
    in.head = {};
    std::copy_n(bytes_.begin(), out.inside(), out.start.begin());
    wire_.trade(to, std::as_bytes(std::span(&out, 1)).first(sizeof(out.head) + out.inside()), from,
                std::as_writable_bytes(std::span(&in, 1)));
    theirs_ = in.head.answer;
    theirBytes_.resize(in.head.bytes);
    std::copy_n(in.start.begin(), in.inside(), theirBytes_.begin());
    wire_.trade(to, std::span(bytes_).first(out.head.bytes).subspan(out.inside()), from,
                std::span(theirBytes_).subspan(in.inside()));
  }

  /// Theirs is the answer of the ranks from `first` on, and ours that of those just before.
  void joinWith(std::size_t first) {
    const auto rank = static_cast<std::uint32_t>(first);
    ours_.hasWritten |= theirs_.hasWritten;
    ours_.strayed =
        std::min(ours_.strayed, ours_.digest != theirs_.digest ? rank : theirs_.strayed);
    if (theirs_.failed < ours_.failed) {
      ours_.failed = theirs_.failed;
      bytes_.swap(theirBytes_);
    }
    if (ours_.failed != Answer::kNone || ours_.strayed != Answer::kNone) return;
    try {
      join_(bytes_, theirBytes_);
    } catch (...) {
      ours_.failed = rank;
      keepFailure(bytes_);
    }
  }

  Wire& wire_ = wire();
  Answer ours_, theirs_{};
  Bytes& bytes_;
  Bytes& theirBytes_;
  Join join_;
};

}  // namespace

Answer exchangeStatus(Answer own, Bytes& bytes, Join join) {
  countStatusExchange();
  // These two are swapped during an exchange, and keep their capacity for the next.
  static const Immortal<std::array<Bytes, 2>> kept;
  auto& [ours, spare] = *kept;
  ours = bytes;
  const Answer all = StatusExchange(own, ours, spare, join).run();
  bytes = ours;
  return all;
}

}  // namespace skepu::detail
