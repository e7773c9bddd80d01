// Ranks on a node with four GPUs. The stand-in's MPI checks every message. Each ctest entry says in
// STAND_IN_OWN_GPUS which ordinals the ranks must get: a word of digits for each.
#include "cluster/ranks.hpp"

#include <cstdlib>
#include <sstream>

#include "skepu/device/cuda_check.hpp"
#include "stand_in/machine.hpp"

namespace support {
namespace {

std::set<int> expectedGpus() {
  std::istringstream words(std::getenv("STAND_IN_OWN_GPUS"));
  std::string own;
  for (std::size_t rank = 0; rank <= ownRank(); ++rank) words >> own;
  std::set<int> ordinals;
  for (const char digit : own) ordinals.insert(digit - '0');
  return ordinals;
}

class RanksOnGpusTest : public RanksTest {
 protected:
  /// Runs a stencil twice, gathers its output, and checks which way the second halos went.
  static void exchangeHalos(const skepu::BackendSpec& spec, bool mayBeDirect) {
    constexpr int kRadius = 5000;
    Vector<int> a = sharedOut(300'000 * rankCount(), spec), b(a.size());
    subtractEnds(spec, b, a, kRadius, true);
    add(spec, a, a, 1);
    const Meter meter;
    subtractEnds(spec, b, a, kRadius, true);
    EXPECT_EQ(meter.bytes(), 2 * kRadius * sizeof(int));
    if (std::getenv("STAND_IN_MPI_IS_CUDA_AWARE") == nullptr) {
      EXPECT_EQ(meter.bytesFromDevices(), 0U);
    } else if (mayBeDirect) {
      EXPECT_EQ(meter.bytesFromDevices(), meter.bytes());
    }
    b.flush();
    if (!stand_in::hasCard()) return;
    const auto size = static_cast<int>(a.size());
    EXPECT_TRUE(holds(b, tabulate(a.size(), [&](std::size_t step) {
                        const auto i = static_cast<int>(step);
                        return (i - kRadius + size) % size - (i + kRadius) % size;
                      })));
  }
};

TEST_F(RanksOnGpusTest, EachUsesItsOwnGpusAndHandsMpiWhatItTakes) {
  exchangeHalos(skepu::BackendSpec(kCuda).setDevices(1), true);
  exchangeHalos(onAllDevices(), skepu::devices().size() == 1);
  EXPECT_EQ(stand_in::contexts(), expectedGpus());

  // The program's own work, on a GPU that is not the one of the messages.
  const int other = skepu::devices().front().ordinal == 0 ? 1 : 0;
  CudaSafeCall(cudaSetDevice(other));
  exchangeHalos(skepu::BackendSpec(kCuda).setDevices(1), true);
  EXPECT_EQ(stand_in::current(), other);
}

}  // namespace
}  // namespace support
