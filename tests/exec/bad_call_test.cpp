// A call that cannot be right gets a typed error with the values and the fix, and changes nothing.
#include <functional>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::BackendError;
using skepu::Matrix;
using skepu::ShapeError;
using skepu::Vector;

class BadCallTest : public testing::Test {
 protected:
  void TearDown() override { EXPECT_TRUE(holds(out, {1, 2, 3, 4})); }

  Vector<int> out{1, 2, 3, 4};
  Vector<int> three{5, 6, 7};
  Vector<int> eight = Vector<int>(8, 9);
};

auto makeNegate() { return skepu::Map(std::negate<int>()); }
auto makeSum() { return skepu::Reduce(std::plus<int>()); }

TEST_F(BadCallTest, InputIsShort) {
  EXPECT_ERROR(ShapeError, makeNegate()(out, three), "skepu::Map", "argument 2 has 3 elements",
               "needs 4", "skepu::Vec<T>");
  EXPECT_ERROR(ShapeError, makeNegate()(out, Vector<int>()), "has 0 elements");
  EXPECT_ERROR(ShapeError, makeNegate()(out.begin(), out.end(), eight.begin() + 5),
               "argument 3 has 3 elements from its iterator on");
  EXPECT_ERROR(ShapeError, skepu::MapReduce(std::minus<int>(), std::plus<int>())(out, three),
               "skepu::MapReduce", "argument 2 has 3 elements", "needs 4");
}

TEST_F(BadCallTest, MessageUsesTheLabels) {
  three.setLabel("weights");
  EXPECT_ERROR(ShapeError, makeNegate().setLabel("flip")(out, three), "skepu::Map \"flip\"",
               "argument 2 (\"weights\")");
}

TEST_F(BadCallTest, SecondOutputIsShortOrSharesElementsWithTheFirst) {
  const auto both = skepu::Map([](int x) { return skepu::ret(x, -x); });
  EXPECT_ERROR(ShapeError, both(out, three, eight), "argument 2 has 3 elements", "resize");
  EXPECT_ERROR(ShapeError, both(out, out, eight), "argument 1 and argument 2", "share elements");
}

TEST_F(BadCallTest, StrideIsZeroTooLargeOrReachesTooFar) {
  auto negate = makeNegate();
  EXPECT_ERROR(ShapeError, negate.setStride(1, -3)(out, eight), "has 8 elements", "needs 10",
               "stride -3");
  EXPECT_ERROR(ShapeError, negate.setStride(2, 0), "stride 2 is 0");
  EXPECT_ERROR(ShapeError, negate.setStride(1, 1LL << 40), "stride 2 is 1099511627776");
  EXPECT_ERROR(ShapeError, negate(out, eight), "4 iterations with stride -3")
      << "the strides changed";
}

TEST_F(BadCallTest, RangeIsNoRange) {
  const auto negate = makeNegate();
  EXPECT_ERROR(ShapeError, negate(out.end(), out.begin() + 1, eight), "backwards", "4 to 1");
  EXPECT_ERROR(ShapeError, negate(out.begin(), three.end(), eight), "different containers");
  EXPECT_ERROR(ShapeError, negate(out.begin(), out.end() + 1, eight), "position 5", "4 elements");
  EXPECT_ERROR(ShapeError, negate(out, eight.begin() - 1), "position -1");
  EXPECT_ERROR(ShapeError, negate(out, Vector<int>::iterator()), "no container");
  EXPECT_ERROR(ShapeError, makeSum()(out.end(), out.begin()), "skepu::Reduce", "backwards");
}

TEST_F(BadCallTest, RowsOfWholeContainersDiffer) {
  const auto add = skepu::Map(std::plus<int>());
  Matrix<int> wide(2, 3, 1), square(3, 3, 7);
  const Matrix<int> tall(3, 2, 1), wider(3, 4, countingFrom(0, 12));
  EXPECT_ERROR(ShapeError, add(wide, wide, tall), "argument 1 is 2 x 3", "argument 3 is 3 x 2");
  EXPECT_ERROR(ShapeError, makeNegate()(square, wider), "3 x 3", "3 x 4", "begin()");
  EXPECT_ERROR(ShapeError, add(out, wide, tall), "argument 2 is 2 x 3");
  EXPECT_ERROR(ShapeError, makeSum()(add.lazy(wide, tall)), "expression", "3 x 2");
  EXPECT_ERROR(ShapeError, skepu::MapReduce(std::minus<int>(), std::plus<int>())(wide, tall),
               "3 x 2");
  EXPECT_ERROR(ShapeError, skepu::Scan(std::plus<int>())(wide, tall), "3 x 2");
  skepu::Tensor3<int> cube(2, 2, 3), turned(2, 3, 2);
  EXPECT_ERROR(ShapeError, makeNegate()(cube, turned), "2 x 2 x 3", "2 x 3 x 2");
  EXPECT_TRUE(holds(square, std::vector<int>(9, 7)));

  // More rows, an iterator, another rank and another stride are all fine.
  EXPECT_TRUE(holds(makeNegate()(wide, square), std::vector<int>(6, -7)));
  EXPECT_TRUE(holds(makeNegate()(wide, wider.begin()), {0, -1, -2, -3, -4, -5}));
  EXPECT_TRUE(holds(makeNegate()(wide, eight), std::vector<int>(6, -9)));
  EXPECT_TRUE(holds(makeNegate().setStride(1, 2)(wide, wider), {0, -2, -4, -6, -8, -10}));
}

