// A non-owning reference to a callable.
#pragma once

#include <type_traits>

namespace skepu::detail {

template <class Signature>
class FunctionRef;

/// A borrowed callable: how templates hand work to the compiled library without allocating. The
/// callable must outlive it.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
  requires(!std::is_same_v<FunctionRef, F>) FunctionRef(const F& callable)
      : callable_(&callable), call_(invoke<F>) {}

  Result operator()(Args... args) const { return call_(callable_, args...); }

 private:
  template <class F>
  static Result invoke(const void* callable, Args... args) {
    return (*static_cast<const F*>(callable))(args...);
  }

  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace skepu::detail
