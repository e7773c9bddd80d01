// Generic functions, parameters of type T&, and elements that have their own copy constructor.
#include <cstdint>
#include <functional>
#include <numeric>
#include <sstream>
#include <vector>

#include "skepu/algorithms.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/values.hpp"

namespace support::generic {

/// As Eigen's small vectors are. Only `Declared` says that its bytes may be copied.
template <bool IsDeclared>
struct OwnCopy {
  float x, y;
  SKEPU_FUNCTION OwnCopy() {}  // NOLINT(modernize-use-equals-default)
  SKEPU_FUNCTION OwnCopy(float first, float second) : x(first), y(second) {}
  // NOLINTNEXTLINE(modernize-use-equals-default)
  SKEPU_FUNCTION OwnCopy(const OwnCopy& other) : x(other.x), y(other.y) {}
  OwnCopy& operator=(const OwnCopy&) = default;
  SKEPU_FUNCTION OwnCopy operator+(const OwnCopy& other) const {
    return {x + other.x, y + other.y};
  }
  bool operator==(const OwnCopy&) const = default;
};
using Declared = OwnCopy<true>;

}  // namespace support::generic

template <>
struct skepu::is_bitwise_copyable<support::generic::Declared> : std::true_type {};

namespace support::generic {

using skepu::BackendSpec;
using skepu::Vector;

constexpr std::size_t kCount = 4099;

Vector<double> lookUp(const BackendSpec& spec, const Vector<int>& in, const Vector<float>& table) {
  Vector<double> out(in.size(), -1.);
  auto map = skepu::Map<1>(SKEPU_LAMBDA((skepu::Index1D at, auto x, auto all, auto scale) {
    const auto half = x / 2;
    return scale * all(at.i % all.size) + half;
  }));
  runOn(spec, map, out.begin(), out.end() - 1, in, table, 0.5);
  return out;
}

struct Scaler {
  int factor;

  Vector<int> scale(const BackendSpec& spec, Vector<int> v) {
    auto map = skepu::Map(SKEPU_CLASS_LAMBDA((int x) { return factor * x; }));
    factor = 0;
    return runOn(spec, map, v, v);
  }
};

namespace {

class GenericTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), GenericTest);

class HostGenericTest : public BackendTest {};
INSTANTIATE_FOR(hostBackends(), HostGenericTest);

struct Odd {
  template <class T>
  SKEPU_FUNCTION bool operator()(T x) const {
    return x % 2 != 0;
  }
};

TEST_P(GenericTest, LambdaTakesAnIndexElementsAProxyAndAUniform) {
  EXPECT_TRUE(holds(lookUp(spec(), {1, 3, 5, 7}, {1, 3}), {0.5, 2.5, 2.5, -1}));
}

TEST_P(GenericTest, OneInstanceFoldsEachTypeAndPromotesSmallIntegers) {
  auto sum = skepu::Reduce(std::plus<>()).setBackend(spec()).setStartValue(2);
  EXPECT_EQ(sum(Vector<std::uint8_t>(kCount, 200)), 2 + 200 * int{kCount});
  EXPECT_EQ(sum(skepu::Map(std::minus<>()).lazy(Vector<double>{0.75}, Vector<int>{1})), 1.75);
  EXPECT_EQ(sum.lastBackend().getType() == kCpu,
            spec().getType() == kCpu || GetParam().type == kAuto);
  EXPECT_ERROR(skepu::ShapeError, sum.setStartValue(0.5)(Vector<std::uint8_t>(1)), "0.5",
               "<double>");
}

TEST_P(GenericTest, MapReduceFoldsVectorsAndMultipliesAMatrix) {
  auto dot = skepu::MapReduce(std::multiplies<>(), std::plus<>());
  const Vector<float> x{0.5, 2};
  EXPECT_EQ(run(dot, Vector<int>{3, 4}, x), 9.5F);
  EXPECT_TRUE(holds(run(dot, Vector<float>(3), skepu::Matrix<int>(3, 2, 3), x), {7.5, 7.5, 7.5}));
}

