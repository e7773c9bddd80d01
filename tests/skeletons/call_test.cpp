// Code that runs once: Call on a back end, and `external` on the host.
#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::Vector;

class CallTest : public BackendTest {
 protected:
  static void addOnBackend(Vector<int>& v, int amount);
};
INSTANTIATE_FOR(everyBackend(), CallTest);

/// Atomic, so that threads which all ran the function could not pass for one.
SKEPU_FUNCTION void addOnce(int& to, int amount) {
#ifdef __CUDA_ARCH__
  atomicAdd(&to, amount);
#else
  __atomic_fetch_add(&to, amount, __ATOMIC_RELAXED);
#endif
}

SKEPU_FUNCTION void addToAll(skepu::Vec<int> v, int amount) {
  for (std::size_t i = 0; i < v.size; ++i) addOnce(v(i), amount);
}

void CallTest::addOnBackend(Vector<int>& v, int amount) {
  auto add = skepu::Call(skepu::fn<addToAll>).setBackend(spec());
  add(v, amount);
  noteRun(spec(), add.lastBackend());
}

TEST_P(CallTest, VoidFunctionRunsOnce) {
  for (const std::size_t n : {0, 1, 1025}) {
    Vector<int> v(countingFrom(0, n));
    addOnBackend(v, 10);
    addOnBackend(v, 200);
    EXPECT_TRUE(holds(v, countingFrom(210, n)));
  }
}

SKEPU_FUNCTION skepu::multiple<int, double> countAndLook(skepu::Vec<int> calls,
                                                         const skepu::Mat<double>& m,
                                                         std::size_t row) {
  addOnce(calls(0), 1);
  return skepu::ret(static_cast<int>(m.cols), m(row, 1));
}

TEST_P(CallTest, ResultComesFromTheOneRun) {
  Vector<int> calls(1);
  skepu::Matrix<double> m(2, 3, countingFrom(10, 6));
  const auto [cols, value] = run(skepu::Call(skepu::fn<countAndLook>), calls, m, 1);
  EXPECT_EQ(cols, 3);
  EXPECT_EQ(value, 14);
  EXPECT_EQ(calls(0), 1);
}

TEST(CallOnHostTest, NeedsNoArgumentsAndCanBeTuned) {
  int calls = 0;
  skepu::Call([&] { ++calls; })();
  const skepu::Scalar<int> result = skepu::Call([&] { return ++calls; })();
  EXPECT_EQ(result, 2);

  Vector<int> v(3);
  skepu::Call(skepu::fn<addToAll>).tune(100).tuneOn(v, 1)(v, 5);
  EXPECT_TRUE(holds(v, {5, 5, 5}));
}

TEST_P(CallTest, ExternalServesCodeThatHasOnlyTheArrays) {
  int inArray[] = {1, 2, 3}, outArray[] = {10, 20, 30};
  Vector<int> in(inArray + 0, 3, skepu::no_dealloc), out(outArray + 0, 3, skepu::no_dealloc);
  addOnBackend(in, 4);
  addOnBackend(out, 100);
  skepu::external(
      skepu::read(in), [&] { outArray[1] = inArray[2]; }, skepu::write(out));
  addOnBackend(out, 1000);
  skepu::external(
      skepu::read(out), [&] { outArray[0] += outArray[2]; }, skepu::write(out));
  addOnBackend(out, 1);
  EXPECT_TRUE(holds(out, {2241, 1008, 1131}));
}

TEST(ExternalTest, EachFormRunsItsBodyOnce) {
  skepu::Tensor3<int> late;
  int runs = 0;
  skepu::external([&] { ++runs; });
  skepu::external([&] { late.init(1, 2, 1, ++runs); }, skepu::write(late));
  skepu::external(skepu::read(late, Vector<float>(1)), [&] { runs += late(0, 1, 0); });
  EXPECT_EQ(runs, 4);
}

TEST(ExternalTest, ProcessIsAlone) {
  skepu::cluster::barrier();
  EXPECT_EQ(skepu::cluster::mpi_rank(), 0);
  EXPECT_EQ(skepu::cluster::mpi_size(), 1);
}

class DeviceExternalTest : public DeviceTest {};

TEST_F(DeviceExternalTest, ReadingKeepsTheDevicesCopy) {
  Vector<int> v(100, 1);
  auto add = skepu::Call(skepu::fn<addToAll>).setBackend(kCuda);
  add(v, 1);
  takeMoved();
  skepu::external(skepu::read(v), [] {});
  add(v, 1);
  EXPECT_EQ(takeMoved(), (Moved{0, 400, 0}));
}

}  // namespace
}  // namespace support
