#include <cmath>
#include <skepu/skepu.hpp>

int main() {
  auto root = skepu::Map(SKEPU_LAMBDA((skepu::Index1D index, float x) {
    if (x > 10) SKEPU_PRINTF("element %lu is %g\n", index.i, x);
    SKEPU_CHECK(x >= 0);
    return std::sqrt(x);
  }));
  skepu::Vector<float> v{4, 16, 9};
  return root(v, v)(1) == 4 ? 0 : 1;
}
