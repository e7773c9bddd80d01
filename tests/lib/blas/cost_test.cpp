// What the speed of axpy, dot and nrm2 rests on: one launch, no transfer and no allocation.
#include "lib/blas/problem.hpp"
#include "skepu/runtime/devices.hpp"
#include "support/allocation_count.hpp"

namespace blas_test {
namespace {

using support::allocations;

constexpr std::size_t kLong = 300'000;

void performEachHot(Problem<double>& problem) {
  for (const Routine routine : {Routine::Axpy, Routine::Axpby, Routine::Dot, Routine::Nrm2}) {
    problem.routine = routine;
    perform(problem);
  }
}

class BlasHeapTest : public GlobalBackendTest {};
INSTANTIATE_FOR(support::wholeBackends(), BlasHeapTest);

TEST_P(BlasHeapTest, WarmCallsAllocateNothing) {
  for (const std::size_t spare : {0, 5}) {
    const std::size_t atStart = allocations;
    Problem<double> problem = randomProblem<double>({Routine::Axpy, kLong}, spare);
    for (int round = 0; round < 10; ++round) performEachHot(problem);
    const std::size_t whenWarm = allocations;
    for (int round = 0; round < 3; ++round) performEachHot(problem);
    EXPECT_EQ(allocations.load(), whenWarm);
    EXPECT_GT(whenWarm, atStart) << "allocations are not being counted";
  }
}

class DeviceBlasTest : public support::DeviceTest {};

TEST_F(DeviceBlasTest, EachRoutineFollowsTheGlobalBackendAtEachCall) {
  for (std::size_t i = 0; i < std::size(kNames); ++i) {
    Problem<double> problem = randomProblem<double>({static_cast<Routine>(i), 5});
    for (const auto type : {support::kCpu, support::kCuda, support::kCpu}) {
      const OnBackend backend(type);
      skepu::resetTransferStats();
      perform(problem);
      EXPECT_EQ(skepu::transferStats().launches != 0, type == support::kCuda) << problem;
    }
  }
}

TEST_F(DeviceBlasTest, WarmCallsLaunchOnceOnEachDeviceAndMoveNothing) {
  const OnBackend backend(support::onAllDevices());
  for (const std::size_t spare : {0, 5}) {
    Problem<double> problem = randomProblem<double>({Routine::Axpy, kLong}, spare);
    performEachHot(problem);
    EXPECT_EQ(support::takeMoved().up, 2 * kLong * sizeof(double)) << "each element goes once";
    skepu::resetTransferStats();
    performEachHot(problem);
    EXPECT_EQ(skepu::transferStats().launches, 4 * skepu::devices().size());
    EXPECT_EQ(support::takeMoved(), support::Moved{});
  }
}

}  // namespace
}  // namespace blas_test
