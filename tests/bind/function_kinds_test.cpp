// Every kind of user function: where it runs, and what it is told where it cannot.
#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <typeinfo>
#include <utility>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/values.hpp"

namespace support {

using skepu::BackendSpec;
using skepu::Vector;

// nvcc allows no SKEPU_LAMBDA in the body of a test, which is a private member.
namespace lambdas {

Vector<int> addCaptured(const BackendSpec& spec, const Vector<int>& in, int amount) {
  Vector<int> out(in.size());
  runOn(spec, skepu::Map(SKEPU_LAMBDA((int x) { return x + amount; })), out, in);
  return out;
}

Vector<double> halve(const BackendSpec& spec, const Vector<int>& in) {
  Vector<double> out(in.size());
  runOn(spec, skepu::Map(SKEPU_LAMBDA((int x) { return x / 2.; })), out, in);
  return out;
}

int sumOfSums(const BackendSpec& spec, const Vector<int>& a, const Vector<int>& b) {
  const auto add = SKEPU_LAMBDA((int x, int y) { return x + y; });
  return runOn(spec, skepu::MapReduce(add, add), a, b);
}

Vector<int> addCapturedWithAnnotations(const BackendSpec& spec, const Vector<int>& in, int amount) {
  Vector<int> out(in.size());
  runOn(spec, skepu::Map([=] SKEPU_FUNCTION(int x) { return x + amount; }), out, in);
  return out;
}

}  // namespace lambdas

namespace {

class FunctionTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), FunctionTest);

class HostFunctionTest : public BackendTest {};
INSTANTIATE_FOR(hostBackends(), HostFunctionTest);

