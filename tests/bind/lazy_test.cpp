// Expressions give what separate calls would, in one pass.
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"

namespace support {

using skepu::Matrix;
using skepu::ShapeError;
using skepu::Vector;
using std::size_t;

namespace lazy {

SKEPU_FUNCTION float square(float x) { return x * x; }
SKEPU_FUNCTION float scaled(float x, float factor) { return factor * x; }
SKEPU_FUNCTION int lookUp(int i, const skepu::Vec<int>& table) {
  return table(static_cast<size_t>(i));
}
SKEPU_FUNCTION int plusPosition(skepu::Index1D at, int x) {
  return x + 10 * static_cast<int>(at.i);
}

SKEPU_FUNCTION int plusPlace(skepu::Index2D at, int x, const skepu::MatRow<int>& row) {
  return x + static_cast<int>(100 * at.row + at.col) + row(1);
}

SKEPU_FUNCTION int plusDepth(skepu::Index3D at, int x) {
  return x + static_cast<int>(100 * at.i + 10 * at.j + at.k);
}

SKEPU_FUNCTION int plusEntry(int x, const skepu::SparseMat<int>& a) {
  return x + a.data[a.row_offsets[1]] * static_cast<int>(a.col_indices[a.row_offsets[1]]);
}

}  // namespace lazy

namespace {

class LazyTest : public BackendTest {
 protected:
  static auto minus() { return skepu::Map(std::minus<float>()); }
  static auto square() { return skepu::Map(skepu::fn<lazy::square>); }
  static auto scaled() { return skepu::Map<1>(skepu::fn<lazy::scaled>); }
  static auto subtract() { return skepu::Map(std::minus<int>()); }
};
INSTANTIATE_FOR(everyBackend(), LazyTest);

TEST_P(LazyTest, EachSkeletonGivesTheBitsOfSeparateCalls) {
  for (const size_t n : kSizes) {
    const auto x = randomValues<float>(n), y = randomValues<float>(n, 2);
    const auto terms =
        tabulate(n, [&](size_t i) { return 0.3F * ((x[i] - y[i]) * (x[i] - y[i])); });
    const auto products = tabulate(n, [&](size_t i) { return y[i] * terms[i]; });
    const Vector<float> a(x), b(y);
    const auto chain = scaled().lazy(square().lazy(minus().lazy(a, b)), 0.3F);
    Vector<float> out(n);
    EXPECT_TRUE(
        holds(run(minus(), out, chain, b), tabulate(n, [&](size_t i) { return terms[i] - y[i]; })));
    EXPECT_TRUE(
        holds(run(skepu::Scan(std::plus<float>()), out, chain), referenceScan<float>(terms)));
    EXPECT_TRUE(sameBits(run(skepu::Reduce(std::plus<float>()), chain),
                         n == 0 ? 0 : referenceFold<float>(terms.data(), n)));
    EXPECT_TRUE(
        sameBits(run(skepu::MapReduce(std::multiplies<float>(), std::plus<float>()), b, chain),
                 n == 0 ? 0 : referenceFold<float>(products.data(), n)));
  }
}

TEST_P(LazyTest, EveryInputMayBeAnExpressionOfSeveral) {
  const Vector<int> a(countingFrom(0, 1003));
  Vector<int> out(1000);
  const auto from = [&](int first) { return a.begin() + first; };
  const auto left = subtract().lazy(subtract().lazy(from(3), Vector<int>(1000, 7)), from(1));
  const auto right = subtract().lazy(from(2), subtract().lazy(Vector<int>(1000, 100), a));
  EXPECT_TRUE(holds(run(subtract(), out, left, right), tabulate(1000, [](size_t i) {
                      return (2 - 7) - (2 * static_cast<int>(i) + 2 - 100);
                    })));
}

TEST_P(LazyTest, IndexIsThatOfItsOwnFirstInput) {
  const Vector<int> zeros(1100, 0);
  const auto positions = skepu::Map(skepu::fn<lazy::plusPosition>).lazy(zeros.begin() + 5);
  Matrix<int> rows(33, 2, countingFrom(0, 66));
  const auto places = skepu::Map(skepu::fn<lazy::plusPlace>).lazy(Matrix<int>(33, 31, 0), rows);
  Vector<int> out(2 + 33 * 31, -1);
  run(subtract(), out.begin() + 2, out.end(), positions, places);
  EXPECT_TRUE(holds(out, tabulate(out.size(), [](size_t position) {
                      const int i = static_cast<int>(position) - 2, row = i / 31;
                      return i < 0 ? -1 : 10 * (i + 5) - (100 * row + i % 31 + 2 * row + 1);
                    })));

  const auto depths = skepu::Map(skepu::fn<lazy::plusDepth>).lazy(skepu::Tensor3<int>(2, 2, 3, 0));
  Vector<int> sums(12);
  EXPECT_TRUE(holds(run(skepu::Scan(std::plus<int>()), sums, depths),
                    {0, 1, 3, 13, 24, 36, 136, 237, 339, 449, 560, 672}));
}

TEST_P(LazyTest, TakesProxiesBesideThoseOfTheCall) {
  const auto a = skepu::SparseMatrix<int>::from_coo(2, 4, {0, 1}, {0, 3}, {5, 7});
  const auto b = skepu::SparseMatrix<int>::from_coo(2, 4, {0, 1}, {1, 2}, {9, 100});
  auto plusEntry = skepu::Map(skepu::fn<lazy::plusEntry>);
  const auto found =
      skepu::Map(skepu::fn<lazy::lookUp>).lazy(Vector<int>{2, 0, 1}, Vector<int>{10, 20, 30});
  Vector<int> out(3);
  EXPECT_TRUE(holds(run(plusEntry, out, plusEntry.lazy(found, a), b), {251, 231, 241}));
}

TEST_P(LazyTest, ReadsContainersLateAndCopiesUniformsEarly) {
  Vector<float> v{1, 2, 3};
  float factor = 2;
  const auto twice = scaled().lazy(v, factor);
  factor = 100;
  auto sum = skepu::Reduce(std::plus<float>());
  EXPECT_EQ(run(sum, twice), 12);
  v.resize(4, factor);
  EXPECT_EQ(run(sum, twice), 212);
  EXPECT_TRUE(holds(run(minus(), v, twice, v), {1, 2, 3, 100}));
  EXPECT_TRUE(holds(run(skepu::Scan(std::plus<float>()), v, twice), {2, 6, 12, 212}));
}

TEST_P(LazyTest, CallMayOverwriteWhatItsExpressionReads) {
  Vector<int> v{2, 0, 1, 3};
  run(subtract(), v, skepu::Map(skepu::fn<lazy::lookUp>).lazy(v, v), v);
  EXPECT_TRUE(holds(v, {-1, 2, -1, 0}));
  run(subtract(), v.begin() + 1, v.end(), v, subtract().lazy(v, v.begin() + 1));
  EXPECT_TRUE(holds(v, {-1, 2, -1, 0}));
}

TEST_P(LazyTest, ExpressionThatHasOutlivedAContainerSaysSo) {
  Vector<int> out{1, 2};
  auto gone = std::make_unique<Vector<int>>(2, 5);
  const auto byName = subtract().lazy(out, subtract().lazy(out, *gone));
  const auto byIterator = subtract().lazy(gone->begin(), out);
  *gone = Vector<int>(2, 7);  // That is still the same object.
  EXPECT_TRUE(holds(run(subtract(), out, byName, out), {6, 5}));
  gone.reset();
  EXPECT_ERROR(skepu::Error, run(subtract(), out, byName, out), "argument 2 is an expression",
               "container which has ended");
  EXPECT_ERROR(skepu::Error, run(subtract(), out, out, byIterator), "argument 3", "has ended");
  EXPECT_TRUE(holds(out, {6, 5}));
}

TEST_P(LazyTest, ShortOrStridedExpressionIsRefused) {
  Vector<int> v{2, 0, 1, 3}, few(3);
  few.setLabel("few");
  EXPECT_ERROR(
      ShapeError, run(subtract(), v, v, subtract().lazy(v, few)),
      "an input of the expression in argument 3 (\"few\") has 3 elements but the call needs 4");
  EXPECT_ERROR(ShapeError, run(subtract().setStride(1, 1, -1), few, v, subtract().lazy(v, v)),
               "argument 3 is an expression, but has stride -1");
  EXPECT_ERROR(ShapeError, subtract().setStride(1, 1, 2).lazy(v, v), "lazy takes no strides");
  EXPECT_TRUE(holds(v, {2, 0, 1, 3}));
}

TEST(LazyOnTheHostTest, KeepsWhatAFunctionOrAUniformOwns) {
  const auto longer = [] {
    const std::vector<int> table{5, 6};
    return skepu::Map<1>([table](int i, const std::string& text) {
             return table.at(static_cast<size_t>(i)) + static_cast<int>(text.size());
           })
        .lazy(Vector<int>{1, 0}, std::string(100, 'x'));
  }();
  auto sum = skepu::Reduce(std::plus<int>());
  EXPECT_EQ(sum(longer), 211);
  EXPECT_NE(sum.lastBackend().getType(), kCuda);
}

class DeviceLazyTest : public DeviceTest {};

TEST_F(DeviceLazyTest, ChainIsOneLaunchWithNoTemporary) {
  constexpr size_t kLength = 100'000;
  const auto spec = skepu::BackendSpec(kCuda).setDevices(1);
  const auto minus = skepu::Map(std::minus<float>());
  const Vector<float> a(kLength, 5), b(kLength, 3);
  const auto chain = skepu::Map(skepu::fn<lazy::square>).lazy(minus.lazy(a, b));
  auto sum = skepu::Reduce(std::plus<float>());
  EXPECT_EQ(runOn(spec, sum, chain), 400'000);
  skepu::resetTransferStats();
  EXPECT_EQ(runOn(spec, sum, chain), 400'000);
  EXPECT_EQ(skepu::transferStats().launches, 1U);
  EXPECT_EQ(bytesOnDevices(), 2 * kLength * sizeof(float));

  sum.resetBackend().tuneOn(chain);
  EXPECT_EQ(sum(chain), 400'000);
}

class GpuLazyTest : public GpuTest {};

TEST_F(GpuLazyTest, FunctionForTheHostKeepsTheWholeCallThere) {
  const auto onHost = skepu::Map([](float x) { return x; }).lazy(Vector<float>(10, 1));
  auto sum = skepu::Reduce(std::plus<float>());
  EXPECT_ERROR(skepu::BackendError, runOn(kCuda, sum, onHost), "SKEPU_LAMBDA");
  EXPECT_EQ(runOn(kAuto, sum, onHost), 10);
}

}  // namespace
}  // namespace support
