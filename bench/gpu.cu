// The CUDA back end beside CUB and plain copies.
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "compare.hpp"
#include "elementary.hpp"
#include "fusion.hpp"
#include "gpu_peers.hpp"
#include "host_access.hpp"
#include "workloads.hpp"

namespace bench {

using skepu::ReduceMode;
using skepu::Vector;

SKEPU_FUNCTION float firstOf(const skepu::Vec<float>& values) { return values(0); }

namespace {

int batchFor(std::size_t n) { return n > kLarge / 16 ? 10 : 500; }

Contest triadContest(std::size_t n, std::function<void()> peerCall) {
  auto x = std::make_shared<Arrays>(n);
  return {[x, map = skepu::Map(skepu::fn<triad>)] { map(x->a, x->b, x->c); }, peerCall,
          [=] { return isTriad(x->a) && isNear(peer::result(n - 1), x->a(n - 1), 1e-6); },
          batchFor(n), peer::waitForGpu};
}

/// 1 GiB in and out, starting at these positions of the output and the input.
template <class T>
void addPlusOne(const std::string& name, std::ptrdiff_t outStart, std::ptrdiff_t inStart) {
  compare("gpu/map/" + name, "copy", {1.07}, [=] {
    constexpr auto n = static_cast<std::ptrdiff_t>(kGiB / sizeof(T));
    const auto in = std::make_shared<const Vector<T>>(noiseVector<T>(n + inStart, 1));
    const auto out = std::make_shared<Vector<T>>(n + outStart);
    const auto map = skepu::Map(skepu::fn<plusOne<T>>);
    const auto isRight = [=](std::size_t i) {
      return std::as_const(*out)(i + outStart) == plusOne(noise<T>(i + inStart, 1));
    };
    return Contest{[=] { map(out->begin() + outStart, out->end(), in->begin() + inStart); },
                   [] { peer::deviceCopy(2 * kGiB); }, [=] { return holdsAtSamples(n, isRight); },
                   10, peer::waitForGpu};
  });
}

template <class Real>
void addElementary(double target) {
  forEachElementary<Real>(
      [=](const std::string& name, Elementary, auto map, double (*exact)(double)) {
        compare("gpu/portable/" + name, "copy", {target}, [=] {
          const auto x = std::make_shared<Arguments<Real>>(kGiB / sizeof(Real));
          return Contest{[=] { map(x->out, x->in); }, [] { peer::deviceCopy(2 * kGiB); },
                         [=] { return x->areValues(exact, x->out); }, 10, peer::waitForGpu};
        });
      });
}

void addPortable() {
  compare("gpu/portable/black-scholes", "CUDA's functions", {1.25}, [] {
    const auto x = std::make_shared<Arrays>(kOptions);
    return Contest{[x, map = skepu::Map(skepu::fn<optionPrice<PortableMath>>)] { map(x->a, x->b); },
                   [] { peer::optionPrices(kOptions); },
                   [=] {
                     return arePrices([&](std::size_t i) { return std::as_const(x->a)(i); }) &&
                            arePrices(peer::result);
                   },
                   20, peer::waitForGpu};
  });
  addElementary<float>(1.1);
  addElementary<double>(1.2);
}

void addMaps() {
  compare("gpu/map/triad", "CUB DeviceTransform", {1.01},
          [] { return triadContest(kLarge, [] { peer::cubTriad(kLarge); }); });
  compare("gpu/map/1024", "bare launch", {1.25},
          [] { return triadContest(1024, peer::bareTriad); });
  compare("gpu/map/unfused", "the same with std::fma", {}, [] {
    auto x = std::make_shared<Arrays>(kLarge);
    const auto fused = std::make_shared<Vector<float>>(kLarge);
    const auto agree = [=](std::size_t i) { return isNear(x->a(i), fused->at(i), 1e-4); };
    return Contest{[x] { skepu::Map(skepu::fn<polynomial<false>>)(x->a, x->b); },
                   [=] { skepu::Map(skepu::fn<polynomial<true>>)(*fused, x->b); },
                   [=] { return holdsAtSamples(kLarge, agree); }, 2, peer::waitForGpu};
  });
  addPlusOne<std::uint8_t>("1-byte", 0, 0);
  addPlusOne<std::uint16_t>("2-byte", 0, 0);
  addPlusOne<float>("4-byte", 0, 0);
  addPlusOne<double>("8-byte", 0, 0);
  addPlusOne<float>("4-byte/both+1", 1, 1);
  addPlusOne<float>("4-byte/out+1,in+2", 1, 2);
  addPlusOne<std::uint8_t>("1-byte/out+3,in+8", 3, 8);
  addPlusOne<double>("8-byte/in+1", 0, 1);
}

void addSum(const std::string& name, std::size_t n, double target) {
  compare("gpu/reduce/" + name, "CUB and its copy", {target}, [=] {
    auto x = std::make_shared<Arrays>(n);
    return Contest{[x, sum = skepu::Reduce(std::plus<float>())] { x->ours = sum(x->b); },
                   [=] { x->peer = peer::cubSum(n); },
                   [x] { return isNear(x->ours, x->peer, 1e-5); }, batchFor(n), peer::waitForGpu};
  });
}

void addFolds() {
  addSum("sum", kLarge, 0.99);
  addSum("2^20", 1 << 20, 0.7);
  addSum("1024", 1024, 0.7);
  compare("gpu/mapreduce/dot", "CUB", {0.99}, [] {
    auto x = std::make_shared<Arrays>(kLarge);
    const auto dot = skepu::MapReduce(std::multiplies<float>(), std::plus<float>());
    return Contest{[=] { x->ours = dot(x->b, x->c); }, [x] { x->peer = peer::cubDot(kLarge); },
                   [x] { return isNear(x->ours, x->peer, 1e-5); }, 10, peer::waitForGpu};
  });
  compare("gpu/reduce/bytes", "copy", {}, [] {
    const auto bytes = std::make_shared<Vector<std::uint8_t>>(noiseVector<std::uint8_t>(kGiB, 1));
    const auto total = std::make_shared<std::uint64_t>();
    const auto isRight = [=] {
      std::uint64_t expected = 0;
      for (const std::uint8_t byte : bytes->read()) expected += byte;
      return *total == expected;
    };
    return Contest{[=, sum = skepu::Reduce(std::plus<std::uint64_t>())] { *total = sum(*bytes); },
                   [] { peer::deviceCopy(kGiB); }, isRight, 10, peer::waitForGpu};
  });
}

template <class T>
void addScanOf(const std::string& name) {
  compare("gpu/scan/" + name, "CUB", {}, [] {
    constexpr std::size_t n = kGiB / sizeof(T);
    const auto in = std::make_shared<const Vector<T>>(noiseVector<T>(n, 1));
    const auto out = std::make_shared<Vector<T>>(n);
    const auto isRight = [=] {
      T sum = 0;
      for (const T value : in->read()) sum += value;
      return isNear(out->at(n - 1), sum, 1e-7);
    };
    return Contest{[=, scan = skepu::Scan(std::plus<T>())] { scan(*out, *in); },
                   [] { peer::cubScan<T>(n); }, isRight, 10, peer::waitForGpu};
  });
}

void addScans() {
  const auto add = [](const std::string& name, std::size_t n, bool byCub, double target) {
    compare("gpu/scan/" + name, byCub ? "CUB" : "copy", {target}, [=] {
      auto x = std::make_shared<Arrays>(n);
      return Contest{
          [x, scan = skepu::Scan(std::plus<float>())] { scan(x->a, x->b); },
          [=] { byCub ? peer::cubScan<float>(n) : peer::deviceCopy(2 * n * sizeof(float)); },
          [=] {
            return areRunningSums(x->a) &&
                   (!byCub || isNear(peer::result(n - 1), x->a(n - 1), 1e-2));
          },
          batchFor(n), peer::waitForGpu};
    });
  };
  add("sum", kLarge, true, 1.0);
  add("limit", kLarge, false, 0);
  add("2^24", 1 << 24, true, 0);
  add("2^20", 1 << 20, true, 0);
  add("1024", 1024, true, 0);
  addScanOf<double>("8-byte");
  addScanOf<std::uint8_t>("1-byte");
}

/// Beside CUB's segmented sum if `cubTarget` is set, else beside a copy.
void addLineSums(ReduceMode mode, std::size_t cols, double cubTarget = 0) {
  const std::size_t rows = kLarge / cols;
  const bool byRows = mode == ReduceMode::RowWise;
  const bool byCub = cubTarget != 0;
  const char* prefix = byCub ? "gpu/rows/cub/" : byRows ? "gpu/rows/" : "gpu/columns/";
  compare(shapeName(prefix, rows, cols), byCub ? "CUB segmented" : "copy",
          {byCub ? cubTarget : 1.2}, [=] {
            const auto matrix = std::make_shared<skepu::Matrix<float>>(noiseMatrix(rows, cols));
            const auto sums = std::make_shared<Vector<float>>(byRows ? rows : cols);
            const auto sum = skepu::Reduce(std::plus<float>()).setReduceMode(mode);
            const std::size_t traffic = (matrix->size() + sums->size()) * sizeof(float);
            return Contest{
                [=] { sum(*sums, *matrix); },
                [=] { byCub ? peer::cubRowSums(rows, cols) : peer::deviceCopy(traffic); },
                [=] {
                  return areLineSums(*sums, rows, cols, mode) &&
                         (!byCub || isNear(peer::result(0), sums->at(0), 1e-5));
                },
                cubTarget < 0.5 && byCub ? 3 : 10, peer::waitForGpu};
          });
}

void addTransfers() {
  compare("gpu/upload", "pinned copy", {1.25}, [] {
    auto x = std::make_shared<Arrays>(kLarge);
    x->a = x->b;
    const auto first = std::make_shared<Vector<float>>(1);
    // A proxy needs its whole container on the GPU, and the kernel itself takes no time.
    return Contest{[=, read = skepu::Map<0>(skepu::fn<firstOf>)] { read(*first, x->a); },
                   [] { peer::pinnedUpload(kGiB); },
                   [=, sum = skepu::Reduce(std::plus<float>())] { return sum(x->a) == sum(x->b); },
                   1,
                   peer::waitForGpu,
                   [x] { x->a.flush(); }};
  });
  const auto addDownload = [](const char* name, double target, bool fresh, auto fetch) {
    compare(name, "pinned copy", {target}, [=] {
      auto x = std::make_shared<Arrays>(kLarge);
      const auto writeOnGpu = [=, map = skepu::Map(skepu::fn<triad>)] {
        if (fresh) x->a = Vector<float>(kLarge);
        map(x->a, x->b, x->c);
      };
      return Contest{[=] { fetch(std::as_const(x->a)); },
                     [] { peer::pinnedDownload(kGiB); },
                     [x] { return isTriad(x->a); },
                     1,
                     peer::waitForGpu,
                     writeOnGpu};
    });
  };
  const auto whole = [](const Vector<float>& v) { v.flush(); };
  addDownload("gpu/download", 1.25, false, whole);
  addDownload("gpu/download/into-new-pages", 0, true, whole);
  addDownload("gpu/download/by-kept-pointer", 0, false,
              [kept = std::make_shared<const volatile float*>()](const Vector<float>& v) {
                if (*kept == nullptr) *kept = v.data();
                for (std::size_t i = 0; i < v.size(); i += 1024)
                  [[maybe_unused]] const float seen = (*kept)[i];
              });
  addDownload("gpu/download/by-element", 0, false, [](const Vector<float>& v) {
    for (std::size_t i = 0; i < v.size(); i += 1024)
      [[maybe_unused]] const volatile float seen = v(i);
  });
}

void addScaling() {
  compare("gpu/scaling/triad", "a tenth of the elements", {10.5}, [] {
    const Contest small = triadContest(4 * kLarge / 10, [] {});
    auto x = std::make_shared<Arrays>(4 * kLarge);
    return Contest{[x, map = skepu::Map(skepu::fn<triad>)] { map(x->a, x->b, x->c); }, small.ours,
                   [x] { return isTriad(x->a); }, 5, peer::waitForGpu};
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  if (!announceGpu("bench_gpu")) return 1;
  skepu::setGlobalBackendSpec(skepu::BackendSpec("cuda").setDevices(1));
  addMaps();
  addPortable();
  addFolds();
  addScans();
  addFusion("gpu", peer::waitForGpu);
  addLineSums(ReduceMode::RowWise, 16384, 1.03);
  addLineSums(ReduceMode::RowWise, 16, 0.04);
  for (const ReduceMode mode : {ReduceMode::RowWise, ReduceMode::ColWise}) {
    for (const std::size_t side : {2, 3, 5, 9, 16, 17, 33, 100, 129, 256, 513, 1000, 1025, 4099}) {
      addLineSums(mode, side);
      addLineSums(mode, kLarge / side);
    }
    addLineSums(mode, 16384);
  }
  for (const std::size_t n : {kLarge, std::size_t{1} << 20, std::size_t{1024}}) {
    addKeptPointer("gpu/kept-pointer/" + std::to_string(n), n, batchFor(n), peer::waitForGpu);
    addAliasedProxy("gpu/aliased-proxy/" + std::to_string(n), n, batchFor(n), peer::waitForGpu);
  }
  addTransfers();
  addScaling();
  return runAll(argc, argv);
}
