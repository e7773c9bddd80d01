// Outputs that outgrow the caches, which the host writes with streaming stores, and containers with
// more elements than 32 bits can count.
#include <algorithm>
#include <cstdint>

#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

class LargeTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), LargeTest);

template <class E>
void expectCopiedAtAnOffset(const skepu::BackendSpec& spec) {
  const std::size_t n = (std::size_t{34} << 20) / sizeof(E) + 5;
  std::vector<E> values = randomValues<E>(n);
  const skepu::Vector<E> in(values);
  const E border = randomValue<E>(7);
  skepu::Vector<E> out(n + 2, border);
  Add<E>::range(spec, out.begin() + 1, out.end() - 1, in.begin(), 0);
  EXPECT_TRUE(sameElements<E>(out.read().subspan(1, n), values));
  EXPECT_TRUE(sameBits(out.read().front(), border));
  EXPECT_TRUE(sameBits(out.read().back(), border));
}

TEST_P(LargeTest, OutputBeyondTheCachesIsWrittenExactly) {
  expectCopiedAtAnOffset<double>(spec());
  expectCopiedAtAnOffset<Bytes<12>>(spec());
}

TEST_P(LargeTest, MapsAndSumsMoreThanFourBillionElements) {
  REQUIRE(needLargeRun());
  constexpr std::int64_t kTwoTo31 = std::int64_t{1} << 31;
  for (const std::int64_t n : {kTwoTo31 - 1, kTwoTo31 + 5, 2 * kTwoTo31 + 5}) {
    skepu::Vector<std::uint8_t> bytes(static_cast<std::size_t>(n), 1);
    EXPECT_EQ(fold(spec(), bytes), n);
    bytes(bytes.size() - 1) = 11;
    add(spec(), bytes, bytes, 1);
    EXPECT_EQ(fold(spec(), bytes), 2 * n + 10);
    EXPECT_EQ(bytes(bytes.size() - 1), 12);
  }
}

TEST_P(LargeTest, FoldsTheLinesOfMoreThanFourBillionElements) {
  REQUIRE(needLargeRun());
  constexpr std::size_t kSide = 65'537;
  skepu::Matrix<std::uint8_t> ones(kSide, kSide, 1);
  ones(kSide - 1, kSide - 1) = 11;
  std::vector<std::int64_t> expected(kSide, kSide);
  expected.back() += 10;
  for (const Axis axis : {Axis::Rows, Axis::Columns}) {
    skepu::Vector<std::int64_t> sums(kSide);
    Fold<std::uint8_t>::lines(spec(), axis, sums, ones);
    EXPECT_TRUE(holds(sums, expected));
  }
}

class DeviceLargeTest : public DeviceTest {};

TEST_F(DeviceLargeTest, StreamsMoreThanFourBillionElements) {
  REQUIRE(needLargeRun());
  IN_FRESH_PROCESS("SKEPU_DEVICE_MEMORY=256M");
  constexpr std::int64_t kCount = (std::int64_t{1} << 32) + 5;
  skepu::Vector<std::uint8_t> bytes(kCount, 1);
  bytes(kCount - 1) = 11;
  add(kCuda, bytes, bytes, 1);
  EXPECT_EQ(fold(kCuda, bytes), 2 * kCount + 10);
  EXPECT_EQ(takeMoved(), (Moved{.up = 2 * kCount, .down = kCount}));
}

}  // namespace
}  // namespace support
