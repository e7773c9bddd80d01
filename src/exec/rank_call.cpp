#include "exec/rank_call.hpp"

#include <algorithm>
#include <cstring>

#include "exec/automatic.hpp"
#include "exec/execution.hpp"
#include "exec/load.hpp"
#include "exec/observe.hpp"
#include "exec/rank_split.hpp"
#include "runtime/immortal.hpp"
#include "runtime/seat.hpp"

namespace skepu::detail {
namespace {

/// Only one thread makes such calls, and one at a time.
std::vector<std::size_t>& keptCuts() {
  static const Immortal<std::vector<std::size_t>> cuts(seat().ranks + 1);
  return *cuts;
}

/// All that the split and the messages depend on, and where the skeleton was made.
Digest digestOf(const Call& call, Form form) {
  const Settings& settings = call.settings;
  Digest digest;
  digest.add(settings.skeleton, settings.options.line, settings.plan.get() != nullptr, form,
             call.steps, call.grid.columns());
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

/// A lone step over whole containers, as of Call or Foreign, may leave its result in the program's
/// own variables, so every rank needs it too.
bool mustBeRepeated(const Call& call) {
  return undividedArgument(call) != 0 ||
         (call.steps == 1 && std::ranges::none_of(call.operands, isSliced));
}

/// Calls `visit` on the intervals of the operand whose values the steps need.
template <class Visit>
void forEachNeed(const Operand& operand, Interval steps, const Visit& visit) {
  if (overwrites(operand) || steps.empty()) return;
  forEachRun(operand.footprint, steps.begin, steps.end, visit);
  for (const Interval end : farEndsOf(operand.footprint, steps.begin, steps.end)) {
    if (!end.empty()) visit(end);
  }
}

}  // namespace

std::string RankCall::Description::operator()() const {
  const Settings& settings = call.settings;
  return concat("a call of skepu::", settings.name(), " with ", counted(call.steps, "step"));
}

RankCall::RankCall(const Call& call, Form form)
    : call_(call),
      form_(form),
      isRepeated_(mustBeRepeated(call)),
      cuts_(keptCuts()),
      step_(description_, digestOf(call, form)) {
  if (!isRepeated_) cutForRanks(call, cuts_);
}

Interval RankCall::stepsOf(std::size_t rank) const {
  return isRepeated_ ? Interval{0, call_.steps} : Interval{cuts_[rank], cuts_[rank + 1]};
}

Call RankCall::shareOf(Interval steps) {
  Call share = call_;
  share.rankShare = {steps.begin, steps.end, &hasSpoiltOutputs_};
  return share;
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
        if (use.buffer == first.buffer) forEachNeed(use, stepsOf(rank), visit);
      }
    });
  }
}

/// Shares differ a little, and so does where their data lies. The same models could then choose
/// differently, and the whole job would wait for the rank that chose worst.
void RankCall::followFirstRank(const Call& own, Choice& choice) {
  static const Immortal<Bytes> kept;
  Bytes& first = *kept;
  first.clear();
  const CallRecord record(call_.settings);
  Grounds grounds = record.grounds();
  const Option ours = optionOf(choice);
  if (seat().rank == 0 && grounds.isTuned) kConcatenate(first, std::as_bytes(std::span(&ours, 1)));
  step_.agree(first, kConcatenate);
  Option theirs = ours;
  if (!first.empty()) std::memcpy(&theirs, first.data(), sizeof(theirs));
  if (theirs == ours) return;

  const Limits limits = limitsOf(own, call_.settings.spec());
  if (theirs.devices > limits.devices) return;
  theirs.threads =
      static_cast<std::uint16_t>(std::min<std::size_t>(theirs.threads, limits.threads));
  const std::uint16_t fallbackThreads = choice.fallbackThreads;
  choice = choiceFor(own, call_.settings.spec(), theirs);
  choice.fallbackThreads = fallbackThreads;
  grounds.reason = Reason::AsFirstRank;
  grounds.estimates = 0;
  record.setGrounds(grounds, record.size());
}

