// Routine: lets a loop of short calls repeat its last choice.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>

#include "runtime/clock.hpp"
#include "tune/model.hpp"

namespace skepu::detail {

/// Estimating and timing take a microsecond, which shows in a call of five. So once several calls
/// in a row have settled on one option, those of the next 0.4 ms take it untimed, or on devices
/// those of 1.5 ms. A slow call uses that time up, and so the next one is timed. The repeats
/// also end when another option has earned a trial.
///
/// Threads share it with no lock. If they race, a call may repeat another thread's choice.
class Routine {
 public:
  /// What a repeated call needs to know of the last choice.
  struct Repeat {
    Option option;
    bool isInHistories;
  };

  std::optional<Repeat> repeatFor(double work) const {
    if (!isOpen_.load(kRelaxed) || work != work_.load(kRelaxed)) return std::nullopt;
    if (repeats_.load(kRelaxed) >= mostRepeats_.load(kRelaxed)) return std::nullopt;
    const Option option = lastOption();
    if (option.devices == 0 ? hostPace_.isDue() : devicePace_.isDue()) return std::nullopt;
    return Repeat{option, isInHistories_.load(kRelaxed)};
  }
  void noteRepeat() { repeats_.store(repeats_.load(kRelaxed) + 1, kRelaxed); }
  void limitRepeats(double most) { mostRepeats_.store(most, kRelaxed); }

  /// Records a choice that was estimated. Returns the calls that it stands for: itself, and the
  /// repeats since the last.
  int noteChoice(const Repeat& choice, double work, bool isSettled) {
    // So many show whether the program still uses the data between calls as it did. On devices each
    // repeat checks that.
    const int enough = choice.option.devices == 0 ? 4 : 1;
    const bool isSame = choice.option == lastOption() && work == work_.load(kRelaxed);
    const int inARow = isSettled && isSame ? inARow_.load(kRelaxed) + 1 : 0;
    inARow_.store(inARow % enough, kRelaxed);
    option_.store(std::bit_cast<std::uint64_t>(choice.option), kRelaxed);
    isInHistories_.store(choice.isInHistories, kRelaxed);
    work_.store(work, kRelaxed);
    isOpen_.store(inARow == enough, kRelaxed);
    if (inARow == enough) choice.option.devices == 0 ? hostPace_.restart() : devicePace_.restart();
    const int repeats = repeats_.load(kRelaxed);
    repeats_.store(0, kRelaxed);
    return 1 + repeats;
  }

 private:
  static constexpr std::memory_order kRelaxed = std::memory_order_relaxed;

  Option lastOption() const { return std::bit_cast<Option>(option_.load(kRelaxed)); }

  std::atomic<std::uint64_t> option_ = 0;  // An atomic Option would need libatomic under Clang.
  std::atomic<double> work_ = 0, mostRepeats_ = 0;
  std::atomic<int> inARow_ = 0, repeats_ = 0;
  std::atomic<bool> isOpen_ = false, isInHistories_ = false;
  Pace<20> hostPace_;
  Pace<22> devicePace_;
};

}  // namespace skepu::detail
