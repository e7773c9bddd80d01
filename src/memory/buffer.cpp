#include "skepu/memory/buffer.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "memory/borrowed.hpp"
#include "memory/borrowed_window.hpp"
#include "memory/buffer_state.hpp"
#include "memory/exchange.hpp"
#include "runtime/handover.hpp"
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

/// Whether the program may hold a pointer into the host's storage.
bool hostIsInUse(Copies& copies) {
  if (copies.hostStorage().isBorrowed()) return true;
  return copies.directory().isSharedOut() ? copies.wasWholeOnHost() : copies.isPartlyOnHost();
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
  }));
  if (release == nullptr) noteBorrowed(*state);
  header_ = state.release();
}

Buffer Buffer::zeroed(std::size_t size, std::size_t elementSize) {
  return {size, elementSize, std::vector<std::byte>(elementSize).data()};
}

Buffer Buffer::uninitialised(std::size_t size, std::size_t elementSize) {
  Buffer buffer;
  if (size == 0) return buffer;
  buffer.header_ = makeState(size, elementSize, [](Copies& copies) { copies.settleForHost(); });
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
    copies.loans().add(copies->borrowedWindow(), true);
  }
  noteBorrowed(*state);
  buffer.header_ = state.release();
  return buffer;
}

Buffer::Buffer(const Buffer& other) {
  if (other.size() == 0) return;
  const auto source = BufferState::of(other).lock();
  header_ = makeState(other.size(), source->elementSize(),
                      [&](Copies& copies) { copies.copyFrom(*source, other.size()); });
  source.noteCopy(BufferState::of(*this));
}

Buffer& Buffer::operator=(const Buffer& other) {
  if (this == &other) return *this;
  if (size() != 0 && size() == other.size() && BufferState::of(*this).inspect()->borrowedWindow()) {
    const auto source = BufferState::of(other).lock();
    const auto copies = BufferState::of(*this).lockFor({0, size()});
    if (hostIsInUse(*copies) || !copies->assignInBorrowedWindow(*source)) {
      copies->host();  // Which may fail, and so comes before any change.
      copies->assignOnHost(*source);
    }
    return *this;
  }
  if (size() == 0 || size() != other.size() || !hostIsInUse(*BufferState::of(*this).lock())) {
    return *this = Buffer(other);
  }
  if (other.header_->isSharedOut()) {
    const auto source = BufferState::of(other).lock();
    BufferState::of(*this).lockFor({0, size()})->assignOnHost(*source);
    return *this;
  }
  const void* source = other.onHost(HostAccess::Read);
  const std::size_t bytes = size() * BufferState::of(*this).elementSize();
  prepareToOverwrite();
  if (source != header_->host) copyInParallel(header_->host, source, bytes);
  return *this;
}

void Buffer::destroy() noexcept {
  const std::unique_ptr<BufferState> state(&BufferState::of(*this));
  if (state->lock()->isBorrowed()) returnBorrowed(*state);
}

void Buffer::gatherToEveryRank() const {
  if (!isCollective()) return;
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

void Buffer::openWhole(HostAccess access) const {
  const auto copies = BufferState::of(*this).lock();
  copies->checkNotLost(copies->all());
  copies->fetchToHost(copies->all());
  const std::size_t bytes = copies->bytes(copies->all());
  copies.noteUse(kHost, bytes, access == HostAccess::Write ? bytes : 0);
  if (access == HostAccess::Write) copies->markWritten(copies->all(), nullptr);
}

void Buffer::openBlock(std::size_t index, HostAccess access) const {
  BufferState::of(*this).openBlock(index, access);
}

void Buffer::fill(const void* value) {
  if (size() == 0) return;
  const auto copies = BufferState::of(*this).lockFor({0, size()});
  const bool eager = hostIsInUse(*copies);
  copies->setPattern(value);  // Copies `value`, which may be one of the elements.
  if (eager) copies->settleForHost();
}

void Buffer::resize(std::size_t size, std::size_t elementSize, const void* value) {
  if (size == this->size()) return;
  Buffer resized(size, elementSize, value);
  if (const std::size_t kept = std::min(size, this->size())) {
    const auto source = BufferState::of(*this).lock();
    const auto copies = BufferState::of(resized).lock();
    copies->copyFrom(*source, kept);
  }
  swap(resized);
}

void Buffer::preferHost() {
  if (size() == 0) return;
  const auto copies = BufferState::of(*this).lock();
  copies->settleForHost();
  copies.noteUse(kHost, 0, copies->bytes(copies->all()));
}

void Buffer::prepareToOverwrite() {
  if (header_->isSharedOut()) {
    BufferState::of(*this).lock()->directory().noteWrittenByAll({0, size()});
  }
  preferHost();
}

void Buffer::releaseDevices() const {
  if (size() != 0) BufferState::of(*this).lock()->releaseDevices();
}

}  // namespace skepu::detail
