#include <cmath>
#include <functional>
#include <skepu/skepu.hpp>

using skepu::Edge, skepu::Region1D;

/// The speed `u(0)` belongs to the face to the right of the pressure `p(0)`.
SKEPU_FUNCTION skepu::multiple<float, float> wave(Region1D<float> p, Region1D<float> u,
                                                  float step) {
  const float left = u(-1) - step * (p(0) - p(-1));
  const float right = u(0) - step * (p(1) - p(0));
  return skepu::ret(p(0) - step * (right - left), right);
}

SKEPU_FUNCTION float relaxed(Region1D<float> u, float source) {
  return (u(-1) + u(1) + source) / 2;
}
SKEPU_FUNCTION float squaredResidual(Region1D<float> u, float source) {
  const float residual = u(-1) - 2 * u(0) + u(1) + source;
  return residual * residual;
}
SKEPU_FUNCTION float mean(skepu::Region2D<float> r) { return (r(-1, 0) + r(1, 0)) / 2; }
SKEPU_FUNCTION float averaged(Region1D<float> r) { return (r(-1) + 2 * r(0) + r(1)) / 4; }
SKEPU_FUNCTION float corrected(skepu::Index1D at, Region1D<float> error, float old) {
  return old + (at.i % 2 == 0 ? error(0) : (error(0) + error(1)) / 2);
}

int main() {
  skepu::Vector<float> pressure{1, 0, 0, 0}, speed(4);
  auto sound = skepu::MapOverlap(skepu::fn<wave>);
  sound.setEdgeModeOf<1>(Edge::Pad);  // The speed is 0 at the left wall.
  sound.iterate(100, pressure, speed, 0.5F);
  const float total = pressure(0) + pressure(1) + pressure(2) + pressure(3);

  skepu::Vector<float> u(5), source(5, 2), coarse(3);
  auto jacobi = skepu::MapOverlap<1>(skepu::fn<relaxed>);
  jacobi.setEdgeMode(Edge::None).iterate(100, u, source);
  const bool isParabola = u(0) == 0 && std::abs(u(1) - 3) + std::abs(u(2) - 4) < 1e-5;

  auto sum = skepu::Reduce(std::plus<float>());
  auto error = skepu::MapOverlap<1>(skepu::fn<squaredResidual>);
  const float norm = std::sqrt(sum(error.lazy(u.block({1, 4}), source.block({1, 4}))));

  skepu::MapOverlap(skepu::fn<averaged>).setStride(2)(coarse, u);
  skepu::MapOverlap<1>(skepu::fn<corrected>).setRefinement(2)(u, coarse, u);

  const bool isCorrected = std::abs(u(1) - (3 + (0.75 + 3.5) / 2)) < 1e-5;

  constexpr int n = 4;
  skepu::Matrix<float> now(n, n, 2), next(n, n);
  auto negate = skepu::Map(std::negate<float>());
  auto smooth = skepu::MapOverlap(skepu::fn<mean>);

  const skepu::Range inner{1, n - 1};
  negate(now.row(0), now.row(1));  // The value is 0 at the top face.
  now.row(n - 1).fill(4);
  smooth(next.block(inner, inner), now.block(inner, inner));

  const bool isSmoothed = next(1, 1) == 0 && next(2, 2) == 3 && next(2, 0) == 0;
  const bool isConserved = std::abs(total - 1) < 1e-5 && speed(3) == 0;
  return isConserved && isParabola && norm < 1e-5 && isCorrected && isSmoothed ? 0 : 1;
}
