// What a skeleton instance tells the execution layer, and what it is told back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "skepu/runtime/backend.hpp"

#ifdef SKEPU_SILENCE_UNAVAILABLE_BACKEND
#define SKEPU_DETAIL_FALLS_BACK true
#else
#define SKEPU_DETAIL_FALLS_BACK false
#endif

#ifdef SKEPU_DEBUG
#define SKEPU_DETAIL_DEBUG_LEVEL (SKEPU_DEBUG + 0)
#else
#define SKEPU_DETAIL_DEBUG_LEVEL 0
#endif

// The factories' default argument, which is evaluated in the caller's file.
#define SKEPU_DETAIL_FILE_OPTIONS \
  ::skepu::detail::FileOptions::here(SKEPU_DETAIL_FALLS_BACK, SKEPU_DETAIL_DEBUG_LEVEL)

namespace skepu::detail {

/// Where a skeleton was made, and the macros of that file.
struct FileOptions {
  static constexpr FileOptions here(bool fallsBack, int debugLevel,
                                    const char* file = __builtin_FILE(),
                                    int line = __builtin_LINE()) {
    return {fallsBack, debugLevel, file, line};
  }

  bool fallsBack;
  int debugLevel;
  const char* file;
  int line;
};

/// Where an instance's last call ran. It takes no lock, so while calls on several threads race, the
/// devices may be those of one and the rest that of another.
class LastRun {
 public:
  LastRun() = default;
  LastRun(const LastRun& other) : word_(load(other.word_)), devices_(load(other.devices_)) {}
  LastRun& operator=(const LastRun& other) {
    word_ = load(other.word_);
    devices_ = load(other.devices_);
    return *this;
  }
  ~LastRun() = default;

  void record(const Usage& usage) const;
  /// `asked` with what the call used. Throws Error if there was no call.
  BackendSpec applyTo(const BackendSpec& asked) const;

 private:
  static std::uint64_t load(const std::uint64_t& word) {
    return __atomic_load_n(&word, __ATOMIC_RELAXED);
  }

  mutable std::uint64_t word_ = 0, devices_ = 0;
};

struct Settings {
  Settings(const char* skeletonName, FileOptions fileOptions)
      : skeleton(skeletonName), options(fileOptions) {}

  /// The instance's own spec, else the global one.
  const BackendSpec& spec() const { return hasOwnSpec ? ownSpec : globalSpec(); }
  /// As messages begin: `skepu::Map "label"`.
  std::string title() const;
  /// As reports and stored plans tell instances apart: `Map "label"`, or else `Map (main.cpp:12)`.
  std::string name() const;

  const char* skeleton;
  FileOptions options;
  std::string label;
  bool hasOwnSpec = false;
  BackendSpec ownSpec;
  LastRun lastRun;
};

}  // namespace skepu::detail
