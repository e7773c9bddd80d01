// Macros that a program defines hold for that file alone.
#define SKEPU_DEBUG 1
#define SKEPU_SILENCE_UNAVAILABLE_BACKEND
#define SKEPU_DEFAULT_MAX_DEVICES 3
#define SKEPU_DEFAULT_CPU_PARTITION_RATIO 0.5

#include <functional>

#include "exec/plain_file.hpp"
#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

TEST(FileOptionsTest, DebugLogsEachCallOfThisFile) {
  const LogCapture log;
  skepu::Vector<int> v{1, 2, 3};
  negateInPlainFile(kCpu, v);
  EXPECT_TRUE(log.entries().empty());
  skepu::Map(std::negate<int>()).setBackend(kCpu).setLabel("flip")(v, v);
  EXPECT_TRUE(log.hasOnly(skepu::LogLevel::Debug, {"skepu::Map \"flip\"", "3 iterations", "CPU"}));
  EXPECT_TRUE(holds(v, {1, 2, 3}));
}

TEST(FileOptionsTest, UnavailableBackendFallsBackInThisFile) {
  const LogCapture log;
  skepu::Vector<int> v{1, 2, 3};
  auto negate = skepu::Map(std::negate<int>()).setBackend("opencl");
  EXPECT_TRUE(holds(negate(v, v), {-1, -2, -3}));
  EXPECT_EQ(negate.lastBackend().getType(), kCpu);
  EXPECT_ERROR(skepu::BackendError, negateInPlainFile("opencl", v), "OpenCL");
}

TEST(FileOptionsTest, SpecDefaultsAreThoseOfThisFile) {
  EXPECT_EQ(skepu::BackendSpec().devices(), 3u);
  EXPECT_EQ(skepu::BackendSpec("cpu").CPUPartitionRatio(), 0.5f);
  EXPECT_EQ(specOfPlainFile().CPUPartitionRatio(), 0.2f);
}

}  // namespace
}  // namespace support
