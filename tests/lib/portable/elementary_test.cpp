// The elementary functions: their errors against MPFR, and their bits on every back end.
#include <mpfr.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include "lib/portable/calls.hpp"
#include "skepu/portable.hpp"
#include "skepu/runtime/devices.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support::portable {
namespace {

using skepu::Vector;

struct Subject {
  const char* name;
  Function function;
  double bound;
  bool isBinary;
  int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr);
  float (*ofFloats)(float, float);
  double (*ofDoubles)(double, double);

  float operator()(float x, float y) const { return ofFloats(x, y); }
  double operator()(double x, double y) const { return ofDoubles(x, y); }
};

#define SUBJECT(name, bound, isBinary, ...)                                              \
  {#name,                                                                                \
   Function::name,                                                                       \
   bound,                                                                                \
   isBinary,                                                                             \
   [](mpfr_ptr out, mpfr_srcptr x, [[maybe_unused]] mpfr_srcptr y) {                     \
     return mpfr_##name(out, __VA_ARGS__, MPFR_RNDN);                                    \
   },                                                                                    \
   [](float x, [[maybe_unused]] float y) { return skepu::portable::name(__VA_ARGS__); }, \
   [](double x, [[maybe_unused]] double y) { return skepu::portable::name(__VA_ARGS__); }},
#define UNARY(name, bound) SUBJECT(name, bound, false, x)
#define BINARY(name, bound) SUBJECT(name, bound, true, x, y)

const Subject kSubjects[] = {FOR_EACH_UNARY(UNARY) FOR_EACH_BINARY(BINARY)};

class Number {
 public:
  explicit Number(double value) {
    mpfr_init2(number_, 128);
    mpfr_set_d(number_, value, MPFR_RNDN);
  }
  Number(const Number&) = delete;
  Number& operator=(const Number&) = delete;
  ~Number() { mpfr_clear(number_); }

  mpfr_ptr get() { return number_; }

 private:
  mpfr_t number_;
};

/// In ULP. A NaN, an infinity and the sign of a zero must be exactly right.
template <class Real>
double errorAt(const Subject& subject, Real x, Real y) {
  using Limits = std::numeric_limits<Real>;
  const Real result = subject(x, y);
  Number exact(0);
  const bool isExact = subject.exact(exact.get(), Number(x).get(), Number(y).get()) == 0;
  const auto nearest = static_cast<Real>(mpfr_get_d(exact.get(), MPFR_RNDN));
  if (std::isnan(nearest)) return sameBits(result, Limits::quiet_NaN()) ? 0 : HUGE_VAL;
  if (std::isinf(nearest) || (isExact && mpfr_zero_p(exact.get())))
    return sameBits(result, nearest) ? 0 : HUGE_VAL;
  if (!std::isfinite(result) || std::signbit(result) != std::signbit(nearest)) return HUGE_VAL;
  const long exponent =
      std::fabs(nearest) < Limits::min() ? Limits::min_exponent : mpfr_get_exp(exact.get());
  mpfr_sub_d(exact.get(), exact.get(), result, MPFR_RNDN);
  mpfr_mul_2si(exact.get(), exact.get(), Limits::digits - exponent, MPFR_RNDN);
  return std::fabs(mpfr_get_d(exact.get(), MPFR_RNDN));
}

/// Special values, and those where a method changes or a result leaves the range; with both signs.
template <class Real>
std::vector<Real> landmarks() {
  using Limits = std::numeric_limits<Real>;
  const Real most = std::log(Limits::max()), least = std::log(Limits::denorm_min());
  std::vector<Real> values;
  for (const Real value : std::initializer_list<Real>{0,
                                                      0.5,
                                                      0.625,
                                                      1,
                                                      2,
                                                      3,
                                                      10,
                                                      27,
                                                      128,
                                                      150,
                                                      1024,
                                                      1075,
                                                      0x1p17,
                                                      0x1p40,
                                                      1 / Limits::epsilon(),
                                                      most,
                                                      most + std::numbers::ln2_v<Real>,
                                                      least,
                                                      std::sqrt(-least),
                                                      std::sqrt(Limits::max()),
                                                      Limits::epsilon() / 2,
                                                      Limits::min(),
                                                      Limits::infinity(),
                                                      Limits::quiet_NaN()}) {
    for (const Real near :
         {value, std::nextafter(value, Real{0}), std::nextafter(value, Limits::infinity())})
      values.insert(values.end(), {near, -near});
  }
  return values;
}

