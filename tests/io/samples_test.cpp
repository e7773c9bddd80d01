// Files that other people's programs wrote, against figures from NumPy and SciPy.
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "io/fixture.hpp"

namespace support {
namespace {

class SampleTest : public FileTest {
 protected:
  void SetUp() override {
    if (setting_ == nullptr || !fs::exists(data_ / "matrices")) {
      GTEST_SKIP() << "the sample files are absent; set SKEPU_TEST_DATA to their folder";
    }
    FileTest::SetUp();
  }

  /// Row by row, which the sparse and the dense reader must agree on.
  std::vector<double> form(const std::string& name) const {
    const fs::path file = data_ / "matrices/forms" / (name + ".mtx");
    std::vector<double> dense = denseOf(io::load<SparseMatrix<double>>(file));
    EXPECT_TRUE(holds(io::load<Matrix<double>>(file), dense)) << name;
    return dense;
  }

  template <class Range>
  static double sumOf(const Range& values) {
    return std::accumulate(values.begin(), values.end(), 0.);
  }

  const char* setting_ = std::getenv("SKEPU_TEST_DATA");
  const fs::path data_ = setting_ != nullptr ? setting_ : "";
};

TEST_F(SampleTest, ArraysHaveTheirShapesAndSums) {
  const auto grey = io::load<Matrix<int>>(data_ / "arrays/chessboard_GRAY_U8.npy");
  EXPECT_EQ(grey.size_info(), std::tuple(200u, 200u));
  EXPECT_EQ(sumOf(grey.read()), 5'100'000);
  const auto rgb = io::load<skepu::Tensor3<double>>(data_ / "arrays/chessboard_RGB_U8.npy");
  EXPECT_EQ(rgb.size_info(), std::tuple(200u, 200u, 3u));
  EXPECT_EQ(sumOf(rgb.read()), 15'300'000);
}

TEST_F(SampleTest, MatricesHaveTheirProducts) {
  for (const auto& [name, entries, norm] : {std::tuple("1138_bus.mtx", 4054u, 37'993'917.872484),
                                            std::tuple("ani1.mtx", 208u, 37.725372729)}) {
    const auto a = io::load<SparseMatrix<double>>(data_ / "matrices" / name);
    EXPECT_EQ(a.total_nnz(), entries);
    const std::vector<double> dense = denseOf(a);
    const std::size_t n = a.total_cols();
    double squares = 0;
    for (std::size_t row = 0; row < n; ++row) {
      double y = 0;
      for (std::size_t col = 0; col < n; ++col)
        y += dense[row * n + col] * static_cast<double>(col + 1);
      squares += y * y;
    }
    EXPECT_NEAR(std::sqrt(squares) / norm, 1, 1e-10) << name;
    EXPECT_TRUE(sameElements<double>(denseOf(reloaded("a.mtx", a)), dense));
  }
}

TEST_F(SampleTest, EveryFormOfAMatrixIsEqual) {
  using Values = std::vector<double>;
  EXPECT_NEAR(sumOf(form("nist_ex1")), 33.335, 1e-12);
  EXPECT_EQ(form("nist_ex1_more_freeformat"), form("nist_ex1"));
  EXPECT_EQ(form("windows_lineendings_nist_ex1_more_freeformat"), form("nist_ex1"));
  for (const std::string name :
       {"array_symmetric", "coordinate_skew_symmetric_row", "coordinate_symmetric_row"}) {
    EXPECT_EQ(form(name), form(name + "_general"));
  }
  for (const char* name : {"eye3_complex", "eye3_pattern", "permissive_banner_one_percent_eye3"}) {
    EXPECT_EQ(form(name), Values({1, 0, 0, 0, 1, 0, 0, 0, 1}));
  }
  EXPECT_EQ(form("permissive_lines_indented"), Values{1});
  EXPECT_EQ(form("2col_array"), Values({10, 20, 11, 21, 12, 22}));
}

}  // namespace
}  // namespace support
