// What the program's own code sees of containers, streams and clocks on several ranks.
#include <algorithm>
#include <chrono>
#include <numeric>
#include <skepu-lib/benchmark.hpp>
#include <skepu-lib/io.hpp>
#include <sstream>
#include <thread>

#include "cluster/ranks.hpp"
#include "support/clock.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

class RankHostTest : public RanksTest {};

TEST_F(RankHostTest, IndexingThrowsWhereItWouldNeedAnotherRank) {
  Vector<int> v = sharedOut(10 * rankCount());
  const std::size_t own = 10 * ownRank(), foreign = (own + 10) % v.size();
  const Meter meter;
  EXPECT_EQ(v(own), static_cast<int>(own));
  EXPECT_ERROR(skepu::Error, v(foreign), "lacks elements", "flush()");
  EXPECT_ERROR(skepu::Error, v[own], "flush()");
  EXPECT_ERROR(skepu::Error, *v.cbegin(), "flush()");
  EXPECT_EQ(meter.rollCalls(), 0U);
  v.flush();
  EXPECT_EQ(v[foreign], static_cast<int>(foreign));
}

TEST_F(RankHostTest, OneRankMayReadWhatAllHaveFlushed) {
  const Vector<int> v = sharedOut(50);
  v.flush();
  if (isLastRank()) {
    EXPECT_TRUE(holds(v, countingFrom(0, 50)));
  }
  EXPECT_EQ(fold(kCpu, v), 49 * 25);
}

TEST_F(RankHostTest, WriteOnEveryRankIsSeenByTheNextCall) {
  Vector<int> v = sharedOut(50);
  v.write()[49] = 1049;
  v(0) = 1000;
  EXPECT_EQ(fold(kCpu, v), 49 * 25 + 2000);
}

TEST_F(RankHostTest, WrappedArrayGetsAllAtTheContainersEnd) {
  std::vector<int> array(50);
  {
    Vector<int> v(array.data(), array.size(), skepu::no_dealloc);
    add(kCpu, v, sharedOut(50), 3);
  }
  EXPECT_EQ(array, countingFrom(3, 50));
}

class RankPointerTest : public RanksBackendTest {};
INSTANTIATE_FOR(wholeBackends(), RankPointerTest);

TEST_P(RankPointerTest, WrappedArrayAgreesAfterEveryCall) {
  std::vector<int> array = countingFrom(0, 5003);
  Vector<int> v(array.data(), array.size(), skepu::no_dealloc);
  for (int call = 1; call <= 3; ++call) {
    add(spec(), v, v, 1);
    for (int& value : array) value += 1;
    EXPECT_EQ(array, countingFrom(2 * call, 5003));
  }
}

TEST_P(RankPointerTest, KeptSpanIsRightAfterAFlushAndWithinTheOwnShare) {
  constexpr std::size_t kEach = 50'000;
  Vector<int> v(kEach * rankCount()), other(v.size());
  const std::span<int> kept = v.write();
  std::iota(kept.begin(), kept.end(), 0);
  for (int round = 1; round <= 3; ++round) {
    subtractEnds(spec(), other, v, 1, false);
    add(spec(), v, v, 1);
    const std::size_t own = kEach * ownRank() + kEach / 2;
    EXPECT_EQ(kept[own], static_cast<int>(own) + round);
  }
  std::as_const(v).flush();
  EXPECT_TRUE(std::ranges::equal(kept, countingFrom(3, v.size())));
  EXPECT_EQ(fold(spec(), other), 2 - 2 * static_cast<std::int64_t>(v.size()));
  std::ranges::fill(kept, 2);
  EXPECT_EQ(fold(spec(), v), 2 * static_cast<std::int64_t>(v.size()));
}

TEST_F(RankHostTest, ExternalRunsOnTheFirstRankAndSpreadsWhatItWrites) {
  const Vector<int> in = sharedOut(60);
  Vector<int> patched = sharedOut(60);
  Matrix<float> matrix;
  skepu::Tensor3<int> tensor(1, 1, 1);
  int runs = 0;
  skepu::external(
      skepu::read(in),
      [&] {
        ++runs;
        patched[59] = static_cast<int>(fold(kCpu, in));
        matrix.init(2, 3, static_cast<float>(in[58]));
        tensor.resize(2, 3, 4, 6);
      },
      skepu::write(patched, matrix, tensor));
  EXPECT_EQ(runs, ownRank() == 0 ? 1 : 0);
  EXPECT_EQ(matrix.size_info(), std::tuple(2U, 3U));
  EXPECT_EQ(tensor.size_info(), std::tuple(2U, 3U, 4U));
  EXPECT_EQ(fold(kCpu, patched), 2 * 59 * 30 - 59);
  EXPECT_EQ(fold<int>(kCpu, tensor), 23 * 6);
  EXPECT_TRUE(holds(matrix, std::vector<float>(6, 58)));
}

