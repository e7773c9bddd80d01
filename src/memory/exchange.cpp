#include "memory/exchange.hpp"

#include <algorithm>
#include <bit>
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

bool Exchange::DeviceBuffer::reserve(std::size_t bytes) {
  if (bytes <= size) return true;
  constexpr std::size_t kMostBytes = 256 << 20;  // It is never freed.
  if (bytes > std::min(kMostBytes, device->info().memory / 8)) return false;
  device->wait();
  if (std::exchange(size, 0) != 0) device->freeUnpooled(memory);
  memory = device->allocateUnpooled(std::bit_ceil(bytes));
  if (memory != nullptr) size = std::bit_ceil(bytes);
  return memory != nullptr;
}

/// Gives a slice to each message that can bypass the host.
void Exchange::chooseSlices(Device* receiver) {
  Device*& device = lists_.buffer.device;
  for (Message& message : lists_.outgoing) {
    const auto copies = message.state->lock();
    if (copies->isOnHost(message.range)) continue;
    message.slice = device != nullptr ? copies->readySlice(*device, message.range)
                                      : copies->anyReadySlice(message.range);
    if (message.slice) device = &message.slice->device();
  }
  if (device == nullptr) device = receiver;
  if (receiver == nullptr || receiver != device) return;
  for (Message& message : lists_.incoming) {
    const auto copies = message.state->lock();
    if (!copies->extentOn(*device).contains(message.range)) continue;
    message.slice = copies->reserve(*device, message.range, message.range);
  }
}

/// Gives those messages their addresses, and copies the outgoing ones there. If they do not fit,
/// they lose their slices.
void Exchange::placeInDeviceBuffer() {
  // Calls `place` with the offset of each, and returns the end. Those to several ranks share one.
  const auto layOut = [&](const auto& place) {
    std::size_t offset = 0, end = 0;
    for (std::vector<Message>* messages : {&lists_.outgoing, &lists_.incoming}) {
      const Message* last = nullptr;
      for (Message& message : *messages) {
        if (!message.slice) continue;
        const bool isNew = !last || last->state != message.state || last->range != message.range;
        if (isNew) offset = divideUp(end, kMaxAlignment) * kMaxAlignment;
        end = offset + message.bytes();
        last = &message;
        place(message, offset, isNew && messages == &lists_.outgoing);
      }
    }
    return end;
  };
  DeviceBuffer& buffer = lists_.buffer;
  const std::size_t bytes = layOut([](Message&, std::size_t, bool) {});
  usesDeviceBuffer_ = bytes != 0 && buffer.reserve(bytes);
  layOut([&](Message& message, std::size_t offset, bool needsCopy) {
    if (!usesDeviceBuffer_) return message.slice.reset();
    message.data = buffer.memory + offset;
    if (!needsCopy) return;
    buffer.device->copy(message.data, message.slice->address(message.range.begin), message.bytes());
  });
  if (usesDeviceBuffer_) buffer.device->wait();  // MPI is not ordered with the device's queues.
}

void Exchange::placeOnHost(Message& message, HostAccess access) {
  const auto copies = message.state->lock();
  if (access == HostAccess::Read) {
    copies->checkNotLost(message.range);
    copies->fetchToHost(message.range);
  }
  if (copies->isGuarded()) {
    copies->holdOnHost({message.range, access});
    message.hold = {message.range, access};
  }
  message.data = copies->hostFor(message.range) + copies->bytes({0, message.range.begin});
}

void Exchange::prepare(Device* device) {
  if (rankInfo().mpiTakesDeviceMemory && hasLookedForDevices() && !devicesAreLost()) {
    chooseSlices(device);
    placeInDeviceBuffer();
  }
  std::size_t bytes = 0;
  for (std::vector<Message>* messages : {&lists_.outgoing, &lists_.incoming}) {
    const HostAccess access = messages == &lists_.outgoing ? HostAccess::Read : HostAccess::Write;
    for (Message& message : *messages) {
      if (!message.slice) placeOnHost(message, access);
      bytes += message.bytes();
    }
  }
  wire().reserve(lists_.outgoing.size() + lists_.incoming.size(), bytes);
}

void Exchange::callMpi(FunctionRef<void()> calls) const {
  usesDeviceBuffer_ && !devicesAreLost() ? lists_.buffer.device->runAsCurrent(calls) : calls();
}

void Exchange::start() {
  callMpi([&] {
    for (const Message& message : lists_.incoming) {
      wire().startReceiving(message.rank, {message.data, message.bytes()});
    }
    for (const Message& message : lists_.outgoing) {
      wire().startSending(message.rank, {message.data, message.bytes()});
      countMessage(message.bytes(), message.slice != nullptr);
    }
  });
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

void Exchange::nudge() const {
  callMpi([] { wire().nudge(); });
}

void Exchange::finish() {
  if (!std::exchange(isUnderWay_, false)) return;
  callMpi([] { wire().finish(); });
  for (const Message& message : lists_.incoming) {
    if (DeviceSlice* slice = message.slice.get()) {
      slice->device().copy(slice->address(message.range.begin), message.data, message.bytes());
    }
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
