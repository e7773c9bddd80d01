// What only gemm has: the libraries, and the choice between them and the skeletons.
#include <dlfcn.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>

#include "lib/level3/problem.hpp"
#include "skepu/runtime/devices.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace level3 {
namespace {

constexpr Problem kSmallGemm{.m = 5, .n = 6, .k = 7};

void needCblas() {
  const Using library(skepu::BackendSpec(support::kCpu), GemmChoice::Library);
  if (expectRight<double>(kSmallGemm) == GemmVersion::CBlas) return;
  ASSERT_FALSE(SKEPU_TEST_HAS_OPENBLAS) << "gemm has not found OpenBLAS";
  GTEST_SKIP() << "needs a CBLAS";
}

template <class T>
void expectEveryTransposeRight(const Problem& shape, GemmVersion version) {
  for (const Problem& problem : withEveryOption(shape, kIsComplex<T>)) {
    EXPECT_EQ(expectRight<T>(problem), version) << problem;
  }
}

void expectEveryTypeRight(const Problem& shape, GemmVersion version) {
  expectEveryTransposeRight<float>(shape, version);
  expectEveryTransposeRight<double>(shape, version);
  expectEveryTransposeRight<FComplex>(shape, version);
  expectEveryTransposeRight<DComplex>(shape, version);
}

class GemmBackends : public support::BackendTest {
 protected:
  static bool isOnGpu() {
    const bool usesDevices =
        GetParam().type == support::kCuda || GetParam().type == support::kHybrid;
    return usesDevices && !skepu::devices().front().emulated;
  }
};

TEST_P(GemmBackends, TheLibraryOfThePlaceIsUsedAndRight) {
  if (!isOnGpu()) {
    REQUIRE(needCblas());
  }
  const Using library(spec(), GemmChoice::Library);
  const GemmVersion version = isOnGpu() ? GemmVersion::CuBlas : GemmVersion::CBlas;
  expectEveryTypeRight({.m = 1, .n = 1, .k = 1}, version);
  expectEveryTypeRight({.m = 13, .n = 6, .k = 9, .layout = Layout::Leading}, version);
  expectEveryTypeRight({.m = 3, .n = 17, .k = 4, .beta = 0, .layout = Layout::Packed}, version);
}

TEST_P(GemmBackends, AProductWithNoTermsOnlyScalesTheOutput) {
  const Using library(spec(), GemmChoice::Library);
  for (const Problem& problem :
       {Problem{.m = 0, .n = 3, .k = 2}, Problem{.m = 3, .n = 2, .k = 0},
        Problem{.m = 3, .n = 2, .k = 0, .beta = 0}, Problem{.m = 3, .n = 2, .k = 4, .alpha = 0}}) {
    EXPECT_EQ(expectRight<double>(problem), GemmVersion::Skeleton);
  }
}

TEST_P(GemmBackends, BothFactorsMayBeOneMatrix) {
  const Using library(spec(), GemmChoice::Library);
  const Matrix<double> a(2, 3, std::vector<double>{1, 2, 3, 4, 5, 6});
  Matrix<double> c(2, 2);
  call({.m = 2, .n = 2, .k = 3, .opB = Op::Trans, .alpha = 1, .beta = 0}, a, a, c);
  EXPECT_TRUE(support::holds(c, {14, 32, 32, 77}));
}

TEST_P(GemmBackends, MixedTypesTakeTheSkeletonsAndTheWidestPrecision) {
  const Using library(spec(), GemmChoice::Library);
  const Matrix<float> a(1, 2, std::vector<float>{4097, 2});
  const Matrix<FComplex> b(2, 1, std::vector<FComplex>{{4097, 1}, {0, -3}});
  Matrix<DComplex> c(1, 1, DComplex(2, 4));
  EXPECT_EQ(callMixedGemm(a, b, c), GemmVersion::Skeleton);
  EXPECT_TRUE(support::holds(c, {DComplex(2.0 * 4097 * 4097 + 1, 2 * (4097 - 6) + 2)}));
}

TEST_P(GemmBackends, TheSkeletonsHaveTheBitsOfAPlainLoop) {
  const Using skeletons(spec(), GemmChoice::Skeleton);
  const Problem problem{.m = 45, .n = 38, .k = 301};
  const Operands<float> x = operandsFor<float>(problem);
  std::vector<float> expected = x.c.values;
  for (std::size_t i = 0; i < problem.m; ++i) {
    for (std::size_t j = 0; j < problem.n; ++j) {
      float sum = 0;
      for (std::size_t t = 0; t < problem.k; ++t) {
        sum += x.a.values[i * problem.k + t] * x.b.values[t * problem.n + j];
      }
      float& c = expected[i * problem.n + j];
      c = scalarAs<float>(problem.alpha) * sum + scalarAs<float>(problem.beta) * c;
    }
  }
  EXPECT_TRUE(support::sameElements<float>(byOurs(problem, x), expected));
}

INSTANTIATE_FOR(support::wholeBackends(), GemmBackends);

using DeviceGemm = support::DeviceTest;

TEST_F(DeviceGemm, AChainOfBothVersionsStaysInOrderAndOnTheDevice) {
  const Using library(skepu::BackendSpec(support::kCuda).setDeviceList({0}), GemmChoice::Library);
  constexpr std::size_t kOrder = 96;
  std::vector<double> values(kOrder * kOrder);
  for (std::size_t e = 0; e < values.size(); ++e) values[e] = static_cast<double>(e + 1);
  Matrix<double> x(kOrder, kOrder, values);
  Matrix<double> y(kOrder, kOrder);
  Matrix<double> shift(kOrder, kOrder);
  for (std::size_t i = 0; i < kOrder; ++i) shift(i, (i + 1) % kOrder) = 1;

  const Problem problem{.m = kOrder, .n = kOrder, .k = kOrder, .alpha = 1, .beta = 0};
  constexpr std::size_t kRounds = 5;
  for (std::size_t round = 0; round < kRounds; ++round) {
    skepu::blas::setGemmChoice(GemmChoice::Library);
    call(problem, shift, x, y);
    skepu::blas::setGemmChoice(GemmChoice::Skeleton);
    call(problem, shift, y, x);
  }
  EXPECT_EQ(support::takeMoved(), (support::Moved{.up = 2 * values.size() * sizeof(double)}));
  std::rotate(values.begin(), values.begin() + 2 * kRounds * kOrder, values.end());
  EXPECT_TRUE(support::holds(x, values));
}

using CappedGemm = support::CappedTest;

TEST_F(CappedGemm, MatricesThatDoNotFitAreRefusedAndKept) {
  const Matrix<double> a(400, 400, 1.0);
  Matrix<double> c(400, 1, 3.0);
  for (const GemmChoice choice : {GemmChoice::Library, GemmChoice::Skeleton}) {
    const Using device(skepu::BackendSpec(support::kCuda), choice);
    EXPECT_ERROR(skepu::OutOfDeviceMemory, call({.m = 400, .n = 1, .k = 400}, a, a, c), "gemm",
                 "host back end");
    EXPECT_TRUE(support::holds(c, std::vector(400, 3.0)));
  }
}

using GpuGemm = support::GpuTest;

TEST_F(GpuGemm, CublasIsLoadedAndKeepsTheFullPrecision) {
  const Using library(skepu::BackendSpec(support::kCuda), GemmChoice::Library);
  // Round extents, for which it would most readily take tensor cores.
  const Problem problem{.m = 128, .n = 128, .k = 64};
  EXPECT_EQ(expectRight<float>(problem), GemmVersion::CuBlas);
  EXPECT_EQ(expectRight<double>(problem), GemmVersion::CuBlas);
  EXPECT_EQ(expectRight<FComplex>(problem), GemmVersion::CuBlas);
  EXPECT_EQ(expectRight<DComplex>(problem), GemmVersion::CuBlas);
  std::ostringstream mapped;
  mapped << std::ifstream("/proc/self/maps").rdbuf();
  EXPECT_NE(mapped.str().find("libcublas.so"), std::string::npos);
}

TEST_F(GpuGemm, SeveralThreadsMayCallCublas) {
  const Using library(skepu::BackendSpec(support::kCuda), GemmChoice::Library);
  const auto multiply = [] { expectEveryTransposeRight<double>(kSmallGemm, GemmVersion::CuBlas); };
  std::thread other(multiply);
  multiply();
  other.join();
}

TEST_F(GpuGemm, AutoTakesALargeProductToCublas) {
  const Using library(skepu::BackendSpec(support::kAuto), GemmChoice::Library);
  constexpr std::size_t kOrder = 2048;
  const Matrix<float> a(kOrder, kOrder, 0.5F);
  Matrix<float> c(kOrder, kOrder);
  GemmVersion version{};
  for (int i = 0; i < 3; ++i) {
    version = call({.m = kOrder, .n = kOrder, .k = kOrder, .alpha = 1, .beta = 1}, a, a, c);
  }
  EXPECT_EQ(version, GemmVersion::CuBlas);
  EXPECT_TRUE(support::holds(c, std::vector(kOrder * kOrder, 3 * kOrder * 0.25F)));
}

TEST(GemmChoices, VersionsPrintTheirNames) {
  std::ostringstream text;
  text << GemmVersion::Skeleton << ' ' << GemmVersion::CBlas << ' ' << GemmVersion::CuBlas;
  EXPECT_EQ(text.str(), "skeleton CBLAS cuBLAS");
}

const std::string kHostOnly = "SKEPU_BACKEND=cpu";
const std::string kMarkingCblas = std::string("SKEPU_CBLAS=") + SKEPU_TEST_MARKING_CBLAS;

/// Whether gemm goes to marking_cblas.cpp, and passes it the extents.
bool usesMarkingCblas() {
  const Matrix<double> a(4, 4);
  Matrix<double> c(4, 4);
  return call({.m = 2, .n = 3, .k = 4}, a, a, c) == GemmVersion::CBlas && c(0, 0) == 324444;
}

TEST(GemmChoices, TheVariableChoosesUntilTheProgramDoes) {
  IN_FRESH_PROCESS(kHostOnly, kMarkingCblas, "SKEPU_GEMM=Skeleton");
  EXPECT_EQ(skepu::blas::gemmChoice(), GemmChoice::Skeleton);
  EXPECT_EQ(expectRight<double>(kSmallGemm), GemmVersion::Skeleton);
  skepu::blas::setGemmChoice(GemmChoice::Library);
  EXPECT_TRUE(usesMarkingCblas());
}

TEST(GemmChoices, TheProgramsOwnCblasComesFirst) {
  IN_FRESH_PROCESS(kHostOnly, "SKEPU_CBLAS=", "SKEPU_GEMM=");
  ASSERT_NE(dlopen(SKEPU_TEST_MARKING_CBLAS, RTLD_NOW | RTLD_GLOBAL), nullptr);
  EXPECT_TRUE(usesMarkingCblas());
}

TEST(GemmChoices, WithNoCblasTheSkeletonsServe) {
  IN_FRESH_PROCESS(kHostOnly, "SKEPU_CBLAS=none", "SKEPU_GEMM=library");
  EXPECT_EQ(expectRight<double>(kSmallGemm), GemmVersion::Skeleton);
}

void expectGemmRefused(support::Parts parts) {
  const Matrix<double> a(1, 1, 1.0);
  Matrix<double> c(1, 1, 3.0);
  const auto multiply = [&] { call({.m = 1, .n = 1, .k = 1}, a, a, c); };
  EXPECT_TRUE(support::throws<skepu::BackendError>(multiply, parts));
  EXPECT_TRUE(support::holds(c, {3.0}));
}

TEST(GemmChoices, AnUnknownChoiceIsRefused) {
  IN_FRESH_PROCESS(kHostOnly, "SKEPU_GEMM=fast");
  expectGemmRefused({"SKEPU_GEMM", "fast", "library or skeleton"});
}

TEST(GemmChoices, AMissingFileIsRefused) {
  IN_FRESH_PROCESS(kHostOnly, "SKEPU_CBLAS=/no/such/blas.so", "SKEPU_GEMM=");
  expectGemmRefused({"SKEPU_CBLAS", "/no/such/blas.so", "could not be loaded"});
}

TEST(GemmChoices, ALibraryThatIsNoCblasIsRefused) {
  IN_FRESH_PROCESS(kHostOnly, "SKEPU_CBLAS=libm.so.6", "SKEPU_GEMM=");
  expectGemmRefused({"libm.so.6", "lacks cblas_sgemm"});
}

}  // namespace
}  // namespace level3