/// The steps of a stencil that can be computed while its messages are under way, if they are many.
std::optional<Interval> RankCall::interiorOf(Interval own, const Exchange& exchange) {
  constexpr double kWorkToHideMessages = 1 << 18;
  const auto hasHalo = [](const Operand& operand) { return operand.footprint.halo != nullptr; };
  const auto isInTheWay = [&](const Operand& operand) {
    return operand.writes && exchange.isSendingOrReceiving(stateOf(operand));
  };
  const auto input = std::ranges::find_if(call_.operands, hasHalo);
  if (input == call_.operands.end() || isRepeated_ || workOf(shareOf(own)) < kWorkToHideMessages ||
      std::ranges::count(call_.operands, input->buffer, &Operand::buffer) != 1 ||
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

void RankCall::compute(Run run, const Choice& choice, Exchange& exchange) {
  const auto runSteps = [&](Interval steps) {
    run(shareOf(steps), choice);
    if (!steps.empty() && std::ranges::any_of(call_.operands, &Operand::writes))
      step_.noteWriting();
  };
  const Interval own = stepsOf(seat().rank);
  // Several devices have halos of their own to hide, and a border is too small to split.
  const std::optional<Interval> interior =
      !exchange.isEmpty() && choice.isOnePlace() ? interiorOf(own, exchange) : std::nullopt;
  if (!interior) {
    exchange.finish();
    return runSteps(own);
  }
  // A device computes by itself. The host looks in on MPI once the neighbours must have started.
  const std::size_t row = call_.steps / call_.grid.extents[0];
  const std::size_t pause =
      interior->begin + (choice.devices.empty() ? interior->size() / row / 8 * row : 0);
  if (pause != interior->begin) {
    runSteps({interior->begin, pause});
    exchange.nudge();
  }
  runSteps({pause, interior->end});
  exchange.finish();
  for (const Interval border : {Interval{own.begin, interior->begin}, {interior->end, own.end}}) {
    if (!border.empty()) runSteps(border);
  }
}

void RankCall::recordWrites(bool hasFailed) const {
  for (const Operand& operand : call_.operands) {
    const Interval all = touchedInAll(call_, operand);
    if (!operand.writes || all.empty() || (hasFailed && isSpoilt(operand))) continue;
    const auto copies = stateOf(operand).lockFor({0, operand.buffer->size()});
    if (isRepeated_) {
      copies->directory().noteWrittenByAll(all);
      continue;
    }
    copies->markWrittenByRanks(
        [&](std::size_t rank) { return touched(operand.footprint, cuts_[rank], cuts_[rank + 1]); });
  }
}

void RankCall::carryOut(Run run) {
  Bytes none;
  carryOut(run, none, kConcatenate);
}

void RankCall::carryOut(Run run, Bytes& results, Join join) {
  runSharesAndRecord(run, results, join);
  for (const Operand& operand : call_.operands) {
    if (operand.writes && operand.footprint.width != 0) returnToProgram(stateOf(operand));
  }
}

void RankCall::runSharesAndRecord(Run run, Bytes& results, Join join) try {
  step_.run([&] {
    const Call own = shareOf(stepsOf(seat().rank));
    Choice choice = choose(own, form_);
    if (call_.settings.plan.get() != nullptr) followFirstRank(own, choice);
    const auto runShare = [&](const Call&, const Choice&) {
      Exchange exchange;
      plan(exchange);
      if (!exchange.isEmpty()) {
        exchange.prepare(choice.isOnePlace() && !choice.devices.empty() ? &choice.device(0)
                                                                        : nullptr);
        step_.agree();
        exchange.start();
      }
      try {
        compute(run, choice, exchange);
      } catch (...) {
        if (hasSpoiltOutputs_) step_.noteWriting();
        throw;
      }
      step_.agree(results, join);
    };
    mayBeObserved() ? runObserved(own, choice, runShare) : runShare(own, choice);
  });
  // A rank with no steps must keep up with the others' random stream.
  if (call_.random != nullptr && call_.steps != 0) call_.random->get(call_);
  recordWrites(false);
} catch (...) {
  if (!step_.hasAnyWritten()) throw;
  if (call_.random != nullptr) call_.random->get(call_);
  markOutputsLost(call_);
  recordWrites(true);
  throw;
}

void runOverRanks(const Call& call, Form form, RankCall::Run run) {
  RankCall(call, form).carryOut(run);
}

}  // namespace skepu::detail
