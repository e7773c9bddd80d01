// What the formats share: paths, the locale and failed saves. And io::cout and io::cin.
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <iomanip>
#include <locale>
#include <sstream>
#include <thread>

#include "files/fixture.hpp"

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

  EXPECT_ERROR(IoError, io::save(folder_ / "a.txt", v), "save", "a.txt", ".npy", ".mtx");
  EXPECT_ERROR(IoError, io::save(folder_ / "a.mtx", skepu::Tensor3<int>(1, 1, 1)), "Use .npy");
  EXPECT_ERROR(IoError, io::load<SparseMatrix<int>>(folder_ / "a.npy"), "Use .mtx");
  EXPECT_ERROR(IoError, io::load<Vector<int>>(folder_ / "a.mtx.gz"), "archives");
  EXPECT_ERROR(IoError, io::load<Vector<int>>(folder_ / "b.npy"), "load", "b.npy", "No such file");
  fs::create_directory(folder_ / "b.mtx");
  EXPECT_ERROR(IoError, io::load<Vector<int>>(folder_ / "b.mtx"), "directory");
  EXPECT_ERROR(IoError, skepu::loadNpy<Vector<int>>(folder_ / "a.Mtx"), "extension .mtx");
  EXPECT_ERROR(IoError, skepu::loadMtx<Vector<int>>(folder_ / "a.mtx.NPY"), "extension .npy");
}

TEST_F(IoTest, PipesCarryBothFormats) {
  const Vector<int> v(countingFrom(0, 50'000));
  for (const fs::path& pipe : {folder_ / "a.npy", folder_ / "a.mtx"}) {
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

}  // namespace
}  // namespace support
