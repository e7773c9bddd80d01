#include "arithmetic_peers.hpp"

namespace bench::peer {

template <bool Fused>
[[gnu::flatten]] void polynomials(float* out, const float* in, std::size_t n) {
#pragma omp simd
  for (std::size_t i = 0; i < n; ++i) out[i] = polynomial<Fused>(in[i]);
}

template void polynomials<false>(float*, const float*, std::size_t);
template void polynomials<true>(float*, const float*, std::size_t);

void optionPrices(float* out, const float* in, std::size_t n) {
#pragma omp parallel for simd
  for (std::size_t i = 0; i < n; ++i) out[i] = optionPrice<StandardMath>(in[i]);
}

}  // namespace bench::peer
