// MapReduce over a matrix and a vector: each line is folded in the one order, wherever it runs.
#include <cstdint>
#include <functional>
#include <numeric>
#include <thread>

#include "patterns/products/calls.hpp"
#include "skepu/containers/row_tiling.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace product_test {
namespace {

using namespace support;
using Lengths = std::vector<std::size_t>;

constexpr ReduceMode kRows = ReduceMode::RowWise;
constexpr ReduceMode kColumns = ReduceMode::ColWise;

float termOf(float a, float x) { return a * x + x; }
Affine termOf(unsigned a, std::uint8_t x) { return {a | 1, x}; }

template <class Visit, class E>
void forEachEntry(const Matrix<E>& a, const Visit& visit) {
  const auto values = a.read();
  for (std::size_t n = 0; n < values.size(); ++n) {
    visit(n / a.total_cols(), n % a.total_cols(), values[n]);
  }
}

template <class Visit, class E>
void forEachEntry(const SparseMatrix<E>& a, const Visit& visit) {
  const std::size_t* pointers = a.get_row_pointers();
  for (std::size_t row = 0; row < a.total_rows(); ++row) {
    for (std::size_t n = pointers[row]; n < pointers[row + 1]; ++n) {
      visit(row, a.get_col_indices()[n], a.get_values()[n]);
    }
  }
}

template <class T, class X, class M>
testing::AssertionResult foldsRightly(const skepu::BackendSpec& spec, const M& a, ReduceMode mode,
                                      std::optional<T> start = {}) {
  const bool byRows = mode == kRows;
  const std::vector<X> x = randomValues<X>(byRows ? a.total_cols() : a.total_rows(), 2);
  std::vector<std::vector<T>> terms(byRows ? a.total_rows() : a.total_cols());
  forEachEntry(a, [&](std::size_t row, std::size_t col, auto value) {
    terms[byRows ? row : col].push_back(termOf(value, x[byRows ? col : row]));
  });
  const std::vector<T> expected = tabulate(terms.size(), [&](std::size_t line) {
    if (terms[line].empty()) return start.value_or(T());
    const T value = referenceFold<T>(terms[line].data(), terms[line].size());
    return start ? referenceOperator(*start, value) : value;
  });
  Vector<T> y(randomValues<T>(terms.size(), 3));
  fold(spec, mode, y, a, Vector<X>(x), start);
  return holds(y, expected) << ", by " << mode << " of " << a.total_rows() << " x "
                            << a.total_cols();
}

template <class M>
testing::AssertionResult addsRightly(const skepu::BackendSpec& spec, const M& a,
                                     ReduceMode mode = kRows) {
  return foldsRightly<float, float>(spec, a, mode);
}

template <class E>
Matrix<E> denseOf(std::size_t rows, std::size_t cols) {
  return Matrix<E>(rows, cols, randomValues<E>(rows * cols));
}

Lengths joined(std::initializer_list<Lengths> parts) {
  Lengths all;
  for (const Lengths& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

/// Every way in which rows can meet the end of a tile, with long rows and empty ones side by side.
Lengths awkwardLengths() {
  return joined(
      {{0, 1025, 0, 0, 1024, 1, 1023, 2048, 2049, 0, 40'000, 3071},
       tabulate(140, [](std::size_t i) { return i; }),
       Lengths(3000, 0),
       Lengths(1500, 1),
       Lengths(70, 64),
       tabulate(2000, [](std::size_t i) { return mix(i) % 97 == 0 ? mix(i) % 1100 : i % 3; }),
       {5000}});
}

/// `2 * reach + 1` entries round the diagonal.
SparseMatrix<float> bandOf(std::size_t size, std::size_t reach) {
  Lengths rows;
  Lengths cols;
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t col = row - std::min(row, reach); col < std::min(row + reach + 1, size);
         ++col) {
      rows.push_back(row);
      cols.push_back(col);
    }
  }
  return SparseMatrix<float>::from_coo(size, size, rows, cols, randomValues<float>(rows.size()));
}

class ProductTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), ProductTest);

