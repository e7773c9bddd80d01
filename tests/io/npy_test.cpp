// .npy files, made byte by byte. tests/project/test_files.py tries those that NumPy writes.
#include <complex>
#include <cstdint>
#include <limits>
#include <skepu-lib/complex.hpp>

#include "io/fixture.hpp"

namespace support {
namespace {

using namespace std::string_literals;

class NpyTest : public FileTest {
 protected:
  static std::string npyOf(const std::string& dictionary, const std::string& data,
                           char version = 1) {
    return "\x93NUMPY"s + version + '\0' + static_cast<char>(dictionary.size()) +
           std::string(version == 1 ? 1 : 3, '\0') + dictionary + data;
  }

  static std::string dictionaryOf(const std::string& type, const std::string& shape,
                                  const std::string& isFortran = "False") {
    return "{'descr': '" + type + "', 'fortran_order': " + isFortran + ", 'shape': " + shape +
           ", }\n";
  }

  std::string npy(const std::string& dictionary, const std::string& data = {}) const {
    return fileWith("a.npy", npyOf(dictionary, data));
  }

  /// Through a file of these values.
  template <class To, class From>
  Vector<To> converted(const std::vector<From>& values) const {
    io::save(folder_ / "a.npy", Vector<From>(values));
    return io::load<Vector<To>>(folder_ / "a.npy");
  }
};

TEST_F(NpyTest, ReadsEachVersionAndByteOrder) {
  for (const char version : {'\1', '\2', '\3'}) {
    const auto read = [&](const char* type) {
      return io::load<Vector<std::int16_t>>(
          fileWith("a.npy", npyOf(dictionaryOf(type, "(2,)"), "\1\2\xFF\xFE", version)));
    };
    EXPECT_TRUE(holds(read("<i2"), {0x201, -0x101}));
    EXPECT_TRUE(holds(read(">i2"), {0x102, -2}));
  }
}

TEST_F(NpyTest, ReadsTheHeadersOfOtherWriters) {
  for (const char* dictionary :
       {R"({"shape":(1,2),"fortran_order":False,"descr":"u1"})",
        "{ 'descr' : '<u1',\n\t'fortran_order' : False, 'shape' : (1L, 2L,) }"}) {
    EXPECT_TRUE(holds(io::load<Matrix<int>>(npy(dictionary, "\3\4")), {3, 4})) << dictionary;
  }
  EXPECT_TRUE(
      holds(io::load<Vector<std::uint8_t>>(npy(dictionaryOf("|b1", "(2,)"), "\0\7"s)), {0, 1}));
}

TEST_F(NpyTest, FortranOrderIsReversed) {
  std::string data;
  std::vector<int> expected(2 * 3 * 4 * 35);
  for (int n = 0; n < 2 * 3 * 4 * 35; ++n) {
    data += {static_cast<char>(n % 256), static_cast<char>(n / 256)};
    expected.at(((n % 2 * 3 + n / 2 % 3) * 4 + n / 6 % 4) * 35 + n / 24) = n;
  }
  const auto tensor =
      io::load<skepu::Tensor4<int>>(npy(dictionaryOf("<u2", "(2, 3, 4, 35)", "True"), data));
  EXPECT_TRUE(tensor == skepu::Tensor4<int>(2, 3, 4, 35, expected));
}

TEST_F(NpyTest, ShapesAndBitsSurvive) {
  const skepu::Tensor3<double> tensor(3, 1, 5, randomValues<double>(15));
  EXPECT_TRUE(reloaded("a.npy", tensor) == tensor);
  EXPECT_TRUE(reloaded("a.npy", Matrix<int>(0, 7)) == Matrix<int>(0, 7));
  const std::vector<float> odd = {-0.f, -std::nanf("5"), std::numeric_limits<float>::denorm_min()};
  EXPECT_TRUE(holds(reloaded("a.npy", Vector<float>(odd)), odd));
  EXPECT_EQ(fs::file_size(folder_ / "a.npy"), 128 + 3 * sizeof(float));
}

TEST_F(NpyTest, ConvertsWhereNoValueChangesBeyondRounding) {
  using skepu::complex::FComplex;
  using Reals = std::vector<double>;
  EXPECT_TRUE(holds(converted<float>(Reals{0.1, 1e-300, -HUGE_VAL}), {0.1f, 0, -HUGE_VALF}));
  EXPECT_TRUE(holds(converted<int>(Reals{-0x1p31, 0x1p31 - 1}), {INT32_MIN, INT32_MAX}));
  EXPECT_TRUE(holds(converted<FComplex>(Reals{2}), {FComplex(2, 0)}));
  EXPECT_TRUE(holds(converted<int>(std::vector<std::complex<double>>{{2, 0}}), {2}));
  // By way of a double, this would be rounded twice, and down.
  EXPECT_TRUE(holds(converted<float>(std::vector<std::int64_t>{(1L << 60) + (1L << 36) + 1}),
                    {0x1.000002p60f}));
  const std::vector<int> many = countingFrom(-10'000, 20'001);
  EXPECT_TRUE(holds(converted<double>(many), Reals(many.begin(), many.end())));

  EXPECT_ERROR(IoError, converted<int>(Reals{1, 2.5}), "byte 136", "element 1 is 2.5", "int32");
  EXPECT_ERROR(IoError, converted<float>(Reals{1e39}), "1e+39", "float32", "float64");
  EXPECT_ERROR(IoError, converted<int>(Reals{std::nan("")}), "nan");
  EXPECT_ERROR(IoError, converted<std::int64_t>(Reals{0x1p63}), "int64");
  EXPECT_ERROR(IoError, converted<std::uint64_t>(std::vector{-1}), "is -1");
  EXPECT_ERROR(IoError, converted<std::int64_t>(std::vector{UINT64_MAX}), "18446744073709551615");
  EXPECT_ERROR(IoError, converted<bool>(std::vector{1, 2}), "element 1 is 2");
  EXPECT_ERROR(IoError, converted<std::int16_t>(countingFrom(0, 40'000)), "element 32768 is 32768");
  EXPECT_ERROR(IoError, converted<double>(std::vector{FComplex(1, -2)}), "1-2i");
}

TEST_F(NpyTest, EveryCutIsRefused) {
  const std::string whole = npyOf(dictionaryOf("<i2", "(2,)"), "abcd");
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_ERROR(IoError, io::load<Vector<int>>(fileWith("a.npy", whole.substr(0, size))), "a.npy",
                 "byte ", "cut");
  }
}

TEST_F(NpyTest, BadFileIsNamedWithTheByteAndTheCause) {
  const auto read = [&](const std::string& type, const std::string& shape,
                        const std::string& data) {
    io::load<Matrix<int>>(npy(dictionaryOf(type, shape), data));
  };
  EXPECT_ERROR(IoError, read("|O", "(1, 1)", "x"), "a.npy", "byte 24", "pickled");
  EXPECT_ERROR(IoError, read("<U1", "(1, 1)", "abcd"), "\"<U1\"", "not supported");
  EXPECT_ERROR(IoError, read("|u1", "(1,)", "x"), "byte 60", "(1,) has 1 dimension", "has 2");
  EXPECT_ERROR(IoError, read("|u1", "()", "x"), "0 dimensions");
  EXPECT_ERROR(IoError, read("|u1", "(1, -1)", "x"), "extent", "-1");
  EXPECT_ERROR(IoError, read("|u1", "(1, 1)", "xy"), "1 byte", "2 follow", "one array");
  EXPECT_ERROR(IoError, read("<f8", "(1000000, 1000000)", "x"), "8000000000000 bytes", "cut");
  EXPECT_ERROR(IoError, read("|u1", "(4294967296, 4294967296)", ""), "more than any file");

  const auto readRaw = [&](const std::string& bytes) {
    io::load<Vector<int>>(fileWith("a.npy", bytes));
  };
  EXPECT_ERROR(IoError, readRaw(""), "empty");
  EXPECT_ERROR(IoError, readRaw("1 2 3"), "byte 0", "numpy.save");
  EXPECT_ERROR(IoError, readRaw("PK\3\4...."), ".npz");
  EXPECT_ERROR(IoError, readRaw("\x80\4\x95"), "pickle");
  EXPECT_ERROR(IoError, readRaw(npyOf("{}", "", 4)), "byte 6", "4.0");
  EXPECT_ERROR(IoError, readRaw("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s), "byte 8", "4294967295");
  EXPECT_ERROR(IoError, readRaw(npyOf("{'descr': [('x', '<f4')]}", "")), "records");
  EXPECT_ERROR(IoError, readRaw(npyOf("{'descr': '<f4'}", "")), "lacks");
  EXPECT_ERROR(IoError, readRaw(npyOf("{'shape': (1,), 'shape': (1,)}", "")), "repeats");
  EXPECT_ERROR(IoError, readRaw(npyOf("{'descr", "")), "closing quote");
}

}  // namespace
}  // namespace support
