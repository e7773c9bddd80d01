// Running code that needs more stack than its thread has. It stays on that thread, so that a user
// function sees the usual thread-local variables and OpenMP thread number.
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cstdint>
#include <exception>
#include <new>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

#include "skepu/core/values.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail {
namespace {

/// What is left free for the user function's own variables, and for what it calls.
constexpr std::size_t kSpareBytes = 1 << 20;

/// The address range of a stack.
struct Stack {
  void* bottom = nullptr;
  std::size_t bytes = 0;

  /// The free bytes below `frame`. None if that lies on another stack, such as a coroutine's.
  std::size_t freeBelow(const void* frame) const {
    const std::uintptr_t height =
        reinterpret_cast<std::uintptr_t>(frame) - reinterpret_cast<std::uintptr_t>(bottom);
    return height < bytes ? height : 0;
  }
};

Stack stackOfThread() {
  Stack stack;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return stack;
  pthread_attr_getstack(&attributes, &stack.bottom, &stack.bytes);
  pthread_attr_destroy(&attributes);
  return stack;
}

/// Address space for a stack, above a guard. Only the pages that are touched take memory.
class MappedStack {
 public:
  MappedStack() = default;
  MappedStack(const MappedStack&) = delete;
  MappedStack& operator=(const MappedStack&) = delete;
  ~MappedStack() { release(); }

  Stack atLeast(std::size_t bytes) {
    bytes = divideUp(bytes, kGuardBytes) * kGuardBytes + kGuardBytes;
    if (bytes > bytes_) {
      release();
      void* const mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
      if (mapping == MAP_FAILED) throw std::bad_alloc();
      mprotect(mapping, kGuardBytes, PROT_NONE);
      mapping_ = static_cast<std::byte*>(mapping);
      bytes_ = bytes;
    }
    return {mapping_ + kGuardBytes, bytes_ - kGuardBytes};
  }

 private:
  static constexpr std::size_t kGuardBytes = 1 << 20;

  void release() {
    if (bytes_ != 0) munmap(mapping_, bytes_);
    bytes_ = 0;
  }

  std::byte* mapping_ = nullptr;
  std::size_t bytes_ = 0;
};

/// One call of `body` on another stack. An exception cannot unwind from one stack into the other,
/// so it is caught there and thrown again here.
class StackSwitch {
 public:
  explicit StackSwitch(FunctionRef<void()> body) : body_(body) {}

  void runOn(Stack stack) {
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack.ss_sp = stack.bottom;
    there.uc_stack.ss_size = stack.bytes;
    there.uc_link = &here;
    makecontext(&there, enter, 0);
    entering = this;
#ifdef __SANITIZE_ADDRESS__
    void* fakeStack = nullptr;
    __sanitizer_start_switch_fiber(&fakeStack, stack.bottom, stack.bytes);
#endif
    swapcontext(&here, &there);
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(fakeStack, nullptr, nullptr);
#endif
    entering = nullptr;
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static void enter() {
    StackSwitch& self = *entering;
#ifdef __SANITIZE_ADDRESS__
    const void* oldBottom = nullptr;
    std::size_t oldBytes = 0;
    __sanitizer_finish_switch_fiber(nullptr, &oldBottom, &oldBytes);
#endif
    try {
      self.body_();
    } catch (...) {
      self.failure_ = std::current_exception();
    }
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(nullptr, oldBottom, oldBytes);
#endif
  }

  /// `makecontext` cannot pass a pointer to the function that it starts.
  static inline constinit thread_local StackSwitch* entering = nullptr;

  FunctionRef<void()> body_;
  std::exception_ptr failure_;
};

}  // namespace

void runOnLargeStack(std::size_t bytes, FunctionRef<void()> body) {
  thread_local Stack present = stackOfThread();
  if (present.freeBelow(__builtin_frame_address(0)) >= bytes + kSpareBytes) return body();

  // A thread keeps its outermost stack for later calls. A nested call gets one of its own.
  thread_local MappedStack kept;
  constinit thread_local bool isKeptInUse = false;
  MappedStack nested;
  struct Restore {
    Stack stack = present;
    bool wasInUse = isKeptInUse;
    ~Restore() {
      present = stack;
      isKeptInUse = wasInUse;
    }
  } const restore;
  present = (isKeptInUse ? nested : kept).atLeast(bytes + 2 * kSpareBytes);
  isKeptInUse = true;
  StackSwitch(body).runOn(present);
}

}  // namespace skepu::detail
