// Calls in three and four dimensions: tensors, their indices and their proxies.
#include <cstdint>
#include <functional>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::Index3D;
using skepu::Index4D;
using skepu::Tensor3;
using skepu::Tensor4;
using std::size_t;

class VolumeTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), VolumeTest);

/// A Tensor3 takes the last three extents.
constexpr Index4D kShapes[] = {{2, 0, 3, 4},  {2, 3, 0, 4},    {2, 3, 4, 0},
                               {1, 1, 1, 1},  {2, 3, 5, 7},    {7, 67, 1, 1},
                               {3, 1, 67, 1}, {2, 1, 2, 1025}, {3, 431, 257, 3}};

SKEPU_FUNCTION int code(size_t i, size_t j, size_t k, size_t l) {
  return static_cast<int>(((i * 443 + j) * 263 + k) * 1031 + l);
}

std::vector<int> codesIn(Index4D shape) {
  std::vector<int> codes;
  for (size_t i = 0; i < shape.i; ++i) {
    for (size_t j = 0; j < shape.j; ++j) {
      for (size_t k = 0; k < shape.k; ++k) {
        for (size_t l = 0; l < shape.l; ++l) codes.push_back(code(i, j, k, l));
      }
    }
  }
  return codes;
}

SKEPU_FUNCTION int code3(Index3D at) { return code(0, at.i, at.j, at.k); }
SKEPU_FUNCTION int code4(Index4D at, int x) { return code(at.i, at.j, at.k, at.l) + x; }

TEST_P(VolumeTest, IndexIsThePositionInTheTensor) {
  for (const Index4D shape : kShapes) {
    SCOPED_TRACE(shape);
    Tensor3<int> three(shape.j, shape.k, shape.l);
    EXPECT_TRUE(
        holds(run(skepu::Map(skepu::fn<code3>), three), codesIn({1, shape.j, shape.k, shape.l})));

    Tensor4<int> four(shape.i, shape.j, shape.k, shape.l);
    const auto codes = codesIn(shape), values = randomValues<int>(codes.size());
    run(skepu::Map(skepu::fn<code4>), four, Tensor3<int>(1, values.size(), 1, values));
    EXPECT_TRUE(
        holds(four, tabulate(codes.size(), [&](size_t e) { return codes[e] + values[e]; })));
  }
}

TEST_P(VolumeTest, RangeKeepsItsIndicesAndAStrideCountsSteps) {
  const auto codes = codesIn({1, 11, 13, 17});
  Tensor3<int> out(11, 13, 17, -1);
  auto number = skepu::Map(skepu::fn<code3>);
  run(number, out.begin() + 250, out.end() - 5);
  EXPECT_TRUE(holds(out, tabulate(out.size(), [&](size_t p) {
                      return p < 250 || p >= out.size() - 5 ? -1 : codes[p];
                    })));
  out.fill(-1);
  run(number.setStride(11), out);
  EXPECT_TRUE(
      holds(out, tabulate(out.size(), [&](size_t p) { return p % 11 == 0 ? codes[p / 11] : -1; })));
}

SKEPU_FUNCTION float weighted(Index4D at, float x) {
  return x * static_cast<float>(code(at.i, at.j, at.k, at.l));
}

TEST_P(VolumeTest, FoldsWalkInStorageOrder) {
  for (const Index4D shape : kShapes) {
    SCOPED_TRACE(shape);
    const auto codes = codesIn(shape);
    const size_t n = codes.size();
    const auto values = randomValues<float>(n);
    const auto terms =
        tabulate(n, [&](size_t e) { return values[e] * static_cast<float>(codes[e]); });
    const Tensor4<float> in(shape.i, shape.j, shape.k, shape.l, values);
    EXPECT_EQ(run(skepu::Reduce(std::plus<float>()), in),
              n == 0 ? 0 : referenceFold<float>(values.data(), n));
    EXPECT_EQ(run(skepu::MapReduce(skepu::fn<weighted>, std::plus<float>()), in),
              n == 0 ? 0 : referenceFold<float>(terms.data(), n));
  }
}

/// Reverses the axes of `from` into `to`, and gives the element that it moved.
SKEPU_FUNCTION int reverseAxes(Index3D at, const skepu::Ten3<int>& from, skepu::Ten4<int> to) {
  return to(at.k, to.size_j - 1, at.j, at.i) = from(at.i, at.j, at.k);
}

TEST_P(VolumeTest, ProxiesReadAndWriteByIndex) {
  for (const auto [ni, nj, nk] : {Index3D{0, 2, 3}, Index3D{1, 1, 1}, Index3D{5, 33, 67}}) {
    const auto values = randomValues<int>(ni * nj * nk);
    std::vector<int> expected(2 * values.size());
    for (size_t p = 0; p < values.size(); ++p) {
      expected[((p % nk * 2 + 1) * nj + p / nk % nj) * ni + p / nk / nj] = values[p];
    }
    Tensor3<int> from(ni, nj, nk, values), out(ni, nj, nk);
    Tensor4<int> to(nk, 2, nj, ni);
    EXPECT_TRUE(holds(run(skepu::Map(skepu::fn<reverseAxes>), out, from, to), values));
    EXPECT_TRUE(holds(to, expected));
  }
}

TEST(VolumeTuningTest, SamplesHaveEqualExtents) {
  bool fits = true, reachesTheEnd = false;
  auto probe = skepu::Map([&](Index3D at, int x) {
    if (at.i > 4 || at.j > 4 || at.k > 4) __atomic_store_n(&fits, false, __ATOMIC_RELAXED);
    if (at.i == 4 && at.j == 4 && at.k == 4)
      __atomic_store_n(&reachesTheEnd, true, __ATOMIC_RELAXED);
    return x;
  });
  probe.tune(125);
  EXPECT_TRUE(fits);
  EXPECT_TRUE(reachesTheEnd);
}

TEST(VolumeTuningTest, TuningOnTensorsLeavesThemAlone) {
  Tensor3<int> out(3, 5, 7, -1);
  auto number = skepu::Map(skepu::fn<code3>);
  number.tuneOn(out);
  EXPECT_TRUE(holds(out, std::vector(105, -1)));
  EXPECT_TRUE(holds(number(out), codesIn({1, 3, 5, 7})));
}

}  // namespace
}  // namespace support
