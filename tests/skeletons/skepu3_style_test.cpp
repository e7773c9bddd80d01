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

#include <gtest/gtest.h>

TEST(Skepu3StyleTest, ProgramBuildsAndRunsUnchanged) {
  EXPECT_EQ(program("cpu"), "4.... 4.25 5.25 6.25 4.25  20");
  EXPECT_EQ(program("Auto"), "4.... 4.25 5.25 6.25 4.25  20");
  EXPECT_EQ(stencilsAndPairs(), "3.... 48 72 72 ");
}
