// Partial results that are sorted runs, which the host merges.
//
// A call that fits the host, or one device, is a single task and sorts in place. Otherwise copies
// of its parts are sorted: by the devices in turn, or by the ranks, which then trade what each
// other's partitions get. The operands change only in the last merge.
#include <algorithm>
#include <array>
#include <list>
#include <vector>

#include "cluster/all_to_all.hpp"
#include "exec/call/layout.hpp"
#include "exec/driver.hpp"
#include "exec/ranks/splitters.hpp"

namespace skepu::detail {
namespace {

/// The keys and any values of a task.
ErasedItems itemsOf(const Call& call, const Task& task) {
  std::array<std::byte*, 2> arrays{};
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const Operand& operand = call.operands[i];
    arrays[i] = static_cast<std::byte*>(task.origins[i]) +
                (operand.footprint.first + task.lo) * stateOf(operand).elementSize();
  }
  return {arrays[0], arrays[1]};
}

/// A call of this process alone, over copies of some iterations of another. They lie where the
/// originals do.
class CopiedPart {
 public:
  CopiedPart(const Call& whole, Interval iterations)
      : operands_(whole.operands.begin(), whole.operands.end()), call_(whole) {
    const CallTurns turns(whole, *std::pmr::get_default_resource());
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      Operand& operand = operands_[i];
      const Interval range = touched(operand.footprint, iterations.begin, iterations.end);
      if (!range.empty()) {
        buffers_[i] = Buffer::withoutValues(range.size(), stateOf(operand).elementSize());
        const auto source = stateOf(operand).inspect();
        source->checkNotLost(range);
        BufferState::of(buffers_[i]).lockFor({0, range.size()})->takeFrom(source.copies, range, 0);
      }
      operand.buffer = &buffers_[i];
      operand.block = nullptr;
      operand.footprint = {0, 1, range.empty() ? 0U : 1U};
    }
    call_.operands = operands_;
    call_.iterations = iterations.size();
    call_.grid = {1, {iterations.size()}};
    call_.rankPartition = {};
  }
  CopiedPart(const CopiedPart&) = delete;
  CopiedPart& operator=(const CopiedPart&) = delete;
  ~CopiedPart() = default;

  Call& call() { return call_; }

  ErasedItems onHost() const {
    return {static_cast<std::byte*>(buffers_[0].onHost(HostAccess::Write)),
            static_cast<std::byte*>(buffers_[1].onHost(HostAccess::Write))};
  }

  void readInto(ErasedItems to) const {
    const std::array arrays{to.keys, to.values};
    for (std::size_t i = 0; i < operands_.size(); ++i)
      stateOf(operands_[i]).inspect()->readInto(arrays[i], {0, call_.iterations});
  }

 private:
  std::array<Buffer, 2> buffers_;
  std::vector<Operand> operands_;
  Call call_;
};

/// The pattern for `driveMerged`.
class Merging final : public Pattern {
 public:
  /// Makes `call` keep its operands' values if it fails before the first item has moved.
  Merging(Call& call, SortTask sort, const host::MergeOperations& operations)
      : sort_(sort), operations_(operations) {
    call.hasBegunWriting = &hasBegunWriting_;
    hasDirectPath = ranksOf(call) == 1;
    needsScratch = true;
  }

  void compute(const Call& call, const Task& task) override {
    sort_(task, itemsOf(call, task), [&] { beginWriting(call); });
  }

  void schedule(const Call& call, const Choice& choice) override {
    if (call.isShared() && call.splitsAmongRanks) return sortOverRanks(call, choice);
    // `Auto` gives the host what one device cannot take.
    if (choice.devices.empty() || choice.fallbackThreads != 0 || call.isShared() || call.isSample)
      return Pattern::schedule(call, choice);
    try {
      if (fits(call, split(call, choice))) return Pattern::schedule(call, choice);
    } catch (const OutOfDeviceMemory&) {
      if (hasBegunWriting_) throw;
    }
    sortInParts(call, choice);
  }

 private:
  /// No rank writes until all have their memory.
  void beginWriting(const Call& call) {
    if (call.isShared()) call.rankPartition.collective->agree();
    hasBegunWriting_ = true;
  }

