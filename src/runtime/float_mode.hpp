// A thread's floating-point mode: its rounding direction, whether it flushes subnormal numbers to
// zero, and which exceptions trap. The flags that record exceptions are no part of it.
#pragma once

#include <cfenv>

namespace skepu::detail {

#ifdef FE_DFL_MODE
using FloatMode = femode_t;
inline const FloatMode* defaultFloatMode() { return FE_DFL_MODE; }
inline void getFloatMode(FloatMode* mode) { fegetmode(mode); }
inline void setFloatMode(const FloatMode* mode) { fesetmode(mode); }
#else  // A C library from before C23 has only the whole environment, which is slower.
using FloatMode = std::fenv_t;
inline const FloatMode* defaultFloatMode() { return FE_DFL_ENV; }
inline void getFloatMode(FloatMode* mode) { std::fegetenv(mode); }
inline void setFloatMode(const FloatMode* mode) { std::fesetenv(mode); }
#endif

/// Gives this thread a mode for the length of a scope. A null mode changes nothing.
class FloatModeScope {
 public:
  explicit FloatModeScope(const FloatMode* mode) : isSet_(mode != nullptr) {
    if (!isSet_) return;
    getFloatMode(&own_);
    setFloatMode(mode);
  }
  FloatModeScope(const FloatModeScope&) = delete;
  FloatModeScope& operator=(const FloatModeScope&) = delete;
  ~FloatModeScope() {
    if (isSet_) setFloatMode(&own_);
  }

 private:
  bool isSet_;
  FloatMode own_{};
};

}  // namespace skepu::detail
