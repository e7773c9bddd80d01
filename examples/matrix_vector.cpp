// A matrix times a vector. Each step gets its own row of the matrix, and the whole vector.
#include <cstddef>
#include <iostream>
#include <skepu/skepu.hpp>

SKEPU_FUNCTION float rowTimesVector(const skepu::MatRow<float>& row, const skepu::Vec<float>& x) {
  float sum = 0;
  for (std::size_t j = 0; j < row.cols; ++j) sum += row(j) * x(j);
  return sum;
}

int main() {
  skepu::Matrix<float> a(3, 4);
  a = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const skepu::Vector<float> x{1, 0, -1, 2};
  skepu::Vector<float> y(3);

  auto multiply = skepu::Map(skepu::fn<rowTimesVector>);
  multiply(y, a, x);

  std::cout << "A x =";
  for (const float value : y.read()) std::cout << ' ' << value;
  std::cout << " on " << multiply.lastBackend().getType() << '\n';
}
