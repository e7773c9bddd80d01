// The names that stand in for the standard library's give its results, on every back end.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "skepu/portable.hpp"
#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

// The same statements, for `space` std and skepu::portable.

#define EXACT_RESULTS(space)                                                                       \
  using Limits = space::numeric_limits<double>;                                                    \
  double first = a, second = b, whole = 0;                                                         \
  space::swap(first, second);                                                                      \
  int exponent = 0;                                                                                \
  space::array<double, 3> triple{a, b, 1}, other{};                                                \
  other.fill(a);                                                                                   \
  triple.swap(other);                                                                              \
  double total = 0;                                                                                \
  for (const double value : other) total += value;                                                 \
  const auto [x, y, z] = other;                                                                    \
  const auto pair = space::make_pair(a, 1);                                                        \
  const space::pair<double, long> wider = pair, rival{b, 2};                                       \
  const auto [head, tail] = rival;                                                                 \
  const auto byMagnitude = [](double u, double v) { return u * u < v * v; };                       \
  const int truths = (triple < other) + 2 * (triple == other) + 4 * (triple >= other) +            \
                     8 * (wider < rival) + 16 * (wider != rival) + 32 * (wider > rival) +          \
                     64 * space::signbit(a) + 128 * space::isfinite(a / b) +                       \
                     256 * space::isinf(a / b) + 512 * space::isnan(a / b) +                       \
                     1024 * space::abs(-3);                                                        \
  return {                                                                                         \
    space::min(a, b), space::max(a, b), space::min(a, b, byMagnitude), space::max({a, b, 1.0}),    \
        space::min({a, b, 1.0}), space::clamp(a, -1.0, 2.0), space::lerp(a, b, 0.3),               \
        space::lerp(a, b, 1.0), space::lerp(a, b, 1.5), first - 2 * second,                        \
        total + triple.back() + other.front() + space::get<1>(other), x - y *z,                    \
        head *static_cast<double>(tail), static_cast<double>(truths), Limits::max(),               \
        Limits::lowest(), Limits::epsilon(), Limits::infinity(), Limits::denorm_min(),             \
        Limits::digits + space::numeric_limits<short>::min(), space::sqrt(space::abs(a)),          \
        space::floor(a), space::ceil(a), space::trunc(a), space::round(a), space::rint(a),         \
        space::nearbyint(a), space::copysign(a, b), space::fmod(a, 0.3), space::remainder(a, 0.3), \
        space::fdim(a, b), space::nextafter(a, b), space::fmin(a, b + 0.125),                      \
        space::fmax(a, b + 0.125), space::fma(a, b, 1), space::ldexp(a, -1070),                    \
        space::frexp(a, &exponent), static_cast<double>(exponent), space::modf(a, &whole), whole   \
  }

#define COMPLEX_RESULTS(space)                                                                 \
  const space::complex<double> z(a, b), w(0.5, -a / 4);                                        \
  const space::complex<double> all[] = {+z * w - 2.0 / w,                                      \
                                        space::conj(z),                                        \
                                        {space::abs(z), space::arg(z)},                        \
                                        {space::norm(z), space::real(z) + 2 * space::imag(z)}, \
                                        space::polar(2.0, a),                                  \
                                        space::sqrt(z),                                        \
                                        space::sqrt(z * 1e307),                                \
                                        space::exp(z),                                         \
                                        space::log(w),                                         \
                                        space::log10(w),                                       \
                                        space::pow(z, w),                                      \
                                        space::pow(z, 2.5),                                    \
                                        space::pow(3.0, z),                                    \
                                        space::sin(z),                                         \
                                        space::cos(z),                                         \
                                        space::tan(z),                                         \
                                        space::sinh(z),                                        \
                                        space::cosh(z),                                        \
                                        space::tanh(z),                                        \
                                        space::tanh(w * 1e3)};                                 \
  Results results{};                                                                           \
  for (int i = 0; i < 20; ++i) {                                                               \
    results[2 * i] = all[i].real();                                                            \
    results[2 * i + 1] = all[i].imag();                                                        \
  }                                                                                            \
  return results

