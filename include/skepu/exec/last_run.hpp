#pragma once

#include <cstddef>
#include <cstdint>

namespace skepu::detail {

/// Where an instance's last call ran and why, as words that `src/exec/record.hpp` fills and reads.
/// There is no lock, so while calls on several threads race, the words may be a mix of theirs.
class LastRun {
 public:
  static constexpr std::size_t kWords = 53;

  LastRun() = default;
  LastRun(const LastRun& other) { *this = other; }
  LastRun& operator=(const LastRun& other) {
    if (this != &other) restore(other);
    return *this;
  }
  ~LastRun() = default;

  void restore(const LastRun& other) const {
    for (std::size_t i = 0; i < kWords; ++i) store(i, other.load(i));
  }

  std::uint64_t load(std::size_t i) const { return __atomic_load_n(words_ + i, __ATOMIC_RELAXED); }
  void store(std::size_t i, std::uint64_t word) const {
    // Threads that share an instance should not fight over its cache lines.
    if (load(i) != word) __atomic_store_n(words_ + i, word, __ATOMIC_RELAXED);
  }

 private:
  mutable std::uint64_t words_[kWords] = {};
};

}  // namespace skepu::detail
