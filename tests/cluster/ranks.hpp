// What the tests of ranks share. Every rank runs every test.
#pragma once

#include <cstddef>
#include <cstdint>
#include <skepu/skepu.hpp>

#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"

namespace support {

using skepu::Matrix;
using skepu::Vector;

inline std::size_t ownRank() { return skepu::cluster::mpi_rank(); }
inline std::size_t rankCount() { return skepu::cluster::mpi_size(); }
inline bool isLastRank() { return ownRank() + 1 == rankCount(); }

inline void needRanks() {
  if (rankCount() < 2) GTEST_SKIP() << "needs several ranks, as under mpirun -n 2";
}

/// What this rank has sent since the meter was made.
class Meter {
 public:
  std::uint64_t messages() const { return skepu::cluster::traffic().messages - start_.messages; }
  std::uint64_t bytes() const { return skepu::cluster::traffic().bytes - start_.bytes; }
  std::uint64_t rollCalls() const { return skepu::cluster::traffic().rollCalls - start_.rollCalls; }
  std::uint64_t bytesFromDevices() const {
    return skepu::cluster::traffic().bytesFromDevices - start_.bytesFromDevices;
  }

 private:
  skepu::cluster::Traffic start_ = skepu::cluster::traffic();
};

/// 0, 1, 2, ..., of which each rank holds only its share.
inline Vector<int> sharedOut(std::size_t n, const skepu::BackendSpec& spec = kCpu) {
  Vector<int> v(n);
  add(spec, v, Vector<int>(countingFrom(0, n)), 0);
  return v;
}

class RanksTest : public testing::Test {
 protected:
  void SetUp() override { needRanks(); }
};

class RanksBackendTest : public BackendTest {
 protected:
  void SetUp() override {
    REQUIRE(needRanks());
    BackendTest::SetUp();
  }
};

}  // namespace support
