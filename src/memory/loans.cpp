#include "memory/loans.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "runtime/handover.hpp"

namespace skepu::detail {
namespace {

constinit thread_local bool keepsLoans = false;

}  // namespace

Loans::Kept::Kept() : outer_(std::exchange(keepsLoans, true)) {}

Loans::Kept::~Kept() { keepsLoans = outer_; }

void Loans::add(const std::shared_ptr<Window>& window, bool written) {
  if (std::ranges::count(windows_, window) == 0) windows_.push_back(window);
  if (written) std::erase_if(windows_, [&](const auto& other) { return other != window; });
}

void Loans::awaitBorrower() const {
  for (const auto& window : windows_) {
    if (window->device().isReachable()) awaitProgram(window->device());
  }
}

void Loans::end() noexcept {
  if (keepsLoans) return;
  try {
    awaitBorrower();
  } catch (const std::exception&) {
    // The event exists, so this is a kernel's fault. The check has logged it, and whatever next
    // needs a device throws it.
  }
  windows_.clear();
}

}  // namespace skepu::detail
