// Under SKEPU_CHECKED, a bad index or a failed check is a ShapeError, and harms nothing else.
#ifndef SKEPU_CHECKED
#define SKEPU_CHECKED
#endif

#include <cmath>
#include <functional>
#include <string>

#include "bind/mixed_checking.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::Matrix;
using skepu::ShapeError;
using skepu::Vector;
using std::to_string;

class CheckedTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), CheckedTest);

constexpr std::size_t kLengths[] = {1, 2, 33, 1025, 300'007};

/// The first step, the last, and one between.
std::vector<std::size_t> placesIn(std::size_t n) { return {0, n / 3, n - 1}; }

TEST_P(CheckedTest, IndexOutOfRangeNamesTheSkeletonTheStepTheIndexAndTheExtent) {
  Vector<int> table{10, 11, 12, 13, 14};
  table.setLabel("table");
  auto gather = skepu::Map(ElementAt()).setLabel("gather");
  for (const std::size_t n : kLengths) {
    const auto indices = tabulate(n, [](std::size_t i) { return static_cast<int>(i % 5); });
    Vector<int> in(indices), out(n);
    for (const std::size_t step : placesIn(n)) {
      // The last would be an illegal address, if it were touched.
      for (const int index : {5, -1, 2'000'000'000}) {
        in(step) = index;
        EXPECT_ERROR(ShapeError, run(gather, out, in, table),
                     "skepu::Map \"gather\", iteration " + to_string(step) + ": index " +
                         to_string(index) +
                         " is outside the Vec of argument 3 (\"table\"), which has 5 elements. "
                         "Keep the index from 0 to 4.");
        EXPECT_ERROR(skepu::Error, out.read(), "have no values", "is outside the Vec");
      }
      in(step) = indices[step];
    }
    run(gather, out, in, table);
    EXPECT_TRUE(holds(out, tabulate(n, [&](std::size_t i) { return 10 + indices[i]; })));
  }
}

TEST_P(CheckedTest, LowestOfManyFailingStepsIsReported) {
  const Vector<int> table(5, 1);
  auto sum = skepu::MapReduce(ElementAt(), std::plus<int>());
  constexpr std::size_t kCount = 2'500'003;
  for (const std::size_t first : {std::size_t{0}, kCount / 3, kCount - 40}) {
    const Vector<int> in(
        tabulate(kCount, [&](std::size_t i) { return i < first ? 0 : 5 + static_cast<int>(i); }));
    Vector<int> out(kCount);
    const std::string lowest =
        "iteration " + to_string(first) + ": index " + to_string(first + 5) + ' ';
    EXPECT_ERROR(ShapeError, run(skepu::Map(ElementAt()), out, in, table), lowest);
    EXPECT_ERROR(ShapeError, run(sum, in, table), "skepu::MapReduce (checked_test.cpp:", lowest);
    // The fold's blocks count themselves in, which those of the failed call did not all do.
    EXPECT_EQ(run(sum, Vector<int>(kCount, 4), table), by(kCount));
  }
}

TEST_P(CheckedTest, AsyncThrowsItselfAndItsFutureServesACheckedCall) {
  const Vector<int> table{10, 11, 12};
  auto sum = skepu::MapReduce(ElementAt(), std::plus<int>()).setBackend(spec()).setStartValue(100);
  EXPECT_ERROR(ShapeError, sum.async(Vector<int>{0, 3}, table), "iteration 1: index 3");
  const skepu::Future<int> total = sum.async(Vector<int>{0, 2}, table);
  Vector<int> out(3);
  EXPECT_TRUE(holds(run(skepu::Map<1>(std::plus<int>()), out, table, total), {132, 133, 134}));
  EXPECT_EQ(total.get(), 122);
}

TEST_P(CheckedTest, ExtentOfAVecFromAnIteratorIsWhatIsLeft) {
  const Vector<int> table{1, 2, 3, 4, 5}, none, in{0, 2};
  Vector<int> out(2);
  auto gather = skepu::Map(ElementAt());
  EXPECT_ERROR(ShapeError, run(gather, out, in, table.begin() + 3), "iteration 1: index 2",
               "argument 3, which has 2 elements");
  EXPECT_ERROR(ShapeError, run(gather, out, in, none), "iteration 0: index 0",
               "argument 3, which has 0 elements", "not empty");
}

enum class Access { MatRowAndColumn, MatFlat, Row, Column, OwnVec };

/// Each access is in range, but at the position (2, 3).
SKEPU_FUNCTION int reach(skepu::Index2D at, const skepu::Mat<int>& m, skepu::MatRow<const int> row,
                         const skepu::MatCol<int>& column, Access access, std::size_t i,
                         std::size_t j) {
  if (at.row != 2 || at.col != 3) i = j = 0;
  switch (access) {
    case Access::MatRowAndColumn:
      return m(i, j);
    case Access::MatFlat:
      return m[i];
    case Access::Row:
      return row(j);
    case Access::Column:
      return column[i];
    case Access::OwnVec:
      return skepu::Vec<const int>{row.data + 1, 2}[i];
  }
  return 0;
}

TEST_P(CheckedTest, EachDimensionOfEachProxyIsChecked) {
  const Matrix<int> whole(3, 7, 1), rows(4, 9, 2), columns(6, 5, 3);
  Matrix<int> out(4, 5);
  const auto call = [&](Access access, std::size_t i, std::size_t j) {
    return run(skepu::Map(skepu::fn<reach>), out, whole, rows, columns, access, i, j).read()[13];
  };
  EXPECT_EQ(call(Access::MatRowAndColumn, 2, 6), 1);
  EXPECT_EQ(call(Access::MatFlat, 20, 0), 1);
  EXPECT_EQ(call(Access::Row, 0, 8), 2);
  EXPECT_EQ(call(Access::Column, 5, 0), 3);
  EXPECT_ERROR(
      ShapeError, call(Access::MatRowAndColumn, 3, 0),
      "iteration 13 (position 2, 3): row 3 is outside the Mat of argument 2, which has 3 rows");
  // This one lies inside the matrix's memory.
  EXPECT_ERROR(ShapeError, call(Access::MatRowAndColumn, 0, 7),
               "column 7 is outside the Mat of argument 2, which has 7 columns");
  EXPECT_ERROR(ShapeError, call(Access::MatFlat, 21, 0),
               "index 21 is outside the Mat of argument 2, which has 21 elements");
  EXPECT_ERROR(ShapeError, call(Access::Row, 0, 9),
               "column 9 is outside the MatRow of argument 3, which has 9 columns");
  EXPECT_ERROR(ShapeError, call(Access::Column, 6, 0),
               "row 6 is outside the MatCol of argument 4, which has 6 rows");
  EXPECT_ERROR(ShapeError, call(Access::OwnVec, 2, 0),
               "index 2 is outside a Vec, which has 2 elements");
}

/// Reads the first tensor flat if `axes` is 1, and else the one with so many.
SKEPU_FUNCTION int reachInto(const skepu::Ten3<int>& three, skepu::Ten4<const int> four, int axes,
                             skepu::Index4D at) {
  if (axes == 1) return three[at.i] + four[at.j];
  return axes == 3 ? three(at.i, at.j, at.k) : four(at.i, at.j, at.k, at.l);
}

TEST_P(CheckedTest, EachDimensionOfATensorIsChecked) {
  const skepu::Tensor3<int> three(2, 3, 4, 1);
  const skepu::Tensor4<int> four(5, 4, 3, 2, 10);
  Vector<int> out(1);
  const auto call = [&](int axes, skepu::Index4D at) {
    return run(skepu::Map(skepu::fn<reachInto>), out, three, four, axes, at).read()[0];
  };
  EXPECT_EQ(call(3, {1, 2, 3, 0}), 1);
  EXPECT_EQ(call(4, {4, 3, 2, 1}), 10);
  EXPECT_EQ(call(1, {23, 119, 0, 0}), 11);
  EXPECT_ERROR(ShapeError, call(3, {2, 0, 0, 0}),
               "index i 2 is outside the Ten3 of argument 2, which has size_i 2. Keep the index i "
               "from 0 to 1.");
  EXPECT_ERROR(ShapeError, call(3, {0, 3, 0, 0}), "index j 3", "size_j 3");
  EXPECT_ERROR(ShapeError, call(3, {0, 0, 4, 0}), "index k 4", "size_k 4");
  EXPECT_ERROR(ShapeError, call(4, {5, 0, 0, 0}), "index i 5", "Ten4 of argument 3", "size_i 5");
  EXPECT_ERROR(ShapeError, call(4, {0, 4, 0, 0}), "index j 4", "size_j 4");
  EXPECT_ERROR(ShapeError, call(4, {0, 0, 3, 0}), "index k 3", "size_k 3");
  EXPECT_ERROR(ShapeError, call(4, {0, 0, 0, 2}), "index l 2", "size_l 2");
  EXPECT_ERROR(ShapeError, call(1, {24, 0, 0, 0}), "index 24", "Ten3", "24 elements");
  EXPECT_ERROR(ShapeError, call(1, {0, 120, 0, 0}), "index 120", "Ten4", "120 elements");
}

SKEPU_FUNCTION int drawMany(skepu::Random<>& random, int count) {
  for (int i = 0; i < count; ++i) random.get();
  return count;
}

SKEPU_FUNCTION int drawTwo(skepu::Random<2>& random, int count) { return drawMany(random, count); }

TEST_P(CheckedTest, DrawBeyondThePromiseFails) {
  Vector<int> counts(1025, 2), out(1025);
  auto draw = skepu::Map(skepu::fn<drawTwo>);
  EXPECT_EQ(run(draw, out, counts), counts);
  counts(700) = 3;
  EXPECT_ERROR(ShapeError, run(draw, out, counts),
               "iteration 700: the function takes a Random<2> but asks for draw 3. Raise");
  EXPECT_EQ(run(skepu::Map(skepu::fn<drawMany>), out, counts), counts);
}

SKEPU_FUNCTION void mark(skepu::Vec<int> v, std::size_t i) { v(i) = 7; }

TEST_P(CheckedTest, CallWithNoResultIsChecked) {
  Vector<int> v(3);
  auto call = skepu::Call(skepu::fn<mark>).setBackend(spec());
  call(v, 2);
  EXPECT_TRUE(holds(v, {0, 0, 7}));
  EXPECT_ERROR(ShapeError, call(v, 3), "skepu::Call", "index 3 is outside the Vec of argument 1");
}

SKEPU_FUNCTION int markOwnRow(skepu::Index1D index, skepu::MatRow<int> row, std::size_t column) {
  return row[index.i == 0 ? column : 0] = 7;
}

TEST_P(CheckedTest, WriteOutOfRangeTouchesNoMemory) {
  Matrix<int> m(2, 3, 0);
  Vector<int> out(1);
  m.flush();
  EXPECT_ERROR(ShapeError, run(skepu::Map(skepu::fn<markOwnRow>), out, m, 3), "column 3");
  EXPECT_EQ(m(1, 0), 0);
}

/// Would never end, if a bad index gave some value and went on.
SKEPU_FUNCTION std::size_t search(int wanted, const skepu::Vec<int>& all) {
  std::size_t i = 0;
  while (all(i) != wanted) ++i;
  return i;
}

TEST_P(CheckedTest, ViolationStopsTheFunction) {
  const Vector<int> wanted{3, 9, 1}, all{1, 2, 3};
  Vector<std::size_t> out(3);
  EXPECT_ERROR(ShapeError, run(skepu::Map(skepu::fn<search>), out, wanted, all),
               "iteration 1: index 3 ");
}

constexpr int kLineOfTheCheck = __LINE__ + 2;
SKEPU_FUNCTION float root(float x, const float* nowhere) {
  SKEPU_CHECK(x >= 0 && x < 1e30F);
  return x >= 0 ? std::sqrt(x) : *nowhere;
}

TEST_P(CheckedTest, FailedCheckNamesItsConditionAndItsLine) {
  auto roots = skepu::Map<1>(skepu::fn<root>);
  for (const std::size_t n : kLengths) {
    Vector<float> in(n + 1, 9), out(n + 1);
    for (const std::size_t step : placesIn(n)) {
      in(step + 1) = -1;
      EXPECT_ERROR(ShapeError, run(roots, out.begin() + 1, out.end(), in.begin() + 1, nullptr),
                   "iteration " + to_string(step) + " (position " + to_string(step + 1) +
                       "): SKEPU_CHECK(x >= 0 && x < 1e30F) failed at checked_test.cpp:" +
                       to_string(kLineOfTheCheck));
      in(step + 1) = 9;
    }
    EXPECT_TRUE(holds(run(roots, out, in, nullptr), std::vector<float>(n + 1, 3)));
  }
}

TEST(CheckedOutsideACallTest, FailedCheckIsAShapeErrorToo) {
  EXPECT_ERROR(ShapeError, root(-1, nullptr), "skepu: SKEPU_CHECK(x >= 0");
}

TEST(CheckedOutsideACallTest, LongConditionIsCutShort) {
  const std::string condition(300, 'x');
  EXPECT_ERROR(ShapeError, skepu::detail::failCheck(condition.c_str(), "a/b.cpp", 1, 0, 0, nullptr),
               '(' + condition.substr(0, 252) + "...) failed at b.cpp:1.");
}

/// Fails its check on any value that is not a sum of the inputs, all of which are above 0.
SKEPU_FUNCTION float addPositive(float a, float b) {
  SKEPU_CHECK(a > 0 && b > 0);
  return a + b;
}

TEST_P(CheckedTest, FailedCheckInAnOperatorEndsEveryKindOfFold) {
  auto sum = skepu::Reduce(skepu::fn<addPositive>).setLabel("sum");
  const std::string message = "skepu::Reduce \"sum\", in its operator: SKEPU_CHECK(a > 0 && b > 0)";
  // Short, middling and long lines, each way.
  for (const auto& [rows, cols] : {std::pair<std::size_t, std::size_t>{2, 2},
                                   {3, 40'001},
                                   {40'001, 3},
                                   {17, 1025},
                                   {300, 200}}) {
    Matrix<float> m(rows, cols, 1);
    Vector<float> ofRows(rows), ofColumns(cols);
    const auto byRows = [&] { run(sum.setReduceMode(skepu::ReduceMode::RowWise), ofRows, m); };
    const auto byColumns = [&] {
      run(sum.setReduceMode(skepu::ReduceMode::ColWise), ofColumns, m);
    };
    for (const std::size_t place : placesIn(m.size())) {
      m[place] = -1e9F;
      EXPECT_ERROR(ShapeError, run(sum, m), message);
      EXPECT_ERROR(ShapeError, byRows(), message);
      EXPECT_ERROR(ShapeError, byColumns(), message);
      m[place] = 1;
    }
    EXPECT_EQ(run(sum, m), static_cast<float>(m.size()));
    byRows();
    byColumns();
    EXPECT_TRUE(holds(ofRows, std::vector(rows, static_cast<float>(cols))));
    EXPECT_TRUE(holds(ofColumns, std::vector(cols, static_cast<float>(rows))));
  }
  EXPECT_ERROR(ShapeError, run(sum.setStartValue(-1), Vector<float>(1, 1)), message);
}

TEST_P(CheckedTest, FailedCheckEndsAScanWhoseLaterBlocksWaitForIt) {
  auto sums = skepu::Scan(skepu::fn<addPositive>);
  for (const std::size_t n : {2, 1025, 3'000'007}) {
    Vector<float> in(n, 1), out(n);
    for (const std::size_t place : placesIn(n)) {
      in(place) = -1e9F;
      EXPECT_ERROR(ShapeError, run(sums, out, in), "skepu::Scan (", "in its operator");
      in(place) = 1;
    }
    EXPECT_TRUE(holds(run(sums, out, in),
                      tabulate(n, [](std::size_t i) { return static_cast<float>(i + 1); })));
  }
}

TEST_P(CheckedTest, ExpressionIsCheckedInTheCallThatTakesIt) {
  const Vector<int> table = Vector<int>{10, 11, 12};
  const auto gather = skepu::Map(ElementAt());
  for (const std::size_t n : {1, 1025, 300'007}) {
    Vector<int> in(n, 1), out(n);
    const auto gathered = gather.lazy(in, table);
    for (const std::size_t step : placesIn(n)) {
      in(step) = 3;
      const std::string where = "iteration " + to_string(step) +
                                ": index 3 is outside the Vec of an input of the expression";
      EXPECT_ERROR(ShapeError, run(skepu::Map(std::negate<int>()), out, gathered), where);
      EXPECT_ERROR(ShapeError, run(skepu::Reduce(std::plus<int>()), gathered), where);
      EXPECT_ERROR(ShapeError, run(skepu::Scan(std::plus<int>()), out, gathered), where);
      in(step) = 1;
    }
    EXPECT_EQ(run(skepu::Reduce(std::plus<int>()), gathered), 11 * by(n));
  }
}

/// Its value is the address of a 1, so rubbish in its place is an illegal address.
struct Pointer {
  const int* to;
};

SKEPU_FUNCTION skepu::multiple<Pointer, Pointer> pointInto(int i, const skepu::Vec<int>& ones) {
  const Pointer one{&ones(static_cast<std::size_t>(i))};
  return skepu::ret(one, one);
}

SKEPU_FUNCTION Pointer follow(Pointer a, Pointer b) {
  return *static_cast<const volatile int*>(a.to) == *static_cast<const volatile int*>(b.to) ? a : b;
}

/// Not for calls in several places, whose values the host joins.
class CheckedInOnePlaceTest : public BackendTest {};
INSTANTIATE_FOR((std::vector<Target>{{"OpenMP3", kOpenMP, 3}, {"CUDA", kCuda}}),
                CheckedInOnePlaceTest);

TEST_P(CheckedInOnePlaceTest, OperatorNeverSeesWhatAFailedStepLeft) {
  const Vector<int> ones(1, 1);
  for (const std::size_t n : {2, 33, 1025, 100'003}) {
    for (const std::size_t step : placesIn(n)) {
      Vector<int> in(n, 0);
      in(step) = 1;
      EXPECT_ERROR(ShapeError,
                   run(skepu::MapReduce(skepu::fn<pointInto>, skepu::fn<follow>), in, ones),
                   "iteration " + to_string(step) + ": index 1 ");
    }
  }
}

TEST_P(CheckedTest, FileWithoutTheMacroIsNotChecked) {
  const Vector<int> table{10, 11, 12}, in{-1};
  Vector<int> out(1);
  EXPECT_ERROR(ShapeError, run(skepu::Map(ElementAt()), out, in, table.begin() + 2), "index -1");
  // Only the host is sure to hold the element before the proxy's first.
  EXPECT_EQ(elementUnchecked(kCpu, -1, table, 2), 11);
  EXPECT_EQ(elementUnchecked(spec(), 1, table, 1), 12);
  EXPECT_EQ(evaluationsUnchecked(), 0);
}

TEST(CheckedOutsideACallTest, TuningStopsAtAViolation) {
  const Vector<int> table{1, 2}, in(1000, 2);
  Vector<int> out(1000, 5);
  EXPECT_ERROR(ShapeError, skepu::Map(ElementAt()).tuneOn(out, in, table), "index 2");
  EXPECT_TRUE(holds(out, std::vector<int>(1000, 5)));
}

/// Each of these three reads where its input's element says.
SKEPU_FUNCTION int inRegion(skepu::Region2D<int> r) { return r(1, r(0, 0)); }
SKEPU_FUNCTION int inPool(skepu::Pool1D<int> p) { return p(p(0)); }
SKEPU_FUNCTION int inRow(int v, int h, const skepu::MatRow<int>& row) { return row(v * h); }

TEST_P(CheckedTest, OffsetOutsideARegionOrAPoolNamesItsDimension) {
  auto stencil = skepu::MapOverlap(skepu::fn<inRegion>).setOverlap(1, 2);
  Matrix<int> in(700, 401, 2), out(700, 401);
  in(300, 7) = -3;
  in(301, 0) = in(699, 400) = 3;
  EXPECT_ERROR(ShapeError, run(stencil, out, in),
               "iteration 120307 (position 300, 7): offset -3 in ",
               "dimension j is outside the region, whose radius oj is 2", "setOverlap");
  EXPECT_TRUE(holds(run(stencil, out, Matrix<int>(700, 401, 2)), std::vector(out.size(), 2)));

  Vector<int> pooled(3);
  EXPECT_ERROR(ShapeError,
               run(skepu::MapPool(skepu::fn<inPool>).setPoolSizeAndStride(2), pooled,
                   Vector<int>{1, 0, 2, 0, 0, 0}),
               "iteration 1: index 2 in dimension i is outside the pool, whose size si is 2");
}

TEST_P(CheckedTest, FailedPairIsNamedByItsPosition) {
  Vector<int> v(70), h(300), sums(300);
  const Matrix<int> rows(70, 2, 1);
  v(5) = v(9) = 1;
  h(33) = h(200) = 2;
  Matrix<int> out(70, 300, 1);
  auto pairs = skepu::MapPairs(skepu::fn<inRow>);
  for (const bool adds : {true, false}) {
    EXPECT_ERROR(ShapeError, run(pairs.setInPlace(adds), out, v, h, rows),
                 "iteration 1533 (position 5, 33): column 2 is outside the MatRow of argument 4");
  }
  auto fold = skepu::MapPairsReduce(skepu::fn<inRow>, std::plus<int>());
  EXPECT_ERROR(ShapeError, run(fold, sums, v, h, rows),
               "iteration 1533 (position 5, 33): column 2 is outside the MatRow of argument 4");
  fold.setReduceMode(skepu::ReduceMode::ColWise);
  EXPECT_ERROR(ShapeError, run(fold, sums, v, h, rows),
               "iteration 2315 (position 5, 33): column 2");
  EXPECT_TRUE(holds(run(fold, sums, v, Vector<int>(300, 1), rows), std::vector(300, 70)));
}

#ifdef __CUDACC__

__global__ void ownKernel(float x, float* out) { *out = root(x, out); }

class GpuCheckedTest : public GpuTest {};

TEST_F(GpuCheckedTest, FailedCheckInAKernelOfTheProgramsOwnIsAFault) {
  IN_FRESH_PROCESS();
  const LogCapture log;
  // This leaves its checks behind in the shared memory of every multiprocessor.
  Vector<float> values(1 << 22, 9);
  runOn(kCuda, skepu::Map<1>(skepu::fn<root>), values, values, nullptr);
  float* out = nullptr;
  CudaSafeCall(cudaMallocHost(&out, sizeof(float)));
  ownKernel<<<1, 1>>>(4, out);
  CudaSafeCall(cudaDeviceSynchronize());
  EXPECT_EQ(*out, 2);
  testing::internal::CaptureStdout();
  ownKernel<<<1, 1>>>(-4, out);
  EXPECT_ERROR(skepu::DeviceError, CudaSafeCall(cudaDeviceSynchronize()), "LaunchFailure");
  EXPECT_TRUE(mentions(testing::internal::GetCapturedStdout(), {"SKEPU_CHECK(x >= 0"}));
}

#endif

}  // namespace
}  // namespace support
