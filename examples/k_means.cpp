// Lloyd's k-means on points in the plane. Sort and ReduceByKey sum each cluster in a fixed order,
// where atomic additions would not, so every back end finds centres with the same bits.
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

SKEPU_FUNCTION Point add(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }

SKEPU_FUNCTION double squaredDistance(Point a, Point b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

SKEPU_FUNCTION int nearest(Point point, const skepu::Vec<Point>& centres) {
  int best = 0;
  for (int c = 1; c < static_cast<int>(centres.size); ++c) {
    if (squaredDistance(point, centres(c)) < squaredDistance(point, centres(best))) best = c;
  }
  return best;
}

/// The mean of a cluster. One with no points has no sum, and keeps its centre.
SKEPU_FUNCTION Point mean(skepu::Index1D at, Point centre, int size,
                          const skepu::Vec<int>& occupied, const skepu::Vec<Point>& sums) {
  for (std::size_t run = 0; run < occupied.size; ++run) {
    if (occupied(run) == static_cast<int>(at.i)) return {sums(run).x / size, sums(run).y / size};
  }
  return centre;
}

int main() {
  skepu::Vector<Point> points(4000);
  skepu::Map<0>(skepu::fn<scattered>)(points);
  skepu::Vector<Point> centres(points.read().first(kClusters));

  auto assign = skepu::Map(skepu::fn<nearest>);
  auto count = skepu::Histogram(SKEPU_LAMBDA((int cluster) { return cluster; }));
  auto sort = skepu::Sort(std::less<int>());
  auto sumByKey = skepu::ReduceByKey(skepu::fn<add>);
  auto recentre = skepu::Map(skepu::fn<mean>);
  auto error = skepu::Map(SKEPU_LAMBDA((Point point, int cluster, const skepu::Vec<Point>& of) {
    return squaredDistance(point, of(cluster));
  }));
  auto sum = skepu::Reduce(std::plus<double>());

  skepu::Vector<int> clusters(points.size());
  skepu::Vector<int> sizes(kClusters);
  skepu::Vector<int> occupied;
  skepu::Vector<Point> sums;
  int steps = 0;
  for (double last = INFINITY;; ++steps) {
    assign(clusters, points, centres);
    const skepu::Future<double> cost = sum.async(error.lazy(points, clusters, centres));
    count(sizes, clusters);
    sort(clusters, points);
    sumByKey(occupied, sums, clusters, points);
    recentre(centres, centres, sizes, occupied, sums);
    if (cost.get() >= last) break;
    last = cost.get();
  }

  for (std::size_t c = 0; c < kClusters; ++c) {
    std::printf("%4d points around %.17g %.17g\n", sizes(c), centres(c).x, centres(c).y);
  }
  std::cout << steps << " steps on " << sumByKey.lastBackend().getType() << '\n';
}
