// Tables as people save them. tests/project/test_files.py tries those that NumPy writes.
#include <complex>
#include <cstdint>
#include <utility>

#include "io/fixture.hpp"

namespace support {
namespace {

class TableTest : public FileTest {
 protected:
  template <class C = Matrix<double>>
  C table(std::string_view text) const {
    return io::load<C>(fileWith("a.csv", text));
  }
};

TEST_F(TableTest, FindsTheShapeOfEachDialect) {
  const Matrix<double> expected(2, 3, std::vector{1.5, -2., 300., 4., 0.25, 6.});
  for (const char* text : {
           "1.5,-2,300\n4,0.25,6\n",
           "1.5, -2, 3e2\r\n+4, .25, 6.\r\n\r\n",
           "\uFEFF1.5;-2;300\r4;0.25;6",
           "1,5;-2;300\n4;0,25;6\n",
           "1,5 -2 300\n4 0,25 6\n",
           "1.5\t-2\t300\t\n4\t0.25\t6\t\n",
           "\t1.5\t-2\t300\n\t4\t0.25\t6\n",
           "1.5,\t-2,\t300\n4,\t0.25,\t6\n",
           "1.5|-2|300\n4|0.25|6\n",
           "   1.5    -2 3D+2\n\n     4\t0.25    6  \n",
           "# x,y,z\n1.5,-2,300 # first\n  # 7,8,9\n4,0.25,6\n",
           "x,y,z\n1.5,-2,300\n4,0.25,6\n",
           "\"x, in m\",\"y \"\"2\"\"\",# of z\n\"1,5\",\"-2\",\"300\"\n\"4\",\"0,25\",\"6\"\n",
           "Run 7, in May\n\nx,y,z\nm,m,s\n1.5,-2,300\n4,0.25,6\n",
           "Results of run 7\n1.5 -2 300\n4 0.25 6\n",
           "sep=;\nResults;;\n;;\nx;y;z\n1.5;-2;300\n4;0.25;6\n;;\n;;\n",
           ",x,y,z\n0,1.5,-2,300\n1,4,0.25,6\n",
           ",0,1,2\n0,1.5,-2,300\n1,4,0.25,6\n",
           "\"\",\"x\",\"y\",\"z\"\n\"a,b\",1.5,-2,300\nc,4,0.25,6\n",
           ",,,\n,x,y,z\n,1.5,-2,300\n,4,0.25,6\n",
       }) {
    EXPECT_TRUE(table(text) == expected) << text;
  }
}

TEST_F(TableTest, EachContainerTakesIt) {
  for (const char* text :
       {"0.0\n7\n1\n", "b\n0\n7\n1", "0,7,1", "0 7 1 ", ",0\n0,0\n1,7\n2,True\n"}) {
    EXPECT_TRUE(holds(table<Vector<int>>(text), {0, 7, 1})) << text;
  }
  EXPECT_TRUE(holds(table<Matrix<int>>("1,5\n2,25\n"), {1, 5, 2, 25}));
  EXPECT_TRUE(holds(table<Matrix<double>>("1,234;0,5\n2,5;7\n"), {1.234, 0.5, 2.5, 7.}));
  EXPECT_TRUE(table<Vector<std::complex<float>>>("2\n")[0] == std::complex<float>(2, 0));
  const auto sparse = table<SparseMatrix<int>>("4,0,0\n1,0,3\n");
  EXPECT_EQ(sparse.total_nnz(), 3U);
  EXPECT_EQ(denseOf(sparse), (std::vector{4, 0, 0, 1, 0, 3}));
  EXPECT_ERROR(IoError, table<Vector<int>>("1,5\n2,5\n"), "2 x 2", "Matrix");
  EXPECT_ERROR(IoError, table<Vector<int>>("1\n2.5\n"), "line 2", "\"2.5\"", "int32");
  EXPECT_ERROR(IoError, table<skepu::Tensor3<int>>("1\n"), "at most 2 dimensions");
}

TEST_F(TableTest, WhatIsAmbiguousIsNamedWithItsLineValueAndFix) {
  EXPECT_ERROR(IoError, table("1;2\n1,234;5\n"), "line 2", "\"1,234\"", "thousands", "add a 0");
  EXPECT_ERROR(IoError, table("1.234;5\n"), "line 1", "\"1.234\"", "thousands");
  EXPECT_ERROR(IoError, table("0,5;1\n2;1.5\n"), "line 2", "\"0,5\"", "\"1.5\"", "point");
  EXPECT_ERROR(IoError, table("x\n1,5\n2,5\n"), "line 2", "\"1,5\"", "one number or two");
  EXPECT_ERROR(IoError, table("1,5\n2,05\n"), "line 2", "\"2,05\"", "one number or two");
  for (const char* text : {"x\n1,5\n2,5\n", "1,5\n2,05\n"}) {
    EXPECT_ERROR(IoError, table<Matrix<int>>(text), "line 2", "one number or two");
  }
  EXPECT_ERROR(IoError, table("1,5\n-2,25\n"), "line 1", "\"1,5\"", "one number or two");
  EXPECT_ERROR(IoError, table<Vector<float>>("1,5"), "one number or two", "loadTable");
  EXPECT_ERROR(IoError, table<Matrix<int>>("1,500\n12,250\n"), "one number or two", "thousands");
  EXPECT_ERROR(IoError, table("2\n1,5\n2,5\n"), "line 2", "\"1,5\"", "one number or two");
  EXPECT_ERROR(IoError, table("0,1,2\n5,6,7\n"), "line 1", "\"0,1,2\"", "header=False");
  EXPECT_ERROR(IoError, table("0\n5\n1\n"), "line 1", "pandas", "0.0");
  EXPECT_ERROR(IoError, io::load<Vector<double>>(fileWith("a.txt", "0\n0.5\n1.0\n")), "pandas");
  EXPECT_ERROR(IoError, io::load<Vector<int>>(fileWith("a.txt", "0\n5\n1\n")), "loadTable");
  EXPECT_ERROR(IoError, table("x,2,3\n4,5,6\n"), "line 1", "\"x\"", "\"2\"", "#");
  EXPECT_ERROR(IoError, table("a,b\n1,2,3\n"), "line 1", "2 names", "3 cells");
  EXPECT_ERROR(IoError, table("\"a\" \"b\"\n\"1\" 5 6\n"), "line 1", "2 names");
  EXPECT_ERROR(IoError, table("1,2\n,\n3,4\n"), "line 2", "missing values");
}

TEST_F(TableTest, AGivenDelimiterSettlesWhatIsAmbiguous) {
  const std::string pairs = fileWith("a.npy", "1,5\n2,25\n");
  EXPECT_TRUE(skepu::loadTable<Matrix<double>>(pairs) ==
              Matrix<double>(2, 2, std::vector{1., 5., 2., 25.}));
  EXPECT_TRUE(holds(skepu::loadTable<Vector<double>>(pairs, ';'), {1.5, 2.25}));
  EXPECT_ERROR(IoError, skepu::loadTable<Matrix<double>>(pairs, '.'), "\".\"", "semicolon");
  const std::string counting = fileWith("a.txt", "0 1\n5 0\n");
  EXPECT_EQ(denseOf(skepu::loadTable<SparseMatrix<int>>(counting, ' ')), (std::vector{0, 1, 5, 0}));
  const std::string spaced = fileWith("a.csv", "x\r\n\r\n1\r\n# note\r\n2\r\n\r\n3\r\n\r\n");
  EXPECT_ERROR(IoError, io::load<Vector<int>>(spaced), "line 6", "missing value", "loadTable");
  EXPECT_TRUE(holds(skepu::loadTable<Vector<int>>(spaced), {1, 2, 3}));
  EXPECT_TRUE(holds(table("1, 5\n2,25\n"), {1., 5., 2., 25.}));
  EXPECT_TRUE(holds(table("1,5\n2,-25\n"), {1., 5., 2., -25.}));
}

TEST_F(TableTest, NoBadRowIsPassedOver) {
  for (const std::string row : {"NA,NA,NA", "#N/A,2,3", ",2,3", "1,,3", "1,2,", "1,2", "$1,$2,$3",
                                "1%,2%,3%", "1,2 0,3", "1,2,3,4", "1;2;3", "\u22121,2,3"}) {
    EXPECT_ERROR(IoError, table(row + "\n4,5,6\n7,8,9\n"), "line ");
    EXPECT_ERROR(IoError, table("a,b,c\n" + row + "\n7,8,9\n"), "line ");
    EXPECT_ERROR(IoError, table("4,5,6\n" + row + "\n7,8,9\n"), "line 2");
  }
  for (const std::string value : {"about 1.5", "-", "\xEF\xBC\x91"}) {
    EXPECT_ERROR(IoError, table("b\n" + value + "\n2\n"), "line 2");
  }
  EXPECT_ERROR(IoError, table("a,b,c\n,0,1\n7,8,9\n"), "empty");
  EXPECT_ERROR(IoError, table("1\t\t3\n"), "line 1", "column 2", "empty");
  EXPECT_ERROR(IoError, table("1\t\n\t2\n"), "line 2", "empty");
  EXPECT_ERROR(IoError, table("1 234\t5\n"), "\"1 234\"", "thousands");
  EXPECT_ERROR(IoError, table("b\n\"\"\n1\n"), "line 2", "empty");
  EXPECT_ERROR(IoError, table("name,x\nann,1\n"), "line 2", "\"ann\"", "column of text");
  EXPECT_ERROR(IoError, table("# nothing\n"), "no values");
  EXPECT_ERROR(IoError, table(std::string("1\0", 2)), "binary");
}

TEST_F(TableTest, WideFirstRowDoesNotSetTheSizeOfTheContainer) {
  std::string text;
  for (const char* piece : {"1 ", "\n1"}) {
    for (int i = 0; i < 200'000; ++i) text += piece;
  }
  EXPECT_ERROR(IoError, table(text), "line 2", "200000 values");
}

TEST_F(TableTest, SavedTableLoadsBackExactly) {
  const Matrix<double> reals(33, 7, randomValues<double>(33 * 7));
  const Matrix<int> counting(2, 2, std::vector{0, 1, 2, 3});
  const Vector<double> column{0, 0.5};
  const Matrix<double> pairs(2, 2, std::vector{1., 500., 2., 250.});
  for (const char* name : {"a.csv", "a.TSV", "a.txt"}) {
    EXPECT_TRUE(reloaded(name, reals) == reals);
    EXPECT_TRUE(reloaded(name, counting) == counting);
    EXPECT_TRUE(reloaded(name, column) == column);
    EXPECT_TRUE(reloaded(name, pairs) == pairs);
  }
  for (const auto& [name, text] : {std::pair{"a.csv", "1,-2\n0.5,4\n"},
                                   {"a.tsv", "1\t-2\n0.5\t4\n"},
                                   {"a.txt", "1 -2\n0.5 4\n"}}) {
    io::save(folder_ / name, Matrix<double>(2, 2, std::vector{1., -2., 0.5, 4.}));
    EXPECT_EQ(contentsOf(folder_ / name), text);
  }
  EXPECT_ERROR(IoError, io::save(folder_ / "a.csv", Vector<int>()), "no values");
  EXPECT_ERROR(IoError, io::save(folder_ / "a.csv", Vector<std::complex<float>>(1)), "complex");
}

}  // namespace
}  // namespace support
