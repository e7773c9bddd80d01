// Partial results that are merged element by element. The tasks fold their terms into accumulators.
// Then a *store*, which to the engine is a Map over the target in place, gives it its new values.
#include <array>
#include <list>
#include <memory_resource>
#include <vector>

#include "exec/call/load.hpp"
#include "exec/combine/target_accumulators.hpp"

namespace skepu::detail {
namespace {

/// The call that stores one target.
class StoreCall {
 public:
  StoreCall(const Settings& settings, GpuSupport gpu, const Operand& target)
      : operand_(target), call_(settings, gpu, {&operand_, 1}) {
    constexpr int kStride = 1;
    operand_.oldValues = OldValues::Read;
    call_.grid.rank = static_cast<unsigned char>(target.rank);
    layOutByOperand(call_, nullptr, &kStride);
  }
  StoreCall(const StoreCall&) = delete;
  StoreCall& operator=(const StoreCall&) = delete;
  ~StoreCall() = default;

  const Call& call() const { return call_; }

 private:
  Operand operand_;
  Call call_;
};

/// Runs this process's part of a store where its accumulators lie.
void storeHere(const Call& store, Choice choice, TargetAccumulators& target) {
  Partitions partitions;
  if (store.lo() != store.hi()) partitions.push({store.lo(), store.hi(), target.onlyDevice()});
  if (!choice.devices.empty()) choice.team = teamForBytes(static_cast<std::size_t>(bytesOf(store)));
  Execution execution(store, choice, partitions);
  // `Auto` takes the host if the target does not fit the device.
  if (!partitions.empty() && execution.partitions()[0].location == nullptr) target.moveToHost();
  execution.run(
      [&](const Task& task, std::size_t) { target.output().store(task, target.in(task.device)); });
}

/// The pattern of a store over ranks. Each rank first gets the accumulators for its partition.
class StoreOverRanks final : public Pattern {
 public:
  explicit StoreOverRanks(TargetAccumulators& target) : target_(target) { hasDirectPath = false; }

  void compute(const Call&, const Task&) override {}

  void schedule(const Call& call, const Choice& choice) override {
    target_.moveToOwners(call);
    storeHere(call, choice, target_);
  }

 private:
  TargetAccumulators& target_;
};

/// The pattern for `driveAccumulated`. A lone process stores the targets as a part of the call, so
/// that `Auto` and the profile count that time too.
class Accumulation final : public Pattern {
 public:
  Accumulation(const Call& call, std::span<const AccumulatedOutput> outputs,
               AccumulateTask accumulate)
      : accumulate_(accumulate) {
    form = Form::Fold;
    hasDirectPath = false;
    needsScratch = true;
    for (const AccumulatedOutput& output : outputs) targets_.emplace_back(call.settings, output);
    views_.reserve(outputs.size());
  }

  void compute(const Call& call, const Task& task) override {
    views_.clear();
    for (TargetAccumulators& target : targets_) views_.push_back(target.in(task.device));
    ScatterProgress& progress = progress_[task.device != nullptr ? 1 + task.device->index() : 0];
    progress.isWholeCall = !call.isShared() && task.lo == call.lo() && task.hi == call.hi();
    accumulate_(task, views_.data(), progress);
    progress.resumeAt = 0;
  }

  void schedule(const Call& call, const Choice& choice) override {
    for (TargetAccumulators& target : targets_) target.clear();
    progress_ = {};
    Choice used = choice;
    {
      Execution execution(call, choice);
      execution.run([&](const Task& task, std::size_t) { compute(call, task); });
      used = execution.choice();
    }
    for (TargetAccumulators& target : targets_) target.check();
    for (TargetAccumulators& target : targets_) {
      if (!target.isUnused() && (call.isShared() || target.onlyDevice() == nullptr))
        target.moveToHost();
    }
    threads_ = used.devices.empty() ? used.team.threads : defaultThreads();
    if (call.isShared() || call.isSample) return;
    needsScratch = false;  // From here on, the call cannot be begun again on the host.
    for (TargetAccumulators& target : targets_) {
      if (target.isUnused()) continue;
      storeHere(StoreCall(call.settings, call.gpu, target.output().operand).call(), used, target);
    }
  }

  /// Each store is a collective call of its own, since its partitions are not those of the terms.
  void storeOverRanks(const Call& call, Ran ran) {
    Settings settings(call.settings.skeleton, call.settings.options);
    settings.label = concat(call.settings.label, call.settings.label.empty() ? "" : ", ", "store");
    settings.hasOwnSpec = true;
    settings.ownSpec = BackendSpec(threads_ > 1 ? Backend::Type::OpenMP : Backend::Type::CPU);
    if (threads_ > 1) settings.ownSpec.setCPUThreads(threads_);
    for (TargetAccumulators& target : targets_) {
      if (ran == Ran::OnEveryRank && rankInfo().rank != 0) target.clear();
      StoreOverRanks pattern(target);
      runCall(StoreCall(settings, call.gpu, target.output().operand).call(), pattern);
    }
  }

 private:
  AccumulateTask accumulate_;
  alignas(std::max_align_t) std::array<std::byte, 4096> arena_;
  std::pmr::monotonic_buffer_resource memory_{arena_.data(), arena_.size()};
  std::pmr::list<TargetAccumulators> targets_{&memory_};
  std::pmr::vector<Accumulators> views_{&memory_};
  std::array<ScatterProgress, kMaxDevices + 1> progress_;  // The host's, and each device's.
  std::size_t threads_ = 1;
};

}  // namespace

void driveAccumulated(const Call& call, std::span<const AccumulatedOutput> outputs,
                      AccumulateTask accumulate) {
  Accumulation pattern(call, outputs, accumulate);
  const Ran ran = runCall(call, pattern);
  if (ran != Ran::No && ran != Ran::Alone && call.iterations != 0)
    pattern.storeOverRanks(call, ran);
}

}  // namespace skepu::detail
