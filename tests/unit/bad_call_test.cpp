// A call that cannot be right gets a typed error with the values and the mend, and changes nothing.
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
  EXPECT_ERROR(ShapeError, negate(out, eight), "4 steps with stride -3") << "the strides changed";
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

TEST_F(BadCallTest, OutputOverlapsAnInputAtOtherPositions) {
  EXPECT_ERROR(ShapeError, makeNegate()(out.begin() + 1, out.end(), out), "overwrites",
               "positions 1 and 0", "copy");
  EXPECT_ERROR(ShapeError, makeNegate()(out.begin(), out.end() - 1, out.begin() + 1), "overwrites");
  EXPECT_ERROR(ShapeError, makeNegate().setStride(1, -1)(out, out), "strides 1 and -1");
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
  EXPECT_ERROR(BackendError, makeNegate().setBackend(kCuda)(out, eight), "not compiled by nvcc",
               "skepu_add_executable");
}

}  // namespace
}  // namespace support
