#include <functional>
#include <numeric>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>
#include <utility>

int main() {
  auto smooth = skepu::MapOverlap(
      SKEPU_LAMBDA((skepu::Region1D<double> r) { return (r(-1) + 2 * r(0) + r(1)) / 4; }));
  smooth.setEdgeMode(skepu::Edge::Cyclic);
  auto sum = skepu::Reduce(std::plus<double>());
  skepu::Vector<double> now(1000), next(1000);

  // Only rank 0 runs this, so it may read a file or draw random numbers.
  skepu::external([&] { std::iota(now.begin(), now.end(), 0.0); }, skepu::write(now));
  for (int step = 0; step < 10; ++step) {
    smooth(next, now);  // Each rank computes its partition, and gets two halos.
    std::swap(now, next);
  }
  const double total = sum(now);  // The same bits on every rank.
  now.flush();                    // Only now may every rank index all of it.
  skepu::io::cout << total << ", and " << now[500] << " in the middle\n";

  return total == 499'500 && now[500] == 500 ? 0 : 1;
}
