// Scatter, ForEach, Unique, ScanByKey, Find and TopK on a GPU, beside atomicAdd and CUB.
#include <cmath>
#include <functional>
#include <memory>
#include <skepu/algorithms.hpp>
#include <string>

#include "algorithm_peers.hpp"
#include "workloads.hpp"

namespace bench {

using skepu::Vector;
using std::size_t;

constexpr size_t kTerms = size_t{1} << 26;

SKEPU_FUNCTION void putTerm(skepu::Target<float> target, int position, float value) {
  target.put(position, value);
}
SKEPU_FUNCTION void addTerm(int position, float value, skepu::Vec<float> target) {
  skepu::atomic::add(target(position), value);
}

/// Neighbouring targets differ in scale by a factor of 2, and some by 2^79.
SKEPU_FUNCTION int scaleAt(size_t position) { return static_cast<int>(position % 80) - 40; }

/// Terms that are `near` are in the order of their targets, but for a jitter of 16.
SKEPU_FUNCTION skepu::multiple<int, float> termAt(skepu::Index1D at, size_t targets, bool isNear) {
  const size_t bits = noise<size_t>(3 * at.i, 1) << 24 | noise<size_t>(3 * at.i + 1, 1);
  const size_t position = (isNear ? at.i * targets / kTerms + bits % 16 : bits) % targets;
  return skepu::ret(position, ldexpf(noise<float>(3 * at.i + 2, 1) - 0.4375F, scaleAt(position)));
}

SKEPU_FUNCTION Particle particleWith(skepu::Index1D at) { return particleAt(at.i); }
SKEPU_FUNCTION bool isAbove(float x, float limit) { return x > limit; }

namespace {

enum class Ours { Reproducible, NotReproducible, ForEach };
enum class Peer { Atomics, Sorting };

void addScatter(int bits, bool isNear, Ours ours, Peer peer, double target) {
  const char* names[] = {"scatter", "scatter/not_reproducible", "for_each"};
  const std::string name = std::string("gpu/") + names[static_cast<int>(ours)] + "/2^" +
                           std::to_string(bits) + (isNear ? "/near" : "/random") +
                           (peer == Peer::Sorting ? "/sorting" : "");
  compare(name, peer == Peer::Atomics ? "atomicAdd" : "CUB sort, ReduceByKey", {target}, [=] {
    struct Data {
      Vector<float> ours, peers;
      Vector<int> positions = Vector<int>(kTerms);
      Vector<float> values = Vector<float>(kTerms);
    };
    constexpr int kBatch = 3;
    const size_t targets = size_t{1} << bits;
    const auto x = std::make_shared<Data>(Data{Vector<float>(targets), Vector<float>(targets)});
    skepu::Map<0>(skepu::fn<termAt>)(x->positions, x->values, targets, isNear);
    Contest contest{{}, {}, {}, kBatch, skepu::wait};
    if (ours == Ours::ForEach) {
      contest.ours = [=, add = skepu::ForEach(skepu::fn<addTerm>)] {
        add(x->positions, x->values, x->ours);
      };
    } else {
      auto scatter = skepu::Scatter(skepu::fn<putTerm>, std::plus<float>());
      scatter.setReproducible(ours == Ours::Reproducible);
      contest.ours = [=] { scatter(x->ours, x->positions, x->values); };
    }
    contest.peer = [=, out = x->peers.deviceWrite(), positions = x->positions.deviceRead(),
                    values = x->values.deviceRead()] {
      peer == Peer::Atomics ? peer::addAtomically(out, positions, values, kTerms)
                            : peer::cubSortAndSum(positions, values, kTerms, bits);
    };
    contest.check = [=] {
      // The sorting peer leaves its sums packed, and is not timed for putting them in place.
      for (int call = 0; peer == Peer::Sorting && call < kBatch; ++call)
        peer::addSortedSums(x->peers.deviceWrite());
      return holdsAtSamples(targets, [&](size_t i) {
        const float expected = std::as_const(x->peers)(i);
        return std::abs(std::as_const(x->ours)(i) - expected) <=
               1e-2 * std::abs(expected) + std::ldexp(1e-3, scaleAt(i));
      });
    };
    return contest;
  });
}

void addDeposition(const std::string& name, bool isReproducible, double target) {
  compare("gpu/scatter/" + name, "atomicAdd", {target}, [=] {
    struct Data {
      Vector<Particle> particles = Vector<Particle>(kParticles);
      skepu::Matrix<double> ours = skepu::Matrix<double>(kGridSide, kGridSide), peers = ours;
    };
    const auto x = std::make_shared<Data>();
    skepu::Map<0>(skepu::fn<particleWith>)(x->particles);
    auto scatter = skepu::Scatter(skepu::fn<deposit<skepu::Target<double>>>, std::plus<double>());
    scatter.setReproducible(isReproducible);
    return Contest{[=] { scatter(x->ours, x->particles); },
                   [density = x->peers.deviceWrite(), particles = x->particles.deviceRead()] {
                     peer::depositAtomically(density, particles, kParticles);
                   },
                   [=] {
                     const auto ours = x->ours.read(), peers = x->peers.read();
                     return holdsAtSamples(
                         ours.size(), [&](size_t i) { return isNear(ours[i], peers[i], 1e-12); });
                   },
                   5, skepu::wait};
  });
}

/// Keys in runs, and each side's results.
struct Runs {
  explicit Runs(size_t period) { skepu::Map<0>(skepu::fn<keyAt>)(keys, period); }

