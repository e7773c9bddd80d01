// Whatever goes wrong on one rank is thrown on all, and the job can go on.
#include <stdexcept>

#include "cluster/ranks.hpp"
#include "support/stencil_calls.hpp"

namespace support {
namespace {

using skepu::ClusterError;

class RankFailureTest : public RanksTest {
 protected:
  void TearDown() override { EXPECT_EQ(fold(kCpu, sharedOut(100)), 4950); }
};

int failAt(int x, int bad) {
  if (x == bad) throw std::domain_error("bad value " + std::to_string(x));
  return x;
}

TEST_F(RankFailureTest, BadArgumentIsRefusedOnEveryRank) {
  Vector<int> out = sharedOut(10);
  EXPECT_ERROR(skepu::ShapeError, add(kCpu, out, sharedOut(9), 1), "has 9 elements");
  EXPECT_ERROR(skepu::BackendError, add(skepu::Backend::Type::OpenCL, out, out, 1), "OpenCL");
  EXPECT_TRUE(holds(out, countingFrom(0, 10)));
}

TEST_F(RankFailureTest, ExceptionOfAFunctionReachesAllWithItsType) {
  const Vector<int> in = sharedOut(10 * rankCount());
  for (std::size_t rank = 0; rank < rankCount(); ++rank) {
    const auto bad = static_cast<int>(10 * rank + 3);
    const std::string message =
        "bad value " + std::to_string(bad) +
        (rank == ownRank() ? "" : " (on rank " + std::to_string(rank) + ')');
    Vector<int> out(in.size());
    EXPECT_ERROR(std::domain_error, skepu::Map<1>(failAt)(out, in, bad), message);
    EXPECT_ERROR(skepu::Error, out.read(), "have no values", "bad value");
    EXPECT_ERROR(std::domain_error, skepu::MapReduce<1>(failAt, std::plus<int>())(in, bad),
                 message);
    add(kCpu, out, in, 1);
    EXPECT_TRUE(holds(out, countingFrom(1, in.size())));
  }
}

TEST_F(RankFailureTest, OwnTypeBecomesItsNearestKnownBase) {
  struct Own : std::out_of_range {
    using std::out_of_range::out_of_range;
  };
  const auto check = skepu::Map([](int x) { return x == 0 ? throw Own("zero") : x; });
  Vector<int> out(10);
  EXPECT_ERROR(std::out_of_range, check(out, sharedOut(10)), "zero");
  EXPECT_ERROR(Own, check(out, Vector<int>(10, 0)), "zero");
}

TEST_F(RankFailureTest, OperatorMayFailWhereSharesAreJoined) {
  const Vector<int> ones(64 * rankCount(), 1);
  for (const int most : {10, 64, static_cast<int>(ones.size()) - 1}) {
    const auto limited = [most](int a, int b) {
      return a + b > most ? throw std::overflow_error("too much") : a + b;
    };
    EXPECT_ERROR(std::overflow_error, skepu::Reduce(limited)(ones), "too much");
    Vector<int> sums(ones.size());
    EXPECT_ERROR(std::overflow_error, skepu::Scan(limited)(sums, ones), "too much");
  }
}

TEST_F(RankFailureTest, FunctionMayFailWhileHalosAreUnderWay) {
  const Vector<int> in = sharedOut(200'000 * rankCount());
  Vector<int> out(in.size());
  const auto stencil = skepu::MapOverlap(
      [](skepu::Region1D<int> r, int bad) { return failAt(r(0), bad) + r(-1) - r(1); });
  EXPECT_ERROR(std::domain_error, stencil(out, in, 200'100), "bad value 200100");
  stencil(out, in, -1);
  auto expected = countingFrom(-2, in.size());
  ++expected.front();
  ++expected.back();
  EXPECT_TRUE(holds(out, expected));
}

TEST_F(RankFailureTest, BackEndThatOneRankLacksFailsTheCallOnAll) {
  const skepu::BackendSpec spec(isLastRank() ? skepu::Backend::Type::OpenCL : kCpu);
  EXPECT_ERROR(skepu::BackendError, fold(spec, sharedOut(10)), "OpenCL");
}

TEST_F(RankFailureTest, DifferentCallsAreNamed) {
  const Vector<int> v = sharedOut(20);
  Vector<int> out(20);
  const std::string last = "rank " + std::to_string(rankCount() - 1) + " is at ";
  const auto onLastRank = [&](const auto& odd) { isLastRank() ? odd() : void(fold(kCpu, v)); };
  EXPECT_ERROR(ClusterError, onLastRank([&] { skepu::cluster::barrier(); }), "different calls",
               "rank 0 is at a call of skepu::Reduce", "20 iterations",
               last + "cluster::barrier()");
  EXPECT_ERROR(ClusterError, onLastRank([&] { v.flush(); }), last + "flush()");
  EXPECT_ERROR(ClusterError, onLastRank([&] { subtractEnds(kCpu, out, v, 3, true); }),
               last + "a call of skepu::MapOverlap");
  EXPECT_ERROR(ClusterError, onLastRank([&] { Fold<int>::range(kCpu, v.begin(), v.end() - 1); }),
               "19 iterations");
  EXPECT_TRUE(holds(v, countingFrom(0, 20)));
}

TEST_F(RankFailureTest, ContainerThatOneRankHasChangedIsNoticed) {
  Vector<int> v = sharedOut(20);
  if (ownRank() == 0) v.fill(1);
  EXPECT_ERROR(ClusterError, fold(kCpu, v), "treated alike");
  v.fill(2);
  EXPECT_EQ(fold(kCpu, v), 40);
}

}  // namespace
}  // namespace support
