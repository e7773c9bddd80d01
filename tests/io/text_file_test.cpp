// save and load.
#include <unistd.h>

#include <complex>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <limits>

#include "skepu/containers/matrix.hpp"
#include "skepu/containers/vector.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {
namespace {

namespace fs = std::filesystem;
using skepu::IoError;
using skepu::Matrix;
using skepu::Vector;

class TextFileTest : public testing::Test {
 protected:
  void SetUp() override { fs::create_directory(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  const std::string& fileWith(std::string_view text) const {
    std::ofstream(file_, std::ios::binary) << text;
    return file_;
  }

  std::string contents() const {
    std::ifstream in(file_);
    return {std::istreambuf_iterator<char>(in), {}};
  }

  template <class T>
  void expectRoundTrip(std::vector<T> values) const {
    using Limits = std::numeric_limits<T>;
    values.insert(values.end(), {Limits::lowest(), Limits::max(), Limits::min(),
                                 Limits::denorm_min(), Limits::infinity()});
    Vector<T>(values).save(file_);
    Vector<T> loaded;
    loaded.load(file_);
    EXPECT_TRUE(holds(loaded, values));
  }

  const fs::path folder_ = fs::temp_directory_path() / ("skepu-test-" + std::to_string(getpid()));
  const std::string file_ = folder_ / "values.txt";
};

TEST_F(TextFileTest, EveryElementIsFollowedByTheDelimiter) {
  Vector<float>{1, 2.5f, 0.1f}.save(file_);
  EXPECT_EQ(contents(), "1 2.5 0.1 ");
  Vector<int>{1, -2}.save(file_, ", ");
  EXPECT_EQ(contents(), "1, -2, ");
  Matrix<int>(2, 2, countingFrom(1, 4)).save(file_);
  EXPECT_EQ(contents(), "1 2 3 4 ");
}

TEST_F(TextFileTest, NumbersComeBackWithTheSameBits) {
  expectRoundTrip(randomValues<float>(1000));
  expectRoundTrip(randomValues<double>(1000));
  expectRoundTrip<double>({-0.});
  expectRoundTrip<std::int8_t>({' ', '\n'});
  expectRoundTrip<std::int64_t>({});
  expectRoundTrip<std::uint64_t>({});
}

TEST_F(TextFileTest, LoadReplacesShapeAndContents) {
  Vector<int> v(9);
  v.load(fileWith("1 2 3 4 5 6"), 2);
  EXPECT_TRUE(holds(v, {1, 2}));
  Matrix<int> m;
  m.load(file_, 2);
  EXPECT_TRUE(m == Matrix<int>(3, 2, countingFrom(1, 6)));
  m.load(file_, 4, 1);
  EXPECT_TRUE(m == Matrix<int>(1, 4, countingFrom(1, 4)));
  v.load(fileWith(""));
  EXPECT_TRUE(v.empty());
}

TEST_F(TextFileTest, ReadsWhatOtherProgramsWrite) {
  for (const char* text :
       {"\357\273\2771\r\n2\r\n", "  +1\t2", "1,2,", "1; 2;\n", "1\r\r2\r", "1.0D+00\n\n.2d1"}) {
    Vector<int> v;
    v.load(fileWith(text));
    EXPECT_TRUE(holds(v, {1, 2})) << text;
  }
}

TEST_F(TextFileTest, RealsMayHaveAFortranExponentAndAreRounded) {
  Vector<float> v;
  v.load(fileWith("+1.5D+02 -25d-1 1e-60"));
  EXPECT_TRUE(holds(v, {150, -2.5f, 0}));
}

TEST_F(TextFileTest, BadFileIsNamedWithTheCauseAndChangesNothing) {
  Vector<std::uint8_t> v{7};
  EXPECT_ERROR(IoError, v.load(file_), file_, "No such file");
  EXPECT_ERROR(IoError, v.load(folder_), folder_.string(), "directory");
  EXPECT_ERROR(IoError, v.load(fileWith("1\n2\nthree\n")), file_, "line 3", "\"three\"");
  EXPECT_ERROR(IoError, v.load(fileWith("1\r2\r\nthree\r")), "line 3");
  EXPECT_ERROR(IoError, v.load(fileWith("256")), "\"256\"");
  EXPECT_ERROR(IoError, v.load(fileWith("-1")), "\"-1\"");
  EXPECT_ERROR(IoError, v.load(fileWith("1.5")), "\"1.5\"");
  EXPECT_ERROR(IoError, v.load(fileWith("1,5 2,5")), "delimiter");
  EXPECT_ERROR(IoError, v.load(fileWith("1,,2,")), "delimiter");
  EXPECT_ERROR(IoError, v.load(fileWith({"1\0 \0", 4})), "byte 1", "UTF-16");
  EXPECT_ERROR(IoError, v.load(fileWith("1 2"), 3), "2 values", "3 were");
  EXPECT_TRUE(holds(v, {7}));

  Matrix<float> m(1, 1, 7.f);
  EXPECT_ERROR(IoError, m.load(fileWith("1 2 3"), 2), "3 values", "rows of 2");
  EXPECT_ERROR(IoError, m.load(file_, 0), "rows of 0");
  EXPECT_ERROR(IoError, m.load(fileWith("1e99"), 1), "\"1e99\"");
  EXPECT_TRUE(m == Matrix<float>(1, 1, 7.f));
}

TEST_F(TextFileTest, LinesMustBeTheRowsOfAMatrix) {
  Matrix<int> m;
  for (const char* text :
       {"1 2 3\n4 5 6\n", "\n1\t2\t3\t\r\n\r\n4\t5\t6\t", "1,2,3,\r4,5,6,", "\t1\t2\t3\n\t4\t5\t6",
        "1 2 3\n\t4 5 6", "1\n2\n3\n\n4\n5\n6", "\n1 2 3  4 5 6\n\n"}) {
    m.load(fileWith(text), 3);
    EXPECT_TRUE(m == Matrix<int>(2, 3, countingFrom(1, 6))) << text;
  }
  EXPECT_ERROR(IoError, m.load(fileWith("1 2 3\n4 5\n6 7 8 9\n"), 3), "line 2", "2 values",
               "cols is 3");
  EXPECT_ERROR(IoError, m.load(fileWith("1 2 3\n4 5 6\n"), 2), "line 1", "3 values", "cols is 2");
  EXPECT_ERROR(IoError, m.load(file_, 2, 1), "line 1", "3 values");
  EXPECT_ERROR(IoError, m.load(file_, 6), "line 1", "3 values");
  EXPECT_ERROR(IoError, m.load(file_, 1), "line 1", "3 values");
  EXPECT_ERROR(IoError, m.load(fileWith("1 2\n3\n4\n"), 2), "line 2", "1 value");
  EXPECT_ERROR(IoError, m.load(fileWith("2\n2\n1 2\n3 4\n"), 2), "line 1", "1 value");
  EXPECT_ERROR(IoError, m.load(fileWith("1,2,3,\n4,\n5,6,"), 3), "line 2");
  EXPECT_TRUE(m == Matrix<int>(2, 3, countingFrom(1, 6)));

  m.load(fileWith("1 2\n3 4\nend"), 2, 2);
  EXPECT_TRUE(m == Matrix<int>(2, 2, countingFrom(1, 4)));
  Vector<int> v;
  v.load(fileWith("1\t2\t3\n4\t5\n"));
  EXPECT_TRUE(holds(v, countingFrom(1, 5)));
}

TEST_F(TextFileTest, EmptyCellIsRefused) {
  Vector<int> v;
  Matrix<int> m;
  for (const char* text : {"1\t2\t3\n4\t\t6\n", "1\t2\t3\n\t5\t6\n", "1\t2\t3\n4\t5\t\n",
                           "1\t2\t\n\t5\t6\n", "\t2\t3\n4\t5\t\n", "\n1\t \t3", "1\t\n\t2\n"}) {
    SCOPED_TRACE(text);
    EXPECT_ERROR(IoError, v.load(fileWith(text)), "line 2", "cell empty");
    EXPECT_ERROR(IoError, m.load(file_, 2), "line 2", "cell empty");
  }
  EXPECT_ERROR(IoError, m.load(fileWith("1,2,3,\n4,,6,\n"), 3), "line 2");
  EXPECT_ERROR(IoError, m.load(fileWith(",2,3,\n"), 2), "line 1");
}

TEST_F(TextFileTest, DelimiterThatJoinsNumbersIsRefused) {
  const Vector<int> v{1, 23};
  EXPECT_ERROR(IoError, v.save(fileWith("old"), ""), "run together");
  EXPECT_ERROR(IoError, v.save(file_, "0 "), "\"0 \"");
  EXPECT_EQ(contents(), "old");
}

TEST_F(TextFileTest, RealsInsideAnElementKeepTheirDigits) {
  const std::vector<std::complex<double>> values{{1.0 / 3, 0.1 + 0.2}, {-1e-300, 123456789.125}};
  Vector<std::complex<double>>(values).save(file_);
  Vector<std::complex<double>> loaded;
  loaded.load(file_);
  EXPECT_TRUE(holds(loaded, values));
}

struct Pair {
  int first, second;
};

std::ostream& operator<<(std::ostream& os, Pair pair) {
  if (pair.first < 0) throw std::domain_error("negative");
  return os << pair.first << ' ' << pair.second;
}

std::istream& operator>>(std::istream& is, Pair& pair) { return is >> pair.first >> pair.second; }

TEST_F(TextFileTest, StructsUseTheirOwnOperators) {
  Vector<Pair>{{1, 2}, {3, 4}}.save(file_, "\n");
  Vector<Pair> v;
  v.load(file_);
  EXPECT_TRUE(holds(v, {{1, 2}, {3, 4}}));
  EXPECT_ERROR(IoError, v.load(fileWith("1 2\n3")), "line 2");

  Matrix<Pair> m;
  m.load(fileWith("1 2  3 4\n5 6  7 8\n"), 2, 1);
  EXPECT_TRUE(holds(m, {{1, 2}, {3, 4}}));
  EXPECT_ERROR(IoError, m.load(file_, 1, 1), "line 1", "2 values", "cols is 1");
  m.load(fileWith("1 2 3 4 5 6 "), 2, 1);
  EXPECT_TRUE(holds(m, {{1, 2}, {3, 4}}));
}

TEST_F(TextFileTest, FailedSaveKeepsTheOldFile) {
  EXPECT_ERROR(IoError, Vector<int>{1}.save(folder_ / "missing" / "v.txt"), "v.txt",
               "No such file");
  EXPECT_ERROR(IoError, Vector<int>{1}.save(folder_), "directory");
  EXPECT_ERROR(std::domain_error, Vector<Pair>(1, {-1, 0}).save(fileWith("old")), "negative");
  EXPECT_EQ(contents(), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
}

TEST_F(TextFileTest, SaveWritesThroughALink) {
  const fs::path link = folder_ / "link";
  fs::create_symlink("values.txt", link);
  for (const int value : {1, 2}) {  // The first time, the link's target does not exist.
    Vector<int>{value}.save(link);
    EXPECT_TRUE(fs::is_symlink(link));
    EXPECT_EQ(contents(), std::to_string(value) + ' ');
  }
  fs::create_symlink("loop", folder_ / "loop");
  EXPECT_ERROR(IoError, Vector<int>{1}.save(folder_ / "loop"), "loop", "symbolic links");
}

}  // namespace
}  // namespace support
