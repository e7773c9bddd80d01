// examples/dot_product.cpp, in Thrust.
#include <thrust/device_vector.h>
#include <thrust/inner_product.h>

#include <iostream>

int main() {
  const thrust::device_vector<float> a(1'000'000, 0.5F);
  const thrust::device_vector<float> b(1'000'000, 0.25F);
  std::cout << "a . b = " << thrust::inner_product(a.begin(), a.end(), b.begin(), 0.F) << '\n';
}
