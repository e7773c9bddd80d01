// Sort on all cores, beside libstdc++'s parallel stable sort.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <parallel/algorithm>
#include <skepu/algorithms.hpp>
#include <string>
#include <vector>

#include "compare.hpp"
#include "noise.hpp"

namespace bench {
namespace {

constexpr std::size_t kKeys = std::size_t{1} << 24;

struct Record {
  double key;
  std::uint64_t id;

  bool operator==(const Record&) const = default;
};

/// Each side sorts a fresh copy of the keys.
template <class Make, class Less>
void addSort(const std::string& name, std::size_t n, Make make, Less less) {
  compare("cpu/sort/" + name, "parallel stable_sort", {1}, [=] {
    using K = decltype(make(n));
    struct Data {
      std::vector<K> keys, peers;
      skepu::Vector<K> ours;
    };
    const auto x = std::make_shared<Data>(Data{std::vector<K>(n), {}, skepu::Vector<K>(n)});
    for (std::size_t i = 0; i < n; ++i) x->keys[i] = make(i);
    return Contest{[x, sort = skepu::Sort(less)] { sort(x->ours); },
                   [=] { __gnu_parallel::stable_sort(x->peers.begin(), x->peers.end(), less); },
                   [=] { return std::ranges::equal(x->ours.read(), x->peers); },
                   1,
                   [] {},
                   [=] {
                     x->peers = x->keys;
                     std::ranges::copy(x->keys, x->ours.write().begin());
                   }};
  });
}

std::uint32_t anyBits(std::size_t i) {
  return noise<std::uint32_t>(i, 1) << 8 ^ noise<std::uint32_t>(i, 2);
}
double anyReal(std::size_t i) { return noise<double>(i, 1) + noise<double>(i, 2) / 3e7; }

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  skepu::setGlobalBackendSpec(skepu::Backend::Type::OpenMP);
  // NOLINTBEGIN(modernize-use-transparent-functors): a skeleton needs the types.
  addSort("uint32", kKeys, anyBits, std::less<std::uint32_t>());
  addSort("uint32/2^17", 1 << 17, anyBits, std::less<std::uint32_t>());
  addSort("double", kKeys / 2, anyReal, std::less<double>());
  // NOLINTEND(modernize-use-transparent-functors)
  addSort("own_order", kKeys, anyBits, [](std::uint32_t a, std::uint32_t b) { return a < b; });
  addSort(
      "records", kKeys / 4,
      [](std::size_t i) {
        return Record{anyReal(i), i};
      },
      [](const Record& a, const Record& b) { return a.key < b.key; });
  return runAll(argc, argv);
}
