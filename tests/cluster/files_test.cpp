// Files, which all ranks load and save together.
#include <fcntl.h>

#include <sstream>

#include "cluster/ranks.hpp"
#include "io/fixture.hpp"

namespace support {
namespace {

class RankFileTest : public RanksTest {
 protected:
  void SetUp() override {
    REQUIRE(RanksTest::SetUp());
    folder_ = fs::temp_directory_path() / ("skepu-ranks-" + std::to_string(getpid()));
    skepu::detail::takeFromFirstRank("the set-up", folder_);
    skepu::external([&] { fs::create_directory(folder_); });
  }
  void TearDown() override {
    skepu::cluster::barrier();
    skepu::external([&] { fs::remove_all(folder_); });
  }

  std::string pathOf(const char* name) const { return folder_ + '/' + name; }

  /// Written without the library.
  template <class T>
  std::string npyWith(const std::string& fields, const std::vector<T>& values) const {
    std::string text = '{' + fields + ", }";
    text.append(117 - text.size(), ' ') += '\n';
    skepu::external([&] {
      std::ofstream(pathOf("given.npy"), std::ios::binary)
          << std::string_view("\x93NUMPY\1\0\x76\0", 10) << text
          << std::string_view(reinterpret_cast<const char*>(values.data()),
                              values.size() * sizeof(T));
    });
    return pathOf("given.npy");
  }

  static std::string bytesIn(const std::string& path) {
    std::ifstream in(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(in), {}};
  }

