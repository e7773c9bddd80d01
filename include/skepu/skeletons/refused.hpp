#pragma once

#include <iosfwd>

#include "skepu/runtime/backend.hpp"

namespace skepu::detail {

/// What a factory returns after a failed check. It accepts what a skeleton or its result would, and
/// so adds no errors.
struct Refused {
  struct Any {
    template <class... Args>
    Any(Args&&...);
  };

  const Refused& setBackend(Any) const;
  const Refused& resetBackend() const;
  const Refused& setLabel(Any) const;
  const Refused& setStartValue(Any) const;
  const Refused& setReduceMode(Any) const;
  const Refused& setScanMode(Any) const;
  template <class... Args>
  const Refused& setStride(Args...) const;
  const Refused& setDefaultSize(Any, Any = 0, Any = 0, Any = 0) const;
  const Refused& setOverlap(Any, Any = 0, Any = 0, Any = 0) const;
  const Refused& setEdgeMode(Any) const;
  const Refused& setPad(Any) const;
  const Refused& setOverlapMode(Any) const;
  const Refused& setUpdateMode(Any) const;
  const Refused& setPoolSize(Any, Any = 0, Any = 0, Any = 0) const;
  const Refused& setPoolSizeAndStride(Any, Any = 0, Any = 0, Any = 0) const;
  const Refused& setInPlace(Any) const;
  const Refused& setPRNG(Any, Any = 0) const;
  const Refused& setExecPlan(Any) const;
  const Refused& tune(Any = 0) const;
  template <class... Args>
  const Refused& tuneOn(Args&&...) const;
  template <class... Args>
  Refused lazy(Args&&...) const;
  template <class... Args>
  Refused async(Args&&...) const;
  Refused get() const;
  const char* explain() const;
  BackendSpec lastBackend() const;
  friend std::ostream& operator<<(std::ostream& os, const Refused&) { return os; }

  template <class... Args>
  const Refused& operator()(Args&&...) const;
  template <class T>
  operator T() const;
};

}  // namespace skepu::detail
