#include "exec/ranks/rank_call.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "cluster/collective.hpp"
#include "exec/call/load.hpp"
#include "exec/ranks/rank_choice.hpp"
#include "exec/schedule/observe.hpp"
#include "memory/exchange.hpp"
#include "runtime/immortal.hpp"
#include "runtime/rank_info.hpp"

namespace skepu::detail {
namespace {

/// Reused storage for the ranks' partition boundaries. Only one thread makes collective calls, one
/// at a time.
std::vector<std::size_t>& keptCuts() {
  static const Immortal<std::vector<std::size_t>> cuts(rankInfo().ranks + 1);
  return *cuts;
}

/// A hash by which the ranks check that they are in the same call. It covers all that the split and
/// the messages depend on, and where the skeleton was made.
Digest digestOf(const Call& call, Form form) {
  const Settings& settings = call.settings;
  Digest digest;
  digest.add(settings.skeleton, settings.options.line, form, call.iterations, call.grid.columns());
  if (settings.options.isChecked) digest.add(settings.options.file, settings.label);
  if (call.random != nullptr) digest.add(settings.reserveDraws(0));
  for (const Operand& operand : call.operands) {
    const Footprint& at = operand.footprint;
    digest.add(operand.role, operand.writes, at.first, at.stride, at.width, at.period, at.rows);
    if (at.halo != nullptr) digest.add(at.halo->first, at.halo->count, at.halo->wraps);
    if (at.width == 0) continue;
    BufferState& state = stateOf(operand);
    digest.add(state.size, state.elementSize());
    if (!overwrites(operand) && state.isSharedOut())
      digest.add(state.inspect()->directory().digest());
  }
  return digest;
}

/// Calls `visit` on the intervals of the operand whose values the iterations need.
template <class Visit>
void forEachNeed(const Operand& operand, Interval iterations, const Visit& visit) {
  if (overwrites(operand) || iterations.empty()) return;
  forEachRun(operand.footprint, iterations.begin, iterations.end, visit);
  for (const Interval end : farEndsOf(operand.footprint, iterations.begin, iterations.end)) {
    if (!end.empty()) visit(end);
  }
}

/// One pass of a collective call on this rank: it exchanges the missing elements, computes its
/// partition, joins the partial results, and records which rank wrote what.
class RankCall {
 public:
  RankCall(const Call& call, Pattern& pattern);

  void run();

 private:
  /// Describes the call for error messages. The text is built only on demand.
  struct Description {
    const Call& call;
    std::string operator()() const;
  };

  Interval iterationsOf(std::size_t rank) const;
  Call partitionOf(Interval iterations);
  void plan(Exchange& exchange) const;
  std::optional<Interval> interiorOf(Interval own, const Exchange& exchange);
  void compute(const Choice& choice, Exchange& exchange);
  void runPartition(const Choice& choice);
  void joinPartialResults();
  void recordWrites(bool hasFailed) const;

