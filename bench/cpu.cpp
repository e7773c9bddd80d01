// The host back ends beside hand-written OpenMP, and host access beside std::vector.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <vector>

#include "compare.hpp"
#include "cpu_peers.hpp"
#include "fusion.hpp"
#include "host_access.hpp"
#include "stencils.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using skepu::ReduceMode;
using skepu::Vector;

double exactDot(std::size_t n, bool withSecond) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (std::size_t i = 0; i < n; ++i) {
    sum += double{noise<float>(i, 1)} * (withSecond ? noise<float>(i, 2) : 1);
  }
  return sum;
}

/// `ours` must not be checked by what the peer wrote, so the check runs it once more.
template <class Peer>
Contest triadContest(std::size_t n, skepu::Backend::Type type, int batch, Peer peerLoop) {
  auto x = std::make_shared<Arrays>(n);
  const auto ours = [x, map = skepu::Map(skepu::fn<triad>).setBackend(type)] {
    map(x->a, x->b, x->c);
  };
  return {ours, [=, a = x->a.data(), b = x->b.data(), c = x->c.data()] { peerLoop(a, b, c, n); },
          [=] {
            const bool peerIsRight = isTriad(x->a);
            x->a.fill(0);
            ours();
            return peerIsRight && isTriad(x->a);
          },
          batch};
}

void addMaps() {
  using Type = skepu::Backend::Type;
  compare("cpu/map/triad", "omp parallel for simd", {0.9},
          [] { return triadContest(kLarge, Type::OpenMP, 1, peer::triad); });
  compare("cpu/map/1024/auto", "plain loop", {1, 0.1},
          [] { return triadContest(1024, Type::Auto, 20000, peer::triadOnOneCore); });
}

void addFolds() {
  // The peer's running sums grow so large that they drop much of what is added to them.
  constexpr double kPeerTolerance = 0.6;
  const auto addSum = [=](const char* name, const char* peerName, double target, auto peerLoop) {
    compare(name, peerName, {target}, [=] {
      auto x = std::make_shared<Arrays>(kLarge);
      return Contest{[x, sum = skepu::Reduce(std::plus<float>())] { x->ours = sum(x->b); },
                     [=] { x->peer = peerLoop(x->b.data(), kLarge); },
                     [=] {
                       return isNear(x->ours, exactDot(kLarge, false), 1e-6) &&
                              isNear(x->peer, x->ours, kPeerTolerance);
                     }};
    });
  };
  addSum("cpu/reduce/sum", "omp simd reduction", 0.8, peer::sum);
  addSum("cpu/reduce/limit", "bare read", 0,
         [](const float* x, std::size_t n) { return 16 * peer::bareRead(x, n); });
  compare("cpu/mapreduce/dot", "omp simd reduction", {1.0}, [=] {
    auto x = std::make_shared<Arrays>(kLarge);
    const auto dot = skepu::MapReduce(std::multiplies<float>(), std::plus<float>());
    return Contest{[x, dot] { x->ours = dot(x->b, x->c); },
                   [x] { x->peer = peer::dot(x->b.data(), x->c.data(), kLarge); },
                   [=] {
                     return isNear(x->ours, exactDot(kLarge, true), 1e-6) &&
                            isNear(x->peer, x->ours, kPeerTolerance);
                   }};
  });
}

void addScans() {
  const auto add = [](const char* name, const char* peerName, double target, std::size_t n,
                      skepu::Backend::Type type, auto peerLoop) {
    compare(name, peerName, {target}, [=] {
      auto x = std::make_shared<Arrays>(n);
      const auto theirs = std::make_shared<Vector<float>>(n);
      return Contest{
          [x, scan = skepu::Scan(std::plus<float>()).setBackend(type)] { scan(x->a, x->b); },
          [=] { peerLoop(theirs->data(), x->b.data(), n); },
          [=] { return areRunningSums(x->a) && isNear(theirs->at(n - 1), x->a(n - 1), 0.6); },
          n == kLarge ? 1 : 200};
    });
  };
  add("cpu/scan", "OpenMP loop", 1.0, kLarge, skepu::Backend::Type::OpenMP, peer::scan);
  add("cpu/scan/one-core/65536", "std::partial_sum", 0, 65536, skepu::Backend::Type::CPU,
      [](float* out, const float* x, std::size_t n) { std::partial_sum(x, x + n, out); });
}

