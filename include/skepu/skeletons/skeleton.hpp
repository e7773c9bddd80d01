// What every skeleton instance has.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include "skepu/exec/call.hpp"
#include "skepu/exec/settings.hpp"
#include "skepu/runtime/devices.hpp"

namespace skepu::detail {

/// An instance is copyable, and keeps its settings between calls. Several threads may call one
/// instance at once, but a setter must not race with a call. Setters chain.
template <class Derived>
class Skeleton {
 public:
  /// Gives this instance a spec of its own, which takes precedence over the global one.
  Derived& setBackend(const BackendSpec& spec) {
    settings_.ownSpec = spec;
    settings_.hasOwnSpec = true;
    return self();
  }

  Derived& resetBackend() {
    settings_.hasOwnSpec = false;
    return self();
  }

  /// The spec that a call would be given now. `Auto` is resolved only by the call, since it depends
  /// on where the data lies.
  BackendSpec selectBackend(std::size_t /*size*/ = 0) const { return settings_.spec(); }

  /// What the last call really used, which is never `Auto`. Throws Error before the first call.
  BackendSpec lastBackend() const { return settings_.lastRun.applyTo(settings_.spec()); }

  /// Waits for queued device work.
  void finishAll() const { wait(); }

  /// The name under which messages mention this instance.
  Derived& setLabel(std::string label) {
    settings_.label = std::move(label);
    return self();
  }
  const std::string& getLabel() const { return settings_.label; }

 protected:
  Skeleton(const char* name, FileOptions options) : settings_(name, options) {}

  Derived& self() { return static_cast<Derived&>(*this); }
  const Settings& settings() const { return settings_; }

 private:
  Settings settings_;
};

/// A stride for each of N operands, at first 1.
template <std::size_t N>
class Strides {
 public:
  Strides() {
    for (int& value : values_) value = 1;
  }

  template <class... Values>
  void set(const Settings& settings, Values... values) {
    constexpr bool kFit = sizeof...(Values) == N && (std::is_arithmetic_v<Values> && ...);
    static_assert(kFit,
                  "skepu: setStride takes one number for each output, and then one for each "
                  "element-wise input.");
    if constexpr (kFit) {
      Strides checked;
      [[maybe_unused]] std::size_t i = 0;
      ((checked.values_[i] = checkedStride(settings, i, static_cast<long long>(values)), ++i), ...);
      *this = checked;
    }
  }

  const int* data() const { return values_; }

 private:
  int values_[N + 1];
};

}  // namespace skepu::detail
