#include "skepu/memory/buffer.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "device/stream_sync.hpp"
#include "memory/borrowed.hpp"
#include "memory/buffer_state.hpp"
#include "memory/exchange.hpp"
#include "memory/page_faults.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/cluster.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {
namespace {

/// A new state that `setUp` has given its contents.
template <class SetUp>
BufferState* makeState(std::size_t size, std::size_t elementSize, const SetUp& setUp) {
  constexpr std::size_t kMostBytes = PTRDIFF_MAX / 2;
  if (size > kMostBytes / elementSize) {
    throw ShapeError(concat("skepu: a container cannot have ", size, " elements of ",
                            byteSize(elementSize),
                            " each. Check the size for a negative number or "
                            "an overflow."));
  }
  auto state = std::make_unique<BufferState>(size, elementSize);
  setUp(*state->lock());
  return state.release();
}

/// Whether new values should be written straight into the host's storage.
bool hostIsInUse(Copies& copies) {
  if (copies.hostStorage().isBorrowed() || copies.isMirroredOnHost()) return true;
  if (copies.directory().isSharedOut()) return copies.wasWholeOnHost();
  return copies.isPartlyOnHost() ||
         (copies.exposure() != HostAccess::None && !copies.isOnAnyDevice(copies.all()));
}

/// The wrapped array may be another container's storage. No device can be given pages that fault,
/// so that container is then mirrored too.
void noteView(BufferState& view) {
  BufferState* owner = ownerOfPage(view.wrapped);
  if (owner == nullptr) return;
  owner->lockFor({0, owner->size})->addView();
  view.viewed = owner;
  returnToProgram(*owner);
}

}  // namespace

constinit BufferHeader Buffer::empty_{.wholeAccess = static_cast<std::uint8_t>(HostAccess::Write)};

Buffer::Buffer(std::size_t size, std::size_t elementSize, const void* value) {
  if (size == 0) return;
  header_ = makeState(size, elementSize, [&](Copies& copies) { copies.setPattern(value); });
}

Buffer::Buffer(std::size_t size, std::size_t elementSize, void* host, void (*release)(void*)) {
  if (size == 0) {
    if (release != nullptr) release(host);
    return;
  }
  if (host == nullptr) {
    throw ShapeError(concat("skepu: a container of ", counted(size, "element"),
                            " was given a null pointer as its storage. Pass an array of that size, "
                            "or leave the pointer out."));
  }
  std::unique_ptr<BufferState> state(makeState(size, elementSize, [&](Copies& copies) {
    copies.markWritten(copies.all(), nullptr);
    copies.hostStorage().adopt(host, release);
    copies.expose(HostAccess::Write);
  }));
  state->wrapped = host;
  if (release == nullptr) {
    noteView(*state);
    noteBorrowed(*state);
  }
  header_ = state.release();
}

Buffer Buffer::zeroed(std::size_t size, std::size_t elementSize) {
  return {size, elementSize, std::vector<std::byte>(elementSize).data()};
}

Buffer Buffer::withoutValues(std::size_t size, std::size_t elementSize) {
  Buffer buffer;
  if (size != 0) buffer.header_ = makeState(size, elementSize, [](Copies&) {});
  return buffer;
}

Buffer Buffer::uninitialised(std::size_t size, std::size_t elementSize) {
  Buffer buffer = withoutValues(size, elementSize);
  buffer.preferHost();
  return buffer;
}

Buffer Buffer::overDeviceMemory(std::size_t size, std::size_t elementSize, std::size_t alignment,
                                void* memory, std::size_t device) {
  Device& owner = deviceFor(kWrapDevice, device);
  Buffer buffer;
  if (size == 0) return buffer;
  std::unique_ptr<BufferState> state(makeState(size, elementSize, [&](Copies& copies) {
    checkDeviceMemory(owner, memory, copies.bytes(copies.all()), alignment);
    awaitProgram(owner);
    copies.borrow(owner, static_cast<std::byte*>(memory));
  }));
  {
    const auto copies = state->lock();
    copies.exports().add(copies->borrowedSlice(), true);
  }
  state->wrapped = memory;
  noteBorrowed(*state);
  buffer.header_ = state.release();
  return buffer;
}

Buffer::Buffer(const Buffer& other) {
  if (other.size() == 0) return;
  takeFromProgram(BufferState::of(other));
  const auto source = BufferState::of(other).lock();
  header_ = makeState(other.size(), source->elementSize(),
                      [&](Copies& copies) { copies.copyFrom(*source, source->all()); });
  source.noteCopy(BufferState::of(*this));
}

Buffer& Buffer::operator=(const Buffer& other) {
  if (this == &other) return *this;
  if (size() == 0 || size() != other.size()) return *this = Buffer(other);
  BufferState& state = BufferState::of(*this);
  takeFromProgram(BufferState::of(other));
  if (state.inspect()->borrowedSlice()) {
    const auto source = BufferState::of(other).lock();
    const auto copies = state.lockFor({0, size()});
    if (hostIsInUse(*copies) || !copies->assignInBorrowedSlice(*source)) {
      copies->host();  // Which may fail, and so comes before any change.
      copies->assignOnHost(*source);
    }
  } else if (!hostIsInUse(*state.lock())) {
    Buffer copy(other);
    assignKeepingPointers(copy);
  } else {
    const auto source = BufferState::of(other).lock();
    const auto copies = state.lockFor({0, size()});
    copies->assignOnHost(*source);
    source.noteUse(kHost, copies->bytes(copies->all()), 0);
    copies.noteUse(kHost, 0, copies->bytes(copies->all()));
  }
  returnToProgram(BufferState::of(*this));
  return *this;
}

