// The forms of a MapReduce call.
#include <cstdint>
#include <functional>
#include <tuple>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

using skepu::Matrix;
using skepu::Vector;

class MapReduceTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), MapReduceTest);

auto makeDot() { return skepu::MapReduce(std::multiplies<float>(), std::plus<float>()); }

TEST_P(MapReduceTest, DotProductHasTheReferenceBits) {
  for (const std::size_t n : kSizes) {
    const auto a = randomValues<float>(n + 3, 1), b = randomValues<float>(n + 5, 2);
    const Vector<float> x(a), y(b);
    for (const std::size_t offset : {0, 1, 3}) {
      const auto products = tabulate(n, [&](std::size_t i) { return a[i + offset] * b[i + 2]; });
      const auto first = x.begin() + by(offset);
      EXPECT_TRUE(sameBits(run(makeDot(), first, first + by(n), y.begin() + 2),
                           n == 0 ? 0.f : referenceFold<float>(products.data(), n)))
          << n << " elements from " << offset;
    }
  }
}

TEST_P(MapReduceTest, FirstInputGivesTheLength) {
  const Vector<float> x{1, 2, 3}, y{10, 20, 30, 40};
  EXPECT_EQ(run(makeDot(), x, y), 140.f);
  EXPECT_EQ(run(makeDot(), x.begin() + 1, y), 80.f);
  EXPECT_EQ(run(makeDot().setStartValue(1000), x, y), 1140.f);
}

