// Each primitive gives the bits of plain code on each instruction set. Complex products are the
// test, since a compiler is most tempted to fuse those.
#include <cmath>
#include <cstddef>
#include <functional>
#include <skepu-lib/complex.hpp>
#include <vector>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"

namespace support {

using skepu::Vector;
using skepu::complex::FComplex;
using std::size_t;

namespace unfused {

struct OwnComplex {
  double re, im;
};

SKEPU_FUNCTION OwnComplex multiply(OwnComplex a, OwnComplex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

SKEPU_FUNCTION OwnComplex ofNeighbours(skepu::Region1D<OwnComplex> near) {
  return multiply(near(-1), near(1));
}

/// Has a loop, a branch, a root, and multiply-adds that are fused and that are not.
SKEPU_FUNCTION float mixture(float x) {
  float sum = std::fma(x, x, -0.3F);
  for (int k = 0; k < 40; ++k) sum = sum * 0.7F + x;
  return sum > 0 ? std::sqrt(sum) : sum / 3;
}

}  // namespace unfused

namespace {

/// Each product is rounded on its way through memory.
template <class C>
C plainProduct(C a, C b) {
  using Real = decltype(a.re);
  const volatile Real reRe = a.re * b.re, imIm = a.im * b.im, reIm = a.re * b.im,
                      imRe = a.im * b.re;
  return {reRe - imIm, reIm + imRe};
}

/// They lie so near 1 that a product of all is in range.
template <class C>
std::vector<C> factors(size_t n, size_t seed) {
  using Real = decltype(C::re);
  return tabulate(n, [&](size_t i) {
    return C{1 + randomValue<Real>(seed + 2 * i) / 64, randomValue<Real>(seed + 2 * i + 1) / 64};
  });
}

/// Of `length` factors, a power of two, as a balanced tree.
template <class C>
C treeProduct(const C* first, size_t length) {
  if (length == 1) return *first;
  return plainProduct(treeProduct(first, length / 2), treeProduct(first + length / 2, length / 2));
}

class UnfusedTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), UnfusedTest);

TEST_P(UnfusedTest, AMapOfTheLibrarysProducts) {
  constexpr size_t kCount = 10'007;
  const auto a = factors<FComplex>(kCount, 0), b = factors<FComplex>(kCount, 1'000'000);
  Vector<FComplex> out(kCount);
  run(skepu::Map(skepu::fn<skepu::complex::mul<FComplex>>), out, Vector<FComplex>(a),
      Vector<FComplex>(b));
  EXPECT_TRUE(holds(out, tabulate(kCount, [&](size_t i) { return plainProduct(a[i], b[i]); })));
}

TEST_P(UnfusedTest, FoldsOfProducts) {
  using unfused::OwnComplex;
  constexpr size_t kSide = 64;
  const auto in = factors<OwnComplex>(kSide * kSide, 0);
  auto product = skepu::Reduce(skepu::fn<unfused::multiply>);
  EXPECT_TRUE(sameBits(run(product, Vector<OwnComplex>(in)), treeProduct(in.data(), in.size())));

  const auto turned =
      tabulate(in.size(), [&](size_t i) { return in[i % kSide * kSide + i / kSide]; });
  const auto expected =
      tabulate(kSide, [&](size_t i) { return treeProduct(&in[i * kSide], kSide); });
  Vector<OwnComplex> out(kSide);
  EXPECT_TRUE(holds(run(product, out, skepu::Matrix<OwnComplex>(kSide, kSide, in)), expected));
  product.setReduceMode(skepu::ReduceMode::ColWise);
  EXPECT_TRUE(holds(run(product, out, skepu::Matrix<OwnComplex>(kSide, kSide, turned)), expected));
}

TEST_P(UnfusedTest, AStencilOfProducts) {
  using unfused::OwnComplex;
  constexpr size_t kCount = 1031;
  const auto in = factors<OwnComplex>(kCount, 0);
  Vector<OwnComplex> out(kCount);
  run(skepu::MapOverlap(skepu::fn<unfused::ofNeighbours>).setEdgeMode(skepu::Edge::Cyclic), out,
      Vector<OwnComplex>(in));
  EXPECT_TRUE(holds(out, tabulate(kCount, [&](size_t i) {
                      return plainProduct(in[(i + kCount - 1) % kCount], in[(i + 1) % kCount]);
                    })));
}

TEST_P(UnfusedTest, MapsAndFoldsOfAFunctionThatVectorises) {
  // Called through this, it stays plain code.
  float (*volatile plain)(float) = unfused::mixture;
  auto map = skepu::Map(skepu::fn<unfused::mixture>);
  for (const size_t n : {1, 3, 7, 17, 63, 129, 1025, 10'007}) {
    SCOPED_TRACE(n);
    const auto values = randomValues<float>(n);
    const auto expected = tabulate(n, [&](size_t i) { return plain(values[i]); });
    Vector<float> in(values), out(n);
    EXPECT_TRUE(holds(run(map.setStride(1, 1), out, in), expected));
    EXPECT_TRUE(sameBits(run(skepu::MapReduce(skepu::fn<unfused::mixture>, std::plus<float>()), in),
                         referenceFold<float>(expected.data(), n)));
    EXPECT_TRUE(holds(run(map.setStride(-1, -1), out = Vector<float>(n), in), expected));
    EXPECT_TRUE(holds(run(map.setStride(1, 1), in, in), expected));
  }
}

TEST_P(UnfusedTest, AScanOfAProgramsOwnProducts) {
  using unfused::OwnComplex;
  constexpr size_t kCount = 1031;
  const auto in = factors<OwnComplex>(kCount, 0);
  // A prefix is its last subtree, joined to the prefix before that.
  std::vector<OwnComplex> expected;
  for (size_t end = 1; end <= kCount; ++end) {
    const size_t length = end & (~end + 1), begin = end - length;
    const OwnComplex last = treeProduct(&in[begin], length);
    expected.push_back(begin == 0 ? last : plainProduct(expected[begin - 1], last));
  }
  Vector<OwnComplex> out(kCount);
  run(skepu::Scan(skepu::fn<unfused::multiply>), out, Vector<OwnComplex>(in));
  EXPECT_TRUE(holds(out, expected));
}

}  // namespace
}  // namespace support