/// For each exponent, the significands that come nearest to a multiple of pi/2. They are the
/// denominators of a continued fraction.
template <class Real>
std::vector<Real> hardAngles() {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> angles;
  mpfr_t rest, whole;
  mpfr_inits2(1400, rest, whole, nullptr);
  for (int shift = 1 - Limits::digits; shift <= Limits::max_exponent - Limits::digits; ++shift) {
    mpfr_const_pi(rest, MPFR_RNDN);
    mpfr_ui_div(rest, 2, rest, MPFR_RNDN);
    mpfr_mul_2si(rest, rest, shift, MPFR_RNDN);
    long double before = 0, denominator = 0, next = 1;
    while (next < std::ldexp(1.0L, Limits::digits)) {
      before = std::exchange(denominator, next);
      mpfr_frac(rest, rest, MPFR_RNDN);
      mpfr_ui_div(rest, 1, rest, MPFR_RNDN);
      mpfr_floor(whole, rest);
      next = mpfr_get_ld(whole, MPFR_RNDN) * denominator + before;
    }
    angles.push_back(std::ldexp(static_cast<Real>(denominator), shift));
  }
  mpfr_clears(rest, whole, nullptr);
  return angles;
}

/// In turn: any bits; small numbers; the range of `exp`; near 1; whole numbers; many magnitudes.
template <class Real>
Real sample(std::mt19937_64& random, std::size_t kind) {
  const double unit = std::uniform_real_distribution(-1.0, 1.0)(random);
  const double kinds[] = {2 * unit, unit * std::log(std::numeric_limits<Real>::max()) * 1.06,
                          1 + unit / (1 << random() % 24), std::round(40 * unit),
                          std::ldexp(unit, static_cast<int>(random() % 60) - 15)};
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  return kind % 6 == 5 ? std::bit_cast<Real>(static_cast<Bits>(random()))
                       : static_cast<Real>(kinds[kind % 6]);
}

template <class Real>
struct Arguments {
  Arguments(const Subject& subject, std::size_t samples) {
    static const std::vector<Real> marks = landmarks<Real>(), angles = hardAngles<Real>();
    x = subject.isBinary ? tabulate(marks.size() * marks.size(),
                                    [](std::size_t i) { return marks[i / marks.size()]; })
                         : marks;
    y = tabulate(x.size(), [](std::size_t i) { return marks[i % marks.size()]; });
    x.insert(x.end(), angles.begin(), angles.end());
    y.resize(x.size(), 1);
    // Runs of one kind fill whole vectors, and their ends share a vector with another kind.
    std::mt19937_64 random(static_cast<unsigned>(subject.function));
    for (std::size_t i = 0; i < samples; ++i) {
      x.push_back(sample<Real>(random, i / 37));
      y.push_back(sample<Real>(random, i));
      // Exponents that take the power anywhere in the range.
      if (subject.function == Function::pow && i % 6 == 1)
        y.back() /= std::log(std::fabs(x.back()));
    }
  }

  std::vector<Real> x, y;
};

template <class Real>
void checkErrors(std::size_t samples) {
  for (const Subject& subject : kSubjects) {
    const Arguments<Real> at(subject, samples);
    const auto errors =
        tabulate(at.x.size(), [&](std::size_t i) { return errorAt(subject, at.x[i], at.y[i]); });
    const auto worst = static_cast<std::size_t>(std::ranges::max_element(errors) - errors.begin());
    EXPECT_LT(errors[worst], subject.bound)
        << subject.name << " at " << std::hexfloat << at.x[worst] << ", " << at.y[worst];
    std::printf("%s of %zu bytes: %.2f ULP\n", subject.name, sizeof(Real), errors[worst]);
  }
}