template <class T>
void addIntegerScan(const char* name) {
  compare(name, "std::partial_sum", {0}, [] {
    constexpr std::size_t kCount = 65536;
    struct Data {
      Vector<T> in, ours, peer;
    };
    const std::shared_ptr<Data> x(
        new Data{Vector<T>(kCount), Vector<T>(kCount), Vector<T>(kCount)});
    std::iota(x->in.data(), x->in.data() + kCount, T{0});
    return Contest{[x, scan = skepu::Scan(std::plus<T>()).setBackend(skepu::Backend::Type::CPU)] {
                     scan(x->ours, x->in);
                   },
                   [x] { std::partial_sum(x->in.data(), x->in.data() + kCount, x->peer.data()); },
                   [x] { return std::ranges::equal(x->ours.read(), x->peer.read()); }, 200};
  });
}

void addLineSums(ReduceMode mode, std::size_t cols) {
  const std::size_t rows = kLarge / cols;
  const bool byRows = mode == ReduceMode::RowWise;
  compare(shapeName(byRows ? "cpu/rows/" : "cpu/columns/", rows, cols), "OpenMP loop", {1.0}, [=] {
    struct Data {
      const skepu::Matrix<float> matrix;
      Vector<float> ours, peer;
    };
    const std::size_t lines = byRows ? rows : cols;
    const std::shared_ptr<Data> x(
        new Data{noiseMatrix(rows, cols), Vector<float>(lines), Vector<float>(lines)});
    const auto peerLoop = byRows ? peer::rowSums : peer::columnSums;
    return Contest{[x, sum = skepu::Reduce(std::plus<float>()).setReduceMode(mode)] {
                     sum(x->ours, x->matrix);
                   },
                   [=] { peerLoop(x->peer.data(), x->matrix.data(), rows, cols); },
                   [=] {
                     return areLineSums(x->ours, rows, cols, mode) &&
                            isNear(x->peer(0), x->ours(0), 0.6);
                   }};
  });
}

template <class Data, auto Function>
void addStencil(const char* name, std::ptrdiff_t side, decltype(peer::fivePoint) peerLoop,
                bool (*isRight)(const decltype(Data::out)&)) {
  compare(name, "OpenMP loop", {1.0}, [=] {
    const auto x = std::make_shared<Data>();
    const auto theirs = std::make_shared<decltype(Data::out)>(x->out);
    return Contest{[=, mean = skepu::MapOverlap(skepu::fn<Function>)] { mean(x->out, x->in); },
                   [=] { peerLoop(theirs->data(), x->in.read().data(), side); },
                   [=] { return isRight(x->out) && isRight(*theirs); }};
  });
}

void addSimulations() {
  compare("cpu/stencil/iterate", "our single steps", {0.45}, [] {
    const auto x = std::make_shared<TimeLoops<skepu::Matrix<float>, diffused<float>>>(
        noisePlate<float>(kSide));
    return Contest{[=] { x->iterate(); }, [=] { x->takeSingleSteps(); },
                   [=] { return x->agree(); }};
  });
  compare("cpu/stencil/residual-norm", "OpenMP dot product", {1.1}, [] {
    const auto x = std::make_shared<Residual>();
    return Contest{[=] { x->fold(); }, [=] { peer::dot(x->u.data(), x->f.data(), x->u.size()); },
                   [=] { return x->isRight(); }};
  });
  compare("cpu/block/map", "our Map of the whole", {1.1}, [] {
    const auto x = std::make_shared<Interior>(), whole = std::make_shared<Interior>();
    return Contest{[=] { x->map(); }, [=] { whole->square(whole->out, whole->in); },
                   [=] { return x->isRight(); }};
  });
  compare("cpu/stencil/shallow-water", "OpenMP loop", {1.0}, [] {
    const auto x = std::make_shared<Basins>();
    const auto step = [=] {
      peer::shallowWater({x->theirs.h.data(), x->theirs.p.data(), x->theirs.q.data()},
                         {x->in.h.read().data(), x->in.p.read().data(), x->in.q.read().data()});
    };
    return Contest{[=] { x->step(); }, step, [=] { return x->ours.isNear(x->theirs); }};
  });
}

// The loops that a program writes on the host. Each is compiled once for each kind of array.

template <class Range>
[[gnu::noinline]] unsigned sumOf(const Range& values) {
  return std::accumulate(values.begin(), values.end(), 0U);
}

template <class Range>
[[gnu::noinline]] void increment(Range&& values) {
  for (unsigned& value : values) ++value;
}

