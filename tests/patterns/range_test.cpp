// Ranges that start and end anywhere, with elements of every width. Wide loads and stores must
// neither miss an element nor touch a neighbour.
#include <cstdint>
#include <cstdlib>

#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

class RangeTest : public BackendTest {
 protected:
  template <class E>
  static void mapAtOffsets(std::size_t n, std::size_t outOffset, std::size_t inOffset);
  template <class E>
  static void mapAtAllOffsets();
  template <class E>
  static void foldAtAllOffsets();
};
INSTANTIATE_FOR(everyBackend(), RangeTest);

template <class E>
E plusThree(E value) {
  if constexpr (std::is_arithmetic_v<E>) {
    return static_cast<E>(value + 3);
  } else {
    for (std::uint8_t& byte : value.byte) byte += 3;
    return value;
  }
}

template <class E>
void RangeTest::mapAtOffsets(std::size_t n, std::size_t outOffset, std::size_t inOffset) {
  const std::vector<E> values = randomValues<E>(inOffset + n, 1);
  std::vector<E> expected = randomValues<E>(outOffset + n + 20, 2);
  const skepu::Vector<E> in(values);
  skepu::Vector<E> out(expected);
  // The neighbours' only copy now lies where the call runs, so a stray store cannot be masked.
  add(spec(), out, out, 0);

  const auto first = out.begin() + by(outOffset);
  Add<E>::range(spec(), first, first + by(n), in.begin() + by(inOffset), 3);
  for (std::size_t i = 0; i < n; ++i) expected[outOffset + i] = plusThree(values[inOffset + i]);
  EXPECT_TRUE(holds(out, expected)) << n << " elements from " << inOffset << " to " << outOffset;
}

template <class E>
void RangeTest::mapAtAllOffsets() {
  for (std::size_t out = 0; out < 16; ++out) {
    for (std::size_t in = 0; in < 16; ++in) {
      constexpr std::size_t kLengths[] = {1, 2, 15, 33, 1025, 4099, 9001};
      mapAtOffsets<E>(997, out, in);
      mapAtOffsets<E>(kLengths[mix(out * 16 + in) % std::size(kLengths)], out, in);
    }
  }
  for (const std::size_t n : kSizes) mapAtOffsets<E>(n, 0, 0);
  mapAtOffsets<E>(300'007, 5, 3);
}

template <class E>
void RangeTest::foldAtAllOffsets() {
  const std::vector<E> values = randomValues<E>(70'100);
  const skepu::Vector<E> in(values);
  for (std::size_t offset = 0; offset < 16; ++offset) {
    for (const std::size_t n : {1, 2, 15, 16, 17, 33, 997, 1024, 4097, 70'001}) {
      const auto first = in.begin() + by(offset);
      EXPECT_TRUE(sameBits(Fold<E>::range(spec(), first, first + by(n)),
                           referenceFold<Folded<E>>(values.data() + offset, n)))
          << n << " elements from " << offset;
    }
  }
}

TEST_P(RangeTest, MapsOneByteElements) { mapAtAllOffsets<std::uint8_t>(); }
TEST_P(RangeTest, MapsTwoByteElements) { mapAtAllOffsets<std::uint16_t>(); }
TEST_P(RangeTest, MapsThreeByteElements) { mapAtAllOffsets<Bytes<3>>(); }
TEST_P(RangeTest, MapsFourByteElements) { mapAtAllOffsets<int>(); }
TEST_P(RangeTest, MapsEightByteElements) { mapAtAllOffsets<double>(); }
TEST_P(RangeTest, MapsTwelveByteElements) { mapAtAllOffsets<Bytes<12>>(); }

TEST_P(RangeTest, FoldsOneByteElements) { foldAtAllOffsets<std::uint8_t>(); }
TEST_P(RangeTest, FoldsTwoByteElements) { foldAtAllOffsets<std::uint16_t>(); }
TEST_P(RangeTest, FoldsFourByteElements) { foldAtAllOffsets<float>(); }
TEST_P(RangeTest, FoldsEightByteElements) { foldAtAllOffsets<double>(); }
TEST_P(RangeTest, FoldsStructs) { foldAtAllOffsets<Affine>(); }

TEST_P(RangeTest, SumsAnInnerView) {
  const skepu::Vector<int> in(countingFrom(0, 1000));
  EXPECT_EQ(Fold<int>::range(spec(), in.begin() + 1, in.begin() + 998), 497'503);
}

TEST_P(RangeTest, StridesWalkEitherWayAndSkippedOutputsKeepTheirValues) {
  const auto position = [](std::size_t step, std::size_t steps, int stride) {
    return (stride > 0 ? step : steps - 1 - step) * static_cast<std::size_t>(std::abs(stride));
  };
  for (const std::size_t count : {0, 1, 2, 7, 33, 1025, 20'011}) {
    for (const int outStride : {1, -1, 2, -3}) {
      for (const int inStride : {1, -1, -2, 5}) {
        const std::size_t steps = (count + std::abs(outStride) - 1) / std::abs(outStride);
        // Exactly as long as it must be.
        const auto values = randomValues<int>(
            steps == 0 ? 0 : position(steps - 1, steps, std::abs(inStride)) + 1, 1);
        auto expected = randomValues<int>(count + 3, 2);
        const skepu::Vector<int> in(values);
        skepu::Vector<int> out(expected);
        Add<int>::range(spec(), out.begin() + 3, out.end(), in.begin(), 3, outStride, inStride);
        for (std::size_t e = 0; e < steps; ++e) {
          expected[3 + position(e, steps, outStride)] = values[position(e, steps, inStride)] + 3;
        }
        EXPECT_TRUE(holds(out, expected)) << count << " by " << outStride << " from " << inStride;
      }
    }
  }
}

TEST_P(RangeTest, DisjointOrInterleavedViewsOfOneContainerAreAllowed) {
  skepu::Vector<int> v{1, 2, 3, 4, 5, 6};
  Add<int>::range(spec(), v.begin(), v.begin() + 3, v.begin() + 3, 10);
  EXPECT_TRUE(holds(v, {14, 15, 16, 4, 5, 6}));
  Add<int>::range(spec(), v.begin(), v.end(), v.begin() + 1, 100, 2, 2);
  EXPECT_TRUE(holds(v, {115, 15, 104, 4, 106, 6}));
}

}  // namespace
}  // namespace support
