// Setting up rotations, which happens on the host.
#include "skepu/lib/blas/rotations.hpp"

#include <cmath>

#include "lib/blas/problem.hpp"

#if SKEPU_TEST_HAS_OPENBLAS
#include <cblas.h>
#endif

namespace blas_test {
namespace {

constexpr double kCoordinates[] = {0, 1, -1, 0.3, -7, 4e5, -2e-6};

TEST(BlasRotationsTest, RotgNeitherOverflowsNorUnderflows) {
  for (const float unit : {0x1p-140F, 1.F, 0x1p125F}) {
    float a = 3 * unit, b = -4 * unit, c, s;
    blas::rotg(&a, &b, &c, &s);
    EXPECT_EQ(a, -5 * unit);
    EXPECT_FLOAT_EQ(c, -0.6F);
    EXPECT_FLOAT_EQ(s, 0.8F);
    EXPECT_FLOAT_EQ(b, 1 / c);
  }
}

TEST(BlasRotationsTest, RotmgClearsTheSecondCoordinateAndKeepsTheWeightedLength) {
  for (const double d1 : {1e-30, 0.5, 3e20}) {
    for (const double d2 : {1e-20, 2., 5e30}) {
      for (const double x : kCoordinates) {
        for (const double y : kCoordinates) {
          SCOPED_TRACE(testing::Message() << d1 << ' ' << d2 << ' ' << x << ' ' << y);
          // The point, and a second one that only a rotation keeps at its length.
          Problem<double> turn{{Routine::Rotm, 2}, {x, 2}, {y, 3}};
          double e1 = d1, e2 = d2, turned = x;
          blas::rotmg(&e1, &e2, &turned, y, turn.param);
          perform(turn);
          const double square = d1 * x * x + d2 * y * y;
          const double other = d1 * 4 + d2 * 9;
          EXPECT_NEAR(turn.x(0), turned, 1e-14 * std::fabs(turned));
          EXPECT_NEAR(e1 * turned * turned, square, 1e-14 * square);
          EXPECT_LE(e2 * turn.y(0) * turn.y(0), 1e-28 * square);
          EXPECT_NEAR(e1 * turn.x(1) * turn.x(1) + e2 * turn.y(1) * turn.y(1), other,
                      1e-14 * other);
          if (y == 0) continue;
          EXPECT_LT(std::fabs(std::log2(e1)), 24);
          EXPECT_LT(std::fabs(std::log2(e2)), 24);
        }
      }
    }
  }
}

TEST(BlasRotationsTest, RotmgEndsForAnInfiniteWeight) {
  float d1 = INFINITY, d2 = 1, x = 1, param[5] = {};
  blas::rotmg(&d1, &d2, &x, 1, param);
  EXPECT_EQ(d1, INFINITY);
}

TEST(BlasRotationsTest, SettingUpAgreesWithOpenBlas) {
  REQUIRE(needOpenBlas());
#if SKEPU_TEST_HAS_OPENBLAS
  const auto expectSame = [](std::span<const double> ours, std::span<const double> theirs) {
    for (std::size_t i = 0; i < ours.size(); ++i) {
      EXPECT_NEAR(ours[i], theirs[i], 1e-14 * std::fabs(theirs[i])) << "value " << i;
    }
  };
  for (const double x : kCoordinates) {
    for (const double y : kCoordinates) {
      SCOPED_TRACE(testing::Message() << x << ' ' << y);
      double ours[4] = {x, y}, theirs[4] = {x, y};
      blas::rotg(ours, ours + 1, ours + 2, ours + 3);
      cblas_drotg(theirs, theirs + 1, theirs + 2, theirs + 3);
      expectSame(ours, theirs);
      if (x == 0 || y == 0) continue;  // There, versions of BLAS choose different rotations.
      for (const auto& [d1, d2] : {std::pair{0.5, 3.}, {-1., 2.}, {2., -0.25}}) {
        double mine[8] = {d1, d2, x}, other[8] = {d1, d2, x};
        blas::rotmg(mine, mine + 1, mine + 2, y, mine + 3);
        cblas_drotmg(other, other + 1, other + 2, y, other + 3);
        expectSame(mine, other);
      }
    }
  }
#endif
}

}  // namespace
}  // namespace blas_test
