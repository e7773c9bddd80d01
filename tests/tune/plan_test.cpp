// Plans that a program makes by hand, and their rank among the ways to choose a back end.
#include <functional>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

using skepu::BackendSpec;
using skepu::ExecPlan;

TEST(PlanTest, FindTakesTheLowestRangeThatHoldsTheSizeOrElseTheHighest) {
  ExecPlan plan;
  EXPECT_ERROR(skepu::Error, plan.find(7), "empty", "7", "add()");
  plan.add(100, 199, kCuda, 64, 128);
  plan.add(50, 150, kOpenMP, 3);
  BackendSpec& kept = plan.find(50);
  plan.add(10, 19, kCpu);
  EXPECT_EQ(plan.find(10).getType(), kCpu);
  EXPECT_EQ(plan.find(19).getType(), kCpu);
  EXPECT_EQ(&plan.find(150), &kept);
  EXPECT_EQ(plan.CPUThreads(150), 3u);
  for (const std::size_t size : {9, 20, 151, 200}) EXPECT_EQ(plan.find(size).getType(), kCuda);
  EXPECT_EQ(plan.GPUblocks(199), 64u);
  EXPECT_EQ(plan.GPUThreads(199), 128u);
  EXPECT_TRUE(plan.isTrainedFor(199));
  EXPECT_FALSE(plan.isTrainedFor(200));
  EXPECT_ERROR(skepu::ShapeError, plan.add(5, 4, kCpu), "from 5 to 4");
}

TEST(PlanTest, IsAValueThatSettersChange) {
  ExecPlan plan;
  plan.add(0, 9, kCpu);
  plan.add(0, 9, BackendSpec(kCuda));
  const ExecPlan before = plan;
  plan.setCPUThreads(0, 2);
  plan.setGPUThreads(0, 3);
  plan.setGPUBlocks(0, 4);
  plan.setDevices(0, 5);
  plan.setCalibrated();
  EXPECT_EQ(plan.find(9),
            BackendSpec(kCuda).setCPUThreads(2).setGPUThreads(3).setGPUBlocks(4).setDevices(5));
  EXPECT_EQ(plan.devices(9), 5u);
  EXPECT_TRUE(plan.isCalibrated());
  plan.clear();
  EXPECT_TRUE(plan.empty());
  EXPECT_EQ(before.find(0), BackendSpec(kCuda));
  EXPECT_FALSE(before.isCalibrated());
}

TEST(PlanTest, RanksBelowTheOwnSpecAndAboveTheGlobalOne) {
  REQUIRE(needBackend(kOpenMP));
  auto sum = skepu::Reduce(std::plus<int>());
  const auto threadsFor = [&](const auto& skeleton, std::size_t size) {
    EXPECT_EQ(skeleton(skepu::Vector<int>(size, 1)), static_cast<int>(size));
    EXPECT_EQ(skeleton.selectBackend(size).CPUThreads(), skeleton.lastBackend().CPUThreads());
    return skeleton.lastBackend().CPUThreads();
  };
  skepu::setGlobalBackendSpec(BackendSpec(kOpenMP).setCPUThreads(5));
  auto* plan = new ExecPlan;
  sum.setExecPlan(plan);
  EXPECT_EQ(threadsFor(sum, 10), 5u);
  plan->add(0, 99, kOpenMP, 2);  // The pointer stays good.
  plan->add(100, 999, kOpenMP, 3);
  const auto copy = sum;
  EXPECT_EQ(threadsFor(sum, 99), 2u);
  EXPECT_EQ(threadsFor(sum, 100), 3u);
  EXPECT_TRUE(mentions(sum.explain(), {"size 100", "OpenMP, 3 threads", "Its plan"}));
  EXPECT_EQ(threadsFor(sum.setBackend(BackendSpec(kOpenMP).setCPUThreads(4)), 99), 4u);
  EXPECT_EQ(threadsFor(sum.resetBackend().setExecPlan(nullptr), 99), 5u);
  EXPECT_EQ(threadsFor(copy, 99), 2u);
  skepu::restoreDefaultGlobalBackendSpec();
}

TEST(PlanTest, SizeOfAFoldOfRowsIsThatOfTheMatrix) {
  auto sum = skepu::Reduce(std::plus<int>());
  ExecPlan plan;
  plan.add(0, 11, kCpu);
  plan.add(12, 12, skepu::Backend::Type::OpenCL);
  skepu::Vector<int> sums(3);
  sum.setExecPlan(plan)(sums, skepu::Matrix<int>(3, 3, 1));
  EXPECT_TRUE(holds(sums, {3, 3, 3}));
  EXPECT_ERROR(skepu::BackendError, sum(sums, skepu::Matrix<int>(3, 4, 1)), "OpenCL");
}

}  // namespace
}  // namespace support