  void sortOverRanks(const Call& call, const Choice& choice) {
    CopiedPart own(call, {call.lo(), call.hi()});
    Merging(own.call(), sort_, operations_).schedule(own.call(), choice);
    const ErasedItems sorted = own.onHost();
    const host::ItemMemory arrived(own.call().iterations, operations_.keyBytes,
                                   operations_.valueBytes);
    const auto splitters = findSplitters(call, sorted.keys, operations_);
    if (!splitters) refuseAsNoOrder(call.settings);
    const AllToAll messages(*call.rankPartition.collective, *splitters);
    messages.run(sorted.keys, arrived.items().keys, operations_.keyBytes);
    if (operations_.valueBytes != 0)
      messages.run(sorted.values, arrived.items().values, operations_.valueBytes);
    mergeIntoOperands(call, choice, messages.received(), arrived.items(), &sorted);
  }

  void sortInParts(const Call& call, const Choice& choice) {
    const host::ItemMemory sorted(call.iterations, operations_.keyBytes, operations_.valueBytes);
    std::vector<std::size_t> bounds{0};
    std::uint64_t used = 0;
    while (bounds.back() < call.iterations) {
      std::list<CopiedPart> parts;
      for (std::size_t i = 0; i < choice.devices.size() && bounds.back() < call.iterations; ++i) {
        // A device holds a part, its spare copy, and some scratch.
        const std::size_t most =
            choice.device(i).info().memory / 3 / (operations_.keyBytes + operations_.valueBytes);
        const std::size_t length = std::min(most, divideUp(call.iterations, choice.devices.size()));
        const Interval part{bounds.back(), std::min(bounds.back() + length + 1, call.iterations)};
        Choice onDevice{Backend::Type::CUDA, {}, choice.devices.subspan(i, 1)};
        onDevice.timer = choice.timer;
        Call& own = parts.emplace_back(call, part).call();
        Merging(own, sort_, operations_).Pattern::schedule(own, onDevice);
        bounds.push_back(part.end);
        used |= choice.device(i).bit();
      }
      auto begin = bounds.end() - static_cast<std::ptrdiff_t>(parts.size()) - 1;
      for (const CopiedPart& part : parts)
        part.readInto(operations_.from(sorted.items(), *begin++));
    }
    mergeIntoOperands(call, choice, bounds, sorted.items(), nullptr);
    CallRecord(call.settings).setOutcome({{choice.type, choice.team.threads, used, 0}, true});
  }

  /// `bounds` delimit the `runs`. With no `spare`, the operands serve as that.
  void mergeIntoOperands(const Call& call, const Choice& choice,
                         std::span<const std::size_t> bounds, ErasedItems runs,
                         const ErasedItems* spare) {
    std::vector<Operand> outputs(call.operands.begin(), call.operands.end());
    for (Operand& output : outputs) output.oldValues = OldValues::Replaced;
    Call store = call;
    store.operands = outputs;
    Choice onHost = choice;
    if (!choice.devices.empty()) onHost.team = teamForBytes(bounds.back() * operations_.keyBytes);
    Partitions all;
    if (call.lo() != call.hi()) all.push({call.lo(), call.hi(), nullptr});
    Execution execution(store, onHost, all);
    beginWriting(call);
    execution.run([&](const Task& task, std::size_t) {
      const ErasedItems items = itemsOf(store, task);
      host::mergeRuns(task.team, operations_, bounds, runs, spare != nullptr ? *spare : items,
                      items);
    });
  }

  SortTask sort_;
  const host::MergeOperations& operations_;
  bool hasBegunWriting_ = false;
};

}  // namespace

void driveMerged(Call call, SortTask sort, const host::MergeOperations& operations) {
  // With fewer keys, every rank gathers and sorts them all, which takes fewer status exchanges.
  constexpr std::size_t kLeastForRanks = 1 << 14;
  call.splitsAmongRanks = call.iterations >= kLeastForRanks;
  Merging pattern(call, sort, operations);
  runCall(call, pattern);
}

}  // namespace skepu::detail
