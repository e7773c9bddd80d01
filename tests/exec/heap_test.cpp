// A warm call allocates nothing. This is a program of its own, because it replaces operator new.
#include "skepu/runtime/cluster.hpp"
#include "support/allocation_count.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/clock.hpp"

namespace support {
namespace {

class HeapTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), HeapTest);

TEST_P(HeapTest, WarmCallsAllocateNothing) {
  const ClockOfAuto clock(spentTime);
  for (const std::size_t side : {3, 600}) {
    const std::size_t atStart = allocations;
    skepu::Vector<int> in(side * side, 1), out(side * side);
    const skepu::Matrix<float> matrix(side, side, 1.f);
    skepu::Vector<float> lines(side), sums(side * side);
    const auto callEach = [&] {
      for (const skepu::BackendSpec& where : {spec(), skepu::BackendSpec()}) {
        add(where, out, in, 0);
        repeatTable(where, in, out);
        subtractEnds(where, in, out, 40, false);
        fold(where, out);
        scan(where, sums, sums);
        Fold<float>::lines(where, Axis::Rows, lines, matrix);
        // Over several places, this one has partial results of its own.
        if (skepu::cluster::mpi_size() > 1) continue;
        Fold<float>::lines(lastRun().devices() > 1 || where.getType() == kHybrid ? kCpu : where,
                           Axis::Columns, lines, matrix);
      }
    };
    for (int round = 0; round < 10; ++round) callEach();  // Auto may move data in the first few.
    const std::size_t whenWarm = allocations;
    for (int round = 0; round < 5; ++round) callEach();
    EXPECT_EQ(allocations.load(), whenWarm);
    EXPECT_GT(whenWarm, atStart) << "allocations are not being counted";
  }
}

TEST_P(HeapTest, WarmFuturesAllocateNothing) {
  const skepu::Vector<int> in(100, 1);
  foldTwiceAsync(spec(), in);
  const std::size_t whenWarm = allocations;
  int total = 0;
  for (int round = 0; round < 300; ++round) total += foldTwiceAsync(spec(), in);
  EXPECT_EQ(allocations.load(), whenWarm);
  EXPECT_EQ(total, 300 * 100 * 101);
}

}  // namespace
}  // namespace support
