// A stream's own draws, and skipping them.
#include "skepu/runtime/prng.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <thread>
#include <vector>

#include "skepu/skepu.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

using skepu::PRNG;

TEST(PrngTest, GivesSkepusSequence) {
  PRNG stream;
  EXPECT_EQ(stream.get(), 5);
  EXPECT_EQ(stream.get(), 126074519590);
  EXPECT_EQ(PRNG(stream).getNormalized(), 184446842090547 / 281474976710656.0);
  EXPECT_EQ(stream.get(), 184446842090547);
  EXPECT_EQ(PRNG(~0ULL).get(), ReferenceStream{~0ULL}.next());
}

TEST(PrngTest, SkeletonsCarryOnWhereAStreamThatHasEndedStopped) {
  auto draw = skepu::Map<0>([](skepu::Random<1>& random) { return random.get(); });
  auto stream = std::make_unique<PRNG>(77);
  const auto twin = draw.setPRNG(*stream);
  ReferenceStream reference{77};
  EXPECT_EQ(stream->get(), reference.next());
  stream.reset();
  skepu::Vector<std::uint64_t> drawn(1);
  EXPECT_EQ(draw(drawn)(0), reference.next());
  EXPECT_EQ(twin(drawn)(0), reference.next());
}

TEST(PrngTest, SkippingEqualsDrawing) {
  ReferenceStream reference{77};
  for (std::uint64_t skipped = 0; skipped < 100'000; ++skipped) {
    PRNG stream(77);
    stream.forward(skipped);
    ASSERT_EQ(stream.get(), reference.next()) << skipped;
  }
}

TEST(PrngTest, SkipsAnyDistance) {
  for (std::uint64_t key = 0; key < 1000; ++key) {
    const std::uint64_t distance = mix(key) >> key % 64;
    std::uint64_t state = key, factor = 0x5DEECE66D, term = 5;
    for (int bit = 0; bit < 64; ++bit, term *= factor + 1, factor *= factor) {
      if ((distance >> bit & 1) != 0) state = factor * state + term;
    }
    PRNG stream(key);
    stream.forward(distance);
    ASSERT_EQ(stream.get(), ReferenceStream{state}.next()) << distance;
  }
}

TEST(PrngThreadsTest, NoTwoThreadsGetTheSameDraw) {
  constexpr std::size_t kThreads = 4, kEach = 100'000;
  PRNG stream(1);
  std::vector<std::uint64_t> drawn(kThreads * kEach);
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (std::size_t t = 0; t < kThreads; ++t) {
    threads.emplace_back([&, t] {
      for (std::size_t i = 0; i < kEach; ++i) drawn[t * kEach + i] = stream.get();
    });
  }
  for (std::thread& thread : threads) thread.join();
  auto expected = ReferenceStream{1}.take(drawn.size());
  std::sort(drawn.begin(), drawn.end());
  std::sort(expected.begin(), expected.end());
  EXPECT_TRUE(drawn == expected);
}

}  // namespace
}  // namespace support
