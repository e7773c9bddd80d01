// Threads that use different elements of one container at the same time.
//
// A buffer tracks and transfers whole intervals. So a strided operand, or a proxy, also transfers
// and invalidates the elements between its own, which another thread may be writing just then. Such
// uses are serialised. All others run concurrently.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>

namespace skepu::detail {

/// How a thread uses a buffer. Reading an interval with no gaps needs no turn.
enum class Use : std::uint8_t {
  HostWrite,     ///< The program asks for write access on the host.
  Write,         ///< A call writes an interval with no gaps, or works in the host's only copy.
  ReadWithGaps,  ///< A call fetches an interval of which it may read only a part.
  Exclusive,     ///< A call does that, and writes too.
};

/// A lock that any number of uses can hold together, unless they would disturb each other.
class Turns {
 public:
  bool tryEnter(Use use) {
    if ((users_.fetch_add(one(use)) & disturbers(use)) == 0) return true;
    leave(use);
    return false;
  }

  void enter(Use use) {
    if (tryEnter(use)) return;
    // Counted while it waits, so that later uses queue up behind it.
    const std::lock_guard first(queue_);
    users_ += one(use);
    // Polling saves a notification in every call's `leave`, and few programs ever wait here.
    for (int polls = 0; ((users_ - one(use)) & disturbers(use)) != 0; polls += polls < 64 ? 1 : 0) {
      std::this_thread::sleep_for(std::chrono::microseconds(polls));
    }
  }

  void leave(Use use) { users_ -= one(use); }

 private:
  static constexpr std::uint64_t one(Use use) {
    return std::uint64_t{1} << 16 * static_cast<int>(use);
  }
  static constexpr std::uint64_t any(Use use) { return 0xffff * one(use); }

  static constexpr std::uint64_t disturbers(Use use) {
    switch (use) {
      case Use::HostWrite:
        return any(Use::Exclusive);
      case Use::Write:
        return any(Use::Exclusive) | any(Use::ReadWithGaps);
      case Use::ReadWithGaps:
        return any(Use::Exclusive) | any(Use::Write);
      case Use::Exclusive:
        break;
    }
    return ~std::uint64_t{0};
  }

  std::atomic<std::uint64_t> users_ = 0;  // 16 bits count those of each Use.
  std::mutex queue_;
};

/// Ends a turn that has been entered, unless it is null.
struct TurnEnd {
  Use use;
  void operator()(Turns* turns) const { turns->leave(use); }
};
using Turn = std::unique_ptr<Turns, TurnEnd>;

}  // namespace skepu::detail
