#include "skepu/skeletons/foreign.hpp"

#include <cstring>
#include <stdexcept>
#include <utility>
#include <vector>

#include "skepu/containers/vector.hpp"
#include "skepu/device/cuda_check.hpp"
#include "skepu/runtime/devices.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace {

using skepu::ForeignPlace;
using skepu::Vector;

/// A Foreign that copies `count` elements, as the C library or CUDA does it.
auto foreignCopy(std::size_t count) {
  return skepu::Foreign([count](const ForeignPlace& place, int* to, const int* from) {
    if (!place.isGpu()) return void(std::memmove(to, from, count * sizeof(int)));
#ifdef SKEPU_CUDA
    CudaSafeCall(cudaMemcpyAsync(to, from, count * sizeof(int), cudaMemcpyDeviceToDevice,
                                 static_cast<cudaStream_t>(place.stream)));
#endif
  });
}

using ForeignBackends = support::BackendTest;

TEST_P(ForeignBackends, ReadsCurrentDataAndKeepsWhatItDoesNotWrite) {
  Vector<int> from{1, 2, 3};
  Vector<int> to(4, 9);
  foreignCopy(2).setBackend(spec())(to, std::as_const(from));
  EXPECT_TRUE(support::holds(to, {1, 2, 9, 9}));
  from(0) = 7;
  foreignCopy(1).setBackend(spec())(to, std::as_const(from));
  EXPECT_TRUE(support::holds(to, {7, 2, 9, 9}));
}

TEST_P(ForeignBackends, RunsOnceAndIsToldItsPlace) {
  Vector<int> empty;
  std::vector<ForeignPlace> places;
  auto note = skepu::Foreign([&](const ForeignPlace& place, int*) { places.push_back(place); });
  note.setBackend(spec())(empty);
  EXPECT_EQ(note.lastBackend().getType(), GetParam().type);
  ASSERT_EQ(places.size(), 1U);
  const bool isOnHost = GetParam().type == support::kCpu || GetParam().type == support::kOpenMP;
  EXPECT_EQ(places[0].isGpu(), !isOnHost && !skepu::devices().front().emulated);
  EXPECT_EQ(places[0].stream != nullptr, places[0].isGpu());
  EXPECT_EQ(places[0].threads, isOnHost ? GetParam().threads : 1);
}

TEST_P(ForeignBackends, AnExceptionLeavesTheContainersReadable) {
  const Vector<int> read{1, 2};
  Vector<int> written{3, 4};
  auto fail = skepu::Foreign(
      [](const ForeignPlace&, int*, const int*) { throw std::range_error("no luck"); });
  EXPECT_ERROR(std::range_error, fail.setBackend(spec())(written, read), "no luck");
  EXPECT_TRUE(support::holds(read, {1, 2}));
  EXPECT_TRUE(support::holds(written, {3, 4}));
}

INSTANTIATE_FOR(support::wholeBackends(), ForeignBackends);

using DeviceForeign = support::DeviceTest;

TEST_F(DeviceForeign, MovesOnlyWhatIsMissing) {
  const Vector<int> from{1, 2, 3};
  Vector<int> to(3);
  auto copy = foreignCopy(3);
  copy.setBackend(skepu::BackendSpec(support::kCuda));
  copy(to, from);
  copy(to, from);
  EXPECT_TRUE(support::holds(from, {1, 2, 3}));
  EXPECT_EQ(support::takeMoved(), (support::Moved{.up = 3 * sizeof(int)}));
  EXPECT_TRUE(support::holds(to, {1, 2, 3}));
}

}  // namespace
