#include "memory/exchange.hpp"

#include <algorithm>
#include <exception>

#include "cluster/collective.hpp"
#include "cluster/job.hpp"
#include "device/faults/failure.hpp"
#include "runtime/immortal.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {

Exchange::Lists& Exchange::keptLists() {
  static const Immortal<Lists> kept;
  return *kept;
}

Exchange::~Exchange() {
  try {
    finish();
  } catch (const std::exception&) {
    // What has arrived then counts as lost, and an exception is already on its way.
  }
  lists_.arrivals.clear();
  endMessages();
}

void Exchange::endMessages() noexcept {
  for (std::vector<Message>* messages : {&lists_.outgoing, &lists_.incoming}) {
    for (const Message& message : *messages) {
      if (message.hold) message.state->lock()->endHold(*message.hold);
    }
    messages->clear();
  }
}

void Exchange::add(BufferState& state, Needs needs) {
  if (!state.isSharedOut()) return;
  const auto copies = state.inspect();
  const Directory& directory = copies->directory();
  IntervalSet& lacking = lists_.lacking;
  const std::size_t ranks = rankInfo().ranks;
  // Each rank starts with its successor, so that they do not all send to the same rank first.
  for (std::size_t turn = 0, rank = rankInfo().rank; turn < ranks; ++turn) {
    rank = rank + 1 == ranks ? 0 : rank + 1;
    const IntervalSet& held = directory.heldBy(rank);
    lacking.clear();
    needs(rank, [&](Interval range) {
      if (!held.covers(range)) held.forEachGap(range, [&](Interval gap) { lacking.add(gap); });
    });
    for (const Interval gap : lacking.parts()) route(directory, {&state, rank, gap});
  }
}

/// Lists this rank's sends or receives for `arrival`. Sender and receiver list them in the same
/// order, which is how MPI matches them.
void Exchange::route(const Directory& directory, const Arrival& arrival) {
  lists_.arrivals.push_back(arrival);
  const auto list = [&](std::vector<Message>& messages, std::size_t home, std::size_t other) {
    directory.homeOf(home).forEachPart(arrival.range, [&](Interval part) {
      messages.push_back({{arrival.state, other, part}});
    });
  };
  if (arrival.rank != rankInfo().rank) return list(lists_.outgoing, rankInfo().rank, arrival.rank);
  for (std::size_t home = 0; home < rankInfo().ranks; ++home) list(lists_.incoming, home, home);
}

void Exchange::prepare(Device* device) {
  const bool mayBeDirect = hasLookedForDevices() && !devicesAreLost() && wire().takesDeviceMemory();
  std::size_t bytes = 0;
  std::uint64_t reached = 0;
  const auto setAddress = [&](Message& message, Copies& copies, HostAccess access) {
    if (!message.slice && copies.isGuarded()) {
      copies.holdOnHost({message.range, access});
      message.hold = {message.range, access};
    }
    bytes += copies.bytes(message.range);
    if (message.slice) reached |= message.slice->device().bit();
    message.data = message.slice
                       ? message.slice->address(message.range.begin)
                       : copies.hostFor(message.range) + copies.bytes({0, message.range.begin});
  };
  for (Message& message : lists_.outgoing) {
    const auto copies = message.state->lock();
    copies->checkNotLost(message.range);
    if (mayBeDirect && !copies->isOnHost(message.range)) {
      message.slice = copies->anyReadySlice(message.range);
    }
    if (!message.slice) copies->fetchToHost(message.range);
    setAddress(message, *copies, HostAccess::Read);
  }
  for (Message& message : lists_.incoming) {
    const auto copies = message.state->lock();
    if (mayBeDirect && device != nullptr && copies->extentOn(*device).contains(message.range)) {
      message.slice = copies->reserve(*device, message.range, message.range);
    }
    setAddress(message, *copies, HostAccess::Write);
  }
  wire().reserve(lists_.outgoing.size() + lists_.incoming.size(), bytes);
  // MPI is not ordered with the devices' queues, whose work may still write a send buffer or read a
  // receive buffer.
  forEachDevice(reached, [](Device& each) { each.wait(); });
}

void Exchange::start() {
  const auto bytesOf = [](const Message& message) {
    return std::span(message.data, message.range.size() * message.state->elementSize());
  };
  for (const Message& message : lists_.incoming) {
    wire().startReceiving(message.rank, bytesOf(message));
  }
  for (const Message& message : lists_.outgoing) {
    wire().startSending(message.rank, bytesOf(message));
    countMessage(bytesOf(message).size(), message.slice != nullptr);
  }
  isUnderWay_ = true;
  for (auto next = lists_.arrivals.begin(); next != lists_.arrivals.end();) {
    BufferState* state = next->state;
    const auto copies = state->lock();
    for (; next != lists_.arrivals.end() && next->state == state; ++next) {
      copies->directory().noteCopy(next->rank, next->range);
    }
    copies->directory().settle();
  }
}

void Exchange::nudge() const { wire().nudge(); }

void Exchange::finish() {
  if (!std::exchange(isUnderWay_, false)) return;
  wire().finish();
  for (const Message& message : lists_.incoming) {
    message.state->lockFor(message.range)->markWritten(message.range, message.slice.get());
  }
  endMessages();
}

bool Exchange::isReceiving(const BufferState& state, Interval range) const {
  return std::ranges::any_of(lists_.incoming, [&](const Message& message) {
    return message.state == &state && !overlap(message.range, range).empty();
  });
}

bool Exchange::isSendingOrReceiving(const BufferState& state) const {
  return std::ranges::count(lists_.outgoing, &state, &Message::state) != 0 ||
         std::ranges::count(lists_.incoming, &state, &Message::state) != 0;
}

void gather(const char* what, BufferState& state, Interval range, GatherTo to) {
  const auto describe = [&] { return concat(what, " with ", counted(state.size, "element")); };
  Collective collective(
      describe, Digest().add(what, state.size, state.elementSize(), range.begin, range.end, to,
                             state.inspect()->directory().digest()));
  collective.run([&] {
    Exchange exchange;
    exchange.add(state, [&](std::size_t rank, FunctionRef<void(Interval)> visit) {
      if (to == GatherTo::EveryRank || rank == 0) visit(range);
    });
    exchange.prepare(nullptr);
    collective.agree();
    exchange.start();
    exchange.finish();
  });
}

}  // namespace skepu::detail
