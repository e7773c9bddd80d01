#include "skepu/exec/execute.hpp"

#include <array>
#include <cstring>
#include <span>

#include "exec/execution.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail {
namespace {

/// Runs the call at once, if it is one share on the host whose data is already there. That takes no
/// lock, so a small call costs little more than a plain loop.
bool runInPlace(const Call& call, const Choice& choice, FunctionRef<void(const Share&)> compute) {
  std::array<void*, 16> origins;
  if (choice.device != nullptr || call.steps == 0 || call.operands.size() > origins.size() ||
      call.settings.options.debugLevel > 0 || ForcedSplit::current() != nullptr) {
    return false;
  }
  void** origin = origins.data();
  for (const Operand& operand : call.operands) {
    const BufferHeader& header = *operand.buffer->header();
    if (!header.allows(operand.writes ? HostAccess::Write : HostAccess::Read)) return false;
    *origin++ = header.host;
  }
  call.settings.lastRun.record(choice.type, choice.team.threads, 0);
  try {
    compute({0, call.steps, origins.data(), choice.team, nullptr});
  } catch (...) {
    markOutputsLost(call);
    throw;
  }
  return true;
}

/// The fold of one subtree, which lies within one part of the call.
struct Subtree {
  std::size_t part;
  std::size_t begin, length;
  FoldSlot slot;
};

/// Consumes the subtrees that make up `length` steps, and returns where their fold lies.
void* merge(const Subtree*& next, std::size_t length, const Combiner& combiner) {
  if (next->length == length) return (next++)->slot.value;
  void* left = merge(next, leftLength(length), combiner);
  combiner.combine(left, merge(next, length - leftLength(length), combiner));
  return left;
}

/// Appends the largest subtrees of a part: one if it is the whole call, at most 2 log2 n otherwise.
void listSubtrees(Execution& execution, std::size_t part, std::size_t steps, std::size_t valueSize,
                  std::pmr::vector<Subtree>& subtrees) {
  const Share share = execution.share(part);
  const std::size_t first = subtrees.size();
  const std::size_t alignment = smaller(valueSize & -valueSize, kMaxAlignment);
  for (std::size_t begin = share.lo; begin < share.hi; begin += subtrees.back().length) {
    subtrees.push_back({part,
                        begin,
                        subtreeLength(begin, share.hi, steps),
                        {execution.memory().allocate(valueSize, alignment), {}}});
  }
  if (share.gpu == nullptr) return;
  const std::size_t words = Mailbox::wordsFor(valueSize);
  Mailbox mailbox = share.gpu->openMailbox(words * (subtrees.size() - first));
  for (Subtree& subtree : std::span(subtrees).subspan(first)) {
    subtree.slot.mailbox = mailbox;
    mailbox.words += words;
  }
}

}  // namespace

void execute(const Call& call, FunctionRef<void(const Share&)> compute) {
  const Choice choice = choose(call);
  if (runInPlace(call, choice, compute)) return;
  Execution execution(call, choice);
  execution.run([&](std::size_t part) { compute(execution.share(part)); });
}

void executeFold(const Call& call, const Combiner& combiner,
                 FunctionRef<void(const Share&, const FoldSlot&)> fold, void* result) {
  const Choice choice = choose(call);
  if (runInPlace(call, choice, [&](const Share& share) { fold(share, {result, {}}); })) return;
  Execution execution(call, choice);
  if (call.steps == 0) return;

  std::pmr::vector<Subtree> subtrees(&execution.memory());
  for (std::size_t part = 0; part < execution.partCount(); ++part) {
    listSubtrees(execution, part, call.steps, combiner.valueSize, subtrees);
  }
  execution.run([&](std::size_t part) {
    Share share = execution.share(part);
    for (const Subtree& subtree : subtrees) {
      if (subtree.part != part) continue;
      share.lo = subtree.begin;
      share.hi = subtree.begin + subtree.length;
      fold(share, subtree.slot);
    }
  });
  for (const Subtree& subtree : subtrees) {
    if (Workspace* gpu = execution.share(subtree.part).gpu) {
      gpu->receive(subtree.slot.mailbox, subtree.slot.value, combiner.valueSize);
    }
  }
  const Subtree* next = subtrees.data();
  std::memcpy(result, merge(next, call.steps, combiner), combiner.valueSize);
}

}  // namespace skepu::detail
