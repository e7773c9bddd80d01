#include "checked_calls.hpp"

#include "skepu/skepu.hpp"

namespace bench {
namespace {

SKEPU_FUNCTION float triadOf(float b, float c) { return b + 3 * c; }

SKEPU_FUNCTION float meanAround(skepu::Index1D at, const skepu::Vec<float>& v) {
  return (v(at.i == 0 ? 0 : at.i - 1) + v(at.i) + v(at.i + 1 == v.size ? at.i : at.i + 1)) / 3;
}

SKEPU_FUNCTION float dotOf(const skepu::MatRow<float>& row, const skepu::Vec<float>& x) {
  float sum = 0;
  for (std::size_t j = 0; j < row.cols; ++j) sum += row(j) * x(j);
  return sum;
}

}  // namespace

template <bool Checked>
void Calls<Checked>::triad(Spec spec, Floats& a, const Floats& b, const Floats& c) {
  skepu::Map(skepu::fn<triadOf>).setBackend(spec)(a, b, c);
}

template <bool Checked>
float Calls<Checked>::sum(Spec spec, const Floats& in) {
  return skepu::Reduce(std::plus<float>()).setBackend(spec)(in);
}

template <bool Checked>
void Calls<Checked>::smooth(Spec spec, Floats& out, const Floats& in) {
  skepu::Map(skepu::fn<meanAround>).setBackend(spec)(out, in);
}

template <bool Checked>
void Calls<Checked>::multiply(Spec spec, Floats& y, const skepu::Matrix<float>& a,
                              const Floats& x) {
  skepu::Map(skepu::fn<dotOf>).setBackend(spec)(y, a, x);
}

#ifdef SKEPU_CHECKED
template struct Calls<true>;
#else
template struct Calls<false>;
#endif

}  // namespace bench
