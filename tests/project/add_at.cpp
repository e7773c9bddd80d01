// add_at <target.npy> <rows.npy> <columns.npy> <terms.npy>
//
// The library's side of test_scipy.py. It adds the terms to the target, and saves that again.
#include <cstdint>
#include <exception>
#include <functional>
#include <iostream>
#include <skepu-lib/io.hpp>
#include <skepu/skeletons/scatter.hpp>

int main(int argc, char** argv) try {
  if (argc != 5) return 2;
  using Positions = skepu::Vector<std::int64_t>;
  auto target = skepu::io::load<skepu::Matrix<double>>(argv[1]);
  auto addAt = skepu::Scatter([](skepu::Target<double> sums, std::int64_t row, std::int64_t column,
                                 double term) { sums.put(row, column, term); },
                              std::plus<double>());
  addAt(target, skepu::io::load<Positions>(argv[2]), skepu::io::load<Positions>(argv[3]),
        skepu::io::load<skepu::Vector<double>>(argv[4]));
  skepu::io::save(argv[1], target);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
