#include "exec/combine/split_runs.hpp"

#include <algorithm>
#include <cstring>

#include "cluster/collective.hpp"
#include "skepu/core/runs.hpp"
#include "skepu/host/prefixes.hpp"

namespace skepu::detail {
namespace {

/// The iterations of the subtrees of all ranks, and a copy of their values in `values`.
std::vector<Interval> gatherAll(const Call& call, const Subtrees& subtrees, std::size_t valueSize,
                                std::optional<HostTemporary>& values) {
  Bytes records;
  for (std::size_t i = 0; i < subtrees.size(); ++i) {
    const Interval iterations{subtrees.begin(i), subtrees.begin(i) + subtrees.length(i)};
    kConcatenate(records, std::as_bytes(std::span(&iterations, 1)));
    kConcatenate(records, {subtrees.value(i), valueSize});
  }
  if (call.isShared()) call.rankPartition.collective->agree(records, kConcatenate);
  std::vector<Interval> all(records.size() / (sizeof(Interval) + valueSize));
  auto* value = static_cast<std::byte*>(values.emplace(all.size() * valueSize).data());
  const std::byte* record = records.data();
  for (Interval& iterations : all) {
    std::memcpy(&iterations, record, sizeof(iterations));
    value = std::copy_n(record + sizeof(iterations), valueSize, value);
    record += sizeof(iterations) + valueSize;
  }
  return all;
}

/// The pattern for `driveRunScans`.
class RunScans final : public Pattern {
 public:
  RunScans(const Call& call, const KeyRuns& runs, ComputeTask scanWhole, ScanTask scanBlock)
      : runs_(runs), scanWhole_(scanWhole), scanBlock_(scanBlock) {
    hasDirectPath = ranksOf(call) == 1;
  }

  void compute(const Call&, const Task& task) override { scanWhole_(task); }

  void schedule(const Call& call, const Choice& choice) override {
    Execution execution(call, choice);
    SplitRuns split(execution, call, runs_);
    split.findPrefixes();
    execution.run([&](const Task& task, std::size_t) { split.scan(task, scanWhole_, scanBlock_); });
  }

 private:
  const KeyRuns& runs_;
  ComputeTask scanWhole_;
  ScanTask scanBlock_;
};

}  // namespace

SplitRuns::SplitRuns(Execution& execution, const Call& call, const KeyRuns& runs) : keyRuns_(runs) {
  if (execution.isOneTask()) return;
  findRuns(execution, call);
  if (!runs_.empty() && runs.folds != nullptr) foldRuns(execution, call);
}

void SplitRuns::findRuns(Execution& execution, const Call& call) {
  const std::size_t size = keyRuns_.endsBytes;
  Subtrees ofTasks(execution, call, size, Subtrees::kWholeTasks);
  ofTasks.survey([&](const Task& task, Subtrees::SlotsFrom slotsFrom) {
    keyRuns_.findEnds(task, slotsFrom(task.lo));
  });
  std::optional<HostTemporary> values;
  const std::vector<Interval> tasks = gatherAll(call, ofTasks, size, values);
  const auto* ends = static_cast<const std::byte*>(values->data());
  std::size_t head = 0;  // Of the run that the last task ended in.
  for (const Interval task : tasks) {
    InnerHeads inner{};
    std::memcpy(&inner, ends, sizeof(inner));
    if (task.begin != 0 && keyRuns_.areJoined(ends - size, ends)) {
      if (runs_.empty() || runs_.back().begin != head) runs_.push_back({head, head});
      runs_.back().end = std::min(inner.first, task.end);
    } else {
      head = task.begin;
    }
    if (inner.last != kNotFound) head = inner.last;
    ends += size;
  }
}

void SplitRuns::foldRuns(Execution& execution, const Call& call) {
  const RunFolds& folds = *keyRuns_.folds;
  const std::size_t size = folds.combiner.valueSize;
  Subtrees subtrees(execution, call, size, [&](Interval task, Subtrees::Add add) {
    for (const Interval run : runsIn(task)) {
      const Interval own = overlap(run, task);
      FoldRange{own.begin, own.end, run.end, run.begin}.forEachSubtree(add);
    }
  });
  subtrees.survey([&](const Task& task, Subtrees::SlotsFrom slotsFrom) {
    for (const Interval run : runsIn({task.lo, task.hi})) {
      Task own = task;
      own.lo = std::max(run.begin, task.lo);
      own.hi = std::min(run.end, task.hi);
      FoldSlots slots = slotsFrom(own.lo);
      slots.origin = run.begin;
      slots.total = run.end;
      folds.fold(own, slots);
    }
  });
  for (const Interval part : gatherAll(call, subtrees, size, values_))
    parts_.push_back(
        {{part.begin, part.size()}, static_cast<std::size_t>(runsIn(part).data() - runs_.data())});
}

std::span<const Interval> SplitRuns::runsIn(Interval task) const {
  const auto first = std::ranges::upper_bound(runs_, task.begin, {}, &Interval::end);
  return {first, std::ranges::lower_bound(first, runs_.end(), task.end, {}, &Interval::begin)};
}

std::byte* SplitRuns::valueOf(const Part& part) const {
  return static_cast<std::byte*>(values_->data()) +
         static_cast<std::size_t>(&part - parts_.data()) * keyRuns_.folds->combiner.valueSize;
}

bool SplitRuns::goesOnAt(std::size_t lo) const { return !runsIn({lo, lo}).empty(); }

Bytes SplitRuns::totalFrom(Interval task) const {
  const auto runs = runsIn(task);
  if (runs.empty() || runs.back().begin < task.begin) return {};
  const Interval run = runs.back();
  const PartialFolds partials(keyRuns_.folds->combiner, run.size());
  Bytes list, total(keyRuns_.folds->combiner.valueSize);
  for (const Part& part : parts_) {
    if (runs_[part.run] == run)
      partials.add(list, {part.block.begin - run.begin, part.block.length}, valueOf(part));
  }
  partials.copyTotal(list, total.data());
  return total;
}

void SplitRuns::findPrefixes() {
  std::optional<host::Prefixes> prefixes;
  for (Part& part : parts_) {
    const Interval run = runs_[part.run];
    if (part.block.begin == run.begin)
      prefixes.emplace(keyRuns_.folds->combiner, ScanBlock{run.begin, run.size()});
    prefixes->advance(part.block.length, valueOf(part));
    part.block = prefixes->blockOf(part.block.begin, part.block.length, valueOf(part));
  }
}

void SplitRuns::scan(const Task& task, ComputeTask scanWhole, ScanTask scanBlock) const {
  Task whole = task;
  for (const Interval run : runsIn({task.lo, task.hi})) {
    if (run.begin < task.lo) whole.lo = run.end;
    if (run.end > task.hi) whole.hi = run.begin;
  }
  // This comes first, since a task that lacks memory for it is begun again.
  if (whole.lo < whole.hi) scanWhole(whole);
  for (const Part& part : parts_) {
    if (part.block.begin >= task.lo && part.block.begin < task.hi) scanBlock(task, part.block);
  }
}

void driveRunScans(const Call& call, const KeyRuns& runs, ComputeTask scanWhole,
                   ScanTask scanBlock) {
  RunScans pattern(call, runs, scanWhole, scanBlock);
  runCall(call, pattern);
}

}  // namespace skepu::detail
