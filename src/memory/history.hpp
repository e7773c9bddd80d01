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

/// The account of leaving one side, in microseconds. `tune/decide.hpp` keeps it.
struct Balance {
  float lost = 0;      ///< By staying, since the last move.
  float debt = 0;      ///< What the last move has yet to save, to have been worth it.
  float patience = 2;  ///< The multiple of its cost that the last move waited for.

  bool operator==(const Balance&) const = default;
};

/// That others need this fraction of an output on one side, after every so many writes.
struct Need {
  float fraction = 0;
  std::uint32_t period = 1;

  bool operator==(const Need&) const = default;
};

/// The last such need, which is forgotten when it is overdue.
class Habit {
 public:
  /// For the next write, if the fraction `latest` was needed after the last. Once is not yet a
  /// habit.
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

/// `Auto` *weighs* a call when it could run on either side. Between two such calls, *others* may
/// use the buffer: the program itself, and calls whose side is fixed. Their transfers recur in a
/// loop, so they are counted here, in bytes.
struct History {
  /// `needed`, over all buffers, by this thread since its last weighed call. It speaks for outputs
  /// that are new in every call, whose own histories are gone by the next.
  static inline constinit thread_local BySide<std::size_t> neededByThread{};

  BySide<std::size_t> written{};  ///< By others, since a weighed call took the buffer.
  BySide<std::size_t> needed{};   ///< By others, since a weighed call wrote it.
  BySide<Habit> habits{};
  BySide<Balance> balances{};
  std::uint16_t watchLeft = 0;  ///< How many more calls are counted. At 0 nothing is.
  bool isKnown = false;         ///< Whether the buffer was ever watched.
  bool isOutput = false;        ///< Whether a weighed call has written it, so that reads matter.
  bool wasCopied = false;       ///< Since such a write. Others may then have needed the copy.

  bool operator==(const History&) const = default;

  bool isWatched() const { return watchLeft != 0; }

  /// Whether the host has shown no interest, and no account is open.
  bool isSettledOnDevices() const {
    return isWatched() && !wasCopied && (written[kHost] | needed[kHost]) == 0 &&
           habits[kHost].isNegligible() && balances[kDevices].lost == 0 &&
           balances[kHost].debt == 0;
  }

  /// Starts the counts anew, for a weighed call.
  void restart(bool writes) {
    written = {};
    if (!writes) return;
    needed = {};
    isOutput = true;
    wasCopied = false;
  }

  /// Watching slows small calls down, so it ends unless a call that gains by it renews it.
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

  /// The access that the program may have to a buffer of `bytes` with nothing left to count.
  HostAccess unwatchedAccess(std::size_t bytes) const {
    if (!isWatched() || written[kHost] >= bytes) return HostAccess::Write;
    return isOutput && needed[kHost] < bytes ? HostAccess::None : HostAccess::Read;
  }
};

}  // namespace skepu::detail
