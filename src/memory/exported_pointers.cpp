#include "memory/exported_pointers.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "device/stream_sync.hpp"

namespace skepu::detail {
namespace {

constinit thread_local bool keepsExports = false;

}  // namespace

ExportedPointers::Kept::Kept() : outer_(std::exchange(keepsExports, true)) {}

ExportedPointers::Kept::~Kept() { keepsExports = outer_; }

void ExportedPointers::add(const std::shared_ptr<DeviceSlice>& slice, bool written) {
  if (std::ranges::count(slices_, slice) == 0) slices_.push_back(slice);
  if (written) std::erase_if(slices_, [&](const auto& other) { return other != slice; });
}

void ExportedPointers::awaitBorrower() const {
  for (const auto& slice : slices_) {
    if (slice->device().isReachable()) awaitProgram(slice->device());
  }
}

void ExportedPointers::end() noexcept {
  if (!keepsExports) release();
}

void ExportedPointers::release() noexcept {
  try {
    awaitBorrower();
  } catch (const std::exception&) {
    // The event exists, so this is a kernel's fault. The check has logged it, and whatever next
    // needs a device throws it.
  }
  slices_.clear();
}

}  // namespace skepu::detail
