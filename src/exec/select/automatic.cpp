#include "exec/select/automatic.hpp"

#include <algorithm>
#include <optional>

#include "device/faults/failure.hpp"
#include "exec/select/call_timer.hpp"
#include "exec/select/missed_gpu.hpp"
#include "exec/select/residency.hpp"
#include "exec/select/selection.hpp"
#include "exec/select/start_over.hpp"

namespace skepu::detail {
namespace {

constexpr double kLeastTimeToWiden = 100;

Experience& experienceOf(const Settings& settings) {
  if (Experience* own = settings.experience.get()) return *own;
  return settings.experience.setOnce(Experience::acquire(
      {settings.type, settings.options.file, settings.options.line, settings.label},
      [&] { return settings.name(); }));
}

/// Whether it is time for another device sample. If so, it reads the last one.
bool collectIfDue(Learned& learned, const Settings& settings) {
  Learned::OnDevice& onDevice = learned.onDevice;
  const bool isDue = hasLookedForDevices() && onDevice.pace.isDue();
  if (isDue) onDevice.pace.restart();
  if (onDevice.timer.isPending() && (isDue || onDevice.isAwaited)) {
    const CallName name = callNameOf(settings);
    const Occasion occasion(name);
    learned.collectDeviceSample();
  }
  return isDue;
}

/// One call under `Auto`: its choice, its run, and what is learned from it.
class AutoCall {
 public:
  AutoCall(const AutoRequest& request, std::optional<Option> bound)
      : request_(request),
        call_(request.call),
        isBound_(bound.has_value()),
        selection_(request, load_, estimator_, bus_, bound) {}

  Selection& selection() { return selection_; }

  /// False if the call was abandoned for a GPU.
  bool run(FunctionRef<void(Choice&)> run) {
    if (clock_ == nullptr || load_.work == 0) {
      Choice choice = selection_.choice();
      run(choice);
      return true;
    }
    if (timings_.near(option()).isOnTrial() && !isBound_) selection_.giveReason(Reason::Trial);
    if (option().devices == 0 && !isBound_ && !estimator_.hasEvidence()) hedgeFirstCall();
    const int calls =
        learned_.routine.noteChoice({option(), selection_.isInHistories()}, load_.work,
                                    selection_.isSettled() && isWellTried());
    learned_.routine.limitRepeats(
        timings_.noteChoice(selection_.estimates(), selection_.position(), calls));
    shared_.store(timings_);
    learned_.noteIntegers(call_.integers);
    if (option().devices == 0) return runOnHost(selection_.choice(), run);
    runOnDevices(selection_.choice(), run);
    return true;
  }

 private:
  const Option& option() const { return selection_.chosen().option; }
  bool isNewOption() const { return timings_.near(option()).samples() < 3; }
  /// A device's third sample is not awaited, and may take hundreds of calls to be read.
  bool isWellTried() const {
    return option().devices == 0 ? !isNewOption() : timings_.near(option()).samples() >= 2;
  }

  /// The function may be a thousand times slower than the built-in models assume. So the call
  /// begins in the way that leaves most remedies open.
  void hedgeFirstCall() {
    constexpr std::size_t kEnoughForThreads = 1024;
    const std::size_t threads = threadsOf(request_.spec);
    if (option().threads > 1 && mayStartOver(call_)) {
      selection_.switchTo(Option::oneCore());
    } else if (call_.remedy == Remedy::None && option().threads < threads &&
               call_.hi() - call_.lo() >= kEnoughForThreads) {
      selection_.switchTo(Option::onThreads(threads));
      selection_.giveReason(Reason::UnknownCost);
    }
  }

  bool runOnHost(Choice choice, FunctionRef<void(Choice&)> run) {
    CallTimer timer(clock_, nullptr);
    choice.timer = &timer;
    const Option wider = Option::onThreads(threadsOf(request_.spec));
    std::optional<GpuRival> rival;
    if (option().threads > 1) {
      // Iterations may differ in cost, and cores in speed. But a test's clock counts only the first
      // thread's work, and with work stealing the operating system would decide how much that is.
      constexpr double kTimeForHelping = 1e3;
      const bool isLong = timings_.near(option()).busyAt(load_.work) > kTimeForHelping;
      choice.team.helpsOut |= isLong && clock_ == timeOfDay;
      choice.team.watch = &timer.loops;
    } else if (learned_.takeTurnToWatch() || isNewOption() || hasNewIntegers_) {
      const bool isUnknown = !estimator_.hasEvidence() || hasNewIntegers_;
      if (isUnknown && mayStartOver(call_)) rival.emplace(request_, load_, bus_);
      if (!isUnknown && selection_.chosen().compute < kLeastTimeToWiden)
        timer.loops.expectShortCall();
      // One core was chosen in spite of the threads' measured time, so they must beat that clearly.
      const OptionTimings& threads = timings_.near(wider);
      timer.loops.allowWidening(
          choiceFor(call_, request_.spec, wider).team,
          kLeastTimeToWiden + 2 * (threads.overhead() + threads.busyAt(load_.work)),
          rival ? &*rival : nullptr);
      if (call_.remedy != Remedy::None) choice.team.watch = &timer.loops;
    }
    run(choice);
    if (timer.loops.hasWidened()) {
      const CallRecord record(call_.settings);
      record.setOutcome({{Backend::Type::OpenMP, wider.threads, 0, 1}});
      record.setNote(Note::Widened);
    }
    learnFromHost(timer, option());
    const bool isShort = timer.onHost().value_or(0) < kLeastTimeToWiden;
    if (hasNewIntegers_ && option().threads == 1 && isShort) learned_.noteHarmless(call_.integers);
    return !timer.loops.isAbandoned();
  }

