// A share whose scratch does not fit is run again after an eviction. So a primitive must ask for
// all of it before its first launch, or an output that is also an input would be computed twice.
#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

#include "skepu/cuda/fold_pairs.cuh"
#include "support/checks.hpp"

namespace support {
namespace scratch {

using namespace skepu::detail;

/// Notes the most scratch that is asked for, and ends the call at its first launch.
class UntilFirstLaunch final : public Workspace {
 public:
  std::size_t mostScratch = 0;

  void* stream() const override { throw std::range_error("a launch"); }
  void* scratch(std::size_t bytes) override {
    mostScratch = std::max(mostScratch, bytes);
    return this;
  }
  void* allocate(std::size_t) override { unexpected(); }
  void deallocate(void*) noexcept override {}
  unsigned* counters(std::size_t) override { unexpected(); }
  Mailbox openMailbox(std::size_t) override { unexpected(); }
  Mailbox openBoard(std::size_t) override { unexpected(); }
  void receive(Mailbox, void*, std::size_t) override { unexpected(); }
  ViolationRecord* violationRecord() override { unexpected(); }
  bool takeViolation(Violation&) override { unexpected(); }
  void release() noexcept override {}

 private:
  [[noreturn]] static void unexpected() { throw std::logic_error("an unexpected request"); }
};

struct One {
  SKEPU_FUNCTION float operator()() const { return 1; }
};

struct Add {
  SKEPU_FUNCTION float operator()(float a, float b) const { return a + b; }
};

std::size_t reservedForPairs(std::size_t lines, std::size_t length) {
  const LogCapture quiet;  // With no GPU, a launch finds CUDA's complaint about that.
  UntilFirstLaunch workspace;
  const PairFolds<float, Record<Elements<float>>> folds{0, lines, length, {}, {}};
  EXPECT_ERROR(std::range_error,
               gpu::foldPairs<true>(workspace, Apply<float, One, Record<>>{}, Add{}, folds),
               "a launch");
  return workspace.mostScratch;
}

TEST(ScratchTest, PairFoldReservesForTheLinesThatItsFirstLaunchLeavesOver) {
  constexpr std::size_t kMany = 1 << 22, kFew = 3, kLength = 1000;
  ASSERT_EQ(reservedForPairs(kMany, kLength), 0u) << "each thread folds whole lines";
  ASSERT_GT(reservedForPairs(kFew, kLength), 0u) << "several warps share each line";
  EXPECT_EQ(reservedForPairs(kMany + kFew, kLength), reservedForPairs(kFew, kLength));
}

}  // namespace scratch
}  // namespace support
