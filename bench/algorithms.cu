// Filter, Sort, Histogram and ReduceByKey on a GPU, beside CUB on the same containers' memory.
// CUB gets its pointers once, outside the timing. They stay good, since nothing here is evicted.
#include <functional>
#include <memory>
#include <skepu/algorithms.hpp>
#include <string>

#include "algorithm_peers.hpp"
#include "workloads.hpp"

namespace bench {

using skepu::Vector;
using std::size_t;

SKEPU_FUNCTION bool isBelow(float x, float limit) { return x < limit; }
SKEPU_FUNCTION bool isLess(float a, float b) { return a < b; }
SKEPU_FUNCTION int binOf(float x, float bins) { return static_cast<int>(x * bins); }
SKEPU_FUNCTION int levelOf(std::uint8_t x) { return x; }
SKEPU_FUNCTION std::uint32_t anyBits(skepu::Index1D at) {
  return noise<std::uint32_t>(at.i, 1) << 8 ^ noise<std::uint32_t>(at.i, 2);
}

namespace {

void addFilter(const std::string& name, size_t n, float kept, double target) {
  compare("gpu/filter/" + name, "CUB DeviceSelect", {target}, [=] {
    struct Data {
      Vector<float> in, peers, ours = {};
      size_t count = 0;
    };
    const auto x = std::make_shared<Data>(Data{noiseVector(n, 1), Vector<float>(n)});
    return Contest{[=, keep = skepu::Filter(skepu::fn<isBelow>)] { keep(x->ours, x->in, kept); },
                   [=, out = x->peers.deviceWrite(), in = x->in.deviceRead()] {
                     x->count = peer::cubSelectBelow(out, in, n, kept);
                   },
                   [=] { return x->ours.size() == x->count && agree(x->ours, x->peers); }, 5,
                   skepu::wait};
  });
}

/// Each side sorts a fresh copy of the keys.
template <class K, class Fill, class Ours, class Peer>
void addSort(const std::string& name, const char* peerName, size_t n, Fill fill, Ours ours,
             Peer peer) {
  compare("gpu/sort/" + name, peerName, {1.05}, [=] {
    struct Side {
      Vector<K> keys;
      Vector<float> values;
    };
    const auto make = [=] { return std::make_shared<Side>(Side{Vector<K>(n), noiseVector(n, 2)}); };
    const auto a = make(), b = make();
    return Contest{[=] { ours(a->keys, a->values); },
                   [=, keys = b->keys.deviceWrite(), values = b->values.deviceWrite()] {
                     peer(keys, values, n);
                   },
                   [=] {
                     return a->keys(0) < a->keys(n - 1) && agree(a->keys, b->keys) &&
                            agree(a->values, b->values);
                   },
                   1,
                   skepu::wait,
                   [=] {
                     fill(a->keys);
                     fill(b->keys);
                   }};
  });
}

void addSorts() {
  const auto fillBits = skepu::Map<0>(skepu::fn<anyBits>);
  const auto fillReals = [](auto& keys) { skepu::Map<0>(skepu::fn<noiseAt<float>>)(keys, 1U); };
  const auto keysOnly = [](auto less) {
    return [sort = skepu::Sort(less)](auto& keys, auto&) { sort(keys); };
  };
  const auto byRadix = [](auto* keys, float*, size_t n) { peer::cubRadixSort(keys, n); };
  using Bits = std::uint32_t;
  addSort<Bits>("uint32", "CUB radix sort", kLarge, fillBits, keysOnly(std::less<Bits>()), byRadix);
  addSort<Bits>("uint32/2^20", "CUB radix sort", 1 << 20, fillBits, keysOnly(std::less<Bits>()),
                byRadix);
  for (const int power : {20, 22}) {
    addSort<float>("float/2^" + std::to_string(power), "CUB radix sort", size_t{1} << power,
                   fillReals, keysOnly(std::less<float>()), byRadix);
  }
  addSort<float>("float", "CUB radix sort", kLarge, fillReals, keysOnly(std::less<float>()),
                 byRadix);
  addSort<double>("double", "CUB radix sort", kLarge / 2, fillReals, keysOnly(std::less<double>()),
                  byRadix);
  addSort<Bits>("pairs", "CUB radix sort", kLarge, fillBits, skepu::Sort(std::less<Bits>()),
                [](Bits* keys, float* values, size_t n) { peer::cubRadixSort(keys, values, n); });
  addSort<float>("own_order", "CUB merge sort", kLarge, fillReals, keysOnly(skepu::fn<isLess>),
                 [](float* keys, float*, size_t n) { peer::cubMergeSort(keys, n); });
}

template <class T>
void addHistogram(const std::string& name, size_t bins, bool isOneBin) {
  compare("gpu/histogram/" + name, "CUB HistogramEven", {1.2}, [=] {
    struct Data {
      Vector<T> in;
      Vector<unsigned> ours, peers;
    };
    const auto x = std::make_shared<Data>(
        Data{isOneBin ? Vector<T>(kLarge, T(0.7)) : noiseVector<T>(kLarge, 1),
             Vector<unsigned>(bins), Vector<unsigned>(bins)});
    Contest contest{{}, {}, [=] { return x->ours == x->peers; }, 5, skepu::wait};
    unsigned* const counts = x->peers.deviceWrite();
    const T* const in = x->in.deviceRead();
    if constexpr (std::is_same_v<T, float>) {
      contest.ours = [=, count = skepu::Histogram<1>(skepu::fn<binOf>)] {
        count(x->ours, x->in, static_cast<float>(bins));
      };
      contest.peer = [=] { peer::cubHistogram(counts, bins, in, kLarge); };
    } else {
      contest.ours = [=, count = skepu::Histogram(skepu::fn<levelOf>)] { count(x->ours, x->in); };
      contest.peer = [=] { peer::cubHistogram(counts, in, kLarge); };
    }
    return contest;
  });
}

void addSumByKey(size_t period) {
  compare("gpu/by_key/runs_of_" + std::to_string((period + 1) / 2), "CUB ReduceByKey", {1.3}, [=] {
    struct Data {
      Vector<unsigned> keys = Vector<unsigned>(kLarge), peersKeys = keys, ourKeys;
      Vector<float> values = noiseVector(kLarge, 1), peersSums = Vector<float>(kLarge), ourSums;
      size_t runs = 0;
    };
    const auto x = std::make_shared<Data>();
    skepu::Map<0>(skepu::fn<keyAt>)(x->keys, period);
    return Contest{[=, sum = skepu::ReduceByKey(std::plus<float>())] {
                     sum(x->ourKeys, x->ourSums, x->keys, x->values);
                   },
                   [=, outKeys = x->peersKeys.deviceWrite(), sums = x->peersSums.deviceWrite(),
                    keys = x->keys.deviceRead(), values = x->values.deviceRead()] {
                     x->runs = peer::cubSumByKey(outKeys, sums, keys, values, kLarge);
                   },
                   [=] {
                     return x->ourKeys.size() == x->runs && agree(x->ourKeys, x->peersKeys) &&
                            agree(x->ourSums, x->peersSums, 1e-3);
                   },
                   5, skepu::wait};
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  if (!announceGpu("bench_algorithms")) return 1;
  skepu::setGlobalBackendSpec(skepu::BackendSpec("cuda").setDevices(1));
  addFilter("1%", kLarge, 0.01F, 1.05);
  addFilter("50%", kLarge, 0.5F, 1.05);
  addFilter("all", kLarge, 1, 1.05);
  addFilter("50%/2^20", 1 << 20, 0.5F, 1.05);
  addSorts();
  for (const size_t bins : {16, 256, 4096, 65'536}) {
    addHistogram<float>("float/" + std::to_string(bins), bins, false);
    addHistogram<float>("float/one_of_" + std::to_string(bins), bins, true);
  }
  addHistogram<std::uint8_t>("bytes/256", 256, false);
  addHistogram<std::uint8_t>("bytes/one_of_256", 256, true);
  for (const size_t period :
       {size_t{1}, size_t{8}, size_t{64}, size_t{2048}, size_t{1} << 21, kLarge})
    addSumByKey(period);
  return runAll(argc, argv);
}
