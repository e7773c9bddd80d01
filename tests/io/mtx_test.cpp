// Matrix Market files. Each is read both as a sparse and as a dense matrix.
#include <cstdint>
#include <limits>
#include <skepu-lib/complex.hpp>
#include <sstream>

#include "io/fixture.hpp"

namespace support {
namespace {

using skepu::complex::DComplex;

class MtxTest : public FileTest {
 protected:
  /// `text` starts with the banner's third word.
  std::string mtx(const std::string& text) const {
    return fileWith("a.mtx", "%%MatrixMarket matrix " + text);
  }

  template <class T>
  void expectRead(const std::string& file, std::size_t rows, const std::vector<T>& expected) const {
    SCOPED_TRACE(contentsOf(file).substr(0, 200));
    const auto sparse = io::load<SparseMatrix<T>>(file);
    EXPECT_EQ(sparse.total_rows(), rows);
    EXPECT_TRUE(denseOf(sparse) == expected);
    EXPECT_TRUE(io::load<Matrix<T>>(file) == Matrix<T>(rows, expected.size() / rows, expected));
  }

  template <class T = double>
  void expectRefused(const std::string& file, Parts parts) const {
    SCOPED_TRACE(contentsOf(file).substr(0, 200));
    EXPECT_TRUE(throws<IoError>([&] { io::load<SparseMatrix<T>>(file); }, parts));
    EXPECT_TRUE(throws<IoError>([&] { io::load<Matrix<T>>(file); }, parts));
  }

