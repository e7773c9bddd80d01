#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cluster/step.hpp"
#include "exec/choose.hpp"
#include "memory/exchange.hpp"

namespace skepu::detail {

/// A call that all ranks make together. Each gets a share of the steps and the elements that those
/// touch, and then runs that share as a lone process would run a whole call.
///
/// It takes one roll call at its end, and one more at its start if any data must move.
class RankCall {
 public:
  using Run = FunctionRef<void(const Call& share, const Choice&)>;

  RankCall(const Call& call, Form form);

  /// Whether every rank runs all the steps, as it must if they may write a proxy anywhere.
  bool isRepeated() const { return isRepeated_; }
  /// For a `run` that must meet the other ranks half-way.
  CollectiveStep& step() { return step_; }

  /// `run` is called on every rank, even with no steps; for a stencil, perhaps several times.
  void carryOut(Run run);
  /// The same, and joins what `run` has left in `results` on each rank.
  void carryOut(Run run, Bytes& results, Join join);

 private:
  struct Description {
    const Call& call;
    std::string operator()() const;
  };

  Interval stepsOf(std::size_t rank) const;
  Call shareOf(Interval steps);
  void plan(Exchange& exchange) const;
  void followFirstRank(const Call& own, Choice& choice);
  std::optional<Interval> interiorOf(Interval own, const Exchange& exchange);
  void compute(Run run, const Choice& choice, Exchange& exchange);
  void runSharesAndRecord(Run run, Bytes& results, Join join);
  void recordWrites(bool hasFailed) const;

  const Call& call_;
  Form form_;
  bool isRepeated_;
  std::vector<std::size_t>& cuts_;
  const Description description_{call_};
  CollectiveStep step_;
  bool hasSpoiltOutputs_ = false;
};

void runOverRanks(const Call& call, Form form, RankCall::Run run);

}  // namespace skepu::detail
