// Hand-written loops that are bound by arithmetic, built for this very processor.
#pragma once

#include <cstddef>

#include "arithmetic.hpp"

namespace bench::peer {

template <bool Fused>
void polynomials(float* out, const float* in, std::size_t n);

/// On all cores.
void optionPrices(float* out, const float* in, std::size_t n);

/// By glibc's vector library.
template <class Real>
void elementary(Elementary which, Real* out, const Real* in, std::size_t n);

}  // namespace bench::peer
