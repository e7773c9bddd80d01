// Random numbers in user functions: each step owns its draws, wherever it runs.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <thread>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::PRNG;
using skepu::Random;
using skepu::Vector;
using std::size_t;
using std::uint64_t;

class RandomTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), RandomTest);

SKEPU_FUNCTION uint64_t drawAfter(Random<>& random, int skipped) {
  for (int i = 0; i < skipped; ++i) random.get();
  return random.get();
}

/// Uses from one to all three of its draws. The result is narrow, so a GPU's thread takes several.
SKEPU_FUNCTION unsigned oneOfThree(Random<3>& random, int which) {
  return static_cast<unsigned>(drawAfter(random, which) >> 16);
}

/// By value, which only the user function itself may do.
[[maybe_unused]] SKEPU_FUNCTION uint64_t secondOfOne(Random<1> random) {
  return drawAfter(random, 1);
}

std::vector<int> choicesFor(size_t n) {
  return tabulate(n, [](size_t e) { return static_cast<int>(mix(e) % 3); });
}

std::vector<unsigned> chosenFrom(ReferenceStream& reference, const std::vector<int>& choices) {
  const auto draws = reference.take(3 * choices.size());
  return tabulate(choices.size(),
                  [&](size_t e) { return static_cast<unsigned>(draws[3 * e + choices[e]] >> 16); });
}

TEST_P(RandomTest, EachStepOwnsItsDrawsAndEachCallAdvancesTheStream) {
  PRNG stream(42);
  ReferenceStream reference{42};
  auto draw = skepu::Map(skepu::fn<oneOfThree>).setPRNG(stream);
  for (const size_t n : kSizes) {
    SCOPED_TRACE(n);
    const auto choices = choicesFor(n);
    Vector<unsigned> out(n);
    EXPECT_TRUE(holds(run(draw, out, Vector<int>(choices)), chosenFrom(reference, choices)));
    EXPECT_EQ(stream.get(), reference.next());
  }
}

#ifndef SKEPU_CHECKED  // That reports a draw too many.
TEST_P(RandomTest, ADrawTooManyIsNotTheNextStepsNumber) {
  constexpr size_t kSteps = 1025;
  PRNG stream(42);
  Vector<uint64_t> out(kSteps);
  run(skepu::Map<0>(skepu::fn<secondOfOne>).setPRNG(stream), out);
  std::vector<uint64_t> all = ReferenceStream{42}.take(kSteps + 1);
  out.flush();
  all.insert(all.end(), out.cbegin(), out.cend());
  std::ranges::sort(all);
  EXPECT_EQ(std::ranges::adjacent_find(all), all.end());
}
#endif

TEST_P(RandomTest, DrawsFollowTheStepInARangeAndWithStrides) {
  constexpr size_t kSteps = 2501;
  PRNG stream(7);
  ReferenceStream reference{7};
  const auto choices = choicesFor(kSteps);
  const Vector<int> in(choices);
  Vector<unsigned> out(2 * kSteps);
  auto draw = skepu::Map(skepu::fn<oneOfThree>).setPRNG(stream, 5);

  run(draw, out.begin() + 3, out.begin() + 3 + kSteps, in);
  auto expected = chosenFrom(reference, choices);
  expected.insert(expected.begin(), 3, 0);
  expected.resize(out.size());
  EXPECT_TRUE(holds(out, expected));

  run(draw.setStride(-2, 1), out, in);
  const auto chosen = chosenFrom(reference, choices);
  for (size_t e = 0; e < kSteps; ++e) expected[2 * (kSteps - 1 - e)] = chosen[e];
  EXPECT_TRUE(holds(out, expected));
}

SKEPU_FUNCTION double scaledDraw(skepu::Index2D at, Random<100>& random, double scale) {
  return random.getNormalized() * scale + static_cast<double>(at.col);
}

