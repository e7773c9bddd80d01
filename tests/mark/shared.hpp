// Functions that two files use, in a header that knows nothing of the library.
#pragma once

#include <algorithm>
#include <cmath>

struct Point {
  float x = 0, y = 0;

  Point() = default;
  Point(float first, float second) : x(first), y(second) {}
  float length() const { return std::hypot(x, y); }
};

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }

template <class T>
T limited(T value, T most) {
  return std::min(value, most);
}

constexpr int kMost = 9;
const int kWeights[] = {1, 2, 4};

inline int weighted(int x);
inline int weighted(int x) { return kWeights[x % 3] * std::min(x, kMost); }

/// The sum of `weighted` over [0, count), from the other file.
int weightedSum(int count);
