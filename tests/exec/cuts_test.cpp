// Results do not depend on how a call is cut among the host and devices, and each device holds only
// its window. The suites over every back end add one such cut for each of their cases.
#include "exec/schedule/split.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

using skepu::Vector;
using skepu::detail::deviceList;
using skepu::detail::ForcedSplit;

class DeviceCutsTest : public DeviceTest {};

constexpr unsigned kSeeds = 150;

std::size_t lengthFor(unsigned seed) { return 1 + mix(seed) % (std::size_t{4} << seed % 16); }

skepu::BackendSpec teamFor(unsigned seed) {
  const bool threaded = seed % 2 == 1 && skepu::Backend::isTypeAvailable(kOpenMP);
  return skepu::BackendSpec(threaded ? kOpenMP : kCpu).setCPUThreads(3);
}

TEST_F(DeviceCutsTest, FoldsKeepTheirBits) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const std::size_t n = lengthFor(seed);
    const auto reals = randomValues<float>(n, seed);
    const auto maps = randomValues<Affine>(n, seed);
    const RandomCuts cuts(seed, n, 1 + seed % 9);
    EXPECT_TRUE(
        sameBits(fold(teamFor(seed), Vector<float>(reals)), referenceFold<float>(reals.data(), n)));
    EXPECT_TRUE(
        sameBits(fold(teamFor(seed), Vector<Affine>(maps)), referenceFold<Affine>(maps.data(), n)));
  }
  EXPECT_GT(skepu::transferStats().launches, kSeeds);
}

TEST_F(DeviceCutsTest, EveryPairOfCutsInAShortFoldKeepsItsBits) {
  const auto& devices = deviceList().devices;
  const auto values = randomValues<float>(21);
  const Vector<float> in(values);
  for (std::size_t n = 1; n <= values.size(); ++n) {
    for (std::size_t a = 0; a <= n; ++a) {
      for (std::size_t b = a; b <= n; ++b) {
        const ForcedSplit split(
            {{0, devices.front().get()}, {a, nullptr}, {b, devices.back().get()}});
        ASSERT_TRUE(sameBits(Fold<float>::range(kCpu, in.begin(), in.begin() + by(n)),
                             referenceFold<float>(values.data(), n)))
            << n << " steps cut at " << a << " and " << b;
      }
    }
  }
}

TEST_F(DeviceCutsTest, RowAndColumnFoldsKeepTheirBits) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const std::size_t rows = 1 + mix(seed) % 300, cols = 1 + mix(seed + kSeeds) % 300;
    const auto values = randomValues<float>(rows * cols, seed);
    const skepu::Matrix<float> matrix(rows, cols, values);
    Vector<float> rowSums(rows), columnSums(cols);
    const RandomCuts cuts(seed, 300, 1 + seed % 9);
    Fold<float>::lines(teamFor(seed), Axis::Rows, rowSums, matrix);
    Fold<float>::lines(teamFor(seed), Axis::Columns, columnSums, matrix);
    EXPECT_TRUE(holds(rowSums, tabulate(rows, [&](std::size_t i) {
                        return referenceFold<float>(&values[i * cols], cols);
                      })));
    EXPECT_TRUE(holds(columnSums, tabulate(cols, [&](std::size_t j) {
                        return referenceFold<float>(&values[j], rows, cols);
                      })));
  }
}

TEST_F(DeviceCutsTest, EachCallFindsDataThatAnotherCutLeftScattered) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const std::size_t n = lengthFor(seed);
    const auto values = randomValues<int>(n, seed);
    Vector<int> in(values), reversed(n), spread(2 * n, -1), repeated(3 * n);
    {
      const RandomCuts cuts(3 * seed, n, 5);
      Add<int>::range(teamFor(seed), reversed.begin(), reversed.end(), in.begin(), 1, -1, 1);
    }
    {
      const RandomCuts cuts(3 * seed + 1, n, 5);
      Add<int>::range(teamFor(seed), spread.begin(), spread.end(), reversed.begin(), 1, 2, -1);
    }
    const RandomCuts cuts(3 * seed + 2, 3 * n, 5);
    repeatTable(teamFor(seed), repeated, spread);
    EXPECT_TRUE(holds(repeated, tabulate(3 * n, [&](std::size_t i) {
                        return i % 2 == 0 ? values[i / 2 % n] + 2 : -1;
                      })));
  }
}

TEST_F(DeviceCutsTest, EachDeviceHoldsAndReceivesOnlyItsWindow) {
  constexpr std::size_t kShare = 64'000;  // Elements; whole units of a device's alignment.
  const auto& devices = deviceList().devices;
  std::vector<ForcedSplit::Cut> cuts{{0, nullptr}};
  for (const auto& device : devices) cuts.push_back({cuts.size() * kShare, device.get()});
  cuts.push_back({cuts.size() * kShare, nullptr});
  const std::size_t n = cuts.size() * kShare;
  const auto before = tabulate(devices.size(), bytesOnDevice);

  const Vector<int> in(countingFrom(0, n));
  Vector<int> out(n);
  const ForcedSplit split(cuts);
  add(kCuda, out, in, 1);
  EXPECT_EQ(lastRun().devices(), devices.size());
  for (std::size_t d = 0; d < devices.size(); ++d) {
    EXPECT_EQ(bytesOnDevice(d) - before[d], 2 * kShare * sizeof(int));
  }
  EXPECT_TRUE(holds(out, countingFrom(1, n)));
  EXPECT_EQ(skepu::transferStats().toDevice, devices.size() * kShare * sizeof(int));
  EXPECT_EQ(skepu::transferStats().toHost, devices.size() * kShare * sizeof(int));
}

TEST_F(DeviceCutsTest, DeviceHoldsOnlyItsRows) {
  const skepu::Matrix<float> matrix(256, 64, std::vector<float>(std::size_t{256} * 64, 1));
  Vector<float> sums(256);
  const std::size_t before = bytesOnDevice(0);
  const ForcedSplit split({{0, nullptr}, {192, deviceList().devices.front().get()}});
  Fold<float>::lines(kCpu, Axis::Rows, sums, matrix);
  EXPECT_EQ(bytesOnDevice(0) - before, sizeof(float) * (64 * 64 + 64));
  EXPECT_TRUE(holds(sums, std::vector<float>(256, 64)));
}

}  // namespace
}  // namespace support