TEST_F(RankHostTest, ExternalSpreadsTheShapeOfATensorThatIsListedAsAVector) {
  const skepu::Tensor3<int> original(2, 3, 4, 1);
  skepu::Tensor3<int> copied = original, source = original;
  skepu::Tensor3<int> moved = std::move(source);
  const auto column = skepu::Map<0>([](skepu::Index3D at) { return static_cast<int>(at.k); });
  for (skepu::Tensor3<int>* tensor : {&copied, &moved}) {
    Vector<int>& flat = *tensor;
    for (const std::size_t planes : {4, 5}) {
      skepu::external([&] { tensor->resize(planes, 3, 2); }, skepu::write(flat));
      EXPECT_EQ(tensor->size_info(), std::tuple(planes, 3U, 2U));
      EXPECT_EQ(fold<int>(kCpu, column(*tensor)), by(3 * planes));
    }
  }
  Vector<int> sliced = copied;
  skepu::external([&] { copied.resize(30, 1, 1); }, skepu::write(sliced));
  EXPECT_EQ(copied.size_i(), ownRank() == 0 ? 30U : 5U) << "a vector made of it is no tensor";
}

TEST_F(RankHostTest, TensorThatExternalResizesAsAVectorKeepsOneShapeOnAllRanks) {
  skepu::Tensor3<int> tensor(2, 3, 4, 1);
  Vector<int>& flat = tensor;
  skepu::external([&] { flat.resize(10); }, skepu::write(tensor));
  EXPECT_EQ(tensor.size_info(), std::tuple(10U, 1U, 1U));
  flat.resize(24);
  EXPECT_EQ(tensor.size_info(), std::tuple(2U, 3U, 4U));
}

TEST_F(RankHostTest, ExternalSpreadsASparseMatrix) {
  skepu::SparseMatrix<double> a;
  skepu::external(
      [&] {
        a = decltype(a)::from_coo(2, 3, {0, 1, 1}, {0, 0, 2}, {1., 2., 3.});
      },
      skepu::write(a));
  Vector<double> y(2);
  skepu::MapReduce(std::multiplies<double>(), std::plus<double>())(y, a,
                                                                   Vector<double>{1, 10, 100});
  EXPECT_TRUE(holds(y, {1, 302}));
}

TEST_F(RankHostTest, ExternalThatThrowsStillSpreadsWhatItWrote) {
  Vector<int> v;
  const auto body = [&] {
    v.init(4, 2);
    throw skepu::IoError("no more input");
  };
  EXPECT_ERROR(skepu::IoError, skepu::external(body, skepu::write(v)), "no more input");
  EXPECT_TRUE(holds(v, {2, 2, 2, 2}));
}

TEST_F(RankHostTest, ExternalDoesNothingUntilAllRanksAreThere) {
  int runs = 0;
  EXPECT_ERROR(skepu::ClusterError,
               isLastRank() ? skepu::cluster::barrier() : skepu::external([&] { ++runs; }),
               "skepu::external");
  EXPECT_EQ(runs, 0);
}

TEST_F(RankHostTest, ExternalMayReshapeOrResizeAWrappedArray) {
  std::vector<int> array(60);
  Matrix<int> matrix(array.data(), 6, 10, skepu::no_dealloc);
  const Vector<int> in = sharedOut(60);
  const auto copy = skepu::Map<1>([](int x, int more) { return x + more; });
  skepu::external([&] { matrix.change_layout(); }, skepu::write(matrix));
  copy(matrix, in, 1).flush();
  EXPECT_EQ(matrix.total_rows(), 10U);
  EXPECT_EQ(array, countingFrom(1, 60));

  copy(matrix, in, 2);
  skepu::external([&] { matrix.resize(1, 3); }, skepu::write(matrix));
  EXPECT_TRUE(holds(matrix, {2, 3, 4}));
  EXPECT_EQ(array, countingFrom(2, 60));

  const auto wrap = [&] { matrix = Matrix<int>(array.data(), 1, 2, skepu::no_dealloc); };
  EXPECT_ERROR(skepu::Error, skepu::external(wrap, skepu::write(matrix)), "on some ranks only");
  EXPECT_TRUE(holds(matrix, {2, 3}));
}

