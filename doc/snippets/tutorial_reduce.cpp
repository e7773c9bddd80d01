// The tutorial's code for folds, back ends and errors, with checks of what it claims.
#include <cstdint>
#include <functional>
#include <iostream>
#include <skepu/skepu.hpp>

struct Best {
  float value;
  std::size_t index;
};
SKEPU_FUNCTION Best withIndex(skepu::Index1D at, float value) { return {value, at.i}; }
SKEPU_FUNCTION Best lower(Best a, Best b) { return b.value < a.value ? b : a; }

int main() try {
  skepu::Vector<float> v{5, 2, 2, 7};
  auto sum = skepu::Reduce(std::plus<float>());
  const float total = sum(v);  // 16
  SKEPU_ASSERT(total == 16);

  skepu::Matrix<float> m(2, 3);
  m = {1, 2, 3, 4, 5, 6};
  skepu::Vector<float> ofRows(2);
  skepu::Vector<float> ofColumns(3);
  sum(ofRows, m);                                               // 6, 15
  sum.setReduceMode(skepu::ReduceMode::ColWise)(ofColumns, m);  // 5, 7, 9
  SKEPU_ASSERT(ofRows == skepu::Vector<float>{6, 15} && ofColumns == skepu::Vector<float>{5, 7, 9});

  const skepu::Vector<std::uint8_t> bytes(300, 200);
  const std::uint64_t wide = skepu::Reduce(std::plus<std::uint64_t>())(bytes);  // 60000
  SKEPU_ASSERT(wide == 60000);

  auto argmin = skepu::MapReduce(skepu::fn<withIndex>, skepu::fn<lower>);
  const Best best = argmin(v);  // {2, 1}: operands keep their order, so the first tie wins.
  SKEPU_ASSERT(best.value == 2 && best.index == 1);

  for (const skepu::Backend::Type type : skepu::Backend::availableTypes()) {
    sum.setBackend(type);
    sum(v);  // The first call starts the back end and moves the data.
    skepu::TimerLinux_GTOD timer;
    for (int run = 0; run < 5; ++run) {
      timer.start();
      sum(v);
      timer.stop();
    }
    std::cout << type << ": " << timer.getMedianTime() << " ms\n";
  }

  try {
    sum(ofRows, m);
    return 1;
  } catch (const skepu::ShapeError& error) {
    std::cout << error.what() << '\n';
  }
} catch (const skepu::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
