// The OpenMP back end really uses threads, also inside a program's own parallel region.
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <functional>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::Vector;

skepu::BackendSpec threads(std::size_t count) {
  return skepu::BackendSpec(kOpenMP).setCPUThreads(count);
}

TEST(OpenMpTest, QuickThreadsTakeOverFromOneThatIsHeldUp) {
  constexpr std::size_t kSteps = 10'000'019;
  Vector<int> thread(kSteps, -1);
  std::atomic<bool> wasHelped = false;
  // Thread 0 stays in its first step until another has begun on the first quarter of the steps.
  const auto note = [&](skepu::Index1D index) {
    const int me = omp_get_thread_num();
    if (me != 0 && index.i < kSteps / 5) wasHelped = true;
    for (int turn = 0; index.i == 0 && !wasHelped && turn < 60'000; ++turn) usleep(1000);
    return me;
  };
  runOn(threads(4), skepu::Map<0>(note), thread);
  EXPECT_TRUE(wasHelped);
  EXPECT_EQ(std::count(thread.cbegin(), thread.cend(), -1), 0);
}

TEST(OpenMpTest, EverySkeletonUsesEveryThread) {
  std::atomic<unsigned> seen = 0;  // A bit for each thread.
  const auto add = [&seen](int a, int b) {
    const unsigned bit = 1u << omp_get_thread_num();
    if ((seen.load(std::memory_order_relaxed) & bit) == 0) seen |= bit;
    return a + b;
  };
  Vector<int> v(10'000'000, 1);
  runOn(threads(4), skepu::Map(add), v, v, v);
  EXPECT_EQ(seen.exchange(0), 0b1111u);
  EXPECT_EQ(runOn(threads(4), skepu::Reduce(add), v), 20'000'000);
  EXPECT_EQ(seen.exchange(0), 0b1111u);
  EXPECT_EQ(runOn(threads(4), skepu::MapReduce(add, std::plus<int>()), v, v), 40'000'000);
  EXPECT_EQ(seen.exchange(0), 0b1111u);

  for (const std::size_t rows : {2, 1000, 1'000'000}) {
    const skepu::Matrix<int> matrix(rows, 2'000'000 / rows, 1);
    Vector<int> rowSums(rows), columnSums(matrix.total_cols());
    runOn(threads(4), skepu::Reduce(add), rowSums, matrix);
    EXPECT_EQ(seen.exchange(0), 0b1111u) << rows << " rows";
    runOn(threads(4), skepu::Reduce(add).setReduceMode(skepu::ReduceMode::ColWise), columnSums,
          matrix);
    EXPECT_EQ(seen.exchange(0), 0b1111u) << "the columns of " << rows << " rows";
  }

  runOn(kCpu, skepu::Map(add), v, v, v);
  EXPECT_EQ(seen.load(), 1u);
}

TEST(OpenMpTest, FunctionSeesTheThreadCountAndTheProgramKeepsItsOwn) {
  const int before = omp_get_max_threads();
  Vector<int> out(100);
  runOn(threads(37), skepu::Map([] { return omp_get_max_threads(); }), out);
  EXPECT_TRUE(holds(out, std::vector<int>(100, 37)));
  EXPECT_EQ(omp_get_max_threads(), before);
  EXPECT_EQ(by(skepu::BackendSpec().CPUThreads()), before);
}

void expectSumsInsideARegion() {
  const Vector<int> in(countingFrom(1, 1000));
  const auto sum = skepu::Reduce(std::plus<int>()).setBackend(threads(4));
  const auto negate = skepu::Map(std::negate<int>()).setBackend(threads(4));
  const auto runningSums = skepu::Scan(std::plus<int>()).setBackend(threads(4));
  EXPECT_EQ(sum(in), 500'500);
#pragma omp parallel num_threads(4)
  {
    Vector<int> own(1000);
    EXPECT_EQ(sum(negate(own, in)), -500'500);
    Vector<int> ones(1'100'003, 1);  // So many that the threads of a scan wait for each other.
    EXPECT_TRUE(holds(runningSums(ones, ones), countingFrom(1, ones.size())));
  }
}

TEST(OpenMpTest, CallsWorkInsideARegion) { expectSumsInsideARegion(); }

TEST(OpenMpTest, CallsWorkWithNestedTeams) {
  IN_FRESH_PROCESS("OMP_MAX_ACTIVE_LEVELS=2");
  expectSumsInsideARegion();
}

TEST(OpenMpTest, CallsWorkUnderAThreadLimit) {
  IN_FRESH_PROCESS("OMP_THREAD_LIMIT=1", "KMP_WARNINGS=0");
  expectSumsInsideARegion();
}

TEST(OpenMpTest, CallsWorkWithDynamicTeams) {
  IN_FRESH_PROCESS("OMP_DYNAMIC=true");
  expectSumsInsideARegion();
}

TEST(OpenMpTest, FunctionMayCallASkeleton) {
  const Vector<float> in(10'000, 1.f);
  const auto sum = skepu::Reduce(std::plus<float>()).setBackend(threads(3));
  auto sumOfSums = skepu::MapReduce([&] { return sum(in); }, std::plus<float>());
  EXPECT_EQ(runOn(threads(3), sumOfSums.setDefaultSize(100)), 1e6f);
}

}  // namespace
}  // namespace support
