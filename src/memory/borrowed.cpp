#include "memory/borrowed.hpp"

#include <exception>
#include <mutex>
#include <unordered_set>

#include "runtime/immortal.hpp"
#include "skepu/runtime/log.hpp"

namespace skepu::detail {
namespace {

struct BorrowedBuffers {
  std::mutex mutex;
  std::unordered_set<BufferState*> states;
};

BorrowedBuffers& borrowed() {
  static const Immortal<BorrowedBuffers> instance;
  return *instance;
}

void writeBack(BufferState& state) noexcept {
  try {
    const auto copies = state.lock();
    copies->fetchToHost(copies->all());
  } catch (const std::exception&) {
    log(LogLevel::Error, "a container's newest data could not return to the array that it wraps");
  }
}

void writeAllBack() noexcept {
  const std::lock_guard lock(borrowed().mutex);
  for (BufferState* state : borrowed().states) writeBack(*state);
}

}  // namespace

void noteBorrowed(BufferState& state) {
  setLastDeviceWork(writeAllBack);
  const std::lock_guard lock(borrowed().mutex);
  borrowed().states.insert(&state);
}

void returnBorrowed(BufferState& state) noexcept {
  writeBack(state);
  const std::lock_guard lock(borrowed().mutex);
  borrowed().states.erase(&state);
}

}  // namespace skepu::detail