TEST_P(MapReduceTest, StridesFollowTheRulesOfMap) {
  for (const std::size_t n : {1, 33, 1025, 70'001}) {
    const auto a = randomValues<float>(2 * n - 1, 1), b = randomValues<float>(3 * n - 2, 2);
    const Vector<float> x(a), y(b);
    const auto products = tabulate(n, [&](std::size_t e) { return a[2 * e] * b[3 * (n - 1 - e)]; });
    EXPECT_TRUE(
        sameBits(run(makeDot().setStride(2, -3), x, y), referenceFold<float>(products.data(), n)));
  }
}

SKEPU_FUNCTION Affine compose(Affine f, Affine g) { return {f.a * g.a, g.a * f.b + g.b}; }

/// A map that depends on each coordinate, and on which is which.
SKEPU_FUNCTION Affine mapOf(std::size_t i, std::size_t j, std::size_t k, std::size_t l) {
  return {static_cast<std::uint32_t>(2 * (i + 3 * j + 5 * k + 7 * l) + 3),
          static_cast<std::uint32_t>(i * 1'000'003 + j * 10'007 + k * 101 + l)};
}

SKEPU_FUNCTION Affine at1(skepu::Index1D x) { return mapOf(x.i, 0, 0, 0); }
SKEPU_FUNCTION Affine at2(skepu::Index2D x) { return mapOf(x.row, x.col, 0, 0); }
SKEPU_FUNCTION Affine at3(skepu::Index3D x) { return mapOf(x.i, x.j, x.k, 0); }
SKEPU_FUNCTION Affine at4(const skepu::Index4D& x) { return mapOf(x.i, x.j, x.k, x.l); }

Affine walkRowMajor(std::size_t ni, std::size_t nj, std::size_t nk, std::size_t nl) {
  Affine total{3, 4};
  for (std::size_t i = 0; i < ni; ++i) {
    for (std::size_t j = 0; j < nj; ++j) {
      for (std::size_t k = 0; k < nk; ++k) {
        for (std::size_t l = 0; l < nl; ++l) total = referenceOperator(total, mapOf(i, j, k, l));
      }
    }
  }
  return total;
}

TEST_P(MapReduceTest, DefaultSizeIsWalkedRowMajorInTheDimensionsOfTheIndex) {
  auto one = skepu::MapReduce(skepu::fn<at1>, skepu::fn<compose>).setStartValue({3, 4});
  auto two = skepu::MapReduce(skepu::fn<at2>, skepu::fn<compose>).setStartValue({3, 4});
  auto three = skepu::MapReduce(skepu::fn<at3>, skepu::fn<compose>).setStartValue({3, 4});
  auto four = skepu::MapReduce(skepu::fn<at4>, skepu::fn<compose>).setStartValue({3, 4});
  EXPECT_TRUE(sameBits(run(one.setDefaultSize(0)), Affine{3, 4}));

  constexpr std::size_t kExtents[][4] = {{1, 1, 1, 1},   {2, 3, 4, 5},    {3, 0, 2, 2},
                                         {33, 1, 31, 1}, {1025, 3, 1, 7}, {5, 129, 33, 17}};
  for (const auto& e : kExtents) {
    const auto sized = [&](auto& skeleton) {
      return run(skeleton.setDefaultSize(e[0], e[1], e[2], e[3]));
    };
    EXPECT_TRUE(sameBits(sized(one), walkRowMajor(e[0], 1, 1, 1)));
    EXPECT_TRUE(sameBits(sized(two), walkRowMajor(e[0], e[1], 1, 1)));
    EXPECT_TRUE(sameBits(sized(three), walkRowMajor(e[0], e[1], e[2], 1)));
    EXPECT_TRUE(sameBits(sized(four), walkRowMajor(e[0], e[1], e[2], e[3])));
  }
}

SKEPU_FUNCTION int weigh(skepu::Index2D index, int x, const skepu::Vec<int>& weights, int bias) {
  return x * weights(index.col) + static_cast<int>(index.row) + bias;
}

TEST_P(MapReduceTest, TakesAnIndexProxiesAndUniformsAndFoldsInTheOperatorsType) {
  constexpr std::size_t kRows = 257, kCols = 131;
  constexpr int kBias = 1'000'000'000;  // The sum overflows the function's own type.
  const auto bytes = randomValues<std::uint8_t>(kRows * kCols);
  const auto weights = randomValues<int>(kCols);
  const Matrix<std::uint8_t> image(kRows, kCols, bytes);
  const Vector<int> proxied(weights);
  auto weighted = skepu::MapReduce(skepu::fn<weigh>, std::plus<std::int64_t>());
  for (const std::size_t first : {0, 1, 200}) {
    std::int64_t expected = 0;
    for (std::size_t i = first; i < bytes.size(); ++i) {
      expected += bytes[i] * weights[i % kCols] + static_cast<int>(i / kCols) + kBias;
    }
    EXPECT_EQ(run(weighted, image.begin() + by(first), image.end(), proxied, kBias), expected);
  }
}

SKEPU_FUNCTION skepu::multiple<double, int> valueAndSign(double x) { return skepu::ret(x, x > 0); }

TEST_P(MapReduceTest, SeveralResultsAreFoldedApart) {
  auto moments = skepu::MapReduce(skepu::fn<valueAndSign>, std::plus<double>());
  for (const std::size_t n : kSizes) {
    const auto values = randomValues<double>(n);
    double positive = 0;
    for (const double x : values) positive += x > 0 ? 1 : 0;
    const std::tuple<double, double> result = run(moments, Vector<double>(values));
    EXPECT_EQ(std::get<0>(result), n == 0 ? 0 : referenceFold<double>(values.data(), n));
    EXPECT_EQ(std::get<1>(result), positive);
  }
  EXPECT_EQ(run(moments.setStartValue(std::tuple(10., 20)), Vector<double>{1, -3}),
            std::tuple(8., 21.));
  EXPECT_EQ(run(moments.setStartValue(skepu::ret(1, 2)), Vector<double>{}), std::tuple(1., 2.));
}

struct Candidate {
  std::uint32_t value;
  std::uint32_t index;
};

SKEPU_FUNCTION Candidate candidate(skepu::Index1D index, std::uint32_t value) {
  return {value, static_cast<std::uint32_t>(index.i)};
}

struct Prefer {
  bool largest;
  SKEPU_FUNCTION Candidate operator()(Candidate a, Candidate b) const {
    return (largest ? b.value > a.value : b.value < a.value) ? b : a;
  }
};

TEST_P(MapReduceTest, TiesGoToTheFirstIndex) {
  auto argmin = skepu::MapReduce(skepu::fn<candidate>, Prefer{false});
  auto argmax = skepu::MapReduce(skepu::fn<candidate>, Prefer{true});
  EXPECT_EQ(run(argmin, Vector<std::uint32_t>{5, 2, 2, 7}).index, 1u);
  EXPECT_EQ(run(argmax, Vector<std::uint32_t>(1000)).index, 0u);
}

struct Wrapped {
  SKEPU_FUNCTION explicit Wrapped(int v) : value(v) {}
  int value;
};

SKEPU_FUNCTION Wrapped wrap(int x) { return Wrapped(x); }
SKEPU_FUNCTION Wrapped addWrapped(Wrapped a, Wrapped b) { return Wrapped(a.value + b.value); }

TEST_P(MapReduceTest, ResultNeedsNoDefaultConstructor) {
  auto sum = skepu::MapReduce(skepu::fn<wrap>, skepu::fn<addWrapped>);
  EXPECT_EQ(run(sum, Vector<int>(countingFrom(1, 100))).value, 5050);
  EXPECT_ERROR(skepu::ShapeError, run(sum, Vector<int>()), "nothing to fold", "setStartValue");
  EXPECT_EQ(run(sum.setStartValue(Wrapped(7)), Vector<int>()).value, 7);

  Vector<Wrapped> wrapped(3, Wrapped(0));
  run(skepu::Map(skepu::fn<wrap>), wrapped, Vector<int>{4, 5, 6});
  EXPECT_TRUE(holds(wrapped, {Wrapped(4), Wrapped(5), Wrapped(6)}));
}

}  // namespace
}  // namespace support
