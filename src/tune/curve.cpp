#include "tune/curve.hpp"

#include <algorithm>
#include <utility>

namespace skepu::detail {

Curve Curve::fit(std::vector<Point> samples, double leastSlope) {
  std::ranges::sort(samples, {}, [](const Point& p) { return std::pair(p.size, p.time); });
  const auto isSameSize = [](const Point& a, const Point& b) { return a.size == b.size; };
  samples.erase(std::unique(samples.begin(), samples.end(), isSameSize), samples.end());
  // Noise only ever adds time, and less work never takes longer.
  for (std::size_t i = samples.size() - 1; i > 0; --i) {
    samples[i - 1].time = std::min(samples[i - 1].time, samples[i].time);
  }
  // The last stretch is too steep if it left a cache, and the mean if it holds a fixed cost.
  const Point last = samples.back();
  double slope = last.time / last.size;
  const auto earlier = std::find_if(samples.rbegin(), samples.rend(),
                                    [&](const Point& p) { return p.size <= last.size / 2; });
  if (earlier != samples.rend()) {
    slope = std::min(slope, (last.time - earlier->time) / (last.size - earlier->size));
  }
  return {std::move(samples), std::max(slope, leastSlope)};
}

double Curve::at(double size) const {
  if (size <= points.front().size) return points.front().time;
  if (size >= points.back().size) return points.back().time + (size - points.back().size) * slope;
  const auto after = std::ranges::lower_bound(points, size, {}, &Point::size);
  const Point& before = after[-1];
  return before.time +
         (after->time - before.time) * (size - before.size) / (after->size - before.size);
}

}  // namespace skepu::detail
