#include "exec/driver.hpp"

#include "cluster/collective.hpp"
#include "exec/ranks/rank_call.hpp"
#include "exec/schedule/observe.hpp"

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

/// The pattern for `driveUndivided`: a call of one task. No rank writes until all have allocated
/// their scratch memory.
class UndividedCall final : public Pattern {
 public:
  explicit UndividedCall(UndividedTask function) : compute_(function) { needsScratch = true; }

  void compute(const Call& call, const Task& task) override {
    compute_(task, [&] {
      if (call.isShared()) call.rankPartition.collective->agree();
      hasBegunWriting = true;
    });
  }

  bool hasBegunWriting = false;

 private:
  UndividedTask compute_;
};

}  // namespace

Ran runCall(const Call& call, Pattern& pattern) {
  if (call.settings.interceptor != nullptr) [[unlikely]] {
    call.settings.interceptor->take(call, pattern);
    return Ran::No;
  }
  if (isCollectiveCall()) [[unlikely]] {
    forEachPass(call, pattern, [&] { runOverRanks(call, pattern); });
    return isRepeatedOnRanks(call) ? Ran::OnEveryRank : Ran::SplitAmongRanks;
  }
  const Choice choice = choose(call, pattern.form);
  if (mayBeObserved()) [[unlikely]] {
    runObserved(call, choice, pattern,
                [&](const Choice& observed) { runHere(call, observed, pattern); });
  } else {
    runHere(call, choice, pattern);
  }
  return Ran::Alone;
}

bool drive(const Call& call, ComputeTask compute) {
  EachTask pattern(compute);
  return runCall(call, pattern) != Ran::No;
}

void driveUndivided(Call call, UndividedTask compute) {
  UndividedCall pattern(compute);
  call.hasBegunWriting = &pattern.hasBegunWriting;
  runCall(call, pattern);
}

}  // namespace skepu::detail
