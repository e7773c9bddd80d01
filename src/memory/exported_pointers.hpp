// Tracking the device pointers that `deviceRead()` and `deviceWrite()` give to the program.
#pragma once

#include <memory>
#include <vector>

#include "memory/device_slice.hpp"

namespace skepu::detail {

/// The slices of one buffer into which the program has pointers. They are held, and so safe from
/// eviction, until the buffer's next use. The buffer's lock guards them.
class ExportedPointers {
 public:
  /// While one exists, this thread's uses of buffers release no exported pointer, so that asking
  /// for one pointer does not invalidate another.
  class Kept {
   public:
    Kept();
    Kept(const Kept&) = delete;
    Kept& operator=(const Kept&) = delete;
    ~Kept();

   private:
    bool outer_;
  };

  ExportedPointers() = default;
  ExportedPointers(const ExportedPointers&) = delete;
  ExportedPointers& operator=(const ExportedPointers&) = delete;
  /// The memory may be reused as soon as the slices are released, so this counts as a use.
  ~ExportedPointers() { release(); }

  /// Records a pointer into `slice`. If it is `written`, the other slices are stale and are
  /// released.
  void add(const std::shared_ptr<DeviceSlice>& slice, bool written);
  /// Has the library's later work wait for what the program has queued on the slices.
  void awaitBorrower() const;

  bool empty() const { return slices_.empty(); }

  /// Call at each use of the buffer: calls `awaitBorrower`, and releases the slices.
  void noteUse() noexcept {
    if (!slices_.empty()) [[unlikely]] {
      end();
    }
  }

 private:
  void end() noexcept;
  void release() noexcept;

  std::vector<std::shared_ptr<DeviceSlice>> slices_;
};

}  // namespace skepu::detail
