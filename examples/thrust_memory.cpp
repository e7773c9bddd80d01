// Skeletons and Thrust take turns on the memory of a thrust::device_vector.
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cstdint>
#include <iostream>
#include <skepu/skepu.hpp>

#include "first_gpu.hpp"

int main() {
  if (!useFirstGpu()) return 1;
  auto square = skepu::Map(SKEPU_LAMBDA((int x) { return (x % 1000) * (x % 1000); }));
  auto sum = skepu::Reduce(SKEPU_LAMBDA((std::int64_t a, std::int64_t b) { return a + b; }));

  thrust::device_vector<int> numbers(1'000'000);
  thrust::sequence(numbers.begin(), numbers.end());

  auto v = skepu::Vector<int>::wrapDevice(thrust::raw_pointer_cast(numbers.data()), numbers.size());
  square(v, v);

  thrust::sort(numbers.begin(), numbers.end());

  const std::int64_t total = sum(v);

  // Each of the squares of 0 to 999 is there 1,000 times.
  if (total != std::int64_t{999} * 1000 * 1999 / 6 * 1000 || numbers[2000] != 4) {
    std::cerr << "Wrong: the sum is " << total << ", and element 2000 is " << numbers[2000] << '\n';
    return 1;
  }
  const skepu::TransferStats moved = skepu::transferStats();
  std::cout << v.size() << " squares, sorted by Thrust, sum to " << total << "; "
            << moved.toDevice + moved.toHost << " bytes were copied\n";
}
