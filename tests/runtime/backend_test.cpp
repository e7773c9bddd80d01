// Naming back ends, and which spec a call uses.
#include <algorithm>
#include <cmath>
#include <functional>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

using skepu::Backend;
using skepu::BackendSpec;
using skepu::ShapeError;
using testing::PrintToString;

TEST(BackendNameTest, NamesAreReadInAnyCaseAndPrinted) {
  EXPECT_EQ(PrintToString(Backend::allTypes()), "{ CPU, OpenMP, OpenCL, CUDA, Hybrid }");
  for (const Backend::Type type : Backend::allTypes()) {
    EXPECT_EQ(Backend::typeFromString(PrintToString(type)), type);
  }
  EXPECT_EQ(BackendSpec("aUTO").getType(), kAuto);
  EXPECT_EQ(BackendSpec(std::string("openmp")).getType(), kOpenMP);
  EXPECT_EQ(PrintToString(Backend::Scheduling::Guided), "guided");
}

TEST(BackendNameTest, UnknownNameListsTheKnownOnes) {
  EXPECT_ERROR(skepu::BackendError, BackendSpec("omp"), "\"omp\"", "cpu, openmp");
  EXPECT_ERROR(skepu::BackendError, BackendSpec("cpu\nx"), "\"cpu\\x0ax\"");
  const char* missingArgument = nullptr;
  EXPECT_ERROR(skepu::BackendError, BackendSpec{missingArgument}, "no back end");
}

TEST(BackendNameTest, TypeIsAvailableOrHasAReason) {
  const auto& available = Backend::availableTypes();
  for (const Backend::Type type : Backend::allTypes()) {
    const bool isListed = std::count(available.begin(), available.end(), type) == 1;
    EXPECT_EQ(Backend::isTypeAvailable(type), isListed);
    EXPECT_EQ(Backend::whyUnavailable(type).empty(), isListed);
  }
  EXPECT_TRUE(Backend::isTypeAvailable(kAuto) && Backend::isTypeAvailable(kCpu));
  EXPECT_FALSE(Backend::isTypeAvailable(Backend::Type::OpenCL));
  EXPECT_EQ(Backend::isTypeAvailable(kHybrid), Backend::isTypeAvailable(kCuda));
  EXPECT_EQ(BackendSpec().type(), available.back() == kHybrid ? kCuda : available.back());
}

TEST(BackendSpecTest, HasTheDocumentedDefaults) {
  const BackendSpec spec;
  EXPECT_EQ(spec.getType(), kAuto);
  EXPECT_EQ(spec.schedulingMode(), Backend::Scheduling::Static);
  EXPECT_EQ(std::tuple(spec.CPUChunkSize(), spec.GPUThreads(), spec.GPUBlocks()),
            std::tuple(0u, 256u, 65535u));
  EXPECT_EQ(spec.CPUPartitionRatio(), 0.2f);
  EXPECT_EQ(spec.devices(), skepu::devices().size());
}

TEST(BackendSpecTest, KeepsGoodSettingsAndRefusesBadOnes) {
  BackendSpec spec;
  spec.setType(kOpenMP).setCPUThreads(5).setCPUChunkSize(6).setDevices(7).setCPUPartitionRatio(1);
  EXPECT_ERROR(ShapeError, spec.setCPUThreads(0), "setCPUThreads", "is 0", "at least 1");
  EXPECT_ERROR(ShapeError, spec.setCPUThreads(static_cast<std::size_t>(-2)), "is -2");
  EXPECT_ERROR(ShapeError, spec.setCPUChunkSize(static_cast<std::size_t>(-1)), "is -1");
  EXPECT_ERROR(ShapeError, spec.setDevices(0), "setDevices");
  EXPECT_ERROR(ShapeError, spec.setGPUThreads(0), "setGPUThreads");
  EXPECT_ERROR(ShapeError, spec.setGPUBlocks(0), "setGPUBlocks");
  EXPECT_ERROR(ShapeError, spec.setCPUPartitionRatio(1.5f), "1.5", "0 to 1");
  EXPECT_ERROR(ShapeError, spec.setCPUPartitionRatio(NAN), "nan");
  EXPECT_EQ(std::tuple(spec.CPUThreads(), spec.CPUChunkSize(), spec.devices()),
            std::tuple(5u, 6u, 7u));
  EXPECT_EQ(spec.CPUPartitionRatio(), 1);
  EXPECT_TRUE(mentions(PrintToString(spec), {"OpenMP", "5", "static"}));
}

TEST(BackendSpecTest, KeepsAGoodDeviceListAndRefusesABadOne) {
  BackendSpec spec;
  EXPECT_TRUE(spec.deviceList().empty());
  spec.setDevices(7).setDeviceList({2, 0});
  EXPECT_ERROR(ShapeError, spec.setDeviceList({0, -1}), "setDeviceList", "is -1", "at most 63");
  EXPECT_ERROR(ShapeError, spec.setDeviceList(std::vector{64}), "is 64");
  EXPECT_ERROR(ShapeError, spec.setDeviceList({1, 3, 1}), "device 1", "twice", "SKEPU_DEVICES");
  EXPECT_EQ(spec.deviceList(), (std::vector<std::size_t>{2, 0}));
  EXPECT_EQ(spec.devices(), 2u);
  EXPECT_TRUE(mentions(PrintToString(spec), {"2, namely 2 0"}));
  EXPECT_EQ(spec.setDeviceList({}).devices(), 7u);
}

TEST(BackendSpecTest, OwnSpecPrecedesTheGlobalOneAsItIsAtTheCall) {
  const skepu::Vector<int> v{1, 2};
  auto sum = skepu::Reduce(std::plus<int>());
  BackendSpec spec("opencl");
  skepu::setGlobalBackendSpec(spec);
  spec.setType(kCpu);
  EXPECT_THROW(sum(v), skepu::BackendError);

  sum.setBackend(spec);
  spec.setType(kCuda);
  const auto copy = sum;
  EXPECT_EQ(sum(v), 3);
  EXPECT_EQ(sum.resetBackend().selectBackend().getType(), Backend::Type::OpenCL);
  EXPECT_EQ(sum.lastBackend().getType(), kCpu);
  EXPECT_EQ(copy.selectBackend(100).getType(), kCpu);

  skepu::restoreDefaultGlobalBackendSpec();
  EXPECT_EQ(sum(v), 3);
}

}  // namespace
}  // namespace support
