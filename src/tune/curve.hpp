// Curve: a measured time as a piecewise linear function of a size.
#pragma once

#include <vector>

namespace skepu::detail {

/// A time, in microseconds, as a function of a size: straight lines between points, level before
/// the first, and a slope after the last. Caches bend real curves too much for one line to fit.
struct Curve {
  /// One measurement.
  struct Point {
    double size, time;

    bool operator==(const Point&) const = default;
  };

  /// `samples` are in any order, and there is at least one. Beyond them, the time grows by no less
  /// than `leastSlope`.
  static Curve fit(std::vector<Point> samples, double leastSlope = 0);

  double at(double size) const;

  bool operator==(const Curve&) const = default;

  std::vector<Point> points;  ///< At least one, by ascending size.
  double slope = 0;
};

}  // namespace skepu::detail
