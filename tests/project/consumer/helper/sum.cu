#include <skepu/skepu.hpp>

int sumOfOnes(int count) {
  auto sum = skepu::Reduce(SKEPU_LAMBDA((int a, int b) { return a + b; }));
  return sum(skepu::Vector<int>(count, 1));
}
