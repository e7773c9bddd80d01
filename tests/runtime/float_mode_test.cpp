// The host's threads compute in the caller's floating-point mode, and a device in the default one.
#include <cfenv>
#include <cstddef>
#include <vector>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

using skepu::Vector;

constexpr std::size_t kCount = 100'003;
constexpr float kThirdToNearest = 0x1.555556p-2F, kThirdDownward = 0x1.555554p-2F;

struct Divide {
  float operator()(float a, float b) const { return a / b; }
};

/// Restores the thread's floating-point environment at the end of a scope.
class SavedEnvironment {
 public:
  SavedEnvironment() { std::fegetenv(&saved_); }
  SavedEnvironment(const SavedEnvironment&) = delete;
  SavedEnvironment& operator=(const SavedEnvironment&) = delete;
  ~SavedEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

testing::AssertionResult dividesTo(const skepu::BackendSpec& spec, float a, float b, float result) {
  Vector<float> out(kCount);
  runOn(spec, skepu::Map<1>(Divide()), out, Vector<float>(kCount, a), b);
  return holds(out, std::vector(kCount, result));
}

class FloatModeTest : public BackendTest {};
INSTANTIATE_FOR(hostBackends(), FloatModeTest);

TEST_P(FloatModeTest, ThreadsFollowEachChangeOfTheRoundingMode) {
  EXPECT_TRUE(dividesTo(spec(), 1, 3, kThirdToNearest));
  {
    const SavedEnvironment saved;
    std::fesetround(FE_DOWNWARD);
    EXPECT_TRUE(dividesTo(spec(), 1, 3, kThirdDownward));
    EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  }
  EXPECT_TRUE(dividesTo(spec(), 1, 3, kThirdToNearest));
}

#ifdef __SSE__
TEST_P(FloatModeTest, ThreadsFollowFlushToZero) {
  EXPECT_TRUE(dividesTo(spec(), 0x1p-126F, 4, 0x1p-128F));
  const SavedEnvironment saved;
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  EXPECT_TRUE(dividesTo(spec(), 0x1p-126F, 4, 0));
}
#endif

#ifdef SKEPU_OPENMP
TEST(OpenMpFloatModeTest, ThreadsGetTheirOwnModeBackAlsoWhenTheFunctionThrows) {
  const auto fourThreads = skepu::BackendSpec(kOpenMP).setCPUThreads(4);
  Vector<float> out(kCount);
  EXPECT_TRUE(dividesTo(fourThreads, 1, 3, kThirdToNearest));
  {
    const SavedEnvironment saved;
    std::fesetround(FE_DOWNWARD);
    const auto fail = []() -> float { throw skepu::Error("on purpose"); };
    EXPECT_ERROR(skepu::Error, runOn(fourThreads, skepu::Map<0>(fail), out), "on purpose");
  }
  int changed = 0;
#pragma omp parallel num_threads(4) reduction(+ : changed)
  changed += std::fegetround() != FE_TONEAREST ? 1 : 0;
  EXPECT_EQ(changed, 0);
}
#endif

using EmulatedFloatModeTest = DeviceTest;

TEST_F(EmulatedFloatModeTest, ADeviceKeepsTheDefaultMode) {
  const SavedEnvironment saved;
  std::fesetround(FE_DOWNWARD);
  EXPECT_TRUE(dividesTo(skepu::BackendSpec(kCuda), 1, 3, kThirdToNearest));

  // A function this large is not queued, but runs on the calling thread.
  struct Large {
    float divisors[100] = {3};
    float operator()(float a) const { return a / divisors[0]; }
  };
  Vector<float> out(kCount, 1);
  runOn(skepu::BackendSpec(kCuda), skepu::Map(Large()), out, out);
  EXPECT_TRUE(holds(out, std::vector(kCount, kThirdToNearest)));
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
}

}  // namespace
}  // namespace support
