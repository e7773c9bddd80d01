#pragma once

#include <memory>
#include <vector>

#include "memory/device_slice.hpp"

namespace skepu::detail {

/// The windows of one buffer into which the program has pointers. They are held, and so safe from
/// eviction, until the buffer's next use. The buffer's lock guards them.
class ExportedPointers {
 public:
  /// While it lives, this thread's uses end no loan: asking for one pointer must not spoil another.
  class Kept {
   public:
    Kept();
    Kept(const Kept&) = delete;
    Kept& operator=(const Kept&) = delete;
    ~Kept();

   private:
    bool outer_;
  };

  /// A window that is `written` outdates the others, whose loans end.
  void add(const std::shared_ptr<DeviceSlice>& slice, bool written);
  /// Has the library's later work wait for what the program has queued on the windows.
  void awaitBorrower() const;

  bool empty() const { return slices_.empty(); }

  /// Does that, and ends the loans.
  void noteUse() noexcept {
    if (!slices_.empty()) [[unlikely]] {
      end();
    }
  }

 private:
  void end() noexcept;

  std::vector<std::shared_ptr<DeviceSlice>> slices_;
};

}  // namespace skepu::detail