TEST_F(BadCallTest, OutputWasNeverGivenASize) {
  Vector<int> unsized;
  Matrix<int> noMatrix;
  const char* fix = "give it a size first";
  EXPECT_ERROR(ShapeError, makeNegate()(unsized, eight), "argument 1 is empty", "8 elements", fix);
  EXPECT_ERROR(ShapeError, makeNegate()(unsized, makeNegate().lazy(eight)), fix);
  EXPECT_ERROR(ShapeError, skepu::Scan(std::plus<int>())(unsized, eight), fix);
  EXPECT_ERROR(ShapeError, skepu::MapPairs(std::plus<int>())(noMatrix, three, eight), fix);
  const auto centre = [](skepu::Region1D<int> r) { return r(0); };
  EXPECT_ERROR(ShapeError, skepu::MapOverlap(centre)(unsized, eight), fix);
  EXPECT_ERROR(ShapeError,
               skepu::MapPool([](skepu::Pool1D<int> p) { return p(0); })(unsized, eight), fix);
  // These have rightly nothing to do.
  makeNegate()(unsized, Vector<int>());
  makeNegate()(out.begin(), out.begin(), eight);
  skepu::MapOverlap(centre).setOverlap(4).setEdgeMode(skepu::Edge::None)(unsized, eight);
}

TEST_F(BadCallTest, DefaultSizeIsMissingOrHasOtherDimensions) {
  auto inLine = skepu::MapReduce([](skepu::Index1D) { return 1; }, std::plus<int>());
  auto inPlane = skepu::MapReduce([](skepu::Index2D) { return 1; }, std::plus<int>());
  EXPECT_ERROR(ShapeError, inLine(), "setDefaultSize has not been called");
  EXPECT_ERROR(ShapeError, inPlane.setDefaultSize(3)(), "2 dimensions", "given 1 extent");
  EXPECT_EQ(inLine.setDefaultSize(0)(), 0);
  EXPECT_EQ(inPlane.setDefaultSize(3, 4, 1, 0)(), 12);
  auto rows = skepu::MapPairsReduce<0, 1>([](int x) { return x; }, std::plus<int>());
  EXPECT_ERROR(ShapeError, rows(out, three), "no vertical input", "setDefaultSize");
}

TEST(StrideTest, CountIsRoundedUp) {
  auto sum = skepu::MapReduce([](int x) { return x; }, std::plus<int>());
  Vector<int> v{1, 10, 100, 1000, 10'000};
  EXPECT_EQ(sum.setStride(2)(v), 10'101);
  EXPECT_EQ(sum.setStride(-3)(v), 1001);
  EXPECT_EQ(sum.setStride(9)(v), 1);
  EXPECT_TRUE(holds(makeNegate().setStride(2, 2)(v, v), {-1, 10, -100, 1000, -10'000}));
}

TEST_F(BadCallTest, LineResultsDoNotMatchTheAxis) {
  const Matrix<int> matrix(3, 4);
  EXPECT_ERROR(ShapeError, makeSum()(out, matrix), "has 4 elements", "3 x 4", "3 rows",
               "setReduceMode");
  EXPECT_ERROR(ShapeError, makeSum().setReduceMode(skepu::ReduceMode::ColWise)(three, matrix),
               "has 3 elements", "4 columns");
}

TEST_F(BadCallTest, MatrixHasTooFewRowsOrColumns) {
  const auto byRow = skepu::Map([](const skepu::MatRow<int>& row) { return row(0); });
  const auto byColumn = skepu::Map([](const skepu::MatCol<int>& column) { return column(0); });
  const Matrix<int> matrix(3, 3);
  EXPECT_ERROR(ShapeError, byRow(out, matrix), "has 3 rows", "needs 4", "skepu::Mat<T>");
  EXPECT_ERROR(ShapeError, byColumn(out.begin() + 3, matrix), "has 3 columns", "needs 4");
  Matrix<int> tall(4, 1), wide(2, 4);
  EXPECT_ERROR(ShapeError, byRow(tall, matrix), "has 3 rows", "needs 4");
  EXPECT_ERROR(ShapeError, byColumn(wide, matrix), "has 3 columns", "needs 4");
}

TEST_F(BadCallTest, DefaultSizeOverflows) {
  auto count = skepu::MapReduce([](skepu::Index2D) { return 1; }, std::plus<int>());
  EXPECT_ERROR(ShapeError, count.setDefaultSize(3, static_cast<std::size_t>(-1))(), "extent 2",
               "-1");
}

TEST_F(BadCallTest, BackendIsUnavailable) {
  auto negate = makeNegate().setBackend("opencl");
  EXPECT_ERROR(BackendError, negate(out, eight), "skepu::Map", "OpenCL", "use CUDA");
  EXPECT_ERROR(skepu::Error, negate.lastBackend(), "has not run");
  EXPECT_ERROR(BackendError, makeSum().setBackend("opencl")(Vector<int>()), "OpenCL");
  Vector<int> lines{1, 2};
  EXPECT_ERROR(BackendError, makeSum().setBackend("opencl")(lines, Matrix<int>(2, 0)), "OpenCL");
  EXPECT_TRUE(holds(lines, {1, 2}));
}

TEST_F(BadCallTest, HostCompilerMadeNoKernel) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=0");
  EXPECT_ERROR(BackendError, makeNegate().setBackend(kCuda)(out, eight), "no CUDA compiler built",
               "skepu_add_executable");
}

}  // namespace
}  // namespace support
