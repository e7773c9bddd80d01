// The host's threads compute in the caller's floating-point mode, and a device in the default one.
#include <bit>
#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <vector>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "skepu/portable.hpp"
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

TEST_P(FloatModeTest, PortableRoundingFunctionsIgnoreTheMode) {
  namespace portable = skepu::portable;
  const auto bitsOf = [](double x) { return std::bit_cast<std::uint64_t>(x); };
  const auto gives = [&](auto function, std::initializer_list<double> results) {
    const Vector<double> in{0.5, -0.5, 0.25, -0.25, 0, 2.5, 0x1.fffffffffffffp-2, 0x1p53};
    Vector<std::uint64_t> out(in.size());
    runOn(spec(), skepu::Map(skepu::hostOnly([&](double x) { return bitsOf(function(x)); })), out,
          in);
    std::vector<std::uint64_t> expected;
    for (const double result : results) expected.push_back(bitsOf(result));
    return holds(out, expected);
  };
  const SavedEnvironment saved;
  for (const int mode : {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
    EXPECT_TRUE(gives(skepu::fn<&portable::round<double>>, {1, -1, 0, -0., 0, 3, 0, 0x1p53}))
        << mode;
    EXPECT_TRUE(gives(skepu::fn<&portable::floor<double>>, {0, -1, 0, -1, 0, 2, 0, 0x1p53}))
        << mode;
    EXPECT_TRUE(gives(skepu::fn<&portable::ceil<double>>, {1, -0., 1, -0., 0, 3, 1, 0x1p53}))
        << mode;
  }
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
