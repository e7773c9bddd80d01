// A program in SkePU's style, with no mark. It is built with MARK, and a call on CUDA would throw
// if its function had been left on the host.
#include <skepu>

#include "shared.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

#define SQUARE(x) ((x) * (x))

using skepu::Vector;

namespace style {

float scaled(float x) { return 2 * x; }
int scaled(int x) { return 3 * x; }
float overloads(int i, float x) { return scaled(x) + static_cast<float>(scaled(i)); }

float inMacros(int x) { return static_cast<float>(SQUARE(std::sqrt(x)) + SQUARE(exp(x - x))); }

int rowTimesVector(const skepu::MatRow<int> row, skepu::Vec<int> x) {
  int sum = 0;
  for (size_t j = 0; j < row.cols; ++j) sum += row.data[j] * x(j);
  return sum;
}

int scatters(skepu::Index1D at, skepu::Vec<int> reversed) {
  return reversed(reversed.size - 1 - at.i) = static_cast<int>(at.i);
}

int median(skepu::Region1D<int> r) {
  std::array<int, 3> v = {r(-1), r(0), r(1)};
  if (v[1] < v[0]) std::swap(v[0], v[1]);
  const auto [low, high] = std::make_pair(v[0], v[1]);
  return std::min(std::clamp(v[2], low, high), std::numeric_limits<int>::max());
}

template <class T>
struct Shift {
  T amount;
  T operator()(T x) const { return x + offset(); }
  T offset() const { return limited(amount, T{5}); }
};

struct Geometry {
  static float lengthOf(Point p) { return p.length(); }
};

auto atNamespaceScope = skepu::Map([](int x, int y) {
  const auto twice = [](int z) { return 2 * z; };
  return std::max(twice(x), y);
});

class Solver {
 public:
  explicit Solver(Vector<int>& v) {
    skepu::Map([](int x) { return weighted(x) + 1; })(v, v);
  }
};

template <class T>
Vector<T> addAll(Vector<T> v, T first) {
  const T second = 10;
  skepu::Map([first](T x) { return x + first; })(v, v);
  const auto add = [&](T x) { return x + second; };
  return skepu::Map(add)(v, v);
}

int calls = 0;
int counted(int x) { return x + calls; }

struct Checking {
  int operator()(int x) const { return x < 0 ? throw std::domain_error("negative") : x; }
};

}  // namespace style

namespace support {
namespace {

using namespace style;

class MarkedTest : public BackendTest {
 protected:
  void SetUp() override {
    REQUIRE(BackendTest::SetUp());
    skepu::setGlobalBackendSpec(spec());
  }
  void TearDown() override { skepu::restoreDefaultGlobalBackendSpec(); }

  Vector<int> out = Vector<int>(3);
  Vector<float> floats = Vector<float>(3);
};
INSTANTIATE_FOR(wholeBackends(), MarkedTest);

TEST_P(MarkedTest, OverloadsMacrosAndTemplates) {
  const Vector<int> v{1, 4, 9};
  EXPECT_TRUE(holds(run(skepu::Map(overloads), floats, v, v), {5, 20, 45}));
  EXPECT_TRUE(holds(run(skepu::Map(&inMacros), floats, v), {2, 5, 10}));
  EXPECT_TRUE(holds(run(skepu::Map<1>(limited<int>), out, v, 5), {1, 4, 5}));
}

TEST_P(MarkedTest, FunctorsMembersAndOperators) {
  const Vector<Point> points{{3, 4}, {0, 2}, {5, 12}};
  EXPECT_TRUE(holds(run(skepu::Map(Shift<int>{7}), out, Vector<int>{1, 2, 3}), {6, 7, 8}));
  EXPECT_TRUE(holds(run(skepu::Map(Geometry::lengthOf), floats, points), {5, 2, 13}));
  EXPECT_EQ(run(skepu::Reduce(std::plus<Point>()), points).y, 18);
}

TEST_P(MarkedTest, ProxiesAreReadOrWritten) {
  Vector<int> x{1, 10, 100};
  run(skepu::Map(rowTimesVector), out, skepu::Matrix<int>(3, 3, 2), x);
  EXPECT_TRUE(holds(out, {222, 222, 222}));
  run(skepu::Map(scatters), out, x);
  EXPECT_TRUE(holds(x, {2, 1, 0}));
}

TEST_P(MarkedTest, StandardNamesAndConstantTablesOfASharedHeader) {
  EXPECT_TRUE(holds(run(skepu::MapOverlap(median), out, Vector<int>{1, 9, 2}), {1, 2, 2}));
  EXPECT_EQ(weightedSum(11), 0 + 2 + 8 + 3 + 8 + 20 + 6 + 14 + 32 + 9 + 18);
}

TEST_P(MarkedTest, LambdasWhereverTheyStand) {
  Vector<int> v{1, 2, 3};
  EXPECT_TRUE(holds(run(atNamespaceScope, out, v, Vector<int>(3, 3)), {3, 4, 6}));
  const Solver solver(v);
  EXPECT_TRUE(holds(addAll(v, 100), {113, 119, 114}));
}

TEST(LeftOnTheHostTest, MutableGlobalsAndExceptionsStillWork) {
  Vector<int> v{1, -9};
  calls = 2;
  EXPECT_TRUE(holds(skepu::Map(counted)(v, v), {3, -7}));
  EXPECT_THROW(skepu::Map(Checking())(v, v), std::domain_error);
}

}  // namespace
}  // namespace support
