// A program as SkePU 3's users write it. It relies on <skepu> for the standard library, so that
// header comes first and the program precedes GoogleTest.
#include <skepu>

using namespace skepu;

int rotate = 3;
float update = 0.5f;
const float pi = 3.25f;
size_t init = atoi("4");

float reduce(float a, float b) { return a + b; }

float move(Index1D index, float x, const Vec<float> offsets, float scale) {
  return sqrt(pow(x, 2.f)) * scale + offsets(index.i % offsets.size);
}

auto mover = Map<1>(move);

std::string program(const char* backend) {
  setGlobalBackendSpec(BackendSpec{backend});
  Vector<float> v(init, -2), offsets(rotate), out(init);
  for (size_t i = 0; i < offsets.size(); ++i) offsets(i) = static_cast<float>(i) + pi;
  mover(out, v, offsets, update);
  out.flush();

  auto sum = Reduce(reduce);
  sum.setStartValue(0);
  if (out.size() != init) SKEPU_ERROR("expected " << init << " elements")
  std::ostringstream report;
  report << out << std::setw(3) << sum(out);
  restoreDefaultGlobalBackendSpec();
  return report.str();
}

int window(Region1D<int> r, int scale) {
  int sum = 0;
  for (int i = -r.oi; i <= r.oi; ++i) sum += r.data[i * r.stride];
  return sum * scale;
}

int product(int a, int b) { return a * b; }

std::string stencilsAndPairs() {
  Vector<int> v{1, 2, 3}, sums(3), folds(3);
  auto convolve = MapOverlap(window);
  convolve.setOverlap(1);
  convolve.setEdgeMode(Edge::Pad);
  convolve.setPad(1);
  convolve(sums, v, 2);

  auto pairs = MapPairsReduce<1, 1>(product, [](int a, int b) { return a + b; });
  pairs.setReduceMode(ReduceMode::ColWise);
  pairs(folds, v, sums);
  std::ostringstream report;
  report << folds;
  return report.str();
}

struct Cell {
  size_t row, col;
};

std::ostream& operator<<(std::ostream& os, Cell& cell) { return os << cell.row << cell.col; }

Cell centre(Region2D<int> r) { return {r.idx.row, r.idx.col}; }

std::string laterNames() {
  const Matrix<int> grid(4, 3, "grid", 7);
  Matrix<Cell> cells = container_like<Cell>(grid, "cells"), inner(2, 1);
  auto locate = MapOverlap(centre);
  locate(cells, grid);
  locate.setEdgeMode(Edge::None)(inner, grid);

  ExecPlan plan;
  plan.add(0, MAX_SIZE, Backend::Type::CPU);
  Tensor3<int> volume = container_like(Tensor3<int>(1, 2, 3, 5));
  Vector<Cell> all(cells.begin() + 8, cells.end()), some(inner.begin(), inner.end());
  const VectorIterator<Cell> first = all.begin();
  const MatrixIterator<Cell> last = cells.end();
  Vec<int> null;
  std::ostringstream report;
  external("report", read(all), [&] {
    report << cells.getLabel() << all << some << first.size() << last.size() << volume.size_k()
           << volume(0, 1, 2) << (null.data == nullptr) << null.size
           << plan.isTrainedFor(~size_t{0});
  });
  return report.str();
}

#include <gtest/gtest.h>

TEST(Skepu3StyleTest, NamesOfVersion33Work) {
  EXPECT_EQ(laterNames(), "cells4.... 22 30 31 32 2.... 11 21 4030101");
}

TEST(Skepu3StyleTest, ProgramBuildsAndRunsUnchanged) {
  EXPECT_EQ(program("cpu"), "4.... 4.25 5.25 6.25 4.25  20");
  EXPECT_EQ(program("Auto"), "4.... 4.25 5.25 6.25 4.25  20");
  EXPECT_EQ(stencilsAndPairs(), "3.... 48 72 72 ");
}
