#include "memory/twin.hpp"

#include "memory/borrowed.hpp"
#include "memory/buffer_state.hpp"

namespace skepu::detail {

Twin::Twin(const Buffer& original)
    : buffer(Buffer::withoutValues(original.size(), BufferState::of(original).elementSize())),
      original_(original) {
  BufferState& state = BufferState::of(original);
  const auto source = state.inspect();
  if (state.spareStorage) BufferState::of(buffer).lock()->swapHostStorage(state.spareStorage);
  state.spareStorage.reset();
}

Twin::~Twin() {
  std::unique_ptr<HostStorage> storage = BufferState::of(buffer).releaseHostStorage();
  if (!storage->isLarge()) return;
  BufferState& state = BufferState::of(original_);
  const auto copies = state.inspect();
  state.spareStorage.swap(storage);
}

void Twin::copyValues(Interval range) {
  const auto source = BufferState::of(original_).lock();
  BufferState::of(buffer).lock()->copyFrom(*source, range);
}

void Twin::moveValuesTo(Buffer& original) {
  if (original.isBorrowed() || BufferState::of(original).inspect()->isGatheredAfterCalls()) {
    original = buffer;
  } else {
    original.assignKeepingPointers(buffer);
  }
}

}  // namespace skepu::detail
