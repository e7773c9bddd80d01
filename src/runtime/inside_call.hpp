// A per-thread flag for being inside a skeleton call.
#pragma once

namespace skepu::detail {

inline constinit thread_local int callDepth = 0;

/// Whether this thread works for a skeleton call, perhaps in its user function. It must then wait
/// for no other call, which might be waiting for that one.
inline bool isInsideCall() { return callDepth != 0; }

/// Makes `isInsideCall()` true on this thread for a scope.
struct InsideCall {
  InsideCall() { ++callDepth; }
  InsideCall(const InsideCall&) = delete;
  InsideCall& operator=(const InsideCall&) = delete;
  ~InsideCall() { --callDepth; }
};

}  // namespace skepu::detail