  Vector<unsigned> keys = Vector<unsigned>(kLarge), peersKeys = keys, ourKeys;
  Vector<float> values = noiseVector(kLarge, 1), peers = Vector<float>(kLarge), ours = peers;
  size_t count = 0;
};

void addRuns(size_t period) {
  const std::string runs = "/runs_of_" + std::to_string((period + 1) / 2);
  compare("gpu/unique" + runs, "CUB Unique", {1.1}, [=] {
    const auto x = std::make_shared<Runs>(period);
    return Contest{[=, unique = skepu::Unique()] { unique(x->ourKeys, x->keys); },
                   [=, out = x->peersKeys.deviceWrite(), keys = x->keys.deviceRead()] {
                     x->count = peer::cubUnique(out, keys, kLarge);
                   },
                   [=] { return x->ourKeys.size() == x->count && agree(x->ourKeys, x->peersKeys); },
                   5, skepu::wait};
  });
  compare("gpu/scan_by_key" + runs, "CUB InclusiveSumByKey", {1.3}, [=] {
    const auto x = std::make_shared<Runs>(period);
    return Contest{
        [=, scan = skepu::ScanByKey(std::plus<float>())] { scan(x->ours, x->keys, x->values); },
        [out = x->peers.deviceWrite(), keys = x->keys.deviceRead(),
         values = x->values.deviceRead()] { peer::cubScanByKey(out, keys, values, kLarge); },
        [=] { return agree(x->ours, x->peers, 1e-3); }, 5, skepu::wait};
  });
}

/// `ours` returns whether its result is right.
void addBesideSum(const std::string& name, double target,
                  std::function<bool(const Vector<float>&)> ours) {
  compare("gpu/" + name, "CUB DeviceReduce", {target}, [=] {
    const auto in = std::make_shared<Vector<float>>(noiseVector(kLarge, 1));
    const auto isRight = std::make_shared<bool>();
    return Contest{[=] { *isRight = ours(*in); },
                   [values = in->deviceRead()] { peer::cubSum(values, kLarge); },
                   [=] { return *isRight; }, 5, skepu::wait};
  });
}

void addSearches() {
  const auto find = skepu::Find<1>(skepu::fn<isAbove>);
  addBesideSum("find/no_match", 1.05, [=](const Vector<float>& in) { return !find(in, 1.F); });
  addBesideSum("find/early_match", 0, [=](const Vector<float>& in) {
    const auto at = find(in, 0.999F);
    return at && noise<float>(*at, 1) > 0.999F;
  });
  // Each of the 2^24 values comes about 16 times.
  addBesideSum("top_k/100", 4,
               [largest = skepu::TopK(std::greater<float>())](const Vector<float>& in) {
                 Vector<float> best(100);
                 const auto found = largest(best, in).read();
                 return found.front() == 1 - 0x1p-24F && found.back() < found.front() &&
                        found.back() > 1 - 0x1p-20F;
               });
  addBesideSum("arg_max", 0, [](const Vector<float>& in) {
    return noise<float>(skepu::argMax(in), 1) == 1 - 0x1p-24F;
  });
  addBesideSum("mean_variance", 0, [](const Vector<float>& in) {
    return isNear(skepu::meanVariance(in).variance, 1.0 / 12, 1e-3);
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  if (!announceGpu("bench_irregular")) return 1;
  skepu::setGlobalBackendSpec(skepu::BackendSpec("cuda").setDevices(1));
  for (const bool isNear : {false, true}) {
    addScatter(20, isNear, Ours::Reproducible, Peer::Atomics, 2.4);
    addScatter(20, isNear, Ours::NotReproducible, Peer::Atomics, 1.05);
    addScatter(20, isNear, Ours::ForEach, Peer::Atomics, 1.05);
  }
  for (const int bits : {8, 12}) addScatter(bits, false, Ours::Reproducible, Peer::Atomics, 0.5);
  for (const int bits : {1, 8, 12, 14, 16, 18, 20, 22, 23, 24, 25, 26})
    addScatter(bits, false, Ours::Reproducible, Peer::Sorting, 1);
  addScatter(24, true, Ours::Reproducible, Peer::Sorting, 1);
  addDeposition("deposition", true, 3.5);
  addDeposition("not_reproducible/deposition", false, 1.05);
  for (const size_t period : {size_t{8}, size_t{2048}, kLarge}) addRuns(period);
  addSearches();
  return runAll(argc, argv);
}
