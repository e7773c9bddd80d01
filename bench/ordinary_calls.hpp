// Calls that are written as in a SkePU program, with no marks. Their one source is built twice.
#pragma once

#include <skepu/skepu.hpp>

namespace bench {

struct OrdinaryCalls {
  using Floats = skepu::Vector<float>;

  void (*triad)(Floats& out, const Floats& a, const Floats& b);
  float (*sum)(const Floats& in);
  float (*dot)(const Floats& a, const Floats& b);
  void (*scan)(Floats& out, const Floats& in);
  void (*stencil)(skepu::Matrix<float>& out, const skepu::Matrix<float>& in);
};

OrdinaryCalls withMark();
OrdinaryCalls withoutMark();

}  // namespace bench
