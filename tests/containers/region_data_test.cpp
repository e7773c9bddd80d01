// Region1D::data reads what r(i) does, at any radius and at every edge.
#include <cstddef>
#include <iterator>
#include <numeric>
#include <vector>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {

using skepu::Edge;
using skepu::Region1D;

namespace region_data {

// Each weighs the element at offset i by i + oi + 1.

SKEPU_FUNCTION int byIndex(Region1D<int> r) {
  int sum = 0;
  for (int i = -r.oi; i <= r.oi; ++i) sum += (i + r.oi + 1) * r.data[i * r.stride];
  return sum;
}

SKEPU_FUNCTION int byIterator(const Region1D<int>& r) {
  int sum = 0;
  auto element = r.data - r.oi * r.stride;
  for (int weight = 1; weight <= 2 * r.oi + 1; ++weight, element += r.stride) {
    sum += weight * *element;
  }
  return sum;
}

SKEPU_FUNCTION int byPointer(Region1D<int> r) {
  const int* centre = r.data;
  const auto stride = static_cast<std::ptrdiff_t>(r.stride);
  int sum = 0;
  for (int i = -r.oi; i <= r.oi; ++i) sum += (i + r.oi + 1) * centre[i * stride];
  return sum;
}

}  // namespace region_data

namespace {

constexpr int kPad = 7;

/// Along the rows, or the columns, of `in`.
std::vector<int> weighted(const std::vector<int>& in, int rows, int columns, bool isColWise,
                          int radius, Edge edge) {
  const int length = isColWise ? rows : columns, pitch = isColWise ? columns : 1;
  return tabulate(in.size(), [&](std::size_t position) {
    const int centre = static_cast<int>(position) / pitch % length;
    int sum = 0;
    for (int i = -radius; i <= radius; ++i) {
      const int x = centre + i, nearest = x < 0 ? 0 : x < length ? x : length - 1;
      const int read = edge == Edge::Cyclic ? (x % length + length) % length : nearest;
      const int element = in[static_cast<int>(position) + (read - centre) * pitch];
      sum += (i + radius + 1) * (edge == Edge::Pad && x != nearest ? kPad : element);
    }
    return sum;
  });
}

class RegionDataTest : public BackendTest {
 protected:
  template <class F>
  static void check(F function, int radius) {
    constexpr int kLong = 701;
    auto stencil = skepu::MapOverlap(function);
    stencil.setOverlap(radius).setPad(kPad);
    for (const Edge edge : {Edge::Duplicate, Edge::Cyclic, Edge::Pad}) {
      for (const bool isColWise : {false, true}) {
        const int rows = isColWise ? kLong : 3, columns = isColWise ? 3 : kLong;
        const auto values = randomValues<int>(3 * std::size_t{kLong});
        skepu::Matrix<int> in(rows, columns, values), out(rows, columns);
        stencil.setEdgeMode(edge).setOverlapMode(isColWise ? skepu::Overlap::ColWise
                                                           : skepu::Overlap::RowWise);
        EXPECT_TRUE(
            holds(run(stencil, out, in), weighted(values, rows, columns, isColWise, radius, edge)))
            << "radius " << radius << ", " << edge << (isColWise ? ", by columns" : ", by rows");
      }
    }
  }
};
INSTANTIATE_FOR(everyBackend(), RegionDataTest);

TEST_P(RegionDataTest, IndexingAndArithmeticWorkAtAnyRadius) {
  for (const int radius : {1, 127, 128, 803}) {
    check(skepu::fn<region_data::byIndex>, radius);
    check(skepu::fn<region_data::byIterator>, radius);
  }
}

TEST_P(RegionDataTest, ItConvertsToAPointer) {
  check(skepu::fn<region_data::byPointer>, 127);
  if (spec().getType() == kCpu || spec().getType() == kOpenMP) {  // A GPU refuses more.
    check(skepu::fn<region_data::byPointer>, 128);
  }
}

TEST(RegionDataOnHostTest, ItIsARandomAccessIterator) {
  static_assert(std::random_access_iterator<decltype(Region1D<int>::data)>);
  auto sum = skepu::MapOverlap([](Region1D<int> r) {
    return r.data != nullptr ? std::accumulate(r.data - r.oi, r.data + r.oi + 1, 0) : -1;
  });
  skepu::Vector<int> in{1, 0, 2}, out(3);
  EXPECT_TRUE(holds(sum.setOverlap(200)(out, in), {599, 600, 601}));
}

}  // namespace
}  // namespace support
