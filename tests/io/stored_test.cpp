// Files that release 0.1 saved must load whole. tests/tune/plan_file_test.cpp does this for plans.
#include "io/fixture.hpp"

namespace support {
namespace {

using StoredTest = FileTest;

const std::vector<double> kValues{1, -2.5, 0.1, 0, 1e300, 1.0 / 3};

TEST_F(StoredTest, TextWithAnyDelimiterLoadsInAnyShape) {
  for (const char* delimiter : {" ", "\n", "\r\n", "\t", "\t\t", " \t ", "\n\n", "\t\n", "\n\t",
                                ",", ", ", ";\n", "\n|", "\t,\t"}) {
    SCOPED_TRACE(testing::PrintToString(delimiter));
    std::string text;
    for (const char* value : {"1", "-2.5", "0.1", "0", "1e+300", "0.3333333333333333"}) {
      text.append(value).append(delimiter);
    }
    const std::string file = fileWith("values.txt", text);
    Vector<double> v;
    v.load(file);
    EXPECT_TRUE(holds(v, kValues));
    for (const std::size_t cols : {1, 2, 3, 6}) {
      Matrix<double> m;
      m.load(file, cols);
      EXPECT_TRUE(m == Matrix<double>(6 / cols, cols, kValues));
      m.load(file, cols, 1);
      EXPECT_TRUE(holds(m, std::vector(kValues.data(), kValues.data() + cols)));
    }
  }
}

TEST_F(StoredTest, MatrixMarket) {
  const std::string dense = fileWith("dense.mtx",
                                     "%%MatrixMarket matrix array real general\n"
                                     "2 3\n1\n0\n-2.5\n1e+300\n0.1\n0.3333333333333333\n");
  EXPECT_TRUE(io::load<Matrix<double>>(dense) == Matrix<double>(2, 3, kValues));
  const std::string sparse =
      fileWith("sparse.mtx",
               "%%MatrixMarket matrix coordinate real general\n2 3 5\n"
               "1 1 1\n1 2 -2.5\n1 3 0.1\n2 2 1e+300\n2 3 0.3333333333333333\n");
  EXPECT_EQ(denseOf(io::load<SparseMatrix<double>>(sparse)), kValues);
}

TEST_F(StoredTest, Npy) {
  std::string bytes("\x93NUMPY\1\0\x76\0", 10);
  bytes += "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }";
  bytes.append(127 - bytes.size(), ' ') += '\n';
  bytes.append(reinterpret_cast<const char*>(kValues.data()), kValues.size() * sizeof(double));
  EXPECT_TRUE(io::load<Matrix<double>>(fileWith("a.npy", bytes)) == Matrix<double>(2, 3, kValues));
}

}  // namespace
}  // namespace support
