// What a skeleton instance tells the execution layer, and what it is told back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "skepu/core/annotations.hpp"
#include "skepu/device/kernel_image.hpp"
#include "skepu/runtime/backend.hpp"
#include "skepu/runtime/prng.hpp"
#include "skepu/tune/experience.hpp"
#include "skepu/tune/plan.hpp"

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
#define SKEPU_DETAIL_FILE_OPTIONS                                                      \
  ::skepu::detail::FileOptions::here(SKEPU_DETAIL_FALLS_BACK, SKEPU_DETAIL_IS_CHECKED, \
                                     SKEPU_DETAIL_DEBUG_LEVEL, SKEPU_DETAIL_KERNEL_IMAGE)

namespace skepu::detail {

/// Where a skeleton was made, and the macros of that file.
struct FileOptions {
  static constexpr FileOptions here(bool fallsBack, bool isChecked, int debugLevel,
                                    KernelImage* kernels, const char* file = __builtin_FILE(),
                                    int line = __builtin_LINE()) {
    return {fallsBack, isChecked, debugLevel, kernels, file, line};
  }

  bool fallsBack;
  bool isChecked;
  int debugLevel;
  KernelImage* kernels;  ///< Null unless nvcc compiled the file.
  const char* file;
  int line;
};

/// Null, or a plan that is owned, and copied with its owner.
class OwnedPlan {
 public:
  OwnedPlan() = default;
  OwnedPlan(const OwnedPlan& other) { *this = other; }
  OwnedPlan& operator=(const OwnedPlan& other);
  ~OwnedPlan() {
    delete plan_;
    delete superseded_;
  }

  void reset(ExecPlan* plan);
  /// The same while other threads may be making calls, and so may still use the old plan.
  void supersede(ExecPlan* plan) const;
  const ExecPlan* get() const { return __atomic_load_n(&plan_, __ATOMIC_ACQUIRE); }

 private:
  mutable ExecPlan* plan_ = nullptr;
  mutable ExecPlan* superseded_ = nullptr;
};

/// Where an instance's last call ran and why, as words that `src/exec/call/record.hpp` fills and
/// reads. There is no lock, so while calls on several threads race, the words may be a mix of
/// theirs.
class LastRun {
 public:
  static constexpr std::size_t kWords = 55;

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
  [[gnu::always_inline]] void store(std::size_t i, std::uint64_t word) const {
    // Threads that share an instance should not fight over its cache lines.
    if (load(i) != word) __atomic_store_n(words_ + i, word, __ATOMIC_RELAXED);
  }

 private:
  mutable std::uint64_t words_[kWords] = {};
};

class Interceptor;
class Pattern;
struct Call;

/// The threads and devices that `hybridTune` may use, and the smallest size for which it fits the
/// CPU's fraction. `tune` has none, and so 0 devices.
struct HybridGoal {
  std::size_t threads = 0, devices = 0, minSize = 0;
};

/// Tuning that waits for the arguments of a real call. The call that takes `measure` runs it.
struct DeferredTuning {
  mutable void (*measure)(const Call&, Pattern&) = nullptr;
  HybridGoal hybrid;
};

/// The state that every skeleton instance has, and that its calls read.
struct Settings {
  Settings(const char* skeletonName, FileOptions fileOptions,
           const char* whyUndividedText = nullptr)
      : skeleton(skeletonName), options(fileOptions), whyUndivided(whyUndividedText) {}

  /// The instance's own spec, else the global one.
  const BackendSpec& spec() const { return hasOwnSpec ? ownSpec : globalSpec(); }
  /// The instance's own spec, else its plan's for `size`, else the global one.
  const BackendSpec& specFor(std::size_t size) const;
  BackendSpec lastBackend() const;
  std::string explain() const;
  /// As messages begin: `skepu::Map "label"`.
  std::string title() const;
  /// As reports and stored plans tell instances apart: `Map "label"`, or else `Map (main.cpp:12)`.
  std::string name() const;
  /// Takes a call's draws from the instance's PRNG, and gives the state before them. Tuning gets
  /// the same state, and takes nothing.
  std::uint64_t reserveDraws(std::uint64_t draws) const;

  const char* skeleton;
  const char* type = "";  ///< Names the instance's type, and so its functions.
  FileOptions options;
  /// If set, the iterations of a call cannot be split into partitions, and this says why.
  const char* whyUndivided;
  std::string label;
  bool hasOwnSpec = false;
  BackendSpec ownSpec;
  OwnedPlan plan;
  StreamLink prng;
  Interceptor* interceptor = nullptr;  ///< While this is set, it gets the calls and none is run.
  DeferredTuning deferredTuning;
  ExperienceHandle experience;
  LastRun lastRun;
};

}  // namespace skepu::detail
