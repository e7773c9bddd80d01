#include "skepu/exec/settings.hpp"

#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

// The word holds the type in its low byte, where 0 (Auto) means no call yet; then one bit for the
// host, and then the threads.

void LastRun::record(const Usage& usage) const {
  // Threads that share an instance should not fight over its cache line.
  const auto update = [](std::uint64_t& word, std::uint64_t value) {
    if (load(word) != value) __atomic_store_n(&word, value, __ATOMIC_RELAXED);
  };
  update(devices_, usage.devices);
  update(word_, static_cast<std::uint64_t>(usage.type) | (usage.usesHost ? 1U << 8 : 0) |
                    usage.threads << 9);
}

BackendSpec LastRun::applyTo(const BackendSpec& asked) const {
  const std::uint64_t word = load(word_);
  if (word == 0) {
    throw Error(
        "skepu: lastBackend() has nothing to report, since this skeleton has not run yet. Call the "
        "skeleton first, or ask selectBackend().");
  }
  return specAsUsed(asked, {static_cast<Backend::Type>(word & 0xff), word >> 9, load(devices_),
                            (word >> 8 & 1) != 0});
}

std::string Settings::title() const {
  return concat("skepu::", skeleton, label.empty() ? "" : ' ' + quote(label));
}

std::string Settings::name() const {
  if (!label.empty()) return concat(skeleton, ' ', quote(label));
  const std::string_view path = options.file;
  return concat(skeleton, " (", path.substr(path.rfind('/') + 1), ':', options.line, ')');
}

}  // namespace skepu::detail
