// Only under -ffast-math does glibc offer its vector library to the compiler.
#include "arithmetic_peers.hpp"

namespace bench::peer {

template <class Real>
void elementary(Elementary which, Real* out, const Real* in, std::size_t n) {
  const auto loop = [=](auto function) {
#pragma omp simd
    for (std::size_t i = 0; i < n; ++i) out[i] = function(in[i]);
  };
  if (which == Elementary::Exp) loop([](Real x) { return std::exp(x); });
  if (which == Elementary::Log) loop([](Real x) { return std::log(x); });
  if (which == Elementary::Sin) loop([](Real x) { return std::sin(x); });
  if (which == Elementary::Cos) loop([](Real x) { return std::cos(x); });
}

template void elementary(Elementary, float*, const float*, std::size_t);
template void elementary(Elementary, double*, const double*, std::size_t);

}  // namespace bench::peer