TEST_P(FunctionTest, LambdaCapturesByValue) {
  // The skeleton and the input are gone before the result is read.
  const Vector<int> out = lambdas::addCaptured(spec(), Vector<int>(countingFrom(1, 100'003)), 3);
  EXPECT_TRUE(holds(out, countingFrom(4, 100'003)));
}

TEST_P(FunctionTest, LambdaKeepsItsResultType) {
  EXPECT_TRUE(holds(lambdas::halve(spec(), {1, 3}), {0.5, 1.5}));
}

TEST_P(FunctionTest, NamedLambdaServesTwice) {
  EXPECT_EQ(lambdas::sumOfSums(spec(), {1, 2}, {10, 20}), 33);
}

TEST_P(FunctionTest, HostDeviceLambdaCapturesByValue) {
  EXPECT_TRUE(holds(lambdas::addCapturedWithAnnotations(spec(), {1, 2}, 3), {4, 5}));
}

template <class T>
SKEPU_FUNCTION T root(T x) noexcept {
  return std::sqrt(x);
}

auto globalRoot = skepu::Map(skepu::fn<root<double>>);

TEST_P(FunctionTest, GlobalSkeletonTakesAFunctionTemplate) {
  Vector<double> v{4, 2};
  EXPECT_TRUE(holds(run(globalRoot, v, v), {2, std::sqrt(2.)}));
}

struct Counter {
  int count;
  SKEPU_FUNCTION int operator()(int x) { return x + count++; }
};

class Shifted {
 public:
  Shifted(const BackendSpec& spec, Vector<int>& v) { runOn(spec, skepu::Map(Counter{7}), v, v); }
};

TEST_P(FunctionTest, ObjectWorksFromAConstructorAndEachStepGetsItsOwnCopy) {
  Vector<int> v(countingFrom(0, 1025));
  const Shifted shifted(spec(), v);
  EXPECT_TRUE(holds(v, countingFrom(7, 1025)));
}

TEST_P(FunctionTest, StandardObjectsKeepTheirMeaning) {
  const Vector<int> a{7, 2}, b{2, 7};
  Vector<int> out(2);
  EXPECT_TRUE(holds(run(skepu::Map(std::minus<int>()), out, a, b), {5, -5}));
  EXPECT_TRUE(holds(run(skepu::Map(std::less<int>()), out, a, b), {0, 1}));
  EXPECT_TRUE(holds(run(skepu::Map(std::negate<int>()), out, a), {-7, -2}));
}

TEST_P(FunctionTest, EveryStandardOperatorComputesWhatTheStandardSays) {
  const std::vector<int> a{7, -2, 5, 0, 12};
  const std::vector<int> b{2, 7, 5, 3, 10};
  const Vector<int> left(a), right(b), rightWithZeros{2, 0, 5, 0, 10};
  Vector<int> out(a.size());
  const auto check = [&](auto op, const Vector<int>& second) {
    std::vector<int> expected(a.size());
    std::transform(a.begin(), a.end(), second.begin(), expected.begin(), op);
    EXPECT_TRUE(holds(run(skepu::Map(op), out, left, second), expected)) << typeid(op).name();
  };
  std::apply([&](auto... ops) { (check(ops, right), ...); },
             std::tuple<std::divides<int>, std::modulus<int>, std::bit_and<int>, std::bit_or<int>,
                        std::bit_xor<int>, std::equal_to<int>, std::not_equal_to<int>,
                        std::less_equal<int>, std::greater<int>, std::greater_equal<int>>());
  check(std::logical_and<int>(), rightWithZeros);
  check(std::logical_or<int>(), rightWithZeros);
  EXPECT_TRUE(holds(run(skepu::Map(std::bit_not<int>()), out, left), {-8, 1, -6, -1, -13}));
  EXPECT_TRUE(holds(run(skepu::Map(std::logical_not<int>()), out, left), {0, 0, 0, 1, 0}));
}

SKEPU_FUNCTION int variant() {
  VARIANT_CPU(return 1;)
  VARIANT_OPENMP(return 2;)
  VARIANT_CUDA(return 3;)
  VARIANT_OPENCL(return 4;)
}

TEST_P(FunctionTest, VariantShowsWhichCompilerPassRan) {
  const int onHost = skepu::Backend::isTypeAvailable(kOpenMP) ? 2 : 1;
  Vector<int> out(1);
  run(skepu::Map(skepu::fn<variant>), out);
  const bool wantsDevice = GetParam().type == kCuda || GetParam().type == kHybrid;
  const bool isOnGpu = wantsDevice && !skepu::devices().front().emulated;
  EXPECT_TRUE(holds(out, {isOnGpu ? 3 : onHost}));
}

int twice(int x) { return 2 * x; }
int plus(int a, int b) { return a + b; }

struct Unmarked {
  int operator()(int x) const { return twice(x); }
};

// Clang builds a kernel from any plain lambda that captures no reference.
const auto kPlainLambda = [function = &twice](int x) { return function(x); };

SKEPU_FUNCTION int ignoreText(int x, const std::string& /*text*/) { return x; }

struct Huge {
  int entry[10'000];
};

SKEPU_FUNCTION int lastEntry(const Huge& huge) { return huge.entry[9999]; }

TEST_P(HostFunctionTest, HostOnlyKindsRunOnTheHost) {
  Vector<int> v{1, 2};
  EXPECT_TRUE(holds(run(skepu::Map(twice), v, v), {2, 4}));
  EXPECT_TRUE(holds(run(skepu::Map(kPlainLambda), v, v), {4, 8}));
  EXPECT_TRUE(holds(run(skepu::Map(skepu::hostOnly(Unmarked{})), v, v), {8, 16}));
  EXPECT_TRUE(holds(run(skepu::Map(std::function<int(int)>(twice)), v, v), {16, 32}));
  EXPECT_EQ(run(skepu::MapReduce(std::negate<int>(), plus), v), -48);
}

TEST_P(HostFunctionTest, PlainLambdaMayCaptureAnything) {
  const std::vector<int> table{10, 20, 30};
  auto lookUp = skepu::Map([&table, bias = std::make_shared<int>(1)](int i) {
    return table[static_cast<std::size_t>(i)] + *bias;
  });
  Vector<int> v{2, 0};
  EXPECT_TRUE(holds(run(lookUp, v, v), {31, 11}));
}

TEST_P(HostFunctionTest, LambdaThatCapturesItsOutputSeesTheOldValues) {
  Vector<int> v(1025, 5);
  auto next = skepu::Map<0>([&v](skepu::Index1D index) { return std::as_const(v)(index.i) + 1; });
  EXPECT_TRUE(holds(run(next, v), std::vector<int>(1025, 6)));
  if (skepu::devices().empty()) return;
  runOn(kCuda, skepu::Map(std::negate<int>()), v, v);
  EXPECT_TRUE(holds(run(next, v), std::vector<int>(1025, -5)));
}

SKEPU_FUNCTION int firstOfPair(const std::pair<int, int>& pair) { return pair.first; }

TEST_P(HostFunctionTest, ElementsMayHaveTheirOwnAssignment) {
  const Vector<std::pair<int, int>> pairs{{1, 2}, {3, 4}};
  Vector<int> out(2);
  EXPECT_TRUE(holds(run(skepu::Map(skepu::fn<firstOfPair>), out, pairs), {1, 3}));
}

SKEPU_FUNCTION const double& largerOf(const double& a, const double& b) { return a < b ? b : a; }

TEST_P(FunctionTest, ResultMayReferToAConvertedArgument) {
  const Vector<int> a{1, 8}, b{5, 2};
  Vector<int> out(2);
  EXPECT_TRUE(holds(run(skepu::Map(skepu::fn<largerOf>), out, a, b), {5, 8}));
}

TEST_P(FunctionTest, TemporaryOutputIsReturnedByValue) {
  auto negate = skepu::Map(std::negate<int>()).setBackend(spec());
  const auto& result = negate(Vector<int>(2), Vector<int>{1, 2});
  static_assert(std::is_same_v<decltype(negate(Vector<int>(2), result)), Vector<int>>);
  EXPECT_TRUE(holds(result, {-1, -2}));
}

TEST_P(HostFunctionTest, ElementsAndUniformsMayHaveAnySize) {
  Huge huge{};
  huge.entry[9999] = 5;
  Vector<int> out(3);
  EXPECT_TRUE(holds(run(skepu::Map(skepu::fn<lastEntry>), out, Vector<Huge>(3, huge)), {5, 5, 5}));
  huge.entry[9999] = 6;
  EXPECT_TRUE(holds(run(skepu::Map<0>(skepu::fn<lastEntry>), out, huge), {6, 6, 6}));
}

TEST(HostOnlyTest, DemandingAGpuNamesTheFixAndChangesNothing) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=0");
  using skepu::BackendError;
  Vector<int> v{1, 2};
  EXPECT_ERROR(BackendError, runOn(kCuda, skepu::Map(twice), v, v), "skepu::Map", "skepu::fn<");
  EXPECT_ERROR(BackendError, runOn(kCuda, skepu::Map(kPlainLambda), v, v), "SKEPU_LAMBDA");
  EXPECT_ERROR(BackendError, runOn(kCuda, skepu::Map(skepu::hostOnly(Unmarked{})), v, v),
               "hostOnly", "SKEPU_FUNCTION");
  EXPECT_ERROR(BackendError, runOn(kCuda, skepu::Map(std::function<int(int)>(twice)), v, v),
               "std::function");
  EXPECT_ERROR(BackendError, runOn(kCuda, skepu::MapReduce(std::negate<int>(), plus), v),
               "skepu::MapReduce", "skepu::fn<");
  EXPECT_ERROR(BackendError, runOn("hybrid", skepu::Map(kPlainLambda), v, v), "SKEPU_LAMBDA");
  EXPECT_ERROR(BackendError, runOn(kCuda, skepu::Map<1>(skepu::fn<ignoreText>), v, v, "text"),
               "uniform", "proxy");
  EXPECT_ERROR(BackendError, runOn(kCuda, skepu::Map(skepu::fn<lastEntry>), v, Vector<Huge>(2)),
               "limit of 4096 bytes");
  EXPECT_ERROR(BackendError,
               runOn(kCuda, skepu::Map(skepu::fn<firstOfPair>), v, Vector<std::pair<int, int>>(2)),
               "std::pair", "plain struct");
  const Huge huge{};
  EXPECT_ERROR(BackendError, runOn(kCuda, skepu::Map<0>(skepu::fn<lastEntry>), v, huge), "limit of",
               "proxy");
  EXPECT_TRUE(holds(v, {1, 2}));
}

TEST(HostOnlyTest, ErrorGivesTheLineWhereTheSkeletonWasMade) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=0");
  Vector<int> v{1, 2};
  const std::string place = "function_kinds_test.cpp:" + std::to_string(__LINE__ + 1) + '.';
  auto map = skepu::Map(twice);
  EXPECT_ERROR(skepu::BackendError, runOn(kCuda, map, v, v), place, "MARK");
}

struct AddsPointee {
  const int* amount;
  SKEPU_FUNCTION int operator()(int x) const { return x + *amount; }
};

class DeviceHostOnlyTest : public DeviceTest {};

TEST_F(DeviceHostOnlyTest, LoopOverTheAvailableBackEndsIsToldWhatToDo) {
  const int amount = 1;
  auto map = skepu::Map(AddsPointee{&amount});
  Vector<int> v{1, 2};
  const auto loop = [&] {
    for (const auto type : skepu::Backend::availableTypes()) map.setBackend(type)(v, v);
  };
  EXPECT_ERROR(skepu::BackendError, loop(), "availableTypes()",
               "SKEPU_SILENCE_UNAVAILABLE_BACKEND");
}

TEST_F(DeviceHostOnlyTest, AutoKeepsItOnTheHost) {
  constexpr std::size_t kLarge = 1 << 22;
  Vector<int> v(kLarge, 1);
  runOn(kCuda, skepu::Map(std::negate<int>()), v, std::as_const(v));
  runOn(kAuto, skepu::Map(kPlainLambda), v, v);
  EXPECT_NE(lastRun().getType(), kCuda);
  EXPECT_TRUE(holds(v, std::vector<int>(kLarge, -2)));
}

}  // namespace
}  // namespace support