TEST_P(ProductTest, DenseLinesHaveTheBitsOfTheTree) {
  const std::pair<std::size_t, std::size_t> shapes[] = {
      {0, 3}, {1, 1}, {3, 17}, {13, 1030}, {31, 257}, {33, 100}, {300, 1023}, {5, 70'001}};
  for (const auto& [few, many] : shapes) {
    for (const ReduceMode mode : {kRows, kColumns}) {
      EXPECT_TRUE(addsRightly(spec(), denseOf<float>(few, many), mode));
      EXPECT_TRUE(addsRightly(spec(), denseOf<float>(many, few), mode));
    }
  }
}

// With so many rows, a GPU gives each a warp, even if it is several tiles long.
TEST_P(ProductTest, ManyRowsOutOfAlignmentHaveTheBitsOfTheTree) {
  EXPECT_TRUE(addsRightly(spec(), denseOf<float>(8193, 1027)));
}

TEST_P(ProductTest, DenseLinesKeepTheirOrderAfterTheStartValue) {
  for (const ReduceMode mode : {kRows, kColumns}) {
    for (const auto& a : {denseOf<unsigned>(7, 9001), denseOf<unsigned>(2049, 37),
                          denseOf<unsigned>(0, 5), denseOf<unsigned>(5, 0)}) {
      EXPECT_TRUE((foldsRightly<Affine, std::uint8_t>(spec(), a, mode, Affine{3, 5})));
    }
  }
}

TEST_P(ProductTest, SparseRowsHaveTheBitsOfTheTree) {
  for (const Lengths& lengths : {Lengths{}, Lengths{0, 0}, Lengths{1}, Lengths{1025},
                                 Lengths(1025, 0), Lengths(9001, 27), awkwardLengths()}) {
    const auto a = sparseWith<float>(lengths, 40'009);
    EXPECT_TRUE(addsRightly(spec(), a, kRows));
    EXPECT_TRUE(addsRightly(spec(), a, kColumns));
  }
  EXPECT_TRUE(addsRightly(spec(), SparseMatrix<float>()));
  EXPECT_TRUE(addsRightly(spec(), bandOf(30'011, 2)));
}

TEST_P(ProductTest, SparseRowsKeepTheirOrderAfterTheStartValue) {
  // The long row has more pieces than a GPU's block has threads.
  const auto a = sparseWith<unsigned>(joined({awkwardLengths(), {530'001, 2}}), 530'001);
  EXPECT_TRUE((foldsRightly<Affine, std::uint8_t>(spec(), a, kRows, Affine{3, 5})));
}

TEST(ProductProfileTest, OnlyRowsThatShareNoColumnsCountAsScattered) {
  const auto rangeOf = [](const SparseMatrix<float>& a) {
    return skepu::detail::Internals::tiling(a).profile.scatteredOver;
  };
  EXPECT_NEAR(static_cast<double>(rangeOf(sparseWith<float>(Lengths(3000, 200), 300'007))), 300'007,
              2000);
  EXPECT_EQ(rangeOf(sparseWith<float>(joined({Lengths(3000, 200), {1025}}), 300'007)), 0U);
  EXPECT_EQ(rangeOf(bandOf(3000, 100)), 0U);
}

using GpuProductTest = GpuTest;

// Enough tiles for a sweep on a GPU with 200 multiprocessors.
TEST_F(GpuProductTest, WideScatteredRowsKeepTheirOrder) {
  const skepu::BackendSpec gpu = skepu::BackendSpec(kCuda).setDevices(1);
  const Lengths lengths =
      tabulate(45'001, [](std::size_t i) { return i % 997 == 0 ? 1024 - i % 40 : mix(i) % 400; });
  EXPECT_TRUE(addsRightly(gpu, sparseWith<float>(lengths, 300'007)));
  EXPECT_TRUE((foldsRightly<Affine, std::uint8_t>(gpu, sparseWith<unsigned>(lengths, 300'007),
                                                  kRows, Affine{3, 5})));
}

TEST_P(ProductTest, SeesWhatTheProgramWritesIntoTheMatrix) {
  auto a = SparseMatrix<float>::from_csr(2, 3, {0, 1, 3}, {0, 2, 1}, {1, 2, 3});
  const Vector<float> x{1, 10, 100};
  const Vector<float> ones{1, 1};
  Vector<float> y(2);
  Vector<float> z(3);
  const auto expect = [&](const std::vector<float>& ofRows, const std::vector<float>& ofColumns) {
    fold(spec(), kRows, y, a, x);
    fold(spec(), kColumns, z, a, ones);
    EXPECT_TRUE(holds(y, ofRows));
    EXPECT_TRUE(holds(z, ofColumns));
  };
  expect({2, 340}, {2, 4, 3});
  a.get_values()[0] = 4;
  expect({5, 340}, {5, 4, 3});
  a.get_col_indices()[0] = 1;
  expect({50, 340}, {0, 9, 3});
  a.get_row_pointers()[1] = 2;
  expect({350, 40}, {0, 9, 3});
  a.get_col_indices()[2] = 3;
  EXPECT_ERROR(skepu::ShapeError, fold(spec(), kRows, y, a, x), "column 3 in row 1", "0 to 2");
  EXPECT_TRUE(holds(y, {350, 40}));
}

TEST_P(ProductTest, FunctionsReadSparseMatricesThroughProxies) {
  auto a = SparseMatrix<float>::from_csr(3, 3, {0, 1, 1, 3}, {0, 2, 1}, {1, 2, 3});
  const auto b = SparseMatrix<float>::from_csr(3, 3, {0, 0, 1, 1}, {2}, {7});
  const Vector<float> x{1, 10, 100};
  Vector<float> y(3);
  multiplyByProxies(spec(), y, a, x, b);
  EXPECT_TRUE(holds(y, {2, 701, 231}));
  multiplyByProxies(spec(), y, ~a, x, a);
  EXPECT_TRUE(holds(y, {2, 300, 430}));
}

TEST(ProductArgumentsTest, VectorsMustFitTheMatrix) {
  const skepu::BackendSpec cpu(kCpu);
  const auto check = [&](const auto& a) {
    Vector<float> two{1, 2};
    Vector<float> three(3);
    EXPECT_ERROR(skepu::ShapeError, fold(cpu, kRows, three, a, two), "argument 1 has 3 elements",
                 "2 x 3 matrix has 2 rows");
    EXPECT_ERROR(skepu::ShapeError, fold(cpu, kRows, two, a, Vector<float>(4)),
                 "argument 3 has 4 elements", "3 columns");
    EXPECT_ERROR(skepu::ShapeError, fold(cpu, kColumns, two, a, three), "3 columns");
    auto dot = skepu::MapReduce(std::multiplies<float>(), std::plus<float>());
    EXPECT_ERROR(skepu::ShapeError, dot.setStride(1, 2)(two, a, three), "no strides");
    EXPECT_TRUE(holds(two, {1, 2}));
  };
  check(denseOf<float>(2, 3));
  check(sparseWith<float>({1, 2}, 3));
  Vector<float> both(2);
  const auto wide = SparseMatrix<float>::from_coo(2, (1ULL << 32) + 1, {0}, {1ULL << 32}, {1});
  EXPECT_ERROR(skepu::ShapeError, fold(cpu, kRows, both, wide, Vector<float>(wide.total_cols())),
               "at most 4294967296 columns", "4294967297");
}

TEST_P(ProductTest, SparseMatrixSeesWritesToItsArraysThroughOldPointers) {
  const auto check = [](const SparseMatrix<float>& a, float* values, std::size_t* columns) {
    for (int round = 0; round < 3; ++round) {
      EXPECT_TRUE(addsRightly(spec(), a, kRows));
      EXPECT_TRUE(addsRightly(spec(), a, kColumns));
      if (round == 0) values[1] = 7;
      if (round == 1) columns[2] = 0;
    }
    columns[2] = 3;
    Vector<float> y(2);
    EXPECT_ERROR(skepu::ShapeError, fold(spec(), kRows, y, a, Vector<float>(3)), "column 3");
  };
  float values[] = {1, 2, 3};
  std::size_t pointers[] = {0, 2, 3}, columns[] = {0, 2, 1};
  auto own = SparseMatrix<float>::from_csr(2, 3, {0, 2, 3}, {0, 2, 1}, {1, 2, 3});
  check(SparseMatrix<float>(2, 3, 3, +values, pointers, columns, false), values, columns);
  check(own, own.get_values(), own.get_col_indices());
}

TEST(ProductTuningTest, TunedProductsAreRight) {
  const auto check = [](const auto& a) {
    const Vector<float> x(randomValues<float>(a.total_cols()));
    Vector<float> y(a.total_rows());
    Vector<float> expected(a.total_rows());
    auto dot = skepu::MapReduce([](float u, float v) { return termOf(u, v); }, std::plus<float>());
    dot.tuneOn(y, a, x)(y, a, x);
    fold(skepu::BackendSpec(kCpu), kRows, expected, a, x);
    EXPECT_EQ(y, expected);
  };
  check(denseOf<float>(40, 3000));
  check(sparseWith<float>(awkwardLengths(), 40'009));
}

TEST(ProductThreadsTest, ThreadsShareOneFreshMatrix) {
  const auto a = sparseWith<float>(awkwardLengths(), 40'009);
  std::vector<std::jthread> threads;
  for (const ReduceMode mode : {kRows, kColumns, kRows, kColumns}) {
    threads.emplace_back(
        [&a, mode] { EXPECT_TRUE(addsRightly(skepu::BackendSpec(kCpu), a, mode)); });
  }
}

using SeveralProductTest = SeveralTest;

TEST_F(SeveralProductTest, EachDeviceHoldsItsShareOfTheEntriesEvenOfOneRow) {
  constexpr std::size_t kEntries = 600'000;
  const auto a = sparseWith<float>(joined({{kEntries}, Lengths(100, 1)}), kEntries);
  const Vector<float> x(kEntries, 1.F);
  Vector<float> y(a.total_rows());
  fold(onAllDevices(), kRows, y, a, x);
  // A value, a column, and at most all of x.
  for (std::size_t device = 0; device < count(); ++device) {
    EXPECT_GT(bytesOnDevice(device), 8 * kEntries / count() * 9 / 10);
    EXPECT_LT(bytesOnDevice(device), 8 * kEntries / count() * 11 / 10 + 4 * kEntries);
  }
  EXPECT_TRUE(addsRightly(onAllDevices(), a));
}

TEST_F(SeveralProductTest, ABandMovesOnceAndThenOnlyTheEdgesOfItsVector) {
  const auto a = bandOf(100'000, 2);
  Vector<float> x(a.total_rows(), 1.F);
  Vector<float> y(a.total_rows());
  fold(onAllDevices(), kRows, y, a, x);
  fold(onAllDevices(), kRows, x, a, y);
  takeMoved();
  fold(onAllDevices(), kRows, y, a, x);
  const Moved moved = takeMoved();
  EXPECT_EQ(moved.up + moved.down + moved.between, (count() - 1) * 4 * sizeof(float));
}

using CappedProductTest = CappedTest;

TEST_F(CappedProductTest, MatricesLargerThanTheDeviceAreStreamed) {
  const skepu::BackendSpec cuda(kCuda);
  const Lengths lengths = joined({awkwardLengths(), Lengths(20'000, 21), awkwardLengths()});
  EXPECT_TRUE(addsRightly(cuda, sparseWith<float>(lengths, 40'009)));
  EXPECT_TRUE(addsRightly(cuda, sparseWith<float>(joined({Lengths(300'000, 0), {1025}}), 2000)));
  EXPECT_TRUE(addsRightly(cuda, denseOf<float>(1000, 701), kRows));
  EXPECT_TRUE(addsRightly(cuda, denseOf<float>(1000, 701), kColumns));
  EXPECT_TRUE(addsRightly(cuda, denseOf<float>(3, 300'000), kColumns));
  EXPECT_ERROR(skepu::OutOfDeviceMemory, addsRightly(cuda, denseOf<float>(1, 300'000)),
               "argument 3", "must be whole on a device");
}

}  // namespace
}  // namespace product_test
