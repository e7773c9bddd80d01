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

void addSpread(const std::string& name, double target, int batch, std::function<Side()> make) {
  compare("logical/" + name, "one device", {target}, [=] {
    const auto sideOn = [&](const BackendSpec& spec) {
      skepu::setGlobalBackendSpec(spec);
      return make();
    };
    const Side four = sideOn(onFour());
    const Side one = sideOn(onOne());
    return Contest{four.call, one.call, [=] { return four.check() && one.check(); }, batch,
                   skepu::wait};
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

void addHybrid() {
  compare("hybrid/best-ratio", "the GPU alone", {1.02}, [] {
    skepu::setGlobalBackendSpec(onOne());
    const auto shared = std::make_shared<Arrays>(kLarge);
    const auto alone = std::make_shared<Arrays>(kLarge);
    const auto callWith = [=](float ratio) {
      auto map = skepu::Map(skepu::fn<polynomial<false>>);
      map.setBackend(onOne().setType(skepu::Backend::Type::Hybrid).setCPUPartitionRatio(ratio));
      return [=] { map(shared->a, shared->b); };
    };
    std::pair<double, float> best{INFINITY, 0};
    for (const float ratio : {0.00005F, 0.0001F, 0.0002F, 0.0003F, 0.0005F, 0.001F, 0.01F}) {
      skepu::TimerLinux_GTOD timer;
      for (int run = 0; run < 11; ++run) {
        timer.start();
        callWith(ratio)();
        timer.stop();
      }
      std::cerr << "The CPU's share " << ratio << ": " << timer.getMedianTime() << " ms\n";
      best = std::min(best, {timer.getMedianTime(), ratio});
    }
    return Contest{
        callWith(best.second),
        [=, map = here(skepu::Map(skepu::fn<polynomial<false>>))] { map(alone->a, alone->b); },
        [=] { return std::as_const(shared->a) == std::as_const(alone->a); }, 1, skepu::wait};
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
