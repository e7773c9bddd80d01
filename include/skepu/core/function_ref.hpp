#pragma once

#include <type_traits>

namespace skepu::detail {

template <class Signature>
class FunctionRef;

/// A borrowed callable: how templates hand work to the compiled library without allocating.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
  FunctionRef(const F& callable)
      : callable_(&callable), call_([](const void* f, Args... args) -> Result {
          return (*static_cast<const F*>(f))(args...);
        }) {}

  Result operator()(Args... args) const { return call_(callable_, args...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace skepu::detail
