// The tutorial's code for containers and Map, with checks of what it claims.
#include <cmath>
#include <cstdint>
#include <functional>
#include <iostream>
#include <skepu/skepu.hpp>

SKEPU_FUNCTION float hypotenuse(float a, float b) { return std::sqrt(a * a + b * b); }

SKEPU_FUNCTION float rowTimes(const skepu::MatRow<float>& row, const skepu::Vec<float>& x) {
  float sum = 0;
  for (std::size_t j = 0; j < row.cols; ++j) sum += row(j) * x(j);
  return sum;
}

SKEPU_FUNCTION skepu::multiple<int, int> divide(int a, int b) { return skepu::ret(a / b, a % b); }

int main() {
  skepu::Vector<float> a{3, 5, 8};
  skepu::Vector<float> b{4, 12, 15};
  skepu::Vector<float> c(3);

  auto lengths = skepu::Map(skepu::fn<hypotenuse>);
  lengths(c, a, b);  // c is 5, 13, 17.
  SKEPU_ASSERT(c == skepu::Vector<float>{5, 13, 17});

  auto axpy = skepu::Map<2>(SKEPU_LAMBDA((float x, float y, float k) { return k * x + y; }));
  axpy(b, a, b, 2);  // b is 10, 22, 31.
  SKEPU_ASSERT(b == skepu::Vector<float>{10, 22, 31});

  skepu::Matrix<float> m(3, 3);
  auto diagonal = skepu::Map<0>(
      SKEPU_LAMBDA((skepu::Index2D at, float value) { return at.row == at.col ? value : 0; }));
  diagonal(m, 2);

  auto multiply = skepu::Map(skepu::fn<rowTimes>);
  multiply(c, m, a);  // c is 6, 10, 16.
  SKEPU_ASSERT(c == skepu::Vector<float>{6, 10, 16});

  skepu::Vector<int> quotient(2);
  skepu::Vector<int> remainder(2);
  skepu::Map<1>(skepu::fn<divide>)(quotient, remainder, skepu::Vector<int>{17, 23}, 5);
  SKEPU_ASSERT(quotient == skepu::Vector<int>{3, 4} && remainder == skepu::Vector<int>{2, 3});

  auto negate = skepu::Map(std::negate<float>());
  negate(c.begin() + 1, c.end(), a);  // c is 6, -3, -5.
  SKEPU_ASSERT(c == skepu::Vector<float>{6, -3, -5});

  negate.setStride(1, -1)(c, a);  // c is -8, -5, -3.
  SKEPU_ASSERT(c == skepu::Vector<float>{-8, -5, -3});

  c(0) = 1;  // The next call sees this.
  float total = 0;
  for (const float value : c.read()) total += value;
  SKEPU_ASSERT(total == -7);
}
