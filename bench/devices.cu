// One call over several devices, over CPU and GPU, and over more data than a device holds.
//
// The program makes five logical devices of GPU 0: four to spread calls over, and one with 512 MiB.
#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <memory>
#include <string>

#include "compare.hpp"
#include "gpu_peers.hpp"
#include "workloads.hpp"

namespace bench {

using skepu::BackendSpec;
using skepu::ReduceMode;
using skepu::Vector;

SKEPU_FUNCTION float mirrored(skepu::Index1D index, const skepu::Vec<float>& values) {
  return values(values.size - 1 - index.i);
}

namespace {

BackendSpec onOne() { return BackendSpec("cuda").setDeviceList({0}); }
BackendSpec onFour() { return BackendSpec("cuda").setDeviceList({0, 1, 2, 3}); }
BackendSpec onSmall() { return BackendSpec("cuda").setDeviceList({4}); }

/// A call on data of its own, which it makes on the global back end.
struct Side {
  std::function<void()> call;
  std::function<bool()> check;
};

Contest between(const Side& ours, const Side& peer, int batch) {
  return {ours.call, peer.call, [=] { return ours.check() && peer.check(); }, batch, skepu::wait};
}

void addSpread(const std::string& name, double target, int batch, std::function<Side()> make) {
  compare("logical/" + name, "one device", {target}, [=] {
    const auto sideOn = [&](const BackendSpec& spec) {
      skepu::setGlobalBackendSpec(spec);
      return make();
    };
    const Side four = sideOn(onFour());
    return between(four, sideOn(onOne()), batch);
  });
}

/// Fixes the skeleton to the back end that is now the global one.
template <class Skeleton>
Skeleton here(Skeleton skeleton) {
  return skeleton.setBackend(skeleton.selectBackend());
}

Side triadSide(std::size_t n) {
  auto x = std::make_shared<Arrays>(n);
  return {[x, map = here(skepu::Map(skepu::fn<triad>))] { map(x->a, x->b, x->c); },
          [x] { return isTriad(x->a); }};
}

float sumOnHost(const Vector<float>& values) {
  return skepu::Reduce(std::plus<float>()).setBackend("openmp")(values);
}

Side sumSide(std::size_t n) {
  auto x = std::make_shared<Arrays>(n);
  return {[x, sum = here(skepu::Reduce(std::plus<float>()))] { x->ours = sum(x->b); },
          [x] { return x->ours == sumOnHost(x->b); }};
}

Side dotSide() {
  auto x = std::make_shared<Arrays>(kLarge);
  auto dot = skepu::MapReduce(std::multiplies<float>(), std::plus<float>());
  return {[x, dot = here(dot)] { x->ours = dot(x->b, x->c); },
          [x, dot = dot.setBackend("openmp")] { return x->ours == dot(x->b, x->c); }};
}

Side linesSide(ReduceMode mode, std::size_t rows, std::size_t cols) {
  const auto matrix = std::make_shared<skepu::Matrix<float>>(noiseMatrix(rows, cols));
  const auto sums = std::make_shared<Vector<float>>(mode == ReduceMode::RowWise ? rows : cols);
  return {[=, sum = here(skepu::Reduce(std::plus<float>()).setReduceMode(mode))] {
            sum(*sums, *matrix);
          },
          [=] { return areLineSums(*sums, rows, cols, mode); }};
}

/// Each call reads all of what the last one wrote, so each device copies from the three others.
Side gatherSide() {
  constexpr std::size_t kSize = 4096;
  const auto a = std::make_shared<Vector<float>>(noiseVector(kSize, 1));
  const auto b = std::make_shared<Vector<float>>(kSize);
  const auto call = [=, mirror = here(skepu::Map<0>(skepu::fn<mirrored>))] {
    mirror(*b, *a);
    mirror(*a, *b);
  };
  const auto isRight = [=](std::size_t i) { return std::as_const(*a)(i) == noise<float>(i, 1); };
  return {call, [=] { return holdsAtSamples(kSize, isRight); }};
}

void addLogicalDevices() {
  addSpread("triad", 1.1, 10, [] { return triadSide(kLarge); });
  addSpread("sum", 1.1, 10, [] { return sumSide(kLarge); });
  addSpread("sum/250000007", 1.1, 10, [] { return sumSide(250'000'007); });
  addSpread("dot", 1.1, 10, dotSide);
  for (const std::size_t side : {16384, 15000}) {
    addSpread(shapeName("rows/", side, side), 1.1, 10,
              [=] { return linesSide(ReduceMode::RowWise, side, side); });
    addSpread(shapeName("columns/", side, side), 1.1, 10,
              [=] { return linesSide(ReduceMode::ColWise, side, side); });
  }
  // These are all overhead: what a further device, and a copy between two, cost the host.
  addSpread("overhead/map", 0, 200, [] { return triadSide(4096); });
  addSpread("overhead/sum", 0, 200, [] { return sumSide(4096); });
  addSpread("overhead/two-gathers", 0, 50, gatherSide);
}

/// A Map that is bound by arithmetic, on data of its own.
Side polynomialSide(decltype(skepu::Map(skepu::fn<polynomial<false>>)) map) {
  skepu::setGlobalBackendSpec(onOne());
  const auto x = std::make_shared<Arrays>(kLarge);
  const auto isRight = [=](std::size_t i) {
    return std::as_const(x->a)(i) == polynomial<false>(noise<float>(i, 1));
  };
  return {[=] { map(x->a, x->b); }, [=] { return holdsAtSamples(kLarge, isRight); }};
}

Side polynomialOn(const BackendSpec& spec) {
  return polynomialSide(skepu::Map(skepu::fn<polynomial<false>>).setBackend(spec));
}

Side hybridAtBestRatio() {
  const auto specFor = [](float ratio) {
    return onOne().setType(skepu::Backend::Type::Hybrid).setCPUPartitionRatio(ratio);
  };
  static const float best = [&] {
    std::pair<double, float> least{INFINITY, 0};
    for (const float ratio : {0.00005F, 0.0001F, 0.0002F, 0.0003F, 0.0005F, 0.001F, 0.01F}) {
      const Side side = polynomialOn(specFor(ratio));
      skepu::TimerLinux_GTOD timer;
      for (int run = 0; run < 11; ++run) {
        timer.start();
        side.call();
        timer.stop();
      }
      std::cerr << "The CPU's share " << ratio << ": " << timer.getMedianTime() << " ms\n";
      least = std::min(least, {timer.getMedianTime(), ratio});
    }
    return least.second;
  }();
  return polynomialOn(specFor(best));
}

void addHybrid() {
  compare("hybrid/best-ratio", "the GPU alone", {1.02},
          [] { return between(hybridAtBestRatio(), polynomialOn(onOne()), 1); });
  compare("hybrid/tuned-ratio", "the best ratio", {1.05}, [] {
    skepu::setGlobalBackendSpec(onOne());
    auto map = skepu::Map(skepu::fn<polynomial<false>>);
    map.hybridTune(16, 1, 1024, kLarge);
    std::cerr << "The tuned share: " << map.selectBackend(kLarge).CPUPartitionRatio() << '\n';
    return between(polynomialSide(map), hybridAtBestRatio(), 1);
  });
}

/// 1 GiB in and 1 GiB out, through 512 MiB. A container is pinned from its second pass on.
void addStreamedMap(const std::string& name, double target, bool isFirstPass) {
  compare(name, "pinned copies both ways", {target}, [=] {
    skepu::setGlobalBackendSpec("openmp");
    const auto in = std::make_shared<Vector<float>>();
    const auto out = std::make_shared<Vector<float>>();
    const auto renew = [=] {
      if (!isFirstPass && !in->empty()) return;
      *in = noiseVector(kLarge, 1);
      *out = noiseVector(kLarge, 2);
    };
    const auto isRight = [=](std::size_t i) {
      return std::as_const(*out)(i) == plusOne(noise<float>(i, 1));
    };
    const auto call = [=, map = skepu::Map(skepu::fn<plusOne<float>>).setBackend(onSmall())] {
      map(*out, *in);
      out->flush();
    };
    return Contest{call,
                   [] { peer::pinnedBothWays(kGiB); },
                   [=] { return holdsAtSamples(kLarge, isRight); },
                   1,
                   peer::waitForGpu,
                   renew};
  });
}

void addStreams() {
  addStreamedMap("streamed/map", 1.3, false);
  addStreamedMap("streamed/map/first-pass", 0, true);
  compare("streamed/dot", "pinned uploads", {}, [] {
    skepu::setGlobalBackendSpec("openmp");
    auto x = std::make_shared<Arrays>(kLarge);
    auto dot = skepu::MapReduce(std::multiplies<float>(), std::plus<float>());
    x->peer = dot(x->b, x->c);
    const auto uploadBoth = [] {
      peer::pinnedUpload(kGiB);
      peer::pinnedUpload(kGiB);
    };
    return Contest{[x, dot = dot.setBackend(onSmall())] { x->ours = dot(x->b, x->c); }, uploadBoth,
                   [x] { return x->ours == x->peer; }, 1, peer::waitForGpu};
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  setenv("SKEPU_DEVICES", "0,0,0,0,0", 1);
  setenv("SKEPU_DEVICE_MEMORY", "1T,1T,1T,1T,512M", 1);
  if (!announceGpu("bench_devices")) return 1;
  addLogicalDevices();
  addHybrid();
  addStreams();
  return runAll(argc, argv);
}