TEST_P(HostGenericTest, EverySkeletonWhoseOperandsSettleTheTypesTakesOne) {
  using skepu::hostOnly;
  const auto plus = hostOnly(std::plus<>());
  const Vector<int> v{3, 1, 4, 1};
  Vector<int> out(4), keys;
  EXPECT_TRUE(
      holds(run(skepu::Scan(plus).setScanMode(skepu::ScanMode::Exclusive), out, v), {0, 3, 4, 8}));
  EXPECT_TRUE(holds(run(skepu::MapPairsReduce(plus, plus), out, v, v), {21, 13, 25, 13}));
  EXPECT_TRUE(holds(run(skepu::MapPairs(plus), skepu::Matrix<int>(1, 2), v, v), {6, 4}));
  EXPECT_TRUE(holds(run(skepu::Histogram(hostOnly(Odd())), Vector<int>(2), v), {1, 3}));
  EXPECT_TRUE(holds(run(skepu::Filter(hostOnly(Odd())), out, v), {3, 1, 1}));
  EXPECT_TRUE(holds(run(skepu::ReduceByKey(plus), keys, Vector<int>(), out, v), {3, 5}));
  EXPECT_TRUE(holds(run(skepu::Sort(hostOnly(std::greater<>())), Vector<int>(v)), {4, 3, 1, 1}));
}

TEST_P(GenericTest, ClassLambdaHasACopyOfTheObject) {
  EXPECT_TRUE(holds(Scaler{3}.scale(spec(), {1, 2}), {3, 6}));
}

SKEPU_FUNCTION int addReferences(int& a, int& b) { return a + b; }

TEST_P(GenericTest, ElementsMayBeTakenByReference) {
  const Vector<int> v(countingFrom(1, kCount));
  const auto add = skepu::fn<addReferences>;
  EXPECT_EQ(run(skepu::MapReduce(add, add), v, v), int{kCount * (kCount + 1)});
}

TEST_P(HostGenericTest, ChangeThroughAReferenceIsRefused) {
  Vector<int> v{1, 2}, out(2);
  EXPECT_ERROR(skepu::ShapeError,
               run(skepu::Map(skepu::hostOnly([](int& x) { return ++x; })), out, v), "by reference",
               "Take it by value");
  EXPECT_TRUE(holds(v, {1, 2}));
}

template <class T>
void expectSums(const BackendSpec& spec) {
  Vector<T> v(kCount, T(1, 2)), out(kCount);
  EXPECT_TRUE(out.read()[0] == T(0, 0));
  runOn(spec, skepu::Map(std::plus<T>()), v, v, v);
  runOn(spec, skepu::Scan(std::plus<T>()), out, v);
  EXPECT_TRUE(out.read()[999] == T(2000, 4000));
  EXPECT_TRUE(runOn(spec, skepu::Reduce(std::plus<>()), v) == T(2 * kCount, 4 * kCount));
}

TEST_P(GenericTest, ElementsThatAreDeclaredBitwiseCopyableRunAnywhere) {
  expectSums<Declared>(spec());
}

TEST_P(HostGenericTest, ElementsWithTheirOwnCopyRunOnTheHost) {
  expectSums<OwnCopy<false>>(spec());
}

struct PointsIntoItself {
  int value = 0;
  int* own = &value;
  PointsIntoItself() = default;
  PointsIntoItself(const PointsIntoItself& other) : value(other.value) {}
};

TEST(OwnCopyTest, GpuAndPointersIntoAnElementAreRefused) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=0");
  EXPECT_ERROR(skepu::BackendError, expectSums<OwnCopy<false>>(kCuda), "is_bitwise_copyable",
               "generic_test.cpp:");
  EXPECT_ERROR(skepu::ShapeError, Vector<PointsIntoItself>(2), "into itself, at byte 8");
}

}  // namespace
}  // namespace support::generic
