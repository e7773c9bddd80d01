#include "exec/combine/subtrees.hpp"

#include <algorithm>
#include <cstring>
#include <exception>

#include "cluster/collective.hpp"
#include "runtime/immortal.hpp"
#include "skepu/core/values.hpp"
#include "skepu/host/prefixes.hpp"

namespace skepu::detail {

Subtrees::Subtrees(Execution& execution, const Call& call, std::size_t valueSize, Unit unit)
    : execution_(execution), call_(call), valueSize_(valueSize) {
  const Partitions& partitions = execution.partitions();
  ofPartitions_.reserve(partitions.size());
  begins_.reserve(16 * partitions.size());
  for (std::size_t partition = 0; partition < partitions.size(); ++partition) {
    const std::size_t first = begins_.size();
    for (FoldRange task{partitions[partition].lo, 0, call.iterations};
         task.lo < partitions[partition].hi; task.lo = task.hi) {
      task.hi = execution.taskEnd(partition, task.lo);
      const auto add = [&](std::size_t iteration, std::size_t) { begins_.push_back(iteration); };
      unit == Unit::Task ? add(task.lo, 0) : task.forEachSubtree(add);
    }
    Workspace* gpu = execution.workspace(partition);
    const std::size_t words = (begins_.size() - first) * Mailbox::wordsFor(valueSize);
    ofPartitions_.push_back(
        {first, begins_.size(), gpu != nullptr ? gpu->openMailbox(words) : Mailbox{}});
  }
  values_ = static_cast<std::byte*>(execution.memory().allocate(
      begins_.size() * valueSize, smaller(valueSize & -valueSize, kMaxAlignment)));
  begins_.push_back(call.hi());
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
  return static_cast<std::size_t>(std::ranges::lower_bound(begins_, iteration) - begins_.begin());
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

void Subtrees::receive() {
  for (; received_ < ofPartitions_.size(); ++received_) {
    const std::size_t partition = received_;
    if (isEmulated(partition)) execution_.partitions()[partition].location->wait();
    Workspace* gpu = execution_.workspace(partition);
    for (std::size_t i = ofPartitions_[partition].first;
         gpu != nullptr && i < ofPartitions_[partition].last; ++i) {
      gpu->receive(slotsAt(partition, i).mailbox, value(i), valueSize_);
    }
    execution_.noteDone(partition);
  }
}

void Subtrees::collect(FoldTask fold) {
  execution_.run([&](const Task& task, std::size_t partition) {
    fold(task, slotsAt(partition, startingAt(task.lo)));
  });
  receive();
}

void Subtrees::scanEach(const Combiner& combiner, FoldTask fold,
                        FunctionRef<void(const Task&, const ScanBlock&)> scan) {
  execution_.survey([&](const Task& task, std::size_t partition) {
    fold(task, slotsAt(partition, startingAt(task.lo)));
  });
  receive();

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
    for (std::size_t i = startingAt(task.lo); begin(i) < task.hi; ++i) {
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
