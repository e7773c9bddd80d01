#include "exec/driver.hpp"

#include <atomic>

#include "exec/call/load.hpp"
#include "exec/ranks/rank_call.hpp"
#include "exec/schedule/observe.hpp"
#include "exec/select/call_timer.hpp"
#include "runtime/rank_info.hpp"

namespace skepu::detail {
namespace {

/// The pattern with no partial results: each task stores its own.
class EachTask final : public Pattern {
 public:
  explicit EachTask(ComputeTask function) : compute_(function) {}

  void compute(const Call&, const Task& task) override { compute_(task); }

 private:
  ComputeTask compute_;
};

[[gnu::always_inline]] inline void runOn(const Choice& choice, const Call& call, Pattern& pattern) {
  if (mayBeObserved()) [[unlikely]] {
    return runObserved(call, choice, pattern,
                       [&](const Choice& observed) { runHere(call, observed, pattern); });
  }
  runHere(call, choice, pattern);
}

[[gnu::noinline]] void runWhereChosen(const Call& call, Pattern& pattern) {
  bool isHalfDone = false;
  try {
    chooseAndRun(call, pattern.form, nullptr, [&](const Choice& choice) {
      runOn(choice, call, pattern);
      isHalfDone = choice.timer != nullptr && choice.timer->loops.isAbandoned();
    });
  } catch (...) {
    if (isHalfDone) markOutputsLost(call);
    throw;
  }
}

/// The first call that is not empty takes it. Calls on other threads do not wait for it. Ranks must
/// take it in the same call.
[[gnu::cold]] void tuneAsDeferred(const Call& call, Pattern& pattern) {
  if (sizeOf(call, pattern.form) == 0 || (!isCollective() && rankInfo().ranks > 1)) return;
  const auto measure = std::atomic_ref(call.settings.deferredTuning.measure).exchange(nullptr);
  if (measure != nullptr) measure(call, pattern);
}

}  // namespace

Ran runCall(const Call& call, Pattern& pattern) {
  if (call.settings.interceptor != nullptr) [[unlikely]] {
    call.settings.interceptor->take(call, pattern);
    return Ran::No;
  }
  if (std::atomic_ref(call.settings.deferredTuning.measure).load() != nullptr)
    tuneAsDeferred(call, pattern);
  if (isCollectiveCall()) [[unlikely]] {
    forEachPass(call, pattern, [&] { runOverRanks(call, pattern); });
    return isRepeatedOnRanks(call) ? Ran::OnEveryRank : Ran::SplitAmongRanks;
  }
  static constexpr Choice kOneCore{Backend::Type::CPU};
  goesStraightToOneCore(call, pattern.form) ? runOn(kOneCore, call, pattern)
                                            : runWhereChosen(call, pattern);
  return Ran::Alone;
}

bool drive(const Call& call, ComputeTask compute) {
  EachTask pattern(compute);
  return runCall(call, pattern) != Ran::No;
}

}  // namespace skepu::detail
