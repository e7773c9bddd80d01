// A ring of bodies that circle under their own gravity. Each step sums a million pulls, and stores
// none of them.
#include <cstddef>
#include <cstdio>
#include <functional>
#include <iostream>
#include <numbers>
#include <skepu/portable.hpp>
#include <skepu/skepu.hpp>

#include "hash.hpp"

namespace portable = skepu::portable;

struct Point {
  float x, y;
};

SKEPU_FUNCTION Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }

/// The acceleration of the body at `p` by one at `q`. The softening makes its own pull 0.
SKEPU_FUNCTION Point pull(Point p, Point q, float mass) {
  constexpr float kSoftening = 0.01F;
  const Point d{q.x - p.x, q.y - p.y};
  const float squared = d.x * d.x + d.y * d.y + kSoftening;
  const float scale = mass / (squared * portable::sqrt(squared));
  return {scale * d.x, scale * d.y};
}

SKEPU_FUNCTION Point advanced(Point value, Point rate, float time) {
  return {value.x + time * rate.x, value.y + time * rate.y};
}

int main() {
  constexpr std::size_t kBodies = 1000;
  constexpr float kMass = 1.0F / kBodies;
  constexpr float kStep = 0.01F;
  skepu::Vector<Point> position(kBodies);
  skepu::Vector<Point> velocity(kBodies);
  skepu::Vector<Point> acceleration(kBodies);
  auto gravity = skepu::MapPairsReduce(skepu::fn<pull>, std::plus<Point>());
  auto advance = skepu::Map<2>(skepu::fn<advanced>);

  for (std::size_t i = 0; i < kBodies; ++i) {
    const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(i) / kBodies;
    position(i) = {portable::cos(angle), portable::sin(angle)};
  }
  // The speed at which the pull just keeps a body on the circle.
  const float speed = portable::sqrt(-gravity(acceleration, position, position, kMass)(0).x);
  for (std::size_t i = 0; i < kBodies; ++i) {
    velocity(i) = {-speed * position(i).y, speed * position(i).x};
  }

  for (int step = 0; step < 50; ++step) {  // The leapfrog method.
    advance(position, position, velocity, kStep / 2);
    gravity(acceleration, position, position, kMass);
    advance(velocity, velocity, acceleration, kStep);
    advance(position, position, velocity, kStep / 2);
  }

  const auto [x, y] = position.read()[0];
  std::printf("Body 0 is at radius %.4f and angle %.4f", portable::hypot(x, y),
              portable::atan2(y, x));
  std::cout << " on " << gravity.lastBackend().getType() << '\n';
  std::cout << "Hash: " << hashOf(position.read()) << '\n';
}
