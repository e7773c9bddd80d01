// What the formats share: paths, the locale and failed saves. And io::cout and io::cin.
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <iomanip>
#include <locale>
#include <sstream>
#include <thread>

#include "io/fixture.hpp"

namespace support {
namespace {

using IoTest = FileTest;

TEST_F(IoTest, TheExtensionChoosesTheFormat) {
  const Vector<int> v{1, 2};
  EXPECT_TRUE(reloaded("a.mtx.NPY", v) == v);
  EXPECT_TRUE(contentsOf(folder_ / "a.mtx.NPY").starts_with("\x93NUMPY"));
  EXPECT_TRUE(reloaded("a.Mtx", v) == v);
  EXPECT_EQ(contentsOf(folder_ / "a.Mtx"),
            "%%MatrixMarket matrix array integer general\n2 1\n1\n2\n");

  EXPECT_ERROR(IoError, io::save(folder_ / "a.xls", v), "save", "a.xls", ".npy", ".csv");
  EXPECT_ERROR(IoError, io::save(folder_ / "a.mtx", skepu::Tensor3<int>(1, 1, 1)), "Use .npy");
  EXPECT_ERROR(IoError, io::save(folder_ / "a.npy", SparseMatrix<int>()), "Use .mtx");
  EXPECT_ERROR(IoError, io::load<Vector<int>>(fileWith("a.mtx.bz2", "BZh9")), "bzip2");
  EXPECT_ERROR(IoError, io::load<Vector<int>>(folder_ / "b.npy"), "load", "b.npy", "No such file");
  fs::create_directory(folder_ / "b.mtx");
  EXPECT_ERROR(IoError, io::load<Vector<int>>(folder_ / "b.mtx"), "directory");
  EXPECT_ERROR(IoError, skepu::loadNpy<Vector<int>>(folder_ / "a.Mtx"), "extension .mtx");
  EXPECT_ERROR(IoError, skepu::loadMtx<Vector<int>>(folder_ / "a.mtx.NPY"), "extension .npy");
}

TEST_F(IoTest, TheContentsChooseWhereTheNameDoesNot) {
  const Vector<int> v{1, 0, 2};
  for (const char* name : {"a.npy", "a.mtx", "a.csv"}) {
    io::save(folder_ / name, v);
    fs::rename(folder_ / name, folder_ / "data");
    EXPECT_TRUE(io::load<Vector<int>>(folder_ / "data") == v) << name;
  }
  EXPECT_ERROR(IoError, io::load<Vector<int>>(folder_ / "data", "x"), "only a .npz");
}

TEST_F(IoTest, PipesCarryEachFormat) {
  const Vector<int> v(countingFrom(0, 50'000));
  for (const fs::path& pipe : {folder_ / "a.npy", folder_ / "a.mtx", folder_ / "a.csv"}) {
    ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    const std::jthread writer([&] { io::save(pipe, v); });
    EXPECT_TRUE(io::load<Vector<int>>(pipe) == v);
  }
}

TEST_F(IoTest, FullDiskLeavesTheOldFileWhole) {
  const Vector<double> large(randomValues<double>(10'000));
  const std::string files[] = {fileWith("a.npy", "old"), fileWith("a.mtx", "old"),
                               fileWith("a.txt", "old")};
  rlimit old{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &old), 0);
  const rlimit small{1000, old.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const testing::AssertionResult results[] = {
      throws<IoError>([&] { io::save(files[0], large); }, {files[0], "too large"}),
      throws<IoError>([&] { io::save(files[1], large); }, {files[1], "too large"}),
      throws<IoError>([&] { large.save(files[2]); }, {files[2], "too large"})};
  setrlimit(RLIMIT_FSIZE, &old);
  std::signal(SIGXFSZ, handler);
  for (const auto& result : results) EXPECT_TRUE(result);
  for (const std::string& file : files) EXPECT_EQ(contentsOf(file), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 3);
}

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

TEST_F(IoTest, TheLocalePlaysNoPart) {
  const Vector<double> v(1000, 1234.5);
  const auto savedText = [&] {
    EXPECT_TRUE(reloaded("a.npy", v) == v);
    EXPECT_TRUE(reloaded("a.mtx", v) == v);
    v.save(folder_ / "a.txt");
    Vector<double> loaded;
    loaded.load(folder_ / "a.txt");
    EXPECT_TRUE(loaded == v);
    return contentsOf(folder_ / "a.npy") + contentsOf(folder_ / "a.mtx") +
           contentsOf(folder_ / "a.txt");
  };
  const std::string plain = savedText();
  const std::locale old = std::locale::global({std::locale::classic(), new DecimalComma});
  EXPECT_TRUE(savedText() == plain);
  std::locale::global(old);
}

TEST(StreamTest, OutputPassesOnValuesContainersAndManipulators) {
  std::ostringstream text;
  io::ostream(text) << "v: " << Vector<int>{1, 2} << std::setw(4) << std::hex << 255 << std::endl;
  EXPECT_EQ(text.str(), "v: 2.... 1 2   ff\n");

  std::streambuf* old = std::cout.rdbuf(text.rdbuf());
  const bool isGood = static_cast<bool>(io::cout << Matrix<int>(1, 1, 7) << std::flush);
  std::cout.rdbuf(old);
  EXPECT_TRUE(isGood);
  EXPECT_TRUE(text.str().ends_with("ff\nMatrix: (1 X 1)\n7 \n\n"));
}

TEST(StreamTest, InputFillsContainers) {
  std::istringstream text("ff 1 2\n3 4 5 6");
  int n = 0;
  Matrix<int> m(2, 2);
  Vector<double> v(2);
  EXPECT_TRUE(io::istream(text) >> std::hex >> n >> std::ws >> m);
  std::streambuf* old = std::cin.rdbuf(text.rdbuf());
  io::cin >> v;
  EXPECT_FALSE(io::cin >> n);
  std::cin.rdbuf(old);
  EXPECT_EQ(n, 255);
  EXPECT_TRUE(holds(m, {1, 2, 3, 4}));
  EXPECT_TRUE(holds(v, {5, 6}));
}

TEST(StreamTest, ShortOrBadInputThrowsAndChangesNothing) {
  Vector<int> v{7, 8, 9};
  std::istringstream few("1 2");
  EXPECT_ERROR(IoError, io::istream(few) >> v, "3 elements", "2 values", "ends");
  std::istringstream bad("1 x 3");
  EXPECT_ERROR(IoError, io::istream(bad) >> v, "after 1 value", "element type");
  EXPECT_TRUE(holds(v, {7, 8, 9}));
}

template <class T>
Vector<T> readFrom(const std::string& input, std::size_t count) {
  std::istringstream text(input);
  Vector<T> v(count);
  io::istream(text) >> v;
  return v;
}

TEST(StreamTest, ElementsOfOneByteAreNumbers) {
  EXPECT_TRUE(holds(readFrom<std::uint8_t>("10 200 30", 3), {10, 200, 30}));
  EXPECT_TRUE(holds(readFrom<std::int8_t>("-128 +127", 2), {-128, 127}));
  EXPECT_TRUE(holds(readFrom<char>("10 32", 2), {'\n', ' '}));
  EXPECT_TRUE(readFrom<bool>("1 0", 2) == (Vector<bool>{true, false}));

  const Matrix<std::int8_t> m(1, 2, std::vector<std::int8_t>{-3, 32});
  std::ostringstream text;
  text << Vector<std::uint8_t>{10, 200} << Vector<char>{'0'} << m
       << skepu::Tensor3<std::uint8_t>(1, 1, 1, 65) << SparseMatrix<std::int8_t>::from_dense(m);
  EXPECT_TRUE(
      text.str().starts_with("2.... 10 200 1.... 48 Matrix: (1 X 2)\n-3 32 \n\n"
                             "Tensor3: (1 x 1 x 1)\n   65 "))
      << text.str();
  EXPECT_TRUE(text.str().ends_with(" 32\n\n")) << text.str();
}

TEST(StreamTest, ElementOutOfRangeIsRefused) {
  EXPECT_ERROR(IoError, readFrom<unsigned>("1 -1 1", 3), "after 1 value", "element type");
  EXPECT_ERROR(IoError, readFrom<std::uint64_t>("-1", 1), "after 0 values");
  EXPECT_ERROR(IoError, readFrom<std::uint64_t>("18446744073709551616", 1), "after 0 values");
  EXPECT_ERROR(IoError, readFrom<std::uint16_t>(" -65535", 1), "after 0 values");
  EXPECT_ERROR(IoError, readFrom<std::uint8_t>("256", 1), "after 0 values");
  EXPECT_ERROR(IoError, readFrom<std::int8_t>("-129", 1), "after 0 values");
  EXPECT_ERROR(IoError, readFrom<bool>("2", 1), "after 0 values");
  EXPECT_ERROR(IoError, readFrom<float>("1e39", 1), "after 0 values");
  EXPECT_TRUE(holds(readFrom<std::uint64_t>("-0 18446744073709551615", 2), {0, UINT64_MAX}));
}

TEST(StreamTest, HalfANumberIsRefused) {
  for (const char* input : {"1 3.7", "1 2e3", "1 0x10", "1-2", "1 2,5"}) {
    EXPECT_ERROR(IoError, readFrom<int>(input, 2), "element type");
  }
  EXPECT_ERROR(IoError, readFrom<double>("1.5.2", 2), "after 0 values");
  EXPECT_ERROR(IoError, readFrom<double>("1.5D+02", 1), "after 0 values");

  std::istringstream text("1 2, x");
  Vector<int> v(2);
  std::string rest;
  io::istream(text) >> v >> rest;
  EXPECT_TRUE(holds(v, {1, 2}));
  EXPECT_EQ(rest, ",");
}

TEST(StreamTest, SingleIntegersAreNumbersInRangeAndACharIsACharacter) {
  std::stringstream text;
  io::ostream(text) << std::uint8_t{200} << ' ' << std::int8_t{-5} << ' ' << 'y' << " -1";
  EXPECT_EQ(text.str(), "200 -5 y -1");
  std::uint8_t byte = 0;
  std::int8_t small = 0;
  char letter = 0;
  unsigned count = 0;
  EXPECT_TRUE(io::istream(text) >> byte >> small >> letter);
  EXPECT_EQ(byte, 200);
  EXPECT_EQ(small, -5);
  EXPECT_EQ(letter, 'y');
  EXPECT_FALSE(io::istream(text) >> count);
  EXPECT_EQ(count, 0U);
}

}  // namespace
}  // namespace support
