// The skeleton calls that a device may still be running, which are the suspects of a late fault.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace skepu::detail {

class Device;

/// A skeleton instance, as a person can find it.
struct CallName {
  const char* skeleton;
  std::string_view label;
  const char* file;
  int line;

  bool operator==(const CallName&) const = default;
  /// `Map "label"`, or else `Map (main.cpp:12)`.
  std::string text() const;
};

/// One device's launches since it was last seen to be idle. A loop that never waits repeats a few
/// skeletons, so each has one entry with a count. Every member may be called from any thread.
class InFlight {
 public:
  /// Launches are numbered in the order of the main queue.
  using Mark = std::uint64_t;

  struct Listed {
    std::string name;  ///< Empty for the overflow entry, which sums the rest.
    std::uint64_t launches;
  };

  Mark add(const CallName& name) noexcept;
  Mark mark() const { return added_.load(std::memory_order_relaxed); }
  /// Notes that the launches up to `mark` are done. If threads race, too many stay listed.
  void retire(Mark mark) {
    if (mark > retired_.load(std::memory_order_relaxed))
      retired_.store(mark, std::memory_order_relaxed);
  }

  /// In the order of their first launches.
  std::vector<Listed> list();

 private:
  /// The launches of one skeleton instance, and the range of their marks.
  struct Entry {
    CallName name{};
    std::string label;  // What `name.label` refers to.
    Mark first = 0, last = 0;
    std::uint64_t launches = 0;
  };

  Entry& entryFor(const CallName& name);
  void count(Entry& entry, Mark first, Mark last, std::uint64_t launches) const;

  std::mutex mutex_;
  std::array<Entry, 32> entries_;
  Entry others_;
  std::atomic<Mark> added_ = 0, retired_ = 0;
};

/// Credits the kernels that this thread launches while it lives to one call on one device.
class Launches {
 public:
  Launches(Device& device, const CallName& name, InFlight::Mark& mark);
  Launches(const Launches&) = delete;
  Launches& operator=(const Launches&) = delete;
  ~Launches();

  /// For when a kernel has been queued. The first one sets the `mark`, which is never 0.
  static void note() noexcept;

 private:
  Device& device_;
  const CallName& name_;
  InFlight::Mark* mark_;
  Launches* outer_;
};

/// For all devices, as in `Map "blur" x3`. Each device and each out-of-core chunk of a call counts.
std::vector<std::string> callsInFlight();

}  // namespace skepu::detail
