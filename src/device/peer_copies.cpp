#include "device/peer_copies.hpp"

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "device/observe/observer.hpp"
#include "runtime/immortal.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/log.hpp"

namespace skepu::detail {
namespace {

/// One device's peer access to the others, as masks, and the events that order its copies.
struct Peer {
  std::atomic<std::uint64_t> tried = 0, linked = 0;
  // All batches share one event per queue. If another thread re-records it, a wait only gets
  // longer.
  std::mutex mutex;
  std::unique_ptr<Event> ofMain, ofUp;

  std::unique_ptr<Event>& mark(QueueKind kind) { return kind == QueueKind::Main ? ofMain : ofUp; }
};

Peer& peerOf(const Device& device) {
  static const Immortal<std::array<Peer, kMaxDevices>> peers;
  return peers->at(device.index());
}

void setMark(Device& device, QueueKind kind) {
  Peer& peer = peerOf(device);
  const std::lock_guard lock(peer.mutex);
  if (!peer.mark(kind)) peer.mark(kind) = device.makeEvent();
  device.queue(kind).record(*peer.mark(kind));
}

void awaitMark(Queue& waiter, const Device& marked, QueueKind kind) {
  Peer& peer = peerOf(marked);
  const std::lock_guard lock(peer.mutex);
  waiter.await(*peer.mark(kind));
}

/// Whether a copy really arrives: drivers have been known to report success and write nothing.
/// There is no answer while either device is full.
std::optional<bool> carriesData(Device& target, Device& source, Carrier carrier) {
  using Sample = std::array<std::byte, 256>;
  const auto take = [](Device& device) {
    const auto release = [&device](std::byte* memory) { device.freeUncounted(memory); };
    return std::unique_ptr<std::byte, decltype(release)>(device.allocateUncounted(sizeof(Sample)),
                                                         release);
  };
  const auto from = take(source);
  const auto to = take(target);
  if (!from || !to) return std::nullopt;
  Sample sent;
  for (std::size_t i = 0; i < sent.size(); ++i) sent.at(i) = static_cast<std::byte>(i);
  Queue& ofTarget = target.queue(QueueKind::Main);
  Queue& ofCopy = carrier == Carrier::Target ? ofTarget : source.queue(QueueKind::Main);
  source.stage(from.get(), sent.data(), sent.size());
  ofTarget.fill(to.get(), std::byte{0}, sent.size());
  source.wait();
  target.wait();
  ofCopy.copyBetween(target, to.get(), source, from.get(), sent.size());
  try {
    ofCopy.wait();
  } catch (...) {
    ofCopy.wait();  // The other device must not free what the copy has yet to use.
    throw;
  }
  Sample received{};
  target.staging(QueueKind::Main).download(ofTarget, {received.data(), to.get(), received.size()});
  target.staging(QueueKind::Main).finish();
  return received == sent;
}

std::optional<bool> openLink(Device& a, Device& b) {
  if (!a.openTo(b) || !b.openTo(a)) return false;
  std::optional<bool> works = true;
  for (const Carrier carrier : {Carrier::Target, Carrier::Source}) {
    if (works.value_or(false)) works = carriesData(a, b, carrier);
    if (works.value_or(false)) works = carriesData(b, a, carrier);
  }
  if (!works.value_or(true)) {
    log(LogLevel::Warning,
        concat("a direct copy between ", a.name(), " and ", b.name(),
               " did not arrive, so their data goes through the host. Update the driver."));
  }
  return works;
}

}  // namespace

bool areLinked(Device& a, Device& b) {
  if (!environment().peerCopies) return false;
  Peer& peer = peerOf(a);
  if ((peer.tried & b.bit()) == 0) {
    static const Immortal<std::mutex> opening;
    const std::lock_guard lock(*opening);
    const std::optional<bool> works = (peer.tried & b.bit()) == 0 ? openLink(a, b) : std::nullopt;
    if (works) {
      for (const auto& [one, other] : {std::pair{&a, &b}, std::pair{&b, &a}}) {
        if (*works) peerOf(*one).linked |= other->bit();
        peerOf(*one).tried |= other->bit();
      }
    }
  }
  return (peer.linked & b.bit()) != 0;
}

// The marks come first, so that no copy waits for another of its batch.
PeerCopies::PeerCopies(Carrier carrier, std::uint64_t partners, QueueKind kind)
    : carrier_(carrier), kind_(kind) {
  forEachDevice(partners, [](Device& device) { setMark(device, QueueKind::Main); });
}

PeerCopies::~PeerCopies() {
  try {
    end();
  } catch (const std::exception&) {
    // An exception is already on its way, and the check has logged this one.
  }
}

void PeerCopies::copy(Device& target, std::byte* to, Device& source, const std::byte* from,
                      std::size_t bytes) {
  Device& carrier = carrier_ == Carrier::Target ? target : source;
  const Device& partner = carrier_ == Carrier::Target ? source : target;
  std::uint64_t& partners = partnersOf_.at(carrier.index());
  Queue& queue = carrier.queue(kind_);
  // On a copy queue, the carrier must also synchronise with its own main queue.
  const std::uint64_t involved = partner.bit() | (kind_ != QueueKind::Main ? carrier.bit() : 0);
  forEachDevice(involved & ~partners,
                [&](Device& device) { awaitMark(queue, device, QueueKind::Main); });
  partners |= involved;
  target.noteUse();
  observeCopy(carrier, kind_, Route::BetweenDevices, bytes,
              [&] { queue.copyBetween(target, to, source, from, bytes); });
  countTransfer(Route::BetweenDevices, bytes);
}

void PeerCopies::end() {
  const auto& devices = deviceList().devices;
  for (const auto& carrier : devices) {
    if (partnersOf_.at(carrier->index()) != 0) setMark(*carrier, kind_);
  }
  // A source may not overwrite what is still being read, nor a target read what has yet to arrive.
  for (const auto& carrier : devices) {
    std::uint64_t& partners = partnersOf_.at(carrier->index());
    forEachDevice(partners, [&](Device& partner) {
      awaitMark(partner.queue(QueueKind::Main), *carrier, kind_);
    });
    partners = 0;
  }
}

}  // namespace skepu::detail
