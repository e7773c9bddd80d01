// Blocks in place of containers, and stencils as expressions, against plain loops.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <random>
#include <utility>
#include <vector>

#include "skepu/algorithms.hpp"
#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"
#include "support/stencil_reference.hpp"
#include "support/values.hpp"

namespace support {

using skepu::Edge;
using skepu::Matrix;
using skepu::Range;
using skepu::ShapeError;
using skepu::Vector;
using std::size_t;

namespace blocks {

SKEPU_FUNCTION Cell same(Cell x) { return x; }
SKEPU_FUNCTION Cell inLine(skepu::Index1D at, Cell x) { return hashed(x, at.i); }
SKEPU_FUNCTION Cell inPlane(skepu::Index2D at, Cell x) { return hashed(hashed(x, at.row), at.col); }
SKEPU_FUNCTION Cell inVolume(skepu::Index3D at, Cell x) {
  return hashed(hashed(hashed(x, at.i), at.j), at.k);
}
SKEPU_FUNCTION skepu::multiple<Cell, Cell> twice(Cell x) { return skepu::ret(x, x + 1); }
SKEPU_FUNCTION float centred(Cell x) { return static_cast<float>(static_cast<std::int32_t>(x)); }
SKEPU_FUNCTION bool isOdd(Cell x) { return x % 2 != 0; }

SKEPU_FUNCTION Cell lopsided(skepu::Index2D at, skepu::Region2D<Cell> r, Cell other) {
  const Cell hash = hashed(hashed(hashed(other, at.row), at.col), r(0, 0));
  return hashed(hashed(hashed(hash, r(-1, 0)), r(1, -1)), r(0, 1));
}

}  // namespace blocks

namespace {

/// A matrix, and the same elements for plain loops.
struct Mirrored {
  Mirrored(size_t rows, size_t columns, unsigned seed)
      : plain(randomValues<Cell>(rows * columns, seed)), matrix(rows, columns, plain) {}

  Cell& operator()(size_t i, size_t j) { return plain[i * matrix.size_j() + j]; }
  testing::AssertionResult agrees() const { return holds(matrix, plain); }

  std::vector<Cell> plain;
  Matrix<Cell> matrix;
};

/// Two boxes of one shape, at random positions in a matrix.
struct Boxes {
  explicit Boxes(unsigned seed) : random(seed) {
    // A few are larger than a capped device.
    rows = seed % 40 == 0 ? 701 : 1 + random() % 40;
    columns = seed % 40 == 0 ? 612 : 1 + random() % 70;
    height = seed % 40 == 0 ? rows - 9 : random() % (rows + 1);
    width = random() % 5 == 0 ? columns : seed % 40 == 0 ? columns - 9 : random() % (columns + 1);
    i = rangeOf(height, rows), j = rangeOf(width, columns);
    k = rangeOf(height, rows), l = rangeOf(width, columns);
  }

  Range rangeOf(size_t length, size_t extent) {
    const size_t begin = random() % (extent - length + 1);
    return {begin, begin + length};
  }

  /// Calls `visit(y, x)` with each position in a box.
  template <class Visit>
  void forEach(const Visit& visit) const {
    for (size_t e = 0; e < height * width; ++e) visit(e / width, e % width);
  }

  std::mt19937 random;
  size_t rows, columns, height, width;
  Range i{0, 0}, j{0, 0}, k{0, 0}, l{0, 0};
};

constexpr unsigned kBlockSeeds = 80;

TEST(BlockHostTest, ExpressionMayHaveAPlainLambda) {
  const Matrix<Cell> m(2, 2, std::vector{1, 2, 3, 4});
  auto above =
      skepu::MapOverlap<1>([](skepu::Region2D<Cell> r, Cell factor) { return r(-1, 0) * factor; });
  EXPECT_EQ(skepu::Reduce(std::plus<Cell>())(above.lazy(m, m)), 1 + 4 + 3 + 8);
}

class BlockTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), BlockTest);

TEST_P(BlockTest, MapChangesOnlyItsOwnElementsAndMayReadTheSameMatrix) {
  auto map = skepu::Map(skepu::fn<blocks::inPlane>).setBackend(spec());
  for (unsigned seed = 0; seed < kBlockSeeds; ++seed) {
    const Boxes b(seed);
    Mirrored out(b.rows, b.columns, 1), other(b.rows, b.columns, 2);
    Mirrored& in = seed % 3 == 0 ? out : other;
    map(out.matrix.block(b.i, b.j), in.matrix.block(b.k, b.l));
    Mirrored old = in;
    b.forEach([&](size_t y, size_t x) {
      const size_t row = b.i.begin + y, column = b.j.begin + x;
      out(row, column) = blocks::inPlane({row, column}, old(b.k.begin + y, b.l.begin + x));
    });
    ASSERT_TRUE(out.agrees()) << seed;
  }
}

