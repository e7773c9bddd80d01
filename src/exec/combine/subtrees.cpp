#include "exec/combine/subtrees.hpp"

#include <algorithm>
#include <cstring>
#include <exception>

#include "cluster/collective.hpp"
#include "runtime/immortal.hpp"
#include "skepu/core/values.hpp"
#include "skepu/host/prefixes.hpp"

namespace skepu::detail {

Subtrees::Subtrees(Execution& execution, const Call& call, std::size_t valueSize)
    : Subtrees(execution, call, valueSize, [&](Interval task, Add add) {
        FoldRange{task.begin, task.end, call.iterations}.forEachSubtree(add);
      }) {}

Subtrees::Subtrees(Execution& execution, const Call& call, std::size_t valueSize, Choose choose)
    : execution_(execution), call_(call), valueSize_(valueSize) {
  const Partitions& partitions = execution.partitions();
  ofPartitions_.reserve(partitions.size());
  ranges_.reserve(16 * partitions.size());
  for (std::size_t partition = 0; partition < partitions.size(); ++partition) {
    const std::size_t first = ranges_.size();
    for (Interval task{partitions[partition].lo, 0}; task.begin < partitions[partition].hi;
         task.begin = task.end) {
      task.end = execution.taskEnd(partition, task.begin);
      choose(task, [&](std::size_t begin, std::size_t length) {
        ranges_.push_back({begin, begin + length});
      });
    }
    Workspace* gpu = execution.workspace(partition);
    const std::size_t words = (ranges_.size() - first) * Mailbox::wordsFor(valueSize);
    ofPartitions_.push_back(
        {first, ranges_.size(), gpu != nullptr ? gpu->openMailbox(words) : Mailbox{}});
  }
  values_ = static_cast<std::byte*>(execution.memory().allocate(
      ranges_.size() * valueSize, smaller(valueSize & -valueSize, kMaxAlignment)));
}

/// After a failure, an emulated device may still be about to store its values.
Subtrees::~Subtrees() {
  for (std::size_t partition = received_; partition < ofPartitions_.size(); ++partition) {
    try {
      if (isEmulated(partition)) execution_.partitions()[partition].location->wait();
    } catch (const std::exception&) {
      // An exception is already on its way.
    }
  }
}

std::size_t Subtrees::startingAt(std::size_t iteration) const {
  return static_cast<std::size_t>(
      std::ranges::lower_bound(ranges_, iteration, {}, &Interval::begin) - ranges_.begin());
}

bool Subtrees::isEmulated(std::size_t partition) const {
  return execution_.partitions()[partition].location != nullptr &&
         execution_.workspace(partition) == nullptr;
}

FoldSlots Subtrees::slotsAt(std::size_t partition, std::size_t subtree) const {
  Mailbox mailbox = ofPartitions_[partition].mailbox;
  if (mailbox.words != nullptr) {
    mailbox.words += (subtree - ofPartitions_[partition].first) * Mailbox::wordsFor(valueSize_);
  }
  return {value(subtree), mailbox, call_.iterations};
}

void Subtrees::receiveFrom(std::size_t partition) {
  if (isEmulated(partition)) execution_.partitions()[partition].location->wait();
  Workspace* gpu = execution_.workspace(partition);
  for (OfPartition& own = ofPartitions_[partition]; own.awaited < own.launched; ++own.awaited) {
    if (gpu != nullptr)
      gpu->receive(slotsAt(partition, own.awaited).mailbox, value(own.awaited), valueSize_);
  }
}

void Subtrees::receive() {
  for (; received_ < ofPartitions_.size(); ++received_) {
    receiveFrom(received_);
    execution_.noteDone(received_);
  }
}

void Subtrees::collect(FoldTask fold) {
  execution_.run([&](const Task& task, std::size_t partition) {
    fold(task, slotsAt(partition, startingAt(task.lo)));
  });
  receive();
}

void Subtrees::collectUntil(FoldTask fold, bool (*isFinal)(const void*)) {
  std::size_t firstFinal = size();
  const auto lookAtLatest = [&](std::size_t partition) {
    const OfPartition& own = ofPartitions_[partition];
    if (own.awaited == own.launched) return;
    receiveFrom(partition);
    if (own.launched > firstFinal || !isFinal(value(own.launched - 1))) return;
    firstFinal = own.launched - 1;
    execution_.dropChunksFrom(ranges_[firstFinal].end);
  };
  for (OfPartition& own : ofPartitions_) own.launched = own.first;
  execution_.run([&](const Task& task, std::size_t partition) {
    lookAtLatest(partition);  // Only now, so that this chunk's upload overlaps the wait.
    fold(task, slotsAt(partition, startingAt(task.lo)));
    ofPartitions_[partition].launched = startingAt(task.hi);
    if (task.device == nullptr) lookAtLatest(partition);
  });
  receive();
  for (const OfPartition& own : ofPartitions_) {
    for (std::size_t i = own.launched; i < own.last; ++i)
      std::memcpy(value(i), value(firstFinal), valueSize_);
  }
}

void Subtrees::survey(FunctionRef<void(const Task&, SlotsFrom)> compute) {
  execution_.survey([&](const Task& task, std::size_t partition) {
    compute(task, [&](std::size_t iteration) { return slotsAt(partition, startingAt(iteration)); });
  });
  receive();
}

void Subtrees::scanEach(const Combiner& combiner, FoldTask fold, ScanTask scan) {
  survey([&](const Task& task, SlotsFrom slotsFrom) { fold(task, slotsFrom(task.lo)); });

  const HostScratch before(valueSize_);  // The prefix at this rank's first iteration.
  host::Prefixes prefixes(combiner, {0, call_.iterations});
  if (call_.isShared()) {
    const PartialFolds partials(combiner, call_.iterations);
    Bytes& list = subtreesToSend();
    addTo(list, partials);
    call_.rankPartition.collective->agree(list, kConcatenate);
    partials.forEach(list, [&](PartialFolds::Subtree tree, void* prefix) {
      if (tree.begin >= call_.lo()) return;
      prefixes.advance(tree.length, prefix);
      std::memcpy(before.data(), prefix, valueSize_);
    });
  }
  for (std::size_t i = 0; i < size(); ++i) prefixes.advance(length(i), value(i));
  execution_.run([&](const Task& task, std::size_t) {
    for (std::size_t i = startingAt(task.lo); i < size() && begin(i) < task.hi; ++i) {
      ScanBlock block = prefixes.blockOf(begin(i), length(i), value(i));
      if (i == 0) block.before = call_.lo() != 0 ? before.data() : nullptr;
      scan(task, block);
    }
  });
}

Bytes& subtreesToSend() {
  static const Immortal<Bytes> kept;  // Only one thread makes calls with other ranks.
  kept->clear();
  return *kept;
}

}  // namespace skepu::detail
