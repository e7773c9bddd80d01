#include "exec/subtrees.hpp"

#include <algorithm>
#include <exception>

#include "skepu/core/values.hpp"

namespace skepu::detail {

Subtrees::Subtrees(Execution& execution, const Call& call, std::size_t valueSize, Unit unit)
    : execution_(execution), steps_(call.steps), valueSize_(valueSize) {
  const Parts& parts = execution.parts();
  ofParts_.reserve(parts.size());
  begins_.reserve(16 * parts.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const std::size_t first = begins_.size();
    for (FoldRange share{parts[part].lo, 0, steps_}; share.lo < parts[part].hi;
         share.lo = share.hi) {
      share.hi = execution.shareEnd(part, share.lo);
      const auto add = [&](std::size_t step, std::size_t) { begins_.push_back(step); };
      unit == Unit::Share ? add(share.lo, 0) : share.forEachSubtree(add);
    }
    Workspace* gpu = execution.workspace(part);
    const std::size_t words = (begins_.size() - first) * Mailbox::wordsFor(valueSize);
    ofParts_.push_back(
        {first, begins_.size(), gpu != nullptr ? gpu->openMailbox(words) : Mailbox{}});
  }
  values_ = static_cast<std::byte*>(execution.memory().allocate(
      begins_.size() * valueSize, smaller(valueSize & -valueSize, kMaxAlignment)));
  begins_.push_back(call.hi());
}

/// After a failure, an emulated device may still be about to store its values.
Subtrees::~Subtrees() {
  for (std::size_t part = received_; part < ofParts_.size(); ++part) {
    try {
      if (isEmulated(part)) execution_.parts()[part].place->wait();
    } catch (const std::exception&) {
      // An exception is already on its way.
    }
  }
}

std::size_t Subtrees::startingAt(std::size_t step) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(begins_, step) - begins_.begin());
}

bool Subtrees::isEmulated(std::size_t part) const {
  return execution_.parts()[part].place != nullptr && execution_.workspace(part) == nullptr;
}

FoldSlots Subtrees::slotsAt(std::size_t part, std::size_t subtree) const {
  Mailbox mailbox = ofParts_[part].mailbox;
  if (mailbox.words != nullptr) {
    mailbox.words += (subtree - ofParts_[part].first) * Mailbox::wordsFor(valueSize_);
  }
  return {value(subtree), mailbox, steps_};
}

void Subtrees::receive() {
  for (; received_ < ofParts_.size(); ++received_) {
    const std::size_t part = received_;
    if (isEmulated(part)) execution_.parts()[part].place->wait();
    Workspace* gpu = execution_.workspace(part);
    for (std::size_t i = ofParts_[part].first; gpu != nullptr && i < ofParts_[part].last; ++i) {
      gpu->receive(slotsAt(part, i).mailbox, value(i), valueSize_);
    }
    execution_.noteDone(part);
  }
}

void Subtrees::collect(FunctionRef<void(const Share&, const FoldSlots&)> fold) {
  execution_.run([&](const Share& share, std::size_t part) { fold(share, slotsFor(share, part)); });
  receive();
}

void Subtrees::survey(FunctionRef<void(const Share&, const FoldSlots&)> fold) {
  execution_.survey(
      [&](const Share& share, std::size_t part) { fold(share, slotsFor(share, part)); });
  receive();
}

void Subtrees::scanEach(host::Prefixes& prefixes, const void* before,
                        FunctionRef<void(const Share&, const ScanBlock&)> scan) {
  for (std::size_t i = 0; i < size(); ++i) prefixes.advance(length(i), value(i));
  execution_.run([&](const Share& share, std::size_t) {
    for (std::size_t i = startingAt(share.lo); begin(i) < share.hi; ++i) {
      ScanBlock block = prefixes.blockOf(begin(i), length(i), value(i));
      if (i == 0) block.before = before;
      scan(share, block);
    }
  });
}

void* Subtrees::merge(const Combiner& combiner) {
  std::size_t next = 0;
  return merge(next, steps_, combiner);
}

void* Subtrees::merge(std::size_t& next, std::size_t steps, const Combiner& combiner) {
  if (length(next) == steps) return value(next++);
  void* left = merge(next, leftLength(steps), combiner);
  combiner.combine(left, merge(next, steps - leftLength(steps), combiner));
  return left;
}

}  // namespace skepu::detail