TEST_F(RankHostTest, ExternalThatCopiesAnUnlistedContainerIsRefused) {
  const Vector<int> in = sharedOut(60);
  Vector<int> out;
  EXPECT_ERROR(skepu::Error, skepu::external([&] { out = in; }, skepu::write(out)),
               "skepu::read(...)");
}

TEST_F(RankHostTest, AssignmentKeepsStorageThatTheProgramMayPointTo) {
  Vector<int> v(60, 1);
  const int* storage = v.data();
  add(kCpu, v, v, 1);
  const Vector<int> other = sharedOut(60);
  v = other;
  EXPECT_EQ(v.data(), storage);
  EXPECT_TRUE(holds(v, countingFrom(0, 60)));
}

TEST_F(RankHostTest, DrawsInExternalMoveTheGlobalStreamOnAllRanks) {
  skepu::getGlobalPRNG() = skepu::PRNG(5);
  ReferenceStream reference{5};
  reference.next();
  skepu::external([] { skepu::getGlobalPRNG().get(); });
  EXPECT_EQ(skepu::getGlobalPRNG().get(), reference.next());
}

TEST_F(RankHostTest, OwnStreamThatOneRankHasMovedIsNoticed) {
  skepu::PRNG stream(5);
  auto draw = skepu::Map<0>([](skepu::Random<1>& random) { return random.get(); }).setPRNG(stream);
  skepu::external([&] { stream.get(); });
  EXPECT_ERROR(skepu::ClusterError, draw(Vector<std::uint64_t>(20)), "random streams");
}

TEST_F(RankHostTest, RandomizeGivesAllRanksTheFirstOnesNumbers) {
  std::srand(7);
  const auto expected = tabulate(20, [](std::size_t) { return std::rand() % 100; });
  std::srand(7 + static_cast<unsigned>(ownRank()));
  Vector<int> v = sharedOut(20);
  v.randomize(0, 100);
  EXPECT_EQ(std::vector<int>(v.begin(), v.end()), expected);
}

TEST_F(RankHostTest, BenchmarkKeepsABackEndOnWhichOnlySomeRanksHaveSteps) {
  REQUIRE(needBackend(kCuda));
  Vector<int> v(1);
  auto unused = skepu::Reduce(std::plus<int>());
  const auto result = skepu::benchmark::fullBenchmark(
      "one", unused, 1, 1, 1,
      [&](std::size_t, const skepu::BackendSpec& spec) { add(spec, v, v, 1); });
  EXPECT_TRUE(result.has(kCuda, 1));
}

TEST_F(RankHostTest, OnlyTheFirstRankPrints) {
  std::ostringstream text;
  skepu::io::ostream(text) << "v: " << sharedOut(3) << std::endl;
  EXPECT_EQ(text.str(), ownRank() == 0 ? "v: 3.... 0 1 2 \n" : "");
}

TEST_F(RankHostTest, RankWithNoStepsKeepsUpWithTheRandomStream) {
  skepu::PRNG stream(5);
  auto draw = skepu::Map<0>([](skepu::Random<2>& random) { return random.get(); }).setPRNG(stream);
  ReferenceStream reference{5};
  for (const std::size_t n : {1, 1, 20}) {
    Vector<std::uint64_t> drawn(n);
    draw(drawn);
    EXPECT_TRUE(holds(drawn, tabulate(n, [&](std::size_t) { return reference.take(2)[0]; })));
  }
  EXPECT_EQ(stream.get(), reference.next());
}

TEST_F(RankHostTest, CallsOnOtherThreadsAndInFunctionsAreOneRanks) {
  const Vector<int> whole(countingFrom(0, 10));
  const Vector<int> part = sharedOut(10);
  const Meter meter;
  std::thread([&] {
    EXPECT_EQ(fold(kCpu, whole), 45);
    EXPECT_ERROR(skepu::Error, fold(kCpu, part), "another thread", "flush()");
  }).join();
  EXPECT_EQ(meter.rollCalls(), 0U);
  Vector<int> out(10);
  skepu::Map([&](int x) { return x + static_cast<int>(fold(kCpu, whole)); })(out, part);
  EXPECT_TRUE(holds(out, countingFrom(45, 10)));
}