void Buffer::assignKeepingPointers(Buffer& values) {
  if (size() == 0 || size() != values.size() ||
      BufferState::of(*this).inspect()->exposure() == HostAccess::None) {
    return swap(values);
  }
  const auto source = BufferState::of(values).lock();
  BufferState::of(*this).lockFor({0, size()})->takeOver(*source);
}

void Buffer::destroy() noexcept {
  const std::unique_ptr<BufferState> state(&BufferState::of(*this));
  if (state->wrapped != nullptr && state->lock()->isBorrowed()) returnBorrowed(*state);
  if (state->viewed != nullptr && ownerOfPage(state->wrapped) == state->viewed) {
    state->viewed->lock()->removeView();
  }
}

void Buffer::gatherToEveryRank() const {
  takeFromProgram(BufferState::of(*this));
  if (!header_->isSharedOut() || !isCollective()) return;
  gather("flush(), read(), write() or data() of a container", BufferState::of(*this), {0, size()},
         GatherTo::EveryRank);
}

bool Buffer::isBorrowed() const {
  return size() != 0 && BufferState::of(*this).lock()->isBorrowed();
}

void Buffer::readOnFirstRank(const char* what, FunctionRef<void(const void*)> read) const {
  gatherToFirstRank();
  runOnFirstRank(what, [&] { read(onHost(HostAccess::Read)); });
}

void Buffer::overwriteOnFirstRank(const char* what, FunctionRef<void(void*)> write) {
  prepareToOverwrite();
  runOnFirstRank(what, [&] { write(onHost(HostAccess::Write)); });
  preferFirstRank();
  gathered(HostAccess::Write);
  if (header_->mirrorsDeviceMemory()) returnToProgram(BufferState::of(*this));
}

void Buffer::gatherToFirstRank() const {
  if (!header_->isSharedOut() || !isCollective()) return;
  gather("the gathering, for rank 0, of a container", BufferState::of(*this), {0, size()},
         GatherTo::FirstRank);
}

void Buffer::preferFirstRank() {
  if (size() == 0 || !isCollective()) return;
  BufferState::of(*this).lockFor({0, size()})->markWrittenByRanks([&](std::size_t rank) {
    return Interval{0, rank == 0 ? size() : 0};
  });
}

void Buffer::openWhole(HostAccess access, bool exposes) const {
  BufferState::of(*this).openWhole(access, exposes);
}

void* Buffer::exposedBlock(std::size_t index, std::size_t block, HostAccess access) const {
  if (!header_->exposesBlock(block, access) && size() != 0)
    BufferState::of(*this).openBlock(index, access);
  return header_->host;
}

void Buffer::fill(const void* value) {
  if (size() == 0) return;
  const auto copies = BufferState::of(*this).lockFor({0, size()});
  const bool eager = hostIsInUse(*copies);
  copies->setPattern(value);
  if (eager) copies->settleForHost();
  copies->returnToProgram(copies->all());
}

void Buffer::resize(std::size_t size, std::size_t elementSize, const void* value) {
  if (size == this->size()) return;
  Buffer resized(size, elementSize, value);
  if (const std::size_t kept = std::min(size, this->size())) {
    takeFromProgram(BufferState::of(*this));
    const auto source = BufferState::of(*this).lock();
    const auto copies = BufferState::of(resized).lock();
    copies->copyFrom(*source, {0, kept});
  }
  swap(resized);
}

void Buffer::preferHost() {
  if (size() == 0) return;
  const auto copies = BufferState::of(*this).lock();
  copies->settleForHost();
  copies.noteUse(kHost, 0, copies->bytes(copies->all()));
}

void Buffer::keepOnlyHost() {
  if (size() == 0) return;
  const auto copies = BufferState::of(*this).lockFor({0, size()});
  const bool isKeptByProgram = copies->hostStorage().isAdopted() && !copies->flushesAfterCalls();
  isKeptByProgram ? copies->settleForHost() : copies->salvageOnHost();
  copies->returnToProgramsDevice();
  copies.noteUse(kHost, 0, copies->bytes(copies->all()));
}

void Buffer::setFlushesAfterCalls(bool flushes) {
  if (header_->wrapped == nullptr) return;
  takeFromProgram(BufferState::of(*this));
  BufferState::of(*this).lockFor({0, size()})->setFlushesAfterCalls(flushes);
  returnToProgram(BufferState::of(*this));
}

std::uint64_t Buffer::fingerprint() const {
  return size() != 0 ? BufferState::of(*this).lockFor({0, size()})->fingerprint() : 0;
}

void Buffer::prepareToOverwrite() {
  if (header_->isSharedOut()) {
    BufferState::of(*this).lock()->directory().noteWrittenByAll({0, size()});
  }
  preferHost();
}

void Buffer::releaseDevices() const {
  if (size() == 0) return;
  BufferState& state = BufferState::of(*this);
  const auto copies = state.lock();
  copies->releaseDevices();
  state.spareStorage.reset();
}

}  // namespace skepu::detail