TEST_P(RandomTest, FoldDrawsRowByRow) {
  PRNG stream(3);
  ReferenceStream reference{3};
  auto sum = skepu::MapReduce<0>(skepu::fn<scaledDraw>, std::plus<double>()).setPRNG(stream);
  for (const skepu::Index2D shape : {skepu::Index2D{1, 1}, {1025, 3}, {7, 5003}}) {
    const auto terms = tabulate(shape.row * shape.col, [&](size_t e) {
      return static_cast<double>(reference.take(100)[0]) / 281474976710656.0 * 1e3 +
             static_cast<double>(e % shape.col);
    });
    EXPECT_EQ(run(sum.setDefaultSize(shape.row, shape.col), 1e3),
              referenceFold<double>(terms.data(), terms.size()));
  }
}

TEST_P(RandomTest, UnboundedStreamsNeitherOverlapNorCorrelate) {
  constexpr size_t kSteps = 20'000;
  std::vector<uint64_t> all;
  auto draw = skepu::Map<0>(skepu::fn<drawAfter>);
  // The first three draws of each step, and then the first of a second call.
  PRNG stream;
  for (const int skipped : {0, 1, 2, 3}) {
    if (skipped < 3) stream = PRNG();
    const Vector<uint64_t> out = run(draw.setPRNG(stream), Vector<uint64_t>(kSteps), skipped % 3);
    all.insert(all.end(), out.data(), out.data() + kSteps);
  }
  // With the next step, the step's next draw and the next call. The bound for 63 degrees of freedom
  // is passed by chance once in 50,000.
  for (const size_t lag : {size_t{1}, kSteps, 3 * kSteps}) {
    int cells[64] = {};
    for (size_t e = 0; e < kSteps; ++e) ++cells[(all[e] >> 45) * 8 + (all[e + lag] >> 45)];
    constexpr double kMean = kSteps / 64.0;
    double chiSquared = 0;
    for (const int count : cells) chiSquared += (count - kMean) * (count - kMean) / kMean;
    EXPECT_LT(chiSquared, 120) << lag;
  }
  std::sort(all.begin(), all.end());
  EXPECT_EQ(std::adjacent_find(all.begin(), all.end()), all.end());
}

TEST(RandomStreamTest, GlobalStreamServesInstancesWithoutOne) {
  skepu::getGlobalPRNG() = PRNG(0);
  Vector<uint64_t> out(2);
  skepu::Map([](Random<1>& random) { return random.get(); })(out);
  EXPECT_TRUE(holds(out, {5, 126074519590}));
  EXPECT_EQ(skepu::getGlobalPRNG().get(), 184446842090547);
}

TEST(RandomStreamTest, RefusedCallsAndTuningDrawNothing) {
  PRNG stream;
  Vector<unsigned> out(100);
  auto draw = skepu::Map(skepu::fn<oneOfThree>).setPRNG(stream);
  EXPECT_THROW(draw(out, Vector<int>(99)), skepu::ShapeError);
  draw.tune(100).tuneOn(out, Vector<int>(100));
  EXPECT_THROW(draw.setBackend("opencl")(out, Vector<int>(100)), skepu::BackendError);
  EXPECT_EQ(stream.get(), 5);
}

class RandomThreadsTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), RandomThreadsTest);

TEST_P(RandomThreadsTest, CallsThatShareAStreamGetDifferentDraws) {
  constexpr size_t kThreads = 4, kCalls = 50, kSteps = 33;
  PRNG stream(9);
  const auto draw = skepu::Map(skepu::fn<oneOfThree>).setPRNG(stream).setBackend(spec());
  std::vector<std::vector<unsigned>> results(kThreads * kCalls);
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (size_t t = 0; t < kThreads; ++t) {
    threads.emplace_back([&, t] {
      Vector<unsigned> out(kSteps);
      for (size_t call = 0; call < kCalls; ++call) {
        draw(out, Vector<int>(kSteps));
        results[t * kCalls + call].assign(out.cbegin(), out.cend());
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  ReferenceStream reference{9};
  const auto expected = tabulate(
      results.size(), [&](size_t) { return chosenFrom(reference, std::vector<int>(kSteps)); });
  EXPECT_TRUE(std::is_permutation(results.begin(), results.end(), expected.begin()));
}

}  // namespace
}  // namespace support