TEST_F(RankHostTest, TimerGivesAllTheLongestTime) {
  static std::int64_t now = 0;
  skepu::TimerLinux_GTOD timer([] { return now; });
  timer.start();
  now += isLastRank() ? 7000 : 1000;
  timer.stop();
  timer.start_record_multi();
  now += ownRank() == 0 ? 3000 : 2000;
  timer.stop_record_multi();
  EXPECT_EQ(timer.getTime(0), 7);
  EXPECT_EQ(timer.getTime(1), 3);
}

/// Whether all ranks have this text.
bool isUnanimous(std::string text) {
  const std::string own = text;
  skepu::detail::takeFromFirstRank("a comparison", text);
  return skepu::detail::largestOnAnyRank("a comparison", text == own ? 0 : 1) == 0;
}

TEST_F(RankHostTest, RanksWhoseTimesDifferFollowTheFirst) {
  const ClockOfAuto clock(spentTime);
  auto next = skepu::Map<1>([](int x, int microseconds) { return spend(microseconds), x + 1; });
  next.setBackend(skepu::BackendSpec().setCPUThreads(2));
  Vector<int> v = sharedOut(3000);
  const bool isFirst = skepu::cluster::mpi_rank() == 0;
  const auto choiceAfterCalls = [&](bool isSlowOnFirst) {
    for (int call = 0; call < 30; ++call) {
      // Too quick for a loop to widen, which each rank decides alone.
      next(v.begin(), v.begin() + 90, v.begin(), isSlowOnFirst == isFirst ? 2 : 0);
      EXPECT_TRUE(isUnanimous(testing::PrintToString(next.lastBackend()))) << call;
    }
    return next.lastBackend().getType();
  };
  EXPECT_EQ(choiceAfterCalls(false), kCpu);
  EXPECT_EQ(choiceAfterCalls(true), skepu::Backend::isTypeAvailable(kOpenMP) ? kOpenMP : kCpu);
  // By this clock threads start for free, so either choice is now right, if all ranks make it.
  choiceAfterCalls(false);
  EXPECT_EQ(fold(kCpu, v), 3000 * 2999 / 2 + 90 * 90);
}

TEST_F(RankHostTest, TuningOnARealCallKeepsItsResultAndItsDraws) {
  const auto draws = [](bool tunes) {
    skepu::PRNG stream(1);
    auto draw =
        skepu::MapReduce<0>([](skepu::Random<1>& random,
                               int limit) { return static_cast<int>(random.get() % 1000) % limit; },
                            std::plus<int>());
    draw.setDefaultSize(100).setPRNG(stream);
    if (tunes) draw.tune();
    return std::vector{draw(7), draw(7)};
  };
  EXPECT_EQ(draws(true), draws(false));
}

TEST_F(RankHostTest, CallOnOneRankLeavesTuningToTheNextCallOfAll) {
  auto sum = skepu::MapReduce<1>([](int x, int factor) { return factor * x; }, std::plus<int>());
  sum.tune();
  skepu::external([&] { EXPECT_EQ(sum(Vector<int>(100, 1), 2), 200); });
  EXPECT_EQ(sum(sharedOut(50), 2), 49 * 50);
}

TEST_F(RankHostTest, AllRanksTakeOnePlanAndOneChoice) {
  auto twice = skepu::Map([](int x) { return 2 * x; });
  twice.setBackend(skepu::BackendSpec().setCPUThreads(2));
  const Vector<int> in = sharedOut(1 << 16);
  Vector<int> out(in.size());
  twice.tuneOn(out, in);
  for (std::size_t n = 1; n <= in.size(); n = 2 * n + 1) {
    twice(out.begin(), out.begin() + by(n), in.begin());
    std::ostringstream choices;
    choices << twice.lastBackend() << twice.getExecPlan().find(n);
    EXPECT_TRUE(isUnanimous(choices.str())) << n;
  }
  EXPECT_TRUE(mentions(twice.explain(), {" of " + std::to_string(rankCount())}));
  EXPECT_EQ(fold(kCpu, out), std::int64_t{65534} * 65535);
}

}  // namespace
}  // namespace support
