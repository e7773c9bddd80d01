#include "skepu/exec/settings.hpp"

#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

// The word holds the type in its low byte, where 0 (Auto) means no call yet; then the devices in
// two bytes, and then the threads.

void LastRun::record(Backend::Type type, std::size_t threads, std::size_t devices) const {
  const std::uint64_t word = static_cast<std::uint64_t>(type) | devices << 8 | threads << 24;
  // Threads that share an instance should not fight over its cache line.
  if (load() != word) __atomic_store_n(&word_, word, __ATOMIC_RELAXED);
}

BackendSpec LastRun::applyTo(const BackendSpec& asked) const {
  const std::uint64_t word = load();
  if (word == 0) {
    throw Error(
        "skepu: lastBackend() has nothing to report, since this skeleton has not run yet. Call the "
        "skeleton first, or ask selectBackend().");
  }
  return specAsUsed(asked, static_cast<Backend::Type>(word & 0xff), word >> 24, word >> 8 & 0xffff);
}

std::string Settings::title() const {
  return concat("skepu::", skeleton, label.empty() ? "" : ' ' + quote(label));
}

}  // namespace skepu::detail