TEST_P(BlockTest, FoldsScansAndFiltersTakeItsElementsInOrder) {
  auto sum = skepu::MapReduce(skepu::fn<blocks::inPlane>, std::plus<Cell>()).setBackend(spec());
  auto scan = skepu::Scan(std::plus<Cell>()).setBackend(spec());
  auto odd = skepu::Filter(skepu::fn<blocks::isOdd>).setBackend(spec());
  for (unsigned seed = 0; seed < kBlockSeeds; ++seed) {
    const Boxes b(seed);
    Mirrored in(b.rows, b.columns, 1), out(b.rows, b.columns, 2);
    Cell total = 0, prefix = 0;
    std::vector<Cell> kept;
    b.forEach([&](size_t y, size_t x) {
      const Cell value = in(b.k.begin + y, b.l.begin + x);
      total += blocks::inPlane({b.k.begin + y, b.l.begin + x}, value);
      out(b.i.begin + y, b.j.begin + x) = prefix += value;
      if (value % 2 != 0) kept.push_back(value);
    });
    const auto block = std::as_const(in.matrix).block(b.k, b.l);
    ASSERT_EQ(sum(block), total) << seed;
    scan(out.matrix.block(b.i, b.j), block);
    ASSERT_TRUE(out.agrees()) << seed;
    ASSERT_TRUE(holds(odd(Vector<Cell>(), block), kept)) << seed;
  }
}