namespace support {
namespace standard {

using Results = skepu::portable::array<double, 40>;

SKEPU_FUNCTION Results ourExact(double a, double b) { EXACT_RESULTS(skepu::portable); }
Results theirExact(double a, double b) { EXACT_RESULTS(std); }
SKEPU_FUNCTION Results ourComplex(double a, double b) { COMPLEX_RESULTS(skepu::portable); }
Results theirComplex(double a, double b) { COMPLEX_RESULTS(std); }

}  // namespace standard

namespace {

static_assert(std::is_same_v<decltype(skepu::portable::exp(1.F)), float>);
static_assert(std::is_same_v<decltype(skepu::portable::exp(1)), double>);
static_assert(std::is_same_v<decltype(skepu::portable::pow(1.F, 2)), double>);
static_assert(std::is_same_v<decltype(skepu::portable::abs(-1L)), long>);
static_assert(std::is_trivially_copyable_v<skepu::portable::pair<int, float>>);

class StandardNamesTest : public BackendTest {
 protected:
  /// Calls `check(a, b, results)` for all pairs of some numbers.
  template <auto Function, class Check>
  static void forPairs(const Check& check) {
    std::vector<double> numbers = randomValues<double>(20);
    numbers.insert(numbers.end(), {0.0, -0.0, 1, -1, 0.5, 2.5, -4});
    const std::size_t n = numbers.size();
    const auto a = tabulate(n * n, [&](std::size_t i) { return numbers[i / n]; });
    const auto b = tabulate(n * n, [&](std::size_t i) { return numbers[i % n]; });
    skepu::Vector<standard::Results> out(n * n);
    run(skepu::Map(skepu::fn<Function>), out, skepu::Vector<double>(a), skepu::Vector<double>(b));
    for (std::size_t i = 0; i < out.size() && !HasFailure(); ++i) {
      SCOPED_TRACE(testing::Message() << a[i] << ", " << b[i]);
      check(a[i], b[i], out(i));
    }
  }
};
INSTANTIATE_FOR(wholeBackends(), StandardNamesTest);

TEST_P(StandardNamesTest, ExactOnesGiveTheSameBits) {
  forPairs<standard::ourExact>([](double a, double b, const standard::Results& ours) {
    EXPECT_TRUE(sameElements<double>(ours, standard::theirExact(a, b)));
  });
}

TEST_P(StandardNamesTest, ComplexFunctionsAreNearAndTheSameEverywhere) {
  forPairs<standard::ourComplex>([](double a, double b, const standard::Results& ours) {
    EXPECT_TRUE(sameElements<double>(ours, standard::ourComplex(a, b)));
#if SKEPU_DETAIL_CLANG_CUDA
    // Clang's <complex> for CUDA ignores the sign of a zero, and so takes the wrong side of a cut.
    if (b == 0 && std::signbit(b)) return;
#endif
    const standard::Results theirs = standard::theirComplex(a, b);
    for (std::size_t i = 0; i < ours.size(); i += 2) {
      EXPECT_LE(std::hypot(ours[i] - theirs[i], ours[i + 1] - theirs[i + 1]),
                1e-14 * std::hypot(theirs[i], theirs[i + 1]))
          << "result " << i / 2;
    }
  });
}

TEST(ComplexFunctionsTest, EachPartIsRightNearTheEndsOfTheRange) {
  namespace portable = skepu::portable;
  const auto expectNear = [](portable::complex<float> ours, std::complex<double> exact) {
    EXPECT_FLOAT_EQ(ours.real(), static_cast<float>(exact.real()));
    EXPECT_FLOAT_EQ(ours.imag(), static_cast<float>(exact.imag()));
  };
  for (const auto& [re, im] : {std::pair{100.F, 0.F},
                               {0.F, -100.F},
                               {89.F, 0.8F},
                               {-89.5F, 0.8F},
                               {10.F, 1.F},
                               {1.F, 1e-5F},
                               {3e38F, 3e38F}}) {
    SCOPED_TRACE(testing::Message() << re << ", " << im);
    const portable::complex<float> z(re, im);
    const std::complex<double> exact(re, im);
    expectNear(portable::exp(z), std::exp(exact));
    expectNear(portable::log(z), std::log(exact));
    expectNear(portable::sin(z), std::sin(exact));
    expectNear(portable::cosh(z), std::cosh(exact));
    expectNear(portable::tanh(z), std::tanh(exact));
  }
  const portable::complex<float> zero;
  expectNear(portable::pow(zero, -1.F), HUGE_VAL);
  expectNear(portable::pow(zero, portable::complex<float>(-1)), HUGE_VAL);
}

TEST(PairsAndArraysTest, StandardAlgorithmsSortThem) {
  using Entry = skepu::portable::pair<int, skepu::portable::array<int, 2>>;
  const Entry low{1, {5, 6}}, middle{1, {5, 7}}, high{2, {0, 0}};
  std::vector entries{high, low, middle};
  std::sort(entries.begin(), entries.end());
  EXPECT_EQ(entries, (std::vector{low, middle, high}));
  std::iter_swap(&entries[0].second, &entries[2].second);
  EXPECT_EQ(entries[2].second, low.second);
}

TEST(ExactFunctionsTest, FminAndFmaxOrderZerosAndIgnoreANan) {
  for (const auto& [a, b] : {std::pair{0.0, -0.0}, {-0.0, 0.0}}) {
    EXPECT_TRUE(sameBits(skepu::portable::fmin(a, b), -0.0));
    EXPECT_TRUE(sameBits(skepu::portable::fmax(a, b), 0.0));
  }
  EXPECT_EQ(skepu::portable::fmin(NAN, 2.F), 2);
  EXPECT_EQ(skepu::portable::fmax(2.F, NAN), 2);
}

}  // namespace
}  // namespace support
