#pragma once

#include <memory>
#include <vector>

#include "memory/window.hpp"

namespace skepu::detail {

/// The windows of one buffer into which the program has pointers. They are held, and so safe from
/// eviction, until the buffer's next use. The buffer's lock guards them.
class Loans {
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
  void add(const std::shared_ptr<Window>& window, bool written);
  /// Has the library's later work wait for what the program has queued on the windows.
  void awaitBorrower() const;

  bool empty() const { return windows_.empty(); }

  /// Does that, and ends the loans.
  void noteUse() noexcept {
    if (!windows_.empty()) [[unlikely]] {
      end();
    }
  }

 private:
  void end() noexcept;

  std::vector<std::shared_ptr<Window>> windows_;
};

}  // namespace skepu::detail
