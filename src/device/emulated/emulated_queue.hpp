// The queues and events of emulated devices.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <random>

#include "device/queue.hpp"
#include "skepu/device/emulator.hpp"

namespace skepu::detail {

/// A thread that carries out operations in order, each after a seeded random delay.
///
/// A delay ends as soon as anyone waits for the operation. So code that waits where it should loses
/// no time, and code that does not finds the work undone.
class EmulatedQueue final : public Queue, public Emulator {
 public:
  /// The thread never ends, so the queue must never be destroyed.
  EmulatedQueue(std::size_t device, std::uint32_t seed);

  static std::unique_ptr<Event> makeEvent(bool isTimed);
  /// Throws on a queue's own thread, which would wait for itself.
  static void checkCaller();

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void copyBetween(const Device&, std::byte* to, const Device&, const std::byte* from,
                   std::size_t bytes) override {
    copy(to, from, bytes);
  }
  void fill(std::byte* to, std::byte value, std::size_t bytes) override;
  void record(Event& event) override;
  void await(const Event& event) override;
  void wait() override;
  void launch(const HostTask& task) override;

  /// Queues a copy of `operation`, which must be copyable as bytes.
  template <class Operation>
  void push(const Operation& operation) {
    static_assert(sizeof(Operation) <= sizeof(Entry::closure));
    const auto run = [](const void* copy, const Team&) {
      (*static_cast<const Operation*>(copy))();
    };
    enqueue({&operation, run, sizeof(Operation)}, false);
  }
  /// As `wait`, but leaves a fault unreported.
  void drain();

 private:
  /// The Event of an emulated device.
  class Point;

  /// A queued operation, with a copy of its closure.
  struct Entry {
    alignas(256) std::array<std::byte, 1008> closure;
    void (*run)(const void*, const Team&);
    bool isKernel;
  };

  void enqueue(const HostTask& task, bool isKernel);
  void waitUntilDone(std::unique_lock<std::mutex>& lock, std::uint64_t count);
  void waitUntilDone(std::uint64_t count);
  /// As `waitUntilDone`, for a wait by the host: it throws any fault, real or injected.
  void waitFor(std::uint64_t count);
  [[noreturn]] void work();
  void runKernel(const HostTask& task);

  std::array<Entry, 64> ring_;  // Fixed, so that a warm call allocates nothing.
  std::size_t device_;
  std::mt19937 random_;
  std::mutex mutex_;
  std::condition_variable wake_, progress_;
  std::uint64_t pushed_ = 0, wanted_ = 0, done_ = 0;  // Numbers of operations.
  std::uint64_t nextAwaited_ = UINT64_MAX;            // The least that a sleeping thread waits for.
  // The clock of timed events. It runs only during kernels, so the delays do not count.
  std::atomic<std::int64_t> busyNanoseconds_ = 0;
};

}  // namespace skepu::detail
