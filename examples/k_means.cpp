// Lloyd's k-means on points in the plane. Scatter's sums do not depend on the order of their terms,
// where those of atomic additions would, so every back end finds centres with the same bits.
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <functional>
#include <iostream>
#include <skepu/algorithms.hpp>

constexpr std::size_t kClusters = 8;

struct Point {
  double x, y;
};

/// A point in one of eight squares, which stand in two rows and overlap.
SKEPU_FUNCTION Point scattered(skepu::Index1D at, skepu::Random<2>& random) {
  const double x = static_cast<double>(at.i % 4) + 1.25 * random.getNormalized();
  return {x, static_cast<double>(at.i / 4 % 2) + 1.25 * random.getNormalized()};
}

SKEPU_FUNCTION double squaredDistance(Point a, Point b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

/// The columns of a cluster's row of sums.
enum Sum { kCount, kX, kY, kError, kSums };

/// Adds a point to the row of the nearest centre.
SKEPU_FUNCTION void join(skepu::Target<double> sums, Point point,
                         const skepu::Vec<Point>& centres) {
  std::size_t best = 0;
  for (std::size_t c = 1; c < centres.size; ++c) {
    if (squaredDistance(point, centres(c)) < squaredDistance(point, centres(best))) best = c;
  }
  sums.put(best, kCount, 1);
  sums.put(best, kX, point.x);
  sums.put(best, kY, point.y);
  sums.put(best, kError, squaredDistance(point, centres(best)));
}

/// A cluster with no points keeps its centre.
SKEPU_FUNCTION Point mean(Point centre, const skepu::MatRow<double>& sums) {
  if (sums(kCount) == 0) return centre;
  return {sums(kX) / sums(kCount), sums(kY) / sums(kCount)};
}

int main() {
  skepu::Vector<Point> points(4000);
  skepu::Map<0>(skepu::fn<scattered>)(points);
  skepu::Vector<Point> centres(points.read().first(kClusters));

  auto sumClusters = skepu::Scatter(skepu::fn<join>, std::plus<double>());
  auto recentre = skepu::Map(skepu::fn<mean>);

  skepu::Matrix<double> sums(kClusters, kSums);
  int steps = 0;
  for (double last = INFINITY;; ++steps) {
    sums.fill(0);
    sumClusters(sums, points, centres);
    recentre(centres, centres, sums);
    double error = 0;
    for (std::size_t c = 0; c < kClusters; ++c) error += sums(c, kError);
    if (error >= last) break;
    last = error;
  }

  for (std::size_t c = 0; c < kClusters; ++c) {
    std::printf("%4.0f points around %.17g %.17g\n", sums(c, kCount), centres(c).x, centres(c).y);
  }
  std::cout << steps << " steps on " << sumClusters.lastBackend().getType() << '\n';
}
