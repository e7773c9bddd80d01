// Telling whether an object that is referred to still exists.
#pragma once

#include <cstddef>
#include <cstdint>

namespace skepu::detail {

/// The control block that a Lifeline shares with its Watchers. The last of them frees it.
struct Remains {
  std::size_t owners = 1;
  bool hasEnded = false;
  std::uint64_t lastState = 0;  ///< Lets the watchers of a PRNG carry on without it.
};

/// A member through which Watchers learn that its object has been destroyed. Copying or moving the
/// object does not transfer it, and it allocates only once it is watched.
class Lifeline {
 public:
  Lifeline() = default;
  constexpr Lifeline(const Lifeline&) noexcept {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): nothing is assigned.
  Lifeline& operator=(const Lifeline&) noexcept { return *this; }
  constexpr ~Lifeline() { end(0); }

  constexpr void end(std::uint64_t lastState) noexcept {
    if (!__builtin_is_constant_evaluated() && remains_ != nullptr) tellWatchers(lastState);
  }

 private:
  friend class Watcher;
  void tellWatchers(std::uint64_t lastState) noexcept;

  mutable Remains* remains_ = nullptr;
};

/// Knows whether a Lifeline has ended. Several threads may begin to watch one at the same time.
class Watcher {
 public:
  Watcher() = default;
  explicit Watcher(const Lifeline& lifeline);
  Watcher(const Watcher& other) noexcept { *this = other; }
  Watcher& operator=(const Watcher& other) noexcept;
  ~Watcher() {
    if (remains_ != nullptr) *this = Watcher();
  }

  bool hasEnded() const { return remains_ != nullptr && remains_->hasEnded; }
  std::uint64_t& lastState() const { return remains_->lastState; }

 private:
  Remains* remains_ = nullptr;
};

}  // namespace skepu::detail
