#include "lib/portable/calls.hpp"

#include <cmath>
#include <functional>

#include "skepu/portable.hpp"
#include "skepu/skepu.hpp"
#include "support/run.hpp"

namespace support::portable {

using skepu::Vector;

SKEPU_FUNCTION float floatAt(skepu::Index1D index, std::uint32_t first) {
  return __builtin_bit_cast(float, static_cast<std::uint32_t>(first + index.i));
}

SKEPU_FUNCTION std::uint64_t mixed(skepu::Index1D index, float value) {
  const std::uint64_t bits =
      (index.i << 32 | __builtin_bit_cast(std::uint32_t, value)) * 0x9e3779b97f4a7c15;
  return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
}

SKEPU_FUNCTION __attribute__((noinline)) double errorOf(float x, float result, Function function) {
  double exact = 0;
#define EVALUATE(name, bound) \
  if (function == Function::name) exact = std::name(double{x});
  FOR_EACH_UNARY(EVALUATE)
  if (std::isnan(exact) || std::isnan(result))
    return std::isnan(exact) == std::isnan(result) ? 0 : HUGE_VAL;
  if (std::isinf(result)) return static_cast<float>(exact) == result ? 0 : HUGE_VAL;
  int exponent = 0;
  std::frexp(std::fmax(std::fabs(exact), 0x1p-126), &exponent);
  return std::ldexp(std::fabs(result - exact), 24 - exponent);
}

SKEPU_FUNCTION double larger(double a, double b) { return a < b ? b : a; }

template <class Real>
void apply(Function function, const skepu::BackendSpec& spec, Vector<Real>& out,
           const Vector<Real>& x, const Vector<Real>& y) {
#define APPLY(name, ...)          \
  if (function == Function::name) \
    runOn(spec, skepu::Map(skepu::fn<&skepu::portable::name<Real>>), out, __VA_ARGS__);
#define APPLY_UNARY(name, bound) APPLY(name, x)
#define APPLY_BINARY(name, bound) APPLY(name, x, y)
  FOR_EACH_UNARY(APPLY_UNARY)
  FOR_EACH_BINARY(APPLY_BINARY)
}

template void apply(Function, const skepu::BackendSpec&, Vector<float>&, const Vector<float>&,
                    const Vector<float>&);
template void apply(Function, const skepu::BackendSpec&, Vector<double>&, const Vector<double>&,
                    const Vector<double>&);

void countUp(const skepu::BackendSpec& spec, Vector<float>& out, std::uint32_t first) {
  runOn(spec, skepu::Map<0>(skepu::fn<floatAt>), out, first);
}

std::uint64_t hashOf(const skepu::BackendSpec& spec, const Vector<float>& values) {
  return runOn(spec, skepu::MapReduce(skepu::fn<mixed>, std::plus<std::uint64_t>()), values);
}

double largestError(Function function, const skepu::BackendSpec& spec, const Vector<float>& x,
                    const Vector<float>& results) {
  return runOn(spec, skepu::MapReduce<2>(skepu::fn<errorOf>, skepu::fn<larger>), x, results,
               function);
}

}  // namespace support::portable
