// A call that fails part-way: what it was writing cannot be read until it is overwritten.
#include <functional>
#include <stdexcept>
#include <utility>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::Error;
using skepu::Vector;

class FailedCallTest : public BackendTest {};
INSTANTIATE_FOR(hostBackends(), FailedCallTest);

int refuseSevenHundred(int x) { return x == 700 ? throw std::domain_error("not 700") : x; }

/// Spoils the elements from 100 to 899.
Vector<int> spoilt(const skepu::BackendSpec& spec) {
  const Vector<int> in(countingFrom(0, 1000));
  Vector<int> out(1000, 5);
  EXPECT_ERROR(std::domain_error,
               runOn(spec, skepu::Map(refuseSevenHundred), out.begin() + 100, out.end() - 100, in),
               "not 700");
  EXPECT_TRUE(holds(in, countingFrom(0, 1000)));
  return out;
}

TEST_P(FailedCallTest, SkippedElementsOfAStridedOutputStayReadable) {
  Vector<int> out{1, 2, 3, 4};
  const Vector<int> in{9, 700};
  EXPECT_ERROR(std::domain_error,
               runOn(spec(), skepu::Map(refuseSevenHundred).setStride(2, 1), out, in), "not 700");
  EXPECT_EQ(out(1), 2);
  EXPECT_EQ(out(3), 4);
}

Vector<int> globalOutput;

TEST_P(FailedCallTest, ReadingAnOutputWithNoValuesOnTheHostYetThrows) {
  globalOutput = Vector<int>(4, 5);
  const auto read = [](skepu::Index1D index) { return std::as_const(globalOutput)(index.i); };
  EXPECT_ERROR(Error, runOn(spec(), skepu::Map<0>(read), globalOutput), "pass it as an input too");
}

void expectUnreadable(const skepu::BackendSpec& spec) {
  Vector<int> out = spoilt(spec);
  EXPECT_ERROR(Error, out.read(), "100 to 899", "skepu::Map", "not 700", "Overwrite");
  EXPECT_ERROR(Error, out(100), "not 700");
  EXPECT_ERROR(Error, out[0], "not 700");
  EXPECT_ERROR(Error, Vector<int>(out), "not 700");
  EXPECT_ERROR(Error, out.resize(500), "not 700");
  EXPECT_ERROR(Error, runOn(spec, skepu::Reduce(std::plus<int>()), out), "not 700");
  EXPECT_EQ(out(99) + out(900), 10);
  out.resize(100);
  EXPECT_TRUE(holds(out, std::vector<int>(100, 5)));
}

void expectRestoredByOverwriting(const skepu::BackendSpec& spec) {
  const Vector<int> ones(1000, 1);
  Vector<int> out = spoilt(spec);
  auto copy = skepu::Map(refuseSevenHundred);
  runOn(spec, copy, out.begin(), out.begin() + 500, ones);
  EXPECT_ERROR(Error, out.read(), "500 to 899");
  runOn(spec, copy, out.begin() + 500, ones);
  EXPECT_TRUE(out == ones);

  out = spoilt(spec);
  out.fill(1);
  EXPECT_TRUE(out == ones);
  out = spoilt(spec);
  out = ones;
  EXPECT_TRUE(out == ones);
}

TEST_P(FailedCallTest, OutputCannotBeRead) { expectUnreadable(spec()); }

TEST_P(FailedCallTest, OverwritingRestoresTheOutput) { expectRestoredByOverwriting(spec()); }

TEST(FailedDeviceCallTest, SpoilsItsOutputInTheSameWay) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  expectUnreadable(kCuda);
  expectRestoredByOverwriting(kCuda);
}

TEST_P(FailedCallTest, ExceptionFromAFoldReachesTheCallerAndSparesTheInput) {
  const Vector<int> in(countingFrom(0, 1000));
  auto sum = skepu::MapReduce(refuseSevenHundred, std::plus<int>());
  EXPECT_ERROR(std::domain_error, run(sum, in), "not 700");
  EXPECT_EQ(run(sum, in.begin(), in.begin() + 101), 5050);
}

void expectProxiesReadable(const skepu::BackendSpec& spec) {
  Vector<int> out(3), byValue{1, 2, 3}, written(3, 1);
  auto fail = skepu::Map([](skepu::Index1D at, skepu::Vec<int>, skepu::Vec<int> marks) -> int {
    if (at.i == 0) marks(0) = 9;
    throw 42;
  });
  EXPECT_THROW(runOn(spec, fail, out, byValue, written), int);
  EXPECT_ERROR(Error, out.read(), "no std::exception");
  EXPECT_TRUE(holds(byValue, {1, 2, 3}));
  EXPECT_TRUE(holds(written, {9, 1, 1}));
}

TEST_P(FailedCallTest, ProxiesStayReadable) { expectProxiesReadable(spec()); }

TEST(FailedDeviceCallTest, LeavesItsProxiesReadable) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  expectProxiesReadable(kCuda);
}

}  // namespace
}  // namespace support
