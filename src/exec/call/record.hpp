// What a call leaves in its skeleton's LastRun, for `lastBackend` and `explain`.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "device/faults/in_flight.hpp"
#include "skepu/exec/call/call.hpp"
#include "tune/model.hpp"

namespace skepu::detail {

inline CallName callNameOf(const Settings& settings) {
  return {settings.skeleton, settings.label, settings.options.file, settings.options.line};
}

/// Where a call's spec came from.
enum class Origin : std::uint8_t { Own, Plan, Global };

enum class Reason : std::uint8_t {
  Asked,     ///< The spec names the back end. The others are Auto's.
  Small,     ///< No estimates were needed.
  Quickest,  ///< Judged by compute time alone, since transfers could not change the choice.
  QuickestWithTransfers,
  Staying,      ///< It ran where its data is, although it would be quicker elsewhere.
  Moving,       ///< Staying had lost enough time to justify moving the data.
  NotStarted,   ///< A GPU would be quicker, but the gain does not yet pay for starting CUDA.
  AsFirstRank,  ///< All ranks follow the choice of rank 0.
  Trial,        ///< It may be quicker than was measured or estimated.
  UnknownCost,  ///< It could not have taken more threads once it had begun.
  StartedOver,  ///< Its first iterations on the host showed that a GPU would finish sooner.
  DevicePointer,
};

/// A further remark for `explain`.
enum class Note : std::uint8_t {
  None,
  Substitute,  ///< Auto stands in for a back end that was unavailable.
  Widened,     ///< It began on one core, and proved slow enough for threads.
  Failed,      ///< Its data could not be made ready, so the outcome is an earlier call's.
};

/// Why a call was given its back end. One word, so that a small call hardly notices it.
struct Rationale {
  Origin origin;
  Reason reason = Reason::Asked;
  std::uint8_t gpu = 0;        ///< A GpuSupport.
  std::uint8_t undivided = 0;  ///< The argument that prevents splitting the call, or 0.
  std::uint8_t estimates = 0;  ///< How many were compared.
  std::uint8_t chosen = 0;     ///< Which of them.
  Note note = Note::None;
  bool isTuned = false;
};

/// Where a call actually ran.
struct Outcome {
  Usage usage;
  bool isOutOfCore = false;
  bool lackedMemory = false;  ///< Whether Auto fell back to the host for lack of device memory.
};

/// Typed access to the words of a skeleton's LastRun. Each word is read and written atomically, but
/// the record as a whole is not.
class CallRecord {
 public:
  explicit CallRecord(const Settings& settings) : words_(settings.lastRun) {}

  void setRationale(const Rationale& rationale, std::size_t size) const {
    words_.store(kRationale, std::bit_cast<std::uint64_t>(rationale));
    words_.store(kSize, size);
  }
  void setNote(Note note) const {
    Rationale noted = rationale();
    noted.note = note;
    setRationale(noted, size());
  }
  Rationale rationale() const { return std::bit_cast<Rationale>(words_.load(kRationale)); }
  std::size_t size() const { return words_.load(kSize); }

  [[gnu::always_inline]] void setOutcome(const Outcome& outcome) const {
    const Usage& usage = outcome.usage;
    words_.store(kDeviceSet, usage.devices);
    words_.store(kUsage, static_cast<std::uint64_t>(usage.type) |
                             (outcome.isOutOfCore ? 1U << 4 : 0) |
                             (outcome.lackedMemory ? 1U << 5 : 0) | usage.threads << 8 |
                             std::uint64_t{std::bit_cast<std::uint32_t>(usage.cpuFraction)} << 32);
  }
  /// Whether any call has run. No call runs as `Auto`, whose value is 0, so the word is then not 0.
  bool hasOutcome() const { return words_.load(kUsage) != 0; }
  Outcome outcome() const {
    const std::uint64_t word = words_.load(kUsage);
    return {{static_cast<Backend::Type>(word & 0xf), word >> 8 & 0xffffff, words_.load(kDeviceSet),
             std::bit_cast<float>(static_cast<std::uint32_t>(word >> 32))},
            (word >> 4 & 1) != 0,
            (word >> 5 & 1) != 0};
  }

  /// The time lost so far by not moving the data, and the loss at which it moves.
  struct Loss {
    float soFar, toMove;
  };
  void setLoss(Loss loss) const { words_.store(kLoss, std::bit_cast<std::uint64_t>(loss)); }
  Loss loss() const { return std::bit_cast<Loss>(words_.load(kLoss)); }

  /// A sentence of the pattern's own: a literal, or null, in which any `#` stands for `count`.
  struct Remark {
    const char* text = nullptr;
    std::size_t count = 0;
  };
  void setRemark(Remark remark) const {
    words_.store(kRemark, std::bit_cast<std::uint64_t>(remark.text));
    words_.store(kCount, remark.count);
  }
  Remark remark() const {
    return {std::bit_cast<const char*>(words_.load(kRemark)), words_.load(kCount)};
  }

  /// Keeps what `explain` shows of it.
  void setEstimate(std::size_t i, const Estimate& estimate) const {
    const std::size_t first = kEstimates + 3 * i;
    words_.store(first, std::bit_cast<std::uint64_t>(estimate.option));
    words_.store(first + 1,
                 std::bit_cast<std::uint64_t>(Pair{estimate.expected, estimate.recurring}));
    words_.store(first + 2, std::bit_cast<std::uint32_t>(estimate.once) |
                                static_cast<std::uint64_t>(estimate.basis) << 32);
  }
  Estimate estimate(std::size_t i) const {
    const std::size_t first = kEstimates + 3 * i;
    const auto [expected, recurring] = std::bit_cast<Pair>(words_.load(first + 1));
    const std::uint64_t last = words_.load(first + 2);
    return {.option = std::bit_cast<Option>(words_.load(first)),
            .expected = expected,
            .basis = static_cast<Basis>(last >> 32),
            .recurring = recurring,
            .once = std::bit_cast<float>(static_cast<std::uint32_t>(last))};
  }

 private:
  using Pair = std::array<float, 2>;
  enum : std::size_t { kUsage, kDeviceSet, kRationale, kSize, kLoss, kRemark, kCount, kEstimates };
  static_assert(LastRun::kWords == kEstimates + 3 * kMostOptions);

  const LastRun& words_;
};

}  // namespace skepu::detail
