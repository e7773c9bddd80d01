// The single entry point of the host loops into which the user's function is inlined.
#pragma once

#include <cstddef>

#include "skepu/core/function_ref.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

template <class Signature>
class Loop;

/// A borrowed loop over a user's function, as the compiled library and its threads receive it.
/// Every such loop starts in `enter`, with only templates between there and the user's function. So
/// that is the one place to choose how the loops are compiled.
template <class Result, class... Args>
class Loop<Result(Args...)> : public FunctionRef<Result(Args...)> {
 public:
  template <class Body>
  Loop(const Body& body) : FunctionRef<Result(Args...)>(&body, enter<Body>) {}

  template <class Body>
  static Result enter(const void* body, Args... args) {
    return (*static_cast<const Body*>(body))(args...);
  }
};

/// A loop over the iterations [lo, hi), for `parallelFor`.
using RangeLoop = Loop<void(std::size_t lo, std::size_t hi)>;

}  // namespace skepu::detail::host