  template <class T>
  void expectExactRoundTrip(std::vector<T> values) const {
    using Limits = std::numeric_limits<T>;
    values.insert(values.end(), {Limits::lowest(), Limits::max(), static_cast<T>(-Limits::min()),
                                 Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN()});
    EXPECT_TRUE(holds(reloaded("a.mtx", Vector<T>(values)), values));
  }
};

TEST_F(MtxTest, ReadsEachFormatFieldAndSymmetry) {
  expectRead<int>(mtx("coordinate integer general\n2 3 2\n2 1 -7\n1 3 5\n"), 2,
                  {0, 0, 5, -7, 0, 0});
  expectRead<int>(mtx("coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n"), 2, {0, 1, 1, 1});
  expectRead<int>(mtx("coordinate real skew-symmetric\n2 2 2\n1 2 3\n1 1 0\n"), 2, {0, 3, -3, 0});
  expectRead<int>(mtx("array real general\n2 3\n1\n2\n3\n0\n5\n6\n"), 2, {1, 3, 5, 2, 0, 6});
  expectRead<int>(mtx("array real symmetric\n2 2\n1\n2\n3\n"), 2, {1, 2, 2, 3});
  expectRead<int>(mtx("array real skew-symmetric\n3 3\n1\n2\n3\n"), 3,
                  {0, -1, -2, 1, 0, -3, 2, 3, 0});
  expectRead<int>(mtx("array real skew-symmetric\n1 1"), 1, {0});
  expectRead<int>(mtx("array complex general\n1 1\n4 0"), 1, {4});
  expectRead<int>(mtx("coordinate real general\n3 0 0"), 3, {});

  const std::string entry = "\n2 2 1\n2 1 1 2\n";
  expectRead<DComplex>(mtx("coordinate complex symmetric" + entry), 2, {0, {1, 2}, {1, 2}, 0});
  expectRead<DComplex>(mtx("coordinate complex hermitian" + entry), 2, {0, {1, -2}, {1, 2}, 0});
  expectRead<DComplex>(mtx("coordinate complex skew-symmetric" + entry), 2,
                       {0, {-1, -2}, {1, 2}, 0});
  expectRead<DComplex>(mtx("array complex hermitian\n2 2\n1 0\n2 3\n4 0\n"), 2,
                       {1, {2, -3}, {2, 3}, 4});
  expectRead<DComplex>(mtx("array real general\n1 1\n4"), 1, {4});
}

TEST_F(MtxTest, RepeatedEntriesAreAddedInTheOrderOfTheFile) {
  constexpr std::size_t kSide = 37;
  constexpr std::size_t kEntries = 100'000;  // Several blocks of text.
  for (const bool isSymmetric : {false, true}) {
    std::ostringstream text;
    text.precision(17);
    text << "coordinate real " << (isSymmetric ? "symmetric" : "general") << "\r\n37 37 100000\r\n";
    std::vector<double> expected(kSide * kSide);
    for (std::size_t i = 0; i < kEntries; ++i) {
      const std::size_t row = mix(i) % 19 * 2;  // The odd rows are not listed.
      const std::size_t col = mix(~i) % (isSymmetric ? row + 1 : kSide);
      const auto value = randomValue<double>(i);
      text << row + 1 << ' ' << col + 1 << ' ' << value << "\r\n";
      expected[row * kSide + col] += value;
      if (isSymmetric && row != col) expected[col * kSide + row] += value;
    }
    expectRead(mtx(text.str()), kSide, expected);
  }
}

TEST_F(MtxTest, ListedZerosStayEntriesButThoseOfAnArrayDoNot) {
  const auto entriesOf = [&](const char* text) {
    return io::load<SparseMatrix<int>>(mtx(text)).total_nnz();
  };
  EXPECT_EQ(entriesOf("coordinate real general\n2 2 3\n1 1 0\n2 2 1\n2 2 -1\n"), 2);
  EXPECT_EQ(entriesOf("array real general\n2 1\n0\n1\n"), 1);
}

TEST_F(MtxTest, ReadsFilesAsPeopleSaveThem) {
  const std::string banner = "%%MatrixMarket matrix coordinate real general";
  for (const std::string& text : {
           "\xEF\xBB\xBF" + banner + "\r\n%\r\n2 2 2\r\n1 1 1.5\r\n2 2 -20\r\n",
           banner + "\r2 2 2\r1 1 1.5\r2 2 -20\r",
           "\n " + banner + " \n\n % Größe\n\t2\t2\t2\t\n\n1  1  1.5 % one\n% two\n 2 2 -20 \n\n\n",
           banner + "\n+2 2 2\n+1 01 +.15D+01\n2.0e0 2. -200d-1",
           std::string(
               "%matrixmarket MATRIX Coordinate DOUBLE General\n2 2 2\n1 1 15E-1\n2 2 -20."),
       }) {
    expectRead<double>(fileWith("größe 行列.MtX", text), 2, {1.5, 0, 0, -20});
  }
}

TEST_F(MtxTest, LinesAreCountedAcrossBlocks) {
  for (const char* pad : {"", " ", "  "}) {  // One of these parts a CR from its LF.
    std::string text = std::string("array real general") + pad + "\r\n400001 1\r\n";
    for (int i = 0; i < 400'000; ++i) text += "1\r\n";
    EXPECT_ERROR(IoError, io::load<Vector<int>>(mtx(text + "x")), "line 400003:");
  }
}

TEST_F(MtxTest, ValuesSurviveExactly) {
  expectExactRoundTrip(randomValues<float>(1000));
  expectExactRoundTrip(randomValues<double>(1000));
  expectExactRoundTrip<double>({-0.});
  expectExactRoundTrip<std::int8_t>({' '});
  expectExactRoundTrip<std::uint64_t>({});
  const Matrix<DComplex> dense(1, 2, std::vector<DComplex>{{0.1, -1e300}, {0, 1 / 3.}});
  EXPECT_TRUE(reloaded("a.mtx", dense) == dense);
  EXPECT_TRUE(reloaded("a.mtx", Vector<bool>{true, false}) == (Vector<bool>{true, false}));
  EXPECT_TRUE(reloaded("a.mtx", Matrix<int>(0, 3)) == Matrix<int>(0, 3));

  const std::string file = mtx("coordinate real general\n3 2 2\n1 2 0.1\n3 1 -1e-300\n");
  io::save(folder_ / "b.mtx", io::load<SparseMatrix<double>>(file));
  EXPECT_EQ(contentsOf(folder_ / "b.mtx"), contentsOf(file));
}

TEST_F(MtxTest, VectorTakesOneColumnOrOneRow) {
  EXPECT_TRUE(holds(io::load<Vector<int>>(mtx("array real general\n1 2\n4\n5")), {4, 5}));
  EXPECT_TRUE(
      holds(io::load<Vector<int>>(mtx("coordinate real general\n3 1 1\n2 1 5")), {0, 5, 0}));
  EXPECT_ERROR(IoError, io::load<Vector<int>>(mtx("coordinate real general\n%\n3 2 0")), "line 3",
               "3 x 2", "Matrix");
}

TEST_F(MtxTest, ConvertsWhereNoValueChangesBeyondRounding) {
  const auto one = [&](const std::string& value) {
    return mtx("array real general\n1 1\n" + value);
  };
  EXPECT_TRUE(holds(io::load<Vector<float>>(one("-1D-60")), {-0.f}));
  EXPECT_TRUE(holds(io::load<Vector<std::int64_t>>(one("9.007199254740993e15")), {(1L << 53) + 1}));
  EXPECT_ERROR(IoError, io::load<Vector<float>>(one("1e39")), "line 3", "\"1e39\"", "float32");
  EXPECT_ERROR(IoError, io::load<Vector<std::uint64_t>>(one("-1")), "\"-1\"", "uint64");
  for (const char* value : {"2.5", "1e-400", "2147483648", "3e9", "nan", "inf"}) {
    expectRefused<int>(one(value), {"line 3", value, "int32"});
  }
  expectRefused(mtx("array complex general\n1 1\n1 2"), {"line 3", "imaginary"});
  expectRefused<int>(mtx("array real skew-symmetric\n2 2\n-2147483648"), {"line 3", "negative"});
  expectRefused<int>(mtx("coordinate real general\n1 2 2\n1 2 2e9\n1 2 2e9"),
                     {"row 1", "column 2"});
  expectRefused(mtx("coordinate real general\n1 1 2\n1 1 1e308\n1 1 1e308"), {"add up"});
}

TEST_F(MtxTest, BadEntryIsNamedWithTheLineAndTheCause) {
  const auto last = [&](const std::string& line) {
    return mtx("coordinate real general\n2 3 2\n1 1 1.000000\n" + line);
  };
  expectRefused(last("2 2 1,5"), {"a.mtx", "line 4", "\"1,5\"", "point"});
  expectRefused(last("3 2 1"), {"line 4", "row 3", "2 rows"});
  expectRefused(last("2 0 1"), {"line 4", "column 0", "from 1"});
  expectRefused(last("-1 1 1"), {"row -1"});
  expectRefused(last("18446744073709551617 1 1"), {"\"18446744073709551617\""});
  expectRefused(last("1.5 1 1"), {"\"1.5\" is not a row"});
  expectRefused(last("2 2"), {"line 4", "too few"});
  expectRefused(last("2 2 1 0"), {"line 4", "too many"});
  expectRefused(last(""), {"line 3", "ends after 1", "cut"});
  expectRefused(last("2 2 1\n2 3 1"), {"line 5", "more follow"});
  for (const char* value : {"1e", "1D", "1e5D2", "+-1", "++1", "+", "0x10", "5%", "1.5.2"}) {
    expectRefused(last(std::string("2 2 ") + value), {"line 4", value});
  }
  expectRefused(last(std::string("2 2 1\0", 6)), {"1\\x00"});
  expectRefused(last(std::string(3 << 20, '1')), {"line 4", "longer than", "1.0 MiB"});
  expectRefused(mtx("coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5"),
                {"line 4", "line 3", "one triangle"});
  expectRefused(mtx("coordinate real skew-symmetric\n2 2 1\n1 1 5"), {"line 3", "diagonal"});
  expectRefused<DComplex>(mtx("array complex hermitian\n1 1\n1 5"), {"line 3", "diagonal"});
}

// Found by fuzzing. It takes AddressSanitizer to see the fault.
TEST_F(MtxTest, AWordThatStartsLikeInfinityIsNotReadBeyondTheText) {
  expectRefused(mtx("coordinate real general\n1 1 1\ni 1 -2"), {"line 3", "\"i\" is not a row"});
}

TEST_F(MtxTest, BadHeaderIsNamedWithTheLineAndTheCause) {
  expectRefused(fileWith("a.mtx", ""), {"empty"});
  expectRefused(fileWith("a.mtx", "1 1 1\n1 1 1\n"), {"line 1", "banner"});
  expectRefused(fileWith("a.mtx", "\x1F\x8B\x08"), {"gzip"});
  expectRefused(fileWith("a.mtx", "\xFF\xFE%"), {"UTF-16"});
  expectRefused(mtx("coordinate float general\n1 1 0"), {"line 1", "\"float\""});
  expectRefused(mtx("coordinate real\n1 1 0"), {"line 1", "symmetry is missing"});
  expectRefused(mtx("coordinate real general symmetric\n1 1 0"), {"line 1", "too many"});
  expectRefused(mtx("array pattern general\n1 1"), {"line 1", "pattern"});
  expectRefused(mtx("array real general\n%"), {"before its sizes"});
  expectRefused(mtx("array real general\n1 1 1\n1"), {"line 2", "rows and columns"});
  expectRefused(mtx("coordinate real general\n1 1\n1"), {"line 2", "number of entries"});
  expectRefused(mtx("coordinate real general\n-1 1 0"), {"line 2", "\"-1\""});
  expectRefused(mtx("coordinate real symmetric\n1 2 0"), {"line 2", "1 x 2", "square"});
}

TEST_F(MtxTest, HugeClaimIsRefusedBeforeAnyAllocation) {
  expectRefused(mtx("coordinate real general\n9 9 18446744073709551615\n1 1 1"),
                {"line 2", "at most 1"});
  expectRefused(mtx("array real general\n4294967295 4294967295\n1"), {"line 2", "at most 1"});
  expectRefused(mtx("coordinate real general\n1 4294967296 0"), {"line 2", "limit", "4294967295"});
  EXPECT_ERROR(IoError,
               io::load<Matrix<double>>(mtx("coordinate real general\n4294967295 4294967295 0")),
               "line 2", "memory");
}

TEST_F(MtxTest, EveryCutBeforeTheLastValueIsRefused) {
  const std::string whole =
      contentsOf(mtx("coordinate real general\n%\n12 12 2\n1 1 1.5\n12 12 7"));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    expectRefused(fileWith("a.mtx", whole.substr(0, size)), {"a.mtx", "line "});
  }
}

}  // namespace
}  // namespace support