  void learnFromHost(const CallTimer& timer, const Option& option) {
    if (!timer.onHost()) return;
    const LoopWatch& loops = timer.loops;
    const double time = *timer.onHost();
    if (loops.hasWidened() || loops.isAbandoned()) {
      learned_.addProjection(load_, loops.oneCoreTime());
    } else {
      learned_.add({option, load_, time, std::min(loops.firstThreadTimeOr(time), time)});
    }
    if (!isFitForDevices(call_.gpu))
      noteMissedGpu(request_, experience_.site, learned_, load_, time);
  }

  void runOnDevices(Choice choice, FunctionRef<void(Choice&)> run) {
    Learned::OnDevice& onDevice = learned_.onDevice;
    // A test's clock cannot stand in for a device's events.
    const bool wantsSample =
        (isNewOption() || isDeviceSampleDue_ || hasNewIntegers_) && clock_ == timeOfDay;
    const QueueTimer::Turn turn = onDevice.timer.takeIf(wantsSample);
    const bool isTimed = turn && !onDevice.timer.isPending();
    CallTimer timer(clock_, isTimed ? &onDevice.timer : nullptr);
    choice.timer = &timer;
    try {
      run(choice);
    } catch (...) {
      if (isTimed) onDevice.timer.discard();
      throw;
    }
    // The host takes a call for which the devices lack the memory.
    learnFromHost(timer, Option::onThreads(choice.fallbackThreads));
    if (!isTimed) return;
    onDevice.sample = {option(), load_, timer.launching() + timer.sinceLastLaunch(), 0};
    onDevice.launching = timer.launching();
    onDevice.transfers = selection_.isOutOfCore() ? selection_.chosen().recurring : 0;
    onDevice.isAwaited = timings_.near(option()).samples() < 2;
  }

  const AutoRequest& request_;
  const Call& call_;
  const bool isBound_;
  const Clock clock_ = clockOfAuto;
  const Load load_ = loadOf(call_, request_.form);
  Experience& experience_ = experienceOf(call_.settings);
  Learned& learned_ = experience_.learnedFor({request_.form, call_.expressions});
  const bool hasNewIntegers_ = learned_.areNew(call_.integers);
  const bool isDeviceSampleDue_ = collectIfDue(learned_, call_.settings);
  Unlocked<SizeTimings>& shared_ = learned_.timingsAt(load_.work);
  SizeTimings timings_ = shared_.load();
  const Model* stored_ = request_.tuned != nullptr ? request_.tuned
                         : learned_.stored         ? &*learned_.stored
                                                   : nullptr;
  const Bus& bus_ = stored_ != nullptr ? stored_->bus : builtInBus();
  const Estimator estimator_{request_.form, load_, timings_, learned_.cost(), stored_};
  Selection selection_;
};

/// The choice of the last call, if the skeleton's Routine allows that and the call may still have
/// it.
std::optional<Choice> repeatedChoice(const AutoRequest& request, const Agreement* agreement) {
  const Call& call = request.call;
  Learned* learned = learnedIfAny(call, request.form);
  if (learned == nullptr || learned->areNew(call.integers)) return std::nullopt;
  const std::optional<Routine::Repeat> repeat = learned->routine.repeatFor(workOf(call));
  // The record must still explain the choice.
  const CallRecord record(call.settings);
  if (!repeat || record.rationale().estimates == 0 || record.size() != sizeOf(call, request.form))
    return std::nullopt;
  const Option& option = repeat->option;
  if (agreement != nullptr && agreement->option != option) return std::nullopt;
  if (option.devices == 0) {
    if ((option.threads != 1 && option.threads != threadsOf(request.spec)) || !isHeldByHost(call))
      return std::nullopt;
  } else if (!limitsOf(call, request.spec).allowDevices(option.devices) ||
             !continuesOnDevices(call, option.devices)) {
    return std::nullopt;
  }
  learned->routine.noteRepeat();
  Choice choice = choiceFor(call, request.spec, option);
  choice.isEstimated = repeat->isInHistories || option.devices != 0;
  choice.fallbackThreads = static_cast<std::uint16_t>(threadsOf(request.spec));
  choice.mayGoOutOfCore = false;
  return choice;
}

void runOnOneGpu(const AutoRequest& request, Reason reason, FunctionRef<void(Choice&)> run) {
  AutoCall call(request, Option::onDevices(1));
  call.selection().giveReason(reason);
  call.run(run);
}

}  // namespace

void runAutomatically(const AutoRequest& request, Agreement* agreement,
                      FunctionRef<void(Choice&)> run) {
  if (request.call.holdsDevicePointer && isFitForDevices(request.call.gpu))
    return runOnOneGpu(request, Reason::DevicePointer, run);
  if (std::optional<Choice> repeated = repeatedChoice(request, agreement)) return run(*repeated);
  AutoCall call(request, agreement != nullptr ? std::optional(agreement->option) : std::nullopt);
  if (agreement != nullptr && call.selection().isOverruled()) {
    agreement->isOutdated = true;
    call.selection().giveReason(Reason::AsFirstRank);
  }
  if (!call.run(run)) runOnOneGpu(request, Reason::StartedOver, run);
}

}  // namespace skepu::detail
