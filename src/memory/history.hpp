// What `Auto` remembers of a buffer from one call to the next.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "skepu/memory/buffer.hpp"

namespace skepu::detail {

/// The two ends of the bus.
enum Side : std::uint8_t { kHost, kDevices };

constexpr Side opposite(Side side) { return side == kHost ? kDevices : kHost; }

template <class T>
using BySide = std::array<T, 2>;

/// The running cost of keeping the data on one side, from which `Auto` decides when to move it.
/// Times are in microseconds. `tune/decide.hpp` updates it.
struct Balance {
  float lost = 0;      ///< Time lost by staying, since the last move.
  float debt = 0;      ///< What the last move must still save to pay for itself.
  float patience = 2;  ///< The last move waited for this multiple of its cost.

  bool operator==(const Balance&) const = default;
};

/// A recurring read by others: `fraction` of an output is needed on one side every `period` writes.
struct Need {
  float fraction = 0;
  std::uint32_t period = 1;

  bool operator==(const Need&) const = default;
};

/// Predicts a Need from the last one seen, and forgets it after twice its period.
class Habit {
 public:
  /// The need to expect after the next write, given that the fraction `latest` was read after the
  /// last one. A read that has happened only once predicts nothing.
  Need expected(float latest) const {
    return latest == 0 ? last_ : Need{std::min(latest, last_.fraction), writesSince_ + 1};
  }

  void add(float latest) {
    ++writesSince_;
    if (latest != 0) last_ = {latest, std::exchange(writesSince_, 0)};
    if (writesSince_ > 2 * last_.period) last_ = {};
  }

  /// Whether it is too rare to count.
  bool isNegligible() const { return last_.fraction == 0 || last_.period >= 256; }

  bool operator==(const Habit&) const = default;

 private:
  Need last_;
  std::uint32_t writesSince_ = 0;
};

/// How a buffer is used between the calls that `Auto` *places*: those that could run on either
/// side, and for which it estimates the cost of both. In between, *others* may use the buffer: the
/// program itself, and calls whose side is fixed. Their transfers recur in a loop, so they are
/// counted here, in bytes, while the buffer is *watched*.
struct History {
  /// The sum of `needed` over all buffers since this thread's last placed call. It stands in for
  /// the history of an output that is a new container in every call.
  static inline constinit thread_local BySide<std::size_t> neededByThread{};

  BySide<std::size_t> written{};  ///< Written by others since a placed call used it.
  BySide<std::size_t> needed{};   ///< Read by others since a placed call wrote it.
  BySide<Habit> habits{};
  BySide<Balance> balances{};
  std::uint16_t watchLeft = 0;  ///< How many more calls are counted. At 0 nothing is.
  bool isKnown = false;         ///< Whether the buffer was ever watched.
  bool isOutput = false;        ///< Whether a placed call wrote it, so that reads matter.
  bool wasCopied = false;       ///< Since that write. Others may have read the copy.

  bool operator==(const History&) const = default;

  bool isWatched() const { return watchLeft != 0; }

  /// Whether the host does not use the buffer, and no balance argues for moving it off the devices.
  bool isSettledOnDevices() const {
    return isWatched() && !wasCopied && (written[kHost] | needed[kHost]) == 0 &&
           habits[kHost].isNegligible() && balances[kDevices].lost == 0 &&
           balances[kHost].debt == 0;
  }

  /// Resets the counts, for a placed call.
  void restart(bool writes) {
    written = {};
    if (!writes) return;
    needed = {};
    isOutput = true;
    wasCopied = false;
  }

  /// Watching slows small calls down, so it expires unless a call that benefits from it renews it.
  void renewWatch() {
    watchLeft = 1024;
    isKnown = true;
  }
  void ageWatch() { watchLeft -= isWatched() ? 1 : 0; }

  void noteUse(Side side, std::size_t bytesRead, std::size_t bytesWritten) {
    if (!isWatched()) return;
    if (isOutput) {
      needed[side] += bytesRead;
      neededByThread[side] += bytesRead;
    }
    written[side] += bytesWritten;
  }

  /// The access that the program may have to a buffer of `bytes` without being counted, because
  /// further counting would change nothing.
  HostAccess unwatchedAccess(std::size_t bytes) const {
    if (!isWatched() || written[kHost] >= bytes) return HostAccess::Write;
    return isOutput && needed[kHost] < bytes ? HostAccess::None : HostAccess::Read;
  }
};

}  // namespace skepu::detail
