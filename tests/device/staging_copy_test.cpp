// Every manner of copying to and from a pinned buffer moves the runs, and touches nothing else.
#include "device/staging_copy.hpp"

#include <gtest/gtest.h>

#include <cstddef>
#include <vector>

namespace {

using skepu::detail::Transfer;
using Bytes = std::vector<std::byte>;

Bytes patternOf(std::size_t size, std::size_t seed) {
  Bytes bytes(size);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::byte>((i + seed) % 251);
  return bytes;
}

void expectCopied(Transfer piece) {
  constexpr std::size_t kHostOffset = 3, kPinnedOffset = 21, kMargin = 100;
  Bytes host = patternOf((piece.runs - 1) * piece.hostPitch + piece.run + kMargin, 1);
  Bytes pinned = patternOf(piece.span() + kMargin, 2);
  piece.host = host.data() + kHostOffset;
  const auto forEachByte = [&](const auto& visit) {
    for (std::size_t run = 0; run < piece.runs; ++run) {
      for (std::size_t i = 0; i < piece.run; ++i)
        visit(kHostOffset + run * piece.hostPitch + i, kPinnedOffset + run * piece.devicePitch + i);
    }
  };

  Bytes expected = pinned;
  forEachByte([&](std::size_t onHost, std::size_t inPinned) { expected[inPinned] = host[onHost]; });
  skepu::detail::fillPinned(pinned.data() + kPinnedOffset, piece, 1);
  EXPECT_TRUE(pinned == expected);

  pinned = patternOf(pinned.size(), 5);
  expected = host;
  forEachByte(
      [&](std::size_t onHost, std::size_t inPinned) { expected[onHost] = pinned[inPinned]; });
  skepu::detail::drainPinned(pinned.data() + kPinnedOffset, piece);
  EXPECT_TRUE(host == expected);
}

TEST(StagingCopyTest, OddSizesAndAddressesOnOneThreadAndOnSeveral) {
  for (const bool bypassesCaches : {false, true}) {
    for (const std::size_t run : {1, 63, 2049, 600'011}) {
      SCOPED_TRACE(testing::Message() << run << " bytes, " << bypassesCaches);
      expectCopied(
          {.host = nullptr, .device = nullptr, .run = run, .bypassesCaches = bypassesCaches});
      expectCopied({nullptr, nullptr, run, 3, run + 7, run + 16, false, bypassesCaches});
    }
  }
}

}  // namespace
