// Ten calls, each of a skeleton of its own.
#include <functional>
#include <iostream>
#include <skepu/skepu.hpp>

int main() {
  skepu::Vector<float> x(1000, 1);
  skepu::Vector<float> y(1000, 2);
  skepu::Vector<int> counts(1000);
  const skepu::Matrix<float> m(1000, 1000, 3);

  skepu::Map(std::plus<float>())(x, x, y);
  skepu::Map(std::negate<float>())(y, x);
  skepu::Map<2>(SKEPU_LAMBDA((float a, float b, float k) { return k * a + b; }))(y, x, y, 2);
  skepu::Map<0>(SKEPU_LAMBDA((skepu::Index1D index) { return index.i % 7; }))(counts);
  skepu::Map<0>(SKEPU_LAMBDA((const skepu::MatRow<float>& row) { return row(0); }))(x, m);
  skepu::Reduce(std::plus<float>())(y, m);
  std::cout << skepu::Reduce(std::plus<int>())(counts) << ' '
            << skepu::Reduce(SKEPU_LAMBDA((float a, float b) { return a < b ? b : a; }))(x) << ' '
            << skepu::MapReduce(std::multiplies<float>(), std::plus<float>())(x, y) << ' '
            << skepu::MapReduce(std::less<float>(), std::plus<int>())(x, y) << '\n';
}