TEST(AccuracyTest, Floats) { checkErrors<float>(12'000); }
TEST(AccuracyTest, Doubles) { checkErrors<double>(12'000); }

TEST(AccuracyTest, LargeSamples) {
  REQUIRE(needLargeRun());
  checkErrors<float>(500'000);
  checkErrors<double>(500'000);
}

TEST(AccuracyTest, HardAnglesIncludeTheHardestThatIsKnown) {
  EXPECT_GT(std::ranges::count(hardAngles<double>(), std::ldexp(6381956970095103.0, 797)), 0);
}

template <class Real>
void checkExactResults() {
  namespace portable = skepu::portable;
  for (int n = 0; n <= 10; ++n) {
    const auto whole = static_cast<Real>(n), power = static_cast<Real>(std::pow(10.0, n));
    EXPECT_EQ(portable::pow(Real{10}, whole), power);
    EXPECT_EQ(portable::log10(power), whole);
    EXPECT_EQ(portable::exp2(whole), static_cast<Real>(1 << n));
    EXPECT_EQ(portable::log2(static_cast<Real>(1 << n)), whole);
  }
  for (int n = -200; n <= 200; ++n) {
    const auto whole = static_cast<Real>(n);
    EXPECT_EQ(portable::pow(whole, Real{3}), whole * whole * whole);
    EXPECT_EQ(portable::cbrt(whole * whole * whole), whole);
    EXPECT_EQ(portable::hypot(3 * whole, 4 * whole), 5 * std::fabs(whole));
  }
  EXPECT_EQ(portable::exp(Real{0}), 1);
  EXPECT_EQ(portable::cos(Real{0}), 1);
  EXPECT_EQ(portable::acos(Real{-1}), std::numbers::pi_v<Real>);
}

TEST(AccuracyTest, WholeResultsAreExact) {
  checkExactResults<float>();
  checkExactResults<double>();
}

TEST(AccuracyTest, NoFunctionSetsErrno) {
  for (const Subject& subject : kSubjects) {
    const Arguments<double> at(subject, 0);
    errno = 0;
    for (std::size_t i = 0; i < at.x.size(); ++i) subject(at.x[i], at.y[i]);
    EXPECT_EQ(errno, 0) << subject.name;
  }
}

class ElementaryTest : public BackendTest {
 protected:
  template <class Real>
  static void checkBits() {
    for (const Subject& subject : kSubjects) {
      const Arguments<Real> at(subject, 10'007);
      Vector<Real> out(at.x.size());
      apply(subject.function, spec(), out, Vector<Real>(at.x), Vector<Real>(at.y));
      EXPECT_TRUE(holds(
          out, tabulate(out.size(), [&](std::size_t i) { return subject(at.x[i], at.y[i]); })))
          << subject.name;
    }
  }
};
INSTANTIATE_FOR(wholeBackends(), ElementaryTest);

TEST_P(ElementaryTest, FloatsHaveTheBitsOfAPlainLoop) { checkBits<float>(); }
TEST_P(ElementaryTest, DoublesHaveTheBitsOfAPlainLoop) { checkBits<double>(); }

/// Calls `visit(subject, x)` with all 2^32 floats, in pieces, for each function of one argument.
template <class Visit>
void forAllFloats(const skepu::BackendSpec& spec, const Visit& visit) {
  Vector<float> x(std::size_t{1} << 26);
  for (std::uint64_t first = 0; first >> 32 == 0; first += x.size()) {
    countUp(spec, x, static_cast<std::uint32_t>(first));
    for (const Subject& subject : kSubjects) {
      if (!subject.isBinary) visit(subject, x);
    }
  }
}

skepu::BackendSpec quickest() {
  const bool hasGpu = !skepu::devices().empty() && !skepu::devices().front().emulated;
  return hasGpu ? kCuda : skepu::Backend::isTypeAvailable(kOpenMP) ? kOpenMP : kCpu;
}

TEST(ExhaustiveTest, EveryFloatIsWithinItsBound) {
  REQUIRE(needLargeRun());
  Vector<float> out(std::size_t{1} << 26);
  std::vector<double> errors(std::size(kSubjects));
  forAllFloats(quickest(), [&](const Subject& subject, const Vector<float>& x) {
    apply(subject.function, quickest(), out, x, x);
    double& error = errors[static_cast<std::size_t>(subject.function)];
    error = std::max(error, largestError(subject.function, quickest(), x, out));
  });
  for (const Subject& subject : kSubjects) {
    if (subject.isBinary) continue;
    const double error = errors[static_cast<std::size_t>(subject.function)];
    EXPECT_LT(error, subject.bound) << subject.name;
    std::printf("%s of every float: %.3f ULP\n", subject.name, error);
  }
}

TEST_F(GpuTest, EveryFloatGivesTheHostsBits) {
  REQUIRE(needLargeRun());
  REQUIRE(needBackend(kOpenMP));
  Vector<float> onHost(std::size_t{1} << 26), onGpu(onHost.size());
  forAllFloats(kOpenMP, [&](const Subject& subject, const Vector<float>& x) {
    apply(subject.function, kCuda, onGpu, x, x);
    apply(subject.function, kOpenMP, onHost, x, x);
    EXPECT_EQ(hashOf(kCuda, onGpu), hashOf(kOpenMP, onHost)) << subject.name << " from " << x(0);
  });
}

}  // namespace
}  // namespace support::portable