template <class Element>
[[gnu::noinline]] void incrementOneByOne(std::size_t n, const Element& element) {
  for (std::size_t i = 0; i < n; ++i) {
    ++element(i);
    asm volatile("");  // Keeps the compiler from vectorising the loop.
  }
}

void addHostLoops() {
  constexpr std::size_t kSize = kLarge / 4;
  struct Data {
    Vector<unsigned> ours = noiseVector<unsigned>(kSize, 1);
    std::vector<unsigned> peer{ours.cbegin(), ours.cend()};
    unsigned ourSum = 0, peerSum = 0;
    bool agree() const { return ourSum == peerSum && sumOf(ours.read()) == sumOf(peer); }
  };
  const auto add = [](const char* name, const char* peerName, double target, auto ours, auto peer) {
    compare(name, peerName, {target}, [=] {
      auto x = std::make_shared<Data>();
      return Contest{[=] { ours(*x); }, [=] { peer(*x); }, [x] { return x->agree(); }};
    });
  };
  add(
      "host/read", "std::vector", 1.0, [](Data& x) { x.ourSum = sumOf(x.ours.read()); },
      [](Data& x) { x.peerSum = sumOf(x.peer); });
  add(
      "host/write", "std::vector", 1.0, [](Data& x) { increment(x.ours.write()); },
      [](Data& x) { increment(x.peer); });
  add(
      "host/element", "std::vector, scalar", 3.0,
      [](Data& x) {
        incrementOneByOne(
            kSize, [&](std::size_t i) -> auto& { return x.ours(i); });
      },
      [](Data& x) {
        incrementOneByOne(
            kSize, [&](std::size_t i) -> auto& { return x.peer[i]; });
      });
}

template <class Element>
[[gnu::noinline]] void incrementEach(std::size_t side, const Element& element) {
  for (std::size_t i = 0; i < side; ++i) {
    for (std::size_t j = 0; j < side; ++j) element(i, j) += 1;
  }
}

void addMatrixLoop(std::size_t side, int batch) {
  compare("host/matrix/" + std::to_string(side), "a pointer", {3}, [=] {
    const auto ours = std::make_shared<skepu::Matrix<float>>(side, side);
    const auto theirs = std::make_shared<skepu::Matrix<float>>(side, side);
    return Contest{
        [=] {
          incrementEach(
              side, [&m = *ours](std::size_t i, std::size_t j) -> auto& { return m(i, j); });
        },
        [=, data = theirs->data()] {
          incrementEach(
              side, [=](std::size_t i, std::size_t j) -> auto& { return data[i * side + j]; });
        },
        [=] { return ours->at(1, 0) > 0 && std::ranges::equal(ours->read(), theirs->read()); },
        batch};
  });
}

void addScaling() {
  compare("cpu/scaling/triad", "a tenth of the elements", {10.5}, [] {
    auto large = std::make_shared<Arrays>(2 * kLarge);
    auto small = std::make_shared<Arrays>(2 * kLarge / 10);
    const auto map = skepu::Map(skepu::fn<triad>);
    return Contest{[=] { map(large->a, large->b, large->c); },
                   [=] { map(small->a, small->b, small->c); },
                   [=] { return isTriad(large->a) && isTriad(small->a); }};
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  skepu::setGlobalBackendSpec(skepu::Backend::Type::OpenMP);
  addMaps();
  addFolds();
  addScans();
  addFusion("cpu", [] {});
  addIntegerScan<std::uint32_t>("cpu/scan/one-core/uint32");
  addIntegerScan<std::uint64_t>("cpu/scan/one-core/uint64");
  for (const std::size_t cols : {16384, 16}) {
    addLineSums(ReduceMode::RowWise, cols);
    addLineSums(ReduceMode::ColWise, cols);
  }
  addStencil<Plates, fivePoint>("cpu/stencil/2d", kSide, peer::fivePoint, isFivePoint);
  addStencil<Volumes, sevenPoint>("cpu/stencil/3d", kVolumeSide, peer::sevenPoint, isSevenPoint);
  addSimulations();
  addHostLoops();
  addMatrixLoop(8192, 1);
  addMatrixLoop(256, 100);
  for (const std::size_t n : {kLarge, std::size_t{1} << 20, std::size_t{1024}}) {
    addAliasedProxy("cpu/aliased-proxy/" + std::to_string(n), n, n == kLarge ? 1 : 100, [] {});
  }
  addScaling();
  return runAll(argc, argv);
}
