// What keeps the host's runtime usable in a child that `fork` has made. For the devices' data, see
// memory/before_fork.hpp.
#pragma once

#include <mutex>

namespace skepu::detail {

/// Whether this process was forked from one with several threads. A child inherits OpenMP's record
/// of those threads, but not the threads, and so would wait for them for ever.
bool hasLostThreads();

/// A mutex for state that all calls share. `fork` waits until no thread holds it, so that a child
/// finds it unlocked. It must never be destroyed.
class ForkSafeMutex : public std::mutex {
 public:
  ForkSafeMutex();

 private:
  friend struct ForkHandlers;
  ForkSafeMutex* next_;
};

}  // namespace skepu::detail
