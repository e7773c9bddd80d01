#include "runtime/fork.hpp"

#include <pthread.h>
#include <sys/stat.h>

#include <atomic>
#include <thread>

namespace skepu::detail {
namespace {

constinit std::atomic<ForkSafeMutex*> newestMutex = nullptr;
constinit bool threadsAreLost = false;
// What the forking thread saw just before the fork.
constinit thread_local ForkSafeMutex* lockedForFork = nullptr;
constinit thread_local bool hadOtherThreads = false;

bool hasOtherThreads() {
  constexpr nlink_t kLinksWithOneThread = 3;
  struct stat threads {};
  return stat("/proc/self/task", &threads) != 0 || threads.st_nlink != kLinksWithOneThread;
}

}  // namespace

/// The functions that `fork` calls. They are hidden, or an unused libskepu.so would register those
/// of the program a second time.
struct __attribute__((visibility("hidden"))) ForkHandlers {
  static void unlockUpTo(const ForkSafeMutex* end) {
    for (ForkSafeMutex* mutex = lockedForFork; mutex != end; mutex = mutex->next_) mutex->unlock();
  }

  /// It starts again if one is held, since that thread may be waiting for another of them.
  static void before() {
    hadOtherThreads = hasOtherThreads();
    for (ForkSafeMutex* mutex = lockedForFork = newestMutex; mutex != nullptr;) {
      if (mutex->try_lock()) {
        mutex = mutex->next_;
      } else {
        unlockUpTo(mutex);
        std::this_thread::yield();
        mutex = lockedForFork = newestMutex;
      }
    }
  }

  static void inParent() { unlockUpTo(nullptr); }

  static void inChild() {
    unlockUpTo(nullptr);
    threadsAreLost |= hadOtherThreads;
  }
};

/// At the start, since the program's own OpenMP threads count too.
[[gnu::constructor(101)]] static void watchForks() {
  pthread_atfork(ForkHandlers::before, ForkHandlers::inParent, ForkHandlers::inChild);
}

bool hasLostThreads() { return threadsAreLost; }

ForkSafeMutex::ForkSafeMutex() : next_(newestMutex) {
  while (!newestMutex.compare_exchange_weak(next_, this)) {
  }
}

}  // namespace skepu::detail
