// The elementary functions of skepu::portable behind one signature, so that each is compiled once.
#pragma once

#include <cstdint>

#include "skepu/containers/vector.hpp"
#include "skepu/runtime/backend.hpp"

// Each has the error in ULP that the manual promises.
#define FOR_EACH_UNARY(apply)                                                                      \
  apply(exp, 1) apply(exp2, 2) apply(expm1, 2) apply(log, 1) apply(log2, 2) apply(log10, 2)        \
      apply(log1p, 2) apply(cbrt, 2) apply(sin, 1) apply(cos, 1) apply(tan, 2) apply(asin, 2)      \
          apply(acos, 2) apply(atan, 2) apply(sinh, 2) apply(cosh, 2) apply(tanh, 2) apply(erf, 2) \
              apply(erfc, 4)
#define FOR_EACH_BINARY(apply) apply(pow, 1) apply(hypot, 2) apply(atan2, 2)

namespace support::portable {

#define ENUMERATOR(name, bound) name,
enum class Function { FOR_EACH_UNARY(ENUMERATOR) FOR_EACH_BINARY(ENUMERATOR) };
#undef ENUMERATOR

/// A Map. A function of one argument ignores `y`.
template <class Real>
void apply(Function function, const skepu::BackendSpec& spec, skepu::Vector<Real>& out,
           const skepu::Vector<Real>& x, const skepu::Vector<Real>& y);

/// Fills `out` with the floats whose bits count up from `first`.
void countUp(const skepu::BackendSpec& spec, skepu::Vector<float>& out, std::uint32_t first);

std::uint64_t hashOf(const skepu::BackendSpec& spec, const skepu::Vector<float>& values);

/// In ULP, against the back end's own `std::` function for doubles.
double largestError(Function function, const skepu::BackendSpec& spec,
                    const skepu::Vector<float>& x, const skepu::Vector<float>& results);

}  // namespace support::portable
