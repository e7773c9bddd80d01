// Seeded sequences of host accesses and skeleton calls, mirrored on plain std::vectors. The
// back end, the devices, the CPU's share and the free memory all change from call to call.
// The host also uses pointers that it has kept, and arrays that it has wrapped. Calls may read
// their own outputs, and come from several threads at once.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <random>
#include <thread>

#include "memory/device_slice.hpp"
#include "memory/eviction.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/clock.hpp"

namespace support {
namespace {

/// A container, what it must hold, and a pointer into it that the program has kept.
struct Mirrored {
  Mirrored() = default;
  Mirrored(std::size_t size, int value) : actual(size, value), model(size, value) {}
  Mirrored(const Mirrored& other) : actual(other.actual), model(other.model) {}
  Mirrored& operator=(const Mirrored& other) {
    if (this == &other) return *this;
    actual = other.actual;
    model = other.model;
    kept = nullptr;
    return *this;
  }
  ~Mirrored() = default;

  void swap(Mirrored& other) {
    array.swap(other.array);
    actual.swap(other.actual);
    model.swap(other.model);
    std::swap(kept, other.kept);
  }

  /// Moves the values into an array of the program's own.
  void wrap() {
    std::vector<int> fresh = model;
    actual = skepu::Vector<int>(fresh.data(), fresh.size(), skepu::no_dealloc);
    array.swap(fresh);
    kept = array.data();
  }

  std::vector<int> array;
  skepu::Vector<int> actual;
  std::vector<int> model;
  int* kept = nullptr;
};

class Sequence {
 public:
  explicit Sequence(unsigned seed) : random_(seed), longest_(seed % 3 == 0 ? 40 : 150'000) {
    const std::size_t n = 1 + below(longest_);
    for (Mirrored& v : vectors_) v = Mirrored(n, 5);
  }

  /// Returns how many calls found no room on a device.
  int run() {
    for (int step = 0; step < 80 && !testing::Test::HasFailure(); ++step) {
      SCOPED_TRACE(testing::Message() << "step " << step);
      if (below(16) == 0) changeTheCap();
      const std::size_t kind = below(5);
      kind < 2 ? call() : kind < 4 ? accessOnHost() : useKeptPointer();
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
    while (!(ballast_[index] = skepu::detail::DeviceSlice::open(device, {0, bytes}, 1))) {
      ASSERT_TRUE(skepu::detail::evictOne(device));
    }
  }

  void call() {
    std::optional<RandomCuts> cuts;
    if (below(4) == 0) cuts.emplace(static_cast<unsigned>(random_()), longest_, 4);
    Mirrored& a = any();
    Mirrored& b = any();
    switch (below(13)) {
      case 0:
      case 1:
      case 2:
        return sumARange(a);
      case 3:
      case 4:
      case 5:
        return &a != &b ? repeat(a, b) : reverse(a);
      case 6:
        return addFromThreads(a);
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

  /// The input is also a proxy that the function writes.
  void reverse(Mirrored& v) {
    try {
      storeReversed(anyBackend(), v.actual, v.actual);
    } catch (const skepu::OutOfDeviceMemory&) {
      ++refused_;
      return;
    }
    std::ranges::reverse(v.model);
  }

  /// Each thread has every so many elements, and a back end of its own.
  void addFromThreads(Mirrored& v) {
    const std::size_t count = std::min(2 + below(2), v.model.size());
    std::vector<std::jthread> threads;
    for (std::size_t k = 0; k < count; ++k) {
      const int amount = 1 + static_cast<int>(below(99));
      threads.emplace_back([&v, amount, first = v.actual.begin() + by(k),
                            gap = static_cast<int>(count), spec = anyBackend()] {
        Add<int>::range(spec, first, v.actual.end(), first, amount, gap, gap);
      });
      for (std::size_t i = k; i < v.model.size(); i += count) v.model[i] += amount;
    }
  }

  void useKeptPointer() {
    Mirrored& v = any();
    const std::size_t i = below(v.model.size());
    if (v.kept == nullptr) {
      const std::size_t way = below(4);
      if (way == 0) v.wrap();
      if (way != 0) v.kept = way == 1 ? v.actual.data() : &v.actual(i) - i;
    } else if (below(2) == 0) {
      EXPECT_EQ(v.kept[i], v.model[i]);
    } else {
      const std::size_t end = below(2) == 0 ? i + 1 : std::min(v.model.size(), i + 40'000);
      for (std::size_t k = i; k < end; ++k) ASSERT_EQ(v.kept[k]++, v.model[k]++);
    }
  }

  void mapARange(Mirrored& out, const Mirrored& in) {
    constexpr int kStrides[] = {1, 1, 1, -1, 2, -3};
    const bool inPlace = &out == &in && below(2) == 0;  // Or else at any two positions.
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
    const std::vector<int> old = in.model;
    for (std::size_t e = 0; e < steps; ++e) {
      out.model[to + (outStride > 0 ? e : steps - 1 - e) * outGap] =
          old[from + (inStride > 0 ? e : steps - 1 - e) * inGap] + amount;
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
        v.kept = nullptr;
        break;
      }
      case 9:
        v = other;
        break;
      case 10:
        Mirrored(other).swap(v);
        break;
      case 11:
        v.swap(other);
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
  std::vector<std::shared_ptr<skepu::detail::DeviceSlice>> ballast_{skepu::devices().size()};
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
  const ClockOfAuto clock(erraticTime);
  const std::size_t before = bytesOnDevices();
  const bool isCapped = skepu::devices().front().memory <= 1 << 20;
  EXPECT_EQ(runSequences(600) > 0, isCapped);
  EXPECT_EQ(bytesOnDevices(), before);
}

}  // namespace
}  // namespace support