  const Call& call_;
  Pattern& pattern_;
  bool isRepeated_;
  std::vector<std::size_t>& cuts_;
  const Description description_{call_};
  Collective collective_;
};

std::string RankCall::Description::operator()() const {
  const Settings& settings = call.settings;
  return concat("a call of skepu::", settings.name(), " with ",
                counted(call.iterations, "iteration"));
}

RankCall::RankCall(const Call& call, Pattern& pattern)
    : call_(call),
      pattern_(pattern),
      isRepeated_(isRepeatedOnRanks(call)),
      cuts_(keptCuts()),
      collective_(description_, digestOf(call, pattern.form)) {
  if (!isRepeated_) cutForRanks(call, cuts_);
}

Interval RankCall::iterationsOf(std::size_t rank) const {
  return isRepeated_ ? Interval{0, call_.iterations} : Interval{cuts_[rank], cuts_[rank + 1]};
}

Call RankCall::partitionOf(Interval iterations) {
  Call own = call_;
  own.rankPartition = {iterations.begin, iterations.end, &collective_};
  return own;
}

void RankCall::plan(Exchange& exchange) const {
  const std::span<const Operand> operands = call_.operands;
  for (const Operand& first : operands) {
    const auto isEarlier = [&](const Operand& use) {
      return &use < &first && use.buffer == first.buffer;
    };
    if (!first.buffer->header()->isSharedOut() || std::ranges::any_of(operands, isEarlier))
      continue;
    exchange.add(stateOf(first), [&](std::size_t rank, FunctionRef<void(Interval)> visit) {
      for (const Operand& use : operands) {
        if (use.buffer == first.buffer) forEachNeed(use, iterationsOf(rank), visit);
      }
    });
  }
}

/// The iterations of a stencil that can be computed while its messages are under way, if they are
/// many.
std::optional<Interval> RankCall::interiorOf(Interval own, const Exchange& exchange) {
  constexpr double kWorkToHideMessages = 1 << 18;
  const auto hasHalo = [](const Operand& operand) {
    return operand.footprint.halo != nullptr && !operand.isFused;
  };
  const auto isInTheWay = [&](const Operand& operand) {
    return operand.writes && exchange.isSendingOrReceiving(stateOf(operand));
  };
  const auto isUsedTwice = [&](const Operand& operand) {
    return hasHalo(operand) &&
           std::ranges::count(call_.operands, operand.buffer, &Operand::buffer) != 1;
  };
  const auto input = std::ranges::find_if(call_.operands, hasHalo);
  if (input == call_.operands.end() || isRepeated_ ||
      workOf(partitionOf(own)) < kWorkToHideMessages ||
      std::ranges::any_of(call_.operands, isUsedTwice) ||
      std::ranges::any_of(call_.operands, &Operand::needsCopy) ||
      std::ranges::any_of(call_.operands, isInTheWay)) {
    return std::nullopt;
  }
  const std::size_t row = input->footprint.period;
  const auto mustWait = [&](std::size_t firstRow, std::size_t endRow) {
    bool waits = false;
    for (const Operand& operand : call_.operands) {
      forEachNeed(operand, {firstRow * row, endRow * row},
                  [&](Interval need) { waits |= exchange.isReceiving(stateOf(operand), need); });
    }
    return waits;
  };
  std::size_t first = divideUp(own.begin, row);
  std::size_t end = std::max(first, own.end / row);
  const auto isWorthIt = [&] { return 2 * (end - first) * row >= own.size(); };
  while (isWorthIt() && mustWait(first, first + 1)) ++first;
  while (isWorthIt() && mustWait(end - 1, end)) --end;
  if (!isWorthIt() || mustWait(first, end)) return std::nullopt;
  return Interval{first * row, end * row};
}

void RankCall::compute(const Choice& choice, Exchange& exchange) {
  const auto runIterations = [&](Interval iterations) {
    runPass(partitionOf(iterations), choice, pattern_);
    if (!iterations.empty() && std::ranges::any_of(call_.operands, &Operand::writes))
      collective_.noteWriting();
  };
  const Interval own = iterationsOf(rankInfo().rank);
  // Several devices have halos of their own to hide, and a border is too small to split.
  const std::optional<Interval> interior =
      !exchange.isEmpty() && choice.isOneLocation() ? interiorOf(own, exchange) : std::nullopt;
  if (!interior) {
    exchange.finish();
    return runIterations(own);
  }
  // A device computes asynchronously. The host instead pauses after an eighth of the interior to
  // let MPI progress, when the neighbours should have started too.
  const std::size_t row = call_.iterations / call_.grid.extents[0];
  const std::size_t pause =
      interior->begin + (choice.devices.empty() ? interior->size() / row / 8 * row : 0);
  if (pause != interior->begin) {
    runIterations({interior->begin, pause});
    exchange.nudge();
  }
  runIterations({pause, interior->end});
  exchange.finish();
  for (const Interval border : {Interval{own.begin, interior->begin}, {interior->end, own.end}}) {
    if (!border.empty()) runIterations(border);
  }
}

void RankCall::recordWrites(bool hasFailed) const {
  for (const Operand& operand : call_.operands) {
    const Interval all = touchedInAll(call_, operand);
    if (!operand.writes || all.empty() || (hasFailed && isLostOnFailure(operand))) continue;
    const auto copies = stateOf(operand).lockFor({0, operand.buffer->size()});
    if (isRepeated_) {
      copies->directory().noteWrittenByAll(all);
      continue;
    }
    copies->markWrittenByRanks(
        [&](std::size_t rank) { return touched(operand.footprint, cuts_[rank], cuts_[rank + 1]); });
  }
}

void RankCall::joinPartialResults() {
  Bytes* partial = pattern_.partialResult();
  if (partial == nullptr) return collective_.agree();
  if (isRepeated_ && rankInfo().rank != 0) partial->clear();
  collective_.agree(*partial, [&](Bytes& left, std::span<const std::byte> right) {
    isRepeated_ ? kConcatenate(left, right) : pattern_.join(left, right);
  });
}

void RankCall::runPartition(const Choice& choice) {
  Exchange exchange;
  plan(exchange);
  if (!exchange.isEmpty()) {
    exchange.prepare(choice.isOneLocation() && !choice.devices.empty() ? &choice.device(0)
                                                                       : nullptr);
    collective_.agree();
    exchange.start();
  }
  compute(choice, exchange);
  joinPartialResults();
}

void RankCall::run() try {
  collective_.run([&] {
    const Call own = partitionOf(iterationsOf(rankInfo().rank));
    chooseWithRanks(own, pattern_.form, collective_, [&](const Choice& choice) {
      if (!mayBeObserved()) return runPartition(choice);
      runObserved(own, choice, pattern_, [&](const Choice& observed) { runPartition(observed); });
    });
  });
  // A rank with no iterations must keep up with the others' random number sequence.
  if (call_.random != nullptr && call_.iterations != 0) call_.random->get(call_);
  recordWrites(false);
} catch (...) {
  if (!collective_.hasAnyWritten()) throw;
  if (call_.random != nullptr) call_.random->get(call_);
  markOutputsLost(call_);
  recordWrites(true);
  throw;
}

}  // namespace

/// A single iteration over whole containers, as of Call or Foreign, may leave its result in the
/// program's own variables, so every rank needs it too.
bool isRepeatedOnRanks(const Call& call) {
  if (call.settings.whyUndivided != nullptr) return !call.splitsAmongRanks;
  return call.iterations == 1 &&
         (undividedArgument(call) != 0 || std::ranges::none_of(call.operands, isSliced));
}

bool isLeftToFirstRank(const Call& call) {
  return call.iterations > 1 && std::ranges::any_of(call.operands, isWrittenAnywhere);
}

void runOverRanks(const Call& call, Pattern& pattern) {
  RankCall(call, pattern).run();
  for (const Operand& operand : call.operands) {
    if (!operand.writes || operand.footprint.width == 0) continue;
    if (isLeftToFirstRank(call))
      gather("the results of a call", stateOf(operand), touchedInAll(call, operand),
             GatherTo::EveryRank);
    returnToProgram(stateOf(operand));
  }
}

}  // namespace skepu::detail
