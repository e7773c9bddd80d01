// All pairs on the GPU: an N-body step beside a hand-tiled kernel, and thin shapes beside a copy.
// It is built twice, with skepu::skepu and with skepu::fast.
#include <cmath>
#include <functional>
#include <memory>

#include "compare.hpp"
#include "gpu_peers.hpp"
#include "workloads.hpp"

namespace bench {

using skepu::Vector;

struct Body {
  float x, y, z, mass;
};

struct Pull {
  float x, y, z;
};

SKEPU_FUNCTION Pull operator+(Pull a, Pull b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }

SKEPU_FUNCTION Body bodyAt(skepu::Index1D at) {
  const std::size_t i = 4 * at.i;
  return {noise<float>(i, 1), noise<float>(i + 1, 1), noise<float>(i + 2, 1),
          noise<float>(i + 3, 1)};
}

SKEPU_FUNCTION Pull pull(Body p, Body q) {
  const float x = q.x - p.x, y = q.y - p.y, z = q.z - p.z;
  const float inverse = rsqrtf(x * x + y * y + z * z + 0.01F);
  const float scale = q.mass * inverse * inverse * inverse;
  return {scale * x, scale * y, scale * z};
}

SKEPU_FUNCTION float distance(float a, float b) { return std::fabs(a - b); }

namespace {

constexpr std::size_t kBodies = 65536;

void addBodies() {
  compare("pairs/bodies", "hand-tiled kernel", {SKEPU_BODIES_TARGET}, [] {
    const auto bodies = std::make_shared<Vector<Body>>(kBodies);
    const auto pulls = std::make_shared<Vector<Pull>>(kBodies);
    skepu::Map(skepu::fn<bodyAt>)(*bodies);
    const auto gravity = skepu::MapPairsReduce(skepu::fn<pull>, std::plus<Pull>());
    const auto isRight = [=](std::size_t i) {
      double sum = 0;
      for (std::size_t j = 0; j < kBodies; ++j) sum += pull(bodyAt({i}), bodyAt({j})).y;
      // The terms have both signs, and are about 1.
      return std::abs(std::as_const(*pulls)(i).y - sum) < 0.1 &&
             std::abs(peer::result(3 * i + 1) - sum) < 10;
    };
    return Contest{[=] { gravity(*pulls, *bodies, *bodies); }, [] { peer::tiledPulls(kBodies); },
                   [=] { return holdsAtSamples(kBodies, isRight, 20); }, 3, peer::waitForGpu};
  });
}

void addFold(std::size_t rows, std::size_t cols) {
  compare(shapeName("pairs/fold/", rows, cols), "copy", {}, [=] {
    const auto v = std::make_shared<Vector<float>>(noiseVector(rows, 1));
    const auto h = std::make_shared<Vector<float>>(noiseVector(cols, 2));
    const auto sums = std::make_shared<Vector<float>>(rows);
    const auto fold = skepu::MapPairsReduce(skepu::fn<distance>, std::plus<float>());
    const auto isRight = [=](std::size_t i) {
      double sum = 0;
      for (std::size_t j = 0; j < cols; ++j)
        sum += distance(noise<float>(i, 1), noise<float>(j, 2));
      return isNear(std::as_const(*sums)(i), sum, 1e-5);
    };
    return Contest{
        [=] { fold(*sums, *v, *h); }, [=] { peer::deviceCopy((2 * rows + cols) * sizeof(float)); },
        [=] { return holdsAtSamples(rows, isRight, rows < 100 ? 1 : 100); }, 5, peer::waitForGpu};
  });
}

void addMap(std::size_t rows, std::size_t cols) {
  compare(shapeName("pairs/map/", rows, cols), "copy", {}, [=] {
    const auto v = std::make_shared<Vector<float>>(noiseVector(rows, 1));
    const auto h = std::make_shared<Vector<float>>(noiseVector(cols, 2));
    const auto out = std::make_shared<skepu::Matrix<float>>(rows, cols);
    const auto isRight = [=](std::size_t e) {
      return std::as_const(*out)(e / cols, e % cols) ==
             distance(noise<float>(e / cols, 1), noise<float>(e % cols, 2));
    };
    return Contest{[=, map = skepu::MapPairs(skepu::fn<distance>)] { map(*out, *v, *h); },
                   [=] { peer::deviceCopy((rows * cols + rows + cols) * sizeof(float)); },
                   [=] { return holdsAtSamples(rows * cols, isRight); }, 5, peer::waitForGpu};
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  if (!announceGpu("bench_pairs")) return 1;
  skepu::setGlobalBackendSpec(skepu::BackendSpec("cuda").setDevices(1));
  addBodies();
  constexpr std::size_t kLong = kLarge / 4;
  for (const std::size_t few : {1, 4}) {
    addFold(few, kLong);
    addFold(kLong, few);
  }
  addMap(16384, 16384);
  addMap(4, kLong);
  addMap(kLong, 4);
  return runAll(argc, argv);
}