  std::string folder_;
};

TEST_F(RankFileTest, ArrayGoesInAndOutWithNoMessage) {
  for (const std::size_t n : {0, 1, 4, 1001, 3'000'001}) {
    const std::string fields =
        "'descr': '<i4', 'fortran_order': False, 'shape': (" + std::to_string(n) + ",)";
    const std::string given = npyWith(fields, countingFrom(0, n));
    const Meter meter;
    auto v = io::load<Vector<int>>(given);
    if (n > 1000) {
      EXPECT_ERROR(skepu::Error, v[0], "lacks elements");
    }
    add(kCpu, v, v, 5);
    io::save(pathOf("saved.npy"), v);
    EXPECT_EQ(meter.messages(), 0U);
    EXPECT_TRUE(bytesIn(pathOf("saved.npy")) == bytesIn(npyWith(fields, countingFrom(5, n)))) << n;
    skepu::cluster::barrier();
  }
}

TEST_F(RankFileTest, MatrixIsConvertedInEitherOrder) {
  const auto values = countingFrom(0, 700);
  const std::vector<float> byRows(values.begin(), values.end());
  EXPECT_TRUE(holds(io::load<Matrix<float>>(npyWith(
                        "'descr': '<i4', 'fortran_order': False, 'shape': (100, 7)", values)),
                    byRows));
  EXPECT_TRUE(holds(io::load<Matrix<float>>(npyWith(
                        "'descr': '<i4', 'fortran_order': True, 'shape': (100, 7)", values)),
                    tabulate(700, [&](std::size_t i) { return byRows[i % 7 * 100 + i / 7]; })));
}

TEST_F(RankFileTest, ContainerThatIsPartlyOrNotSharedOutIsSavedWhole) {
  Vector<int> v(countingFrom(0, 100));
  io::save(pathOf("v.npy"), v);
  EXPECT_TRUE(holds(io::load<Vector<int>>(pathOf("v.npy")), countingFrom(0, 100)));
  Add<int>::range(kCpu, v.begin() + 20, v.begin() + 80, v.cbegin() + 20, 0, 3, 3);
  io::save(pathOf("v.npy"), v);
  EXPECT_TRUE(holds(io::load<Vector<int>>(pathOf("v.npy")), countingFrom(0, 100)));
}

TEST_F(RankFileTest, FaultInOneRanksPartIsThrownOnAll) {
  std::vector<int> values(100, 1);
  values.back() = 300;
  const std::string given =
      npyWith("'descr': '<i4', 'fortran_order': False, 'shape': (100,)", values);
  EXPECT_ERROR(IoError, io::load<Vector<std::uint8_t>>(given), "element 99 is 300", "byte 524");
  EXPECT_ERROR(IoError, io::load<Vector<int>>(isLastRank() ? pathOf("none.npy") : given),
               "none.npy");
}

/// A quick rank must not replace a file that a slow one has yet to read.
TEST_F(RankFileTest, EverySaveWaitsForAllRanks) {
  for (int round = 0; round < 30; ++round) {
    const Vector<int> saved(5, round);
    Vector<int> loaded;
    saved.save(pathOf("v.txt"));
    loaded.load(pathOf("v.txt"));
    EXPECT_EQ(loaded, saved);
    for (const char* name : {"v.mtx", "v.npy", "v.csv"}) {
      skepu::io::save(pathOf(name), saved);
      EXPECT_EQ(skepu::io::load<Vector<int>>(pathOf(name)), saved);
    }
  }
  const auto saveOnOneRank = [&] {
    isLastRank() ? Vector<int>(5).save(pathOf("never.txt")) : skepu::cluster::barrier();
  };
  EXPECT_ERROR(skepu::ClusterError, saveOnOneRank(), "the saving of a text file");
}

TEST_F(RankFileTest, EveryRankGetsTheTextOnTheFirstRanksInput) {
  std::istringstream input(skepu::cluster::mpi_rank() == 0 ? "1 2 3" : "");
  std::streambuf* old = std::cin.rdbuf(input.rdbuf());
  Vector<int> v;
  EXPECT_NO_THROW(v.load("/dev/stdin"));
  std::cin.rdbuf(old);
  EXPECT_TRUE(holds(v, {1, 2, 3}));
}

TEST_F(RankFileTest, EveryRankGetsTheMatrixOnTheFirstRanksInput) {
  for (const char* text :
       {"%%MatrixMarket matrix coordinate real general\n1 2 1\n1 2 7\n", "0;7"}) {
    std::istringstream input(skepu::cluster::mpi_rank() == 0 ? text : "");
    std::streambuf* old = std::cin.rdbuf(input.rdbuf());
    SparseMatrix<int> a;
    EXPECT_NO_THROW(a = io::load<SparseMatrix<int>>("/dev/stdin"));
    std::cin.rdbuf(old);
    EXPECT_EQ(denseOf(a), (std::vector{0, 7}));
  }
}

TEST_F(RankFileTest, SharedOutArrayGoesThroughTablesAndArchives) {
  for (const char* name : {"v.tsv", "v.npz", "v.npy.gz", "v.mtx.gz"}) {
    io::save(pathOf(name), sharedOut(1001));
    EXPECT_TRUE(holds(io::load<Vector<int>>(pathOf(name)), countingFrom(0, 1001))) << name;
  }
  EXPECT_TRUE(bytesIn(pathOf("v.npy.gz")).starts_with("\x1F\x8B"));
  EXPECT_TRUE(
      holds(io::load<Vector<int>>(npyWith(
                "'descr': '<i4', 'fortran_order': True, 'shape': (100, 1)", countingFrom(0, 100))),
            countingFrom(0, 100)));
}

TEST_F(RankFileTest, SharedOutArrayIsAddedToAnOpenDescriptor) {
  const Vector<int> v = sharedOut(100);
  io::save(pathOf("v.npy"), v);
  skepu::external([&] { std::ofstream(pathOf("log")) << "before"; });
  constexpr int kDescriptor = 200;  // All ranks must give the same name.
  const int log = open(pathOf("log").c_str(), O_WRONLY | O_APPEND);
  EXPECT_EQ(dup2(log, kDescriptor), kDescriptor);
  skepu::saveNpy("/dev/fd/" + std::to_string(kDescriptor), v);
  close(kDescriptor);
  close(log);
  EXPECT_TRUE(bytesIn(pathOf("log")) == "before" + bytesIn(pathOf("v.npy")));
}

TEST_F(RankFileTest, FailedSaveLeavesTheOldFile) {
  Vector<int> v = sharedOut(100);
  io::save(pathOf("v.npy"), v);
  EXPECT_ERROR(IoError, io::save(pathOf("no/folder.npy"), v), "no/folder.npy");
  const auto spoil =
      skepu::Map([](int x) { return x == 99 ? throw std::range_error("spoilt") : x; });
  EXPECT_ERROR(std::range_error, spoil(v, v), "spoilt");
  EXPECT_ERROR(skepu::Error, io::save(pathOf("v.npy"), v), "have no values");
  EXPECT_TRUE(holds(io::load<Vector<int>>(pathOf("v.npy")), countingFrom(0, 100)));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
}

}  // namespace
}  // namespace support
