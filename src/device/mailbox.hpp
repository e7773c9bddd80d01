// The host's end of a Mailbox, for a value of `bytes` bytes.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "skepu/device/workspace.hpp"

namespace skepu::detail {

/// The first word from `word` on that has not arrived, or else `end`.
inline std::size_t firstMissingWord(const Mailbox& mailbox, std::size_t word, std::size_t end) {
  for (; word < end; ++word) {
    if (__atomic_load_n(mailbox.words + word, __ATOMIC_ACQUIRE) >> 32 != mailbox.ticket) break;
  }
  return word;
}

inline bool hasMail(const Mailbox& mailbox, std::size_t bytes) {
  const std::size_t words = Mailbox::wordsFor(bytes);
  return firstMissingWord(mailbox, 0, words) == words;
}

/// Polls for up to 2 ms, and returns whether the value has arrived. Polling is some microseconds
/// quicker than a wait for the queue, and does not wait for later kernels. But a kernel that faults
/// posts nothing, so after false the caller must wait for the device, which reports the fault.
inline bool watchForMail(const Mailbox& mailbox, std::size_t bytes) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kPatience = std::chrono::milliseconds(2);
  const std::size_t words = Mailbox::wordsFor(bytes);
  std::size_t next = firstMissingWord(mailbox, 0, words);
  if (next == words) return true;
  for (const auto deadline = Clock::now() + kPatience; next != words && Clock::now() < deadline;) {
    next = firstMissingWord(mailbox, next, words);
  }
  return next == words;
}

/// The value must have arrived.
inline void readMail(const Mailbox& mailbox, void* value, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += 4) {
    const auto part =
        static_cast<std::uint32_t>(__atomic_load_n(mailbox.words + offset / 4, __ATOMIC_ACQUIRE));
    std::memcpy(static_cast<std::byte*>(value) + offset, &part,
                std::min<std::size_t>(4, bytes - offset));
  }
}

}  // namespace skepu::detail
