// The calls of bench_checked. checked_calls.cu is compiled twice, with SKEPU_CHECKED and without.
#pragma once

#include "skepu/containers/matrix.hpp"
#include "skepu/containers/vector.hpp"
#include "skepu/runtime/backend.hpp"

namespace bench {

template <bool Checked>
struct Calls {
  using Floats = skepu::Vector<float>;
  using Spec = const skepu::BackendSpec&;

  static void triad(Spec spec, Floats& a, const Floats& b, const Floats& c);
  static float sum(Spec spec, const Floats& in);
  /// The mean of each element and its two neighbours, through a `Vec`.
  static void smooth(Spec spec, Floats& out, const Floats& in);
  /// `y = a x`, through a `MatRow` and a `Vec`.
  static void multiply(Spec spec, Floats& y, const skepu::Matrix<float>& a, const Floats& x);
};

}  // namespace bench