TEST_P(BlockTest, RowsAndColumnsAreBoundaries) {
  auto copy = skepu::Map(skepu::fn<blocks::same>).setBackend(spec());
  Matrix<Cell> m(3, 4, std::vector{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  copy(m.row(0), m.row(1));
  copy(m.column(3), m.column(0));
  m.block({1, 3}, {1, 2}).fill(0);
  EXPECT_TRUE(holds(m, {5, 6, 7, 5, 5, 0, 7, 5, 9, 0, 11, 9}));
  run(skepu::Map(skepu::fn<blocks::twice>), m.column(0), m.column(2), Vector<Cell>{20, 30, 40});
  EXPECT_TRUE(holds(m, {20, 6, 21, 5, 30, 0, 31, 5, 40, 0, 41, 9}));

  Vector<Cell> v(5, 7);
  run(skepu::Map(skepu::fn<blocks::inLine>), v.block({2, 4}), m.column(1));
  EXPECT_TRUE(holds(v, {7, 7, hashed(6, 2), hashed(0, 3), 7}));
  run(skepu::Map(skepu::fn<blocks::inPlane>), m.column(1), m.column(1));
  EXPECT_EQ(std::as_const(m).read()[9], hashed(hashed(0, 2), 1));
}

TEST_P(BlockTest, BlockOfAWrappedTensorHasGapsOnTwoAxes) {
  for (const size_t n : {5, 90}) {
    std::vector<Cell> own = randomValues<Cell>(n * n * n), expected = own;
    skepu::Tensor3<Cell> tensor(own.data(), n, n, n, skepu::no_dealloc);
    for (size_t e = 0; e < own.size(); ++e) {
      const size_t i = e / n / n, j = e / n % n, k = e % n;
      if (i >= 1 && j >= 2 && j < n - 1 && k < n - 2)
        expected[e] = blocks::inVolume({i, j, k}, own[e]);
    }
    const auto box = tensor.block({1, n}, {2, n - 1}, {0, n - 2});
    run(skepu::Map(skepu::fn<blocks::inVolume>), box, box);
    EXPECT_TRUE(sameElements<Cell>(own, expected));
  }
}

/// What `lopsided` gives at (y, x) of `field`, for the output at (row, column).
Cell lopsidedAt(Mirrored& field, size_t y, size_t x, Edge edge, skepu::Index2D output, Cell other) {
  const auto region = [&](int i, int j) {
    const auto row =
        positionRead(static_cast<int>(y) + i, static_cast<int>(field.matrix.size_i()), edge);
    const auto column =
        positionRead(static_cast<int>(x) + j, static_cast<int>(field.matrix.size_j()), edge);
    return row && column ? field(*row, *column) : kPadCell;
  };
  const Cell hash = hashed(hashed(hashed(other, output.row), output.col), region(0, 0));
  return hashed(hashed(hashed(hash, region(-1, 0)), region(1, -1)), region(0, 1));
}

constexpr Edge kBlockEdges[] = {Edge::Duplicate, Edge::Cyclic, Edge::Pad, Edge::Reflect,
                                Edge::Mirror};

TEST_P(BlockTest, RegionSeesTheContainerRoundItsBlock) {
  auto stencil =
      skepu::MapOverlap<1>(skepu::fn<blocks::lopsided>).setPad(kPadCell).setBackend(spec());
  for (unsigned seed = 0; seed < kBlockSeeds; ++seed) {
    const Boxes b(seed);
    const Edge edge = kBlockEdges[seed / 2 % 5];
    const bool isRed = seed % 7 == 1;
    Mirrored out(b.rows, b.columns, 1), apart(b.rows, b.columns, 2), other(b.rows, b.columns, 3);
    Mirrored& in = seed % 3 == 1 ? out : apart;
    stencil.setEdgeMode(edge).setUpdateMode(isRed ? skepu::UpdateMode::Red
                                                  : skepu::UpdateMode::Normal);
    stencil(out.matrix.block(b.i, b.j), in.matrix.block(b.k, b.l), other.matrix.block(b.k, b.j));
    Mirrored old = in;
    b.forEach([&](size_t y, size_t x) {
      const size_t row = b.i.begin + y, column = b.j.begin + x;
      if (isRed && (row + column) % 2 == 0) return;
      out(row, column) = lopsidedAt(old, b.k.begin + y, b.l.begin + x, edge, {row, column},
                                    other(b.k.begin + y, column));
    });
    ASSERT_TRUE(out.agrees()) << seed;
  }
}

TEST_P(BlockTest, StencilIsAnExpression) {
  auto stencil = skepu::MapOverlap<1>(skepu::fn<blocks::lopsided>).setPad(kPadCell);
  auto copy = skepu::Map(skepu::fn<blocks::same>).setBackend(spec());
  auto sum = skepu::Reduce(std::plus<Cell>()).setBackend(spec());
  for (unsigned seed = 0; seed < kBlockSeeds; ++seed) {
    const Boxes b(seed);
    const Edge edge = kBlockEdges[seed / 2 % 5];
    Mirrored u(b.rows, b.columns, 1), f(b.rows, b.columns, 2);
    stencil.setEdgeMode(edge);
    Cell total = 0;
    b.forEach([&](size_t y, size_t x) {
      const size_t row = b.i.begin + y, column = b.j.begin + x;
      total += lopsidedAt(u, row, column, edge, {row, column}, f(b.k.begin + y, b.l.begin + x));
    });
    ASSERT_EQ(sum(copy.lazy(stencil.lazy(u.matrix.block(b.i, b.j), f.matrix.block(b.k, b.l)))),
              total)
        << seed;

    Mirrored& out = seed % 2 == 0 ? u : f;
    copy(out.matrix, stencil.lazy(u.matrix, f.matrix));
    Mirrored old = u;
    for (size_t e = 0; e < u.plain.size(); ++e) {
      const size_t row = e / b.columns, column = e % b.columns;
      out.plain[e] = lopsidedAt(old, row, column, edge, {row, column}, f.plain[e]);
    }
    ASSERT_TRUE(out.agrees()) << seed;
  }
}

/// A GPU loads aligned rows in words, and gives its warps their spans in another order. A sum of
/// floats shows any change to the tree.
TEST_P(BlockTest, StencilOfAlignedRowsFoldsAsItsResultsDo) {
  auto stencil = skepu::MapOverlap<1>(skepu::fn<blocks::lopsided>).setPad(kPadCell);
  auto copy = skepu::Map(skepu::fn<blocks::same>).setBackend(spec());
  auto real = skepu::Map(skepu::fn<blocks::centred>);
  auto sum = skepu::Reduce(std::plus<float>()).setBackend(spec());
  int turn = 0;
  for (const auto& [rows, columns] :
       {std::pair<size_t, size_t>{1, 2048}, {999, 4}, {301, 516}, {64, 1024}, {23, 8200}}) {
    const Edge edge = kBlockEdges[turn++];
    Mirrored u(rows, columns, 1), f(rows, columns, 2), out(rows, columns, 3);
    for (size_t e = 0; e < u.plain.size(); ++e) {
      const size_t row = e / columns, column = e % columns;
      out.plain[e] = lopsidedAt(u, row, column, edge, {row, column}, f.plain[e]);
    }
    const auto expression = stencil.setEdgeMode(edge).lazy(u.matrix, f.matrix);
    copy(out.matrix, expression);
    ASSERT_TRUE(out.agrees()) << columns;
    std::vector<float> terms(out.plain.size());
    std::ranges::transform(out.plain, terms.begin(), blocks::centred);
    EXPECT_EQ(sum(real.lazy(expression)), referenceFold<float>(terms.data(), terms.size()))
        << columns;
  }
}

TEST(BlockHostTest, IterateAdvancesOnlyTheBlock) {
  Vector<int> v{1, 0, 0, 0, 0};
  auto shift = skepu::MapOverlap([](skepu::Region1D<int> r) { return r(-1) + 1; });
  shift.iterate(2, v.block({1, 4}));
  EXPECT_TRUE(holds(v, {1, 2, 3, 2, 0}));
  EXPECT_TRUE(mentions(shift.explain(), {"an argument is a block"}));
}

TEST(BlockHostTest, MistakesAreRefusedWithTheirValues) {
  Matrix<Cell> m(3, 4, "grid"), other(3, 4);
  auto copy = skepu::Map(skepu::fn<blocks::same>);
  EXPECT_ERROR(ShapeError, m.block({0, 3}, {2, 5}), "\"grid\"", "{2, 5} in dimension j",
               "extent is 4");
  EXPECT_ERROR(ShapeError, m.block({-1, 2}, {0, 1}), "{-1, 2} in dimension i");
  EXPECT_ERROR(ShapeError, m.column(4), "column 4 is out of range");
  EXPECT_ERROR(ShapeError, copy(m.block({0, 2}, {0, 3}), other.block({0, 3}, {0, 2})), "2 x 3",
               "3 x 2");
  EXPECT_ERROR(ShapeError, copy(m.row(0), other.column(0)), "has 3 elements but the call needs 4");
  EXPECT_ERROR(
      ShapeError,
      skepu::Map(skepu::fn<blocks::twice>)(m.row(0), m.block({0, 2}, {0, 2}), other.row(0)),
      "share elements");
  skepu::Tensor3<Cell> t(2, 2, 2);
  const auto slice = [&](int k) { return t.block({0, 2}, {0, 2}, {k, k + 1}); };
  EXPECT_ERROR(ShapeError, skepu::Map(skepu::fn<blocks::twice>)(slice(0), slice(1), slice(0)),
               "in the gaps of the other", "separate calls");
  const auto first = [](const skepu::MatRow<Cell>& row) { return row(0); };
  EXPECT_ERROR(ShapeError, skepu::Map(first)(m.block({1, 3}, {0, 4}), other),
               "iterates over a block");

  auto stencil = skepu::MapOverlap<1>(skepu::fn<blocks::lopsided>);
  const auto expression = stencil.lazy(m, other);
  const auto stale = m.row(2);
  m.resize(2, 4);
  EXPECT_ERROR(ShapeError, stale.fill(1), "was 3 x 4", "now 2 x 4");
  EXPECT_ERROR(ShapeError, copy(m, expression), "had extent 3", "now has 2");
  EXPECT_ERROR(ShapeError, copy.setStride(2, 1)(other.row(0), other.row(1)),
               "is a block, but has stride 2");
  EXPECT_ERROR(ShapeError, stencil.setEdgeMode(Edge::None).lazy(other, other),
               "no values for the border");
  EXPECT_ERROR(ShapeError, stencil.setStride(2).lazy(other, other), "takes no stride");
  const auto narrow = stencil.setStride(1).setOverlap(0).lazy(other, other);
  EXPECT_ERROR(ShapeError, skepu::Reduce(std::plus<Cell>()).setBackend(kCpu)(narrow),
               "outside the region", "is 0");
}

class DeviceBlockTest : public DeviceTest {};

TEST_F(DeviceBlockTest, OnlyTheRowsOfABlockMove) {
  Mirrored m(100, 50, 1);
  auto copy =
      skepu::Map(skepu::fn<blocks::same>).setBackend(skepu::BackendSpec(kCuda).setDevices(1));
  copy(m.matrix.row(0), m.matrix.row(1));
  EXPECT_EQ(takeMoved(), Moved{.up = 50 * sizeof(Cell)});
  Matrix<Cell> part(3, 10);
  copy(part, m.matrix.block({50, 53}, {5, 15}));
  EXPECT_EQ(takeMoved(), Moved{.up = (2 * 50 + 10) * sizeof(Cell)});
}

}  // namespace
}  // namespace support
