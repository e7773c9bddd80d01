#include <functional>
#include <iostream>
#include <skepu/skepu.hpp>

int main() {
  const skepu::Vector<float> a(1'000'000, 0.5F);
  const skepu::Vector<float> b(1'000'000, 0.25F);

  auto dot = skepu::MapReduce(std::multiplies<>(), std::plus<>());

  const float result = dot(a, b);
  std::cout << "a . b = " << result << " on " << dot.lastBackend().getType() << '\n';
}
