#include <iostream>
#include <skepu/skepu.hpp>

int main() {
  const skepu::Vector<float> a(1'000'000, 0.5F);
  const skepu::Vector<float> b(1'000'000, 0.25F);

  auto dot = skepu::MapReduce(SKEPU_LAMBDA((float x, float y) { return x * y; }),
                              SKEPU_LAMBDA((float x, float y) { return x + y; }));

  const float result = dot(a, b);
  std::cout << "a . b = " << result << " on " << dot.lastBackend().getType() << '\n';
}
