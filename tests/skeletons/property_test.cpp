// Seeded sequences of host accesses and skeleton calls, mirrored on plain std::vectors. The
// back end, the devices, the CPU's share and the free memory all change from call to call.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <random>

#include "memory/eviction.hpp"
#include "memory/window.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

/// A container, and what it must hold.
struct Mirrored {
  skepu::Vector<int> actual;
  std::vector<int> model;
};

class Sequence {
 public:
  explicit Sequence(unsigned seed) : random_(seed), longest_(seed % 3 == 0 ? 40 : 150'000) {
    const std::size_t n = 1 + below(longest_);
    for (Mirrored& v : vectors_) v = {skepu::Vector<int>(n, 5), std::vector<int>(n, 5)};
  }

  /// Returns how many calls found no room on a device.
  int run() {
    for (int step = 0; step < 80 && !testing::Test::HasFailure(); ++step) {
      SCOPED_TRACE(testing::Message() << "step " << step);
      if (below(16) == 0) changeTheCap();
      below(2) == 0 ? call() : accessOnHost();
    }
    for (const Mirrored& v : vectors_) EXPECT_TRUE(holds(v.actual, v.model));
    return refused_;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  Mirrored& any() { return vectors_.at(below(vectors_.size())); }

  skepu::BackendSpec anyBackend() {
    constexpr skepu::Backend::Type kTypes[] = {kCuda, kCuda, kCuda, kHybrid, kAuto, kCpu, kOpenMP};
    const skepu::Backend::Type type = kTypes[below(std::size(kTypes))];
    skepu::BackendSpec spec(skepu::Backend::isTypeAvailable(type) ? type : kCpu);
    spec.setCPUThreads(3).setCPUPartitionRatio(static_cast<float>(below(5)) / 4);
    auto list = tabulate(ballast_.size(), [](std::size_t d) { return d; });
    std::shuffle(list.begin(), list.end(), random_);
    list.resize(1 + below(list.size()));
    return below(3) == 0 ? spec.setDevices(list.size()) : spec.setDeviceList(list);
  }

  /// Leaves a capped device anything from 32 KiB to all of its memory, as another program might.
  void changeTheCap() {
    const std::size_t index = below(ballast_.size());
    skepu::detail::Device& device = *skepu::detail::deviceList().devices[index];
    if (device.info().memory > 1 << 20) return;
    const std::size_t bytes = 16 + below(device.info().memory - (32 << 10));
    ballast_[index].reset();
    while (!(ballast_[index] = skepu::detail::Window::open(device, {0, bytes}, 1))) {
      ASSERT_TRUE(skepu::detail::evictOne(device));
    }
  }

  void call() {
    std::optional<RandomCuts> cuts;
    if (below(4) == 0) cuts.emplace(static_cast<unsigned>(random_()), longest_, 4);
    Mirrored& a = any();
    Mirrored& b = any();
    switch (below(4)) {
      case 0:
        return sumARange(a);
      case 1:
        if (&a != &b) return repeat(a, b);
        [[fallthrough]];
      default:
        return mapARange(a, b);
    }
  }

  void sumARange(const Mirrored& v) {
    const auto first = by(below(v.model.size()));
    const auto last = first + by(below(v.model.size() - static_cast<std::size_t>(first) + 1));
    EXPECT_EQ(Fold<int>::range(anyBackend(), v.actual.begin() + first, v.actual.begin() + last),
              std::accumulate(v.model.begin() + first, v.model.begin() + last, std::int64_t{0}));
  }

  void repeat(Mirrored& out, Mirrored& table) {
    try {
      repeatTable(anyBackend(), out.actual, table.actual);
    } catch (const skepu::OutOfDeviceMemory&) {
      ++refused_;  // Only a proxy may be refused, and that must have changed nothing.
      return;
    }
    for (std::size_t i = 0; i < out.model.size(); ++i) {
      out.model[i] = table.model[i % table.model.size()];
    }
  }

  void mapARange(Mirrored& out, const Mirrored& in) {
    constexpr int kStrides[] = {1, 1, 1, -1, 2, -3};
    const bool inPlace = &out == &in;
    const int outStride = kStrides[below(std::size(kStrides))];
    const int inStride = inPlace ? outStride : kStrides[below(std::size(kStrides))];
    const auto outGap = static_cast<std::size_t>(std::abs(outStride));
    const auto inGap = static_cast<std::size_t>(std::abs(inStride));
    const std::size_t most = std::min(out.model.size() / outGap, in.model.size() / inGap);
    const std::size_t steps = below(3) == 0 ? most : below(most + 1);
    const std::size_t to = below(out.model.size() - steps * outGap + 1);
    const std::size_t from = inPlace ? to : below(in.model.size() - steps * inGap + 1);
    const int amount = 1 + static_cast<int>(below(99));

    const auto first = out.actual.begin() + by(to);
    Add<int>::range(anyBackend(), first, first + by(steps * outGap), in.actual.begin() + by(from),
                    amount, outStride, inStride);
    for (std::size_t e = 0; e < steps; ++e) {
      out.model[to + (outStride > 0 ? e : steps - 1 - e) * outGap] =
          in.model[from + (inStride > 0 ? e : steps - 1 - e) * inGap] + amount;
    }
  }

  void accessOnHost() {
    Mirrored& v = any();
    Mirrored& other = any();
    const std::size_t i = below(v.model.size());
    const int value = static_cast<int>(below(3) == 0 ? 0 : below(1000));
    switch (below(14)) {
      case 0:
      case 1:
        EXPECT_EQ(std::as_const(v.actual)(i), v.model[i]);
        break;
      case 2:
      case 3:
        EXPECT_EQ(std::exchange(v.actual(i), value), std::exchange(v.model[i], value));
        break;
      case 4:
        v.actual[i] = v.model[i] = value;
        break;
      case 5:
        for (std::size_t k = i; k < std::min(v.model.size(), i + 40'000); ++k) {
          ASSERT_EQ(std::as_const(v.actual)(k), v.model[k]);
        }
        break;
      case 6:
        EXPECT_TRUE(holds(v.actual, v.model));
        break;
      case 7:
        v.actual.fill(value);
        std::fill(v.model.begin(), v.model.end(), value);
        break;
      case 8: {
        const std::size_t n = 1 + below(longest_);
        v.actual.resize(n, value);
        v.model.resize(n, value);
        break;
      }
      case 9:
        v = other;
        break;
      case 10:
        v = Mirrored(other);
        break;
      case 11:
        v.actual.swap(other.actual);
        v.model.swap(other.model);
        break;
      case 12:
        v.actual.flush();
        break;
      default:
        std::as_const(v.actual).flush(skepu::FlushMode::Dealloc);
    }
  }

  std::mt19937 random_;
  std::size_t longest_;
  std::array<Mirrored, 3> vectors_;
  std::vector<std::shared_ptr<skepu::detail::Window>> ballast_{skepu::devices().size()};
  int refused_ = 0;
};

int runSequences(unsigned count) {
  int refused = 0;
  for (unsigned seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    refused += Sequence(seed).run();
  }
  return refused;
}

class DevicePropertyTest : public DeviceTest {};

TEST_F(DevicePropertyTest, ContainersFollowAPlainVector) {
  const std::size_t before = bytesOnDevices();
  const bool isCapped = skepu::devices().front().memory <= 1 << 20;
  EXPECT_EQ(runSequences(600) > 0, isCapped);
  EXPECT_EQ(bytesOnDevices(), before);
}

}  // namespace
}  // namespace support
