// correlate <grid.npy> <weights.npy> <result.npy> <steps> <edge of rows> <edge of columns>
//
// The library's side of test_scipy.py. The edges are numbers of `skepu::Edge`, and the pad is 5.
#include <cstdint>
#include <exception>
#include <iostream>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>
#include <string>

int main(int argc, char** argv) try {
  if (argc != 7) return 2;
  auto grid = skepu::io::load<skepu::Matrix<std::int64_t>>(argv[1]);
  const auto weights = skepu::io::load<skepu::Matrix<std::int64_t>>(argv[2]);
  auto correlate =
      skepu::MapOverlap([](skepu::Region2D<std::int64_t> r, const skepu::Mat<std::int64_t>& w) {
        std::int64_t sum = 0;
        for (int i = -r.oi; i <= r.oi; ++i) {
          for (int j = -r.oj; j <= r.oj; ++j) sum += w(i + r.oi, j + r.oj) * r(i, j);
        }
        return sum % 1009;
      });
  const auto edge = [](const char* number) { return static_cast<skepu::Edge>(std::stoi(number)); };
  correlate.setOverlap(weights.size_i() / 2, weights.size_j() / 2).setPad(5);
  correlate.setEdgeMode(edge(argv[5]), edge(argv[6])).iterate(std::stoi(argv[4]), grid, weights);
  skepu::io::save(argv[3], grid);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
