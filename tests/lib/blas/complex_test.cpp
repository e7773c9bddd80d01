// skepu::complex, against std::complex.
#include <gtest/gtest.h>

#include <complex>
#include <iomanip>
#include <skepu-lib/complex.hpp>
#include <skepu/skepu.hpp>
#include <sstream>

#include "support/values.hpp"

namespace complex_test {
namespace {

using namespace skepu::complex;
using Standard = std::complex<double>;

static_assert(sizeof(FComplex) == 8 && std::is_trivially_copyable_v<FComplex>);
static_assert(FComplex() == FZero && DComplex(std::size_t{1}) == DOne && FOne == DOne);
static_assert(DComplex(1, 2.F).im == 2 && FComplex(DComplex(1, 2)) == FComplex(1, 2));
static_assert(is_skepu_complex<const FComplex>::value && !is_skepu_complex<Standard>::value);
static_assert(std::is_same_v<value_type<FComplex>::type, float>);
static_assert(std::is_same_v<value_type<double>::type, double>);
static_assert(std::is_same_v<decltype(FOne * DOne), DComplex>);
static_assert(std::is_same_v<decltype(2.0 * FOne), FComplex>);

testing::AssertionResult agrees(DComplex ours, Standard theirs) {
  if (std::abs(Standard(ours.re, ours.im) - theirs) <= 1e-15 * std::abs(theirs)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << ours << " is not " << theirs;
}

TEST(ComplexTest, ArithmeticAgreesWithTheStandardLibrary) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const auto parts = support::randomValues<double>(5, seed);
    const DComplex a(parts[0], parts[1]), b(parts[2], parts[3]);
    const Standard p(a.re, a.im), q(b.re, b.im);
    const double r = parts[4];
    DComplex chain = a;
    (((chain += b) *= r) -= a) /= b;
    const std::pair<DComplex, Standard> pairs[] = {{a + b, p + q},
                                                   {a - b, p - q},
                                                   {a * b, p * q},
                                                   {a / b, p / q},
                                                   {a + r, p + r},
                                                   {a - r, p - r},
                                                   {a * r, p * r},
                                                   {a / r, p / r},
                                                   {r + b, r + q},
                                                   {r - b, r - q},
                                                   {r * b, r * q},
                                                   {r / b, r / q},
                                                   {add(a, b), p + q},
                                                   {sub(a, b), p - q},
                                                   {mul(a, b), p * q},
                                                   {real_div(a, r), p / r},
                                                   {-a, -p},
                                                   {conj(a), std::conj(p)},
                                                   {sq_norm(a), std::norm(p)},
                                                   {chain, ((p + q) * r - p) / q}};
    for (const auto& [ours, theirs] : pairs) ASSERT_TRUE(agrees(ours, theirs)) << seed;
  }
}

TEST(ComplexTest, DivisionKeepsTheWholeRange) {
  for (const float unit : {0x1p-120F, 0x1p120F}) {
    EXPECT_EQ(FComplex(-2 * unit, 11 * unit) / FComplex(2 * unit, 4 * unit), FComplex(2, 1.5));
  }
}

TEST(ComplexTest, ComparesWithRealsOnEitherSide) {
  EXPECT_TRUE(FComplex(2) == 2 && 2 == FComplex(2));
  EXPECT_TRUE(FComplex(2, 1) != 2 && 2 != FComplex(2, 1) && FComplex(2, 1) != FComplex(2, -1));
}

TEST(ComplexTest, PartsAndMagnitudesTakeRealsToo) {
  const FComplex z(-3, 4);
  EXPECT_EQ(real(z), -3);
  EXPECT_EQ(imag(z), 4);
  EXPECT_EQ(abs1(z), 7);
  EXPECT_EQ(conj(-2.5), -2.5);
  EXPECT_EQ(imag(-2.5), 0);
  EXPECT_EQ(abs1(-2.5), 2.5);
  EXPECT_EQ(abs1(-2), 2);
}

TEST(ComplexTest, PrintsAsOneField) {
  std::ostringstream text;
  text << FComplex(1, -2) << ' ' << conj(DComplex(0.5)) << std::setw(7) << FComplex(-1, 2) << ' '
       << std::fixed << std::setprecision(1) << DComplex(1, 2);
  EXPECT_EQ(text.str(), "1-2i 0.5+0i  -1+2i 1.0+2.0i");
}

TEST(ComplexTest, FunctionsServeAsUserFunctions) {
  const skepu::Vector<FComplex> v{{1, 2}, {3, -1}};
  EXPECT_EQ(skepu::MapReduce(skepu::fn<mul<FComplex>>, skepu::fn<add<FComplex>>)(v, v),
            FComplex(5, -2));
  EXPECT_EQ(skepu::MapReduce(sq_norm<FComplex>, add<float>)(v), 15);
}

}  // namespace
}  // namespace complex_test
