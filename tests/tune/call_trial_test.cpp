// Cutting a real call down to a sample.
#include "tune/calls/call_trial.hpp"

#include <gtest/gtest.h>

#include "exec/call/footprint.hpp"
#include "skepu/skepu.hpp"

namespace support {
namespace {

using namespace skepu::detail;

/// Looks at each sample in place of computing it.
struct CheckOfSample final : skepu::detail::Pattern {
  explicit CheckOfSample(skepu::detail::Role line) {
    form =
        line == skepu::detail::Role::Row ? skepu::detail::Form::Rows : skepu::detail::Form::Columns;
    hasDirectPath = false;
  }

  void compute(const skepu::detail::Call&, const skepu::detail::Task&) override {}

  void schedule(const skepu::detail::Call& sample, const skepu::detail::Choice&) override {
    for (const auto& operand : sample.operands) {
      EXPECT_LE(touched(operand.footprint, 0, sample.iterations).end, operand.buffer->size());
    }
    const std::size_t elements = sample.operands[1].rows * sample.operands[1].cols;
    EXPECT_TRUE(elements <= size && 2 * elements > size) << elements << " for " << size;
  }

  std::size_t size = 1;
};

TEST(CallTrialTest, SampleOfAMatrixLiesWithinItsCopiesAtEverySize) {
  const Settings settings("Reduce", FileOptions::here(false, false, 0, nullptr));
  using Shape = std::pair<std::size_t, std::size_t>;
  // The first is larger than any sample, and cut to it has a shorter side than some smaller ones.
  for (const auto& [rows, cols] : {Shape{30'000, 18'000}, {2, 100'003}, {100'003, 2}, {1, 1}}) {
    for (const Role line : {Role::Row, Role::Column}) {
      const skepu::Matrix<char> matrix(rows, cols);
      const skepu::Vector<char> out(line == Role::Row ? rows : cols);
      Operand operands[] = {operandOf(out, Role::Element, true, 1),
                            operandOf(matrix, line, false, 2)};
      Call call{settings, GpuSupport::HostOnly, operands};
      layOutLines(call);
      CheckOfSample check(line);
      std::size_t& size = check.size;
      const auto ignore = [](const Option&, std::size_t) {};
      CallTrial trial(call, check, ignore);
      for (; size <= trial.largest(); size += size / 4 + 1) {
        ASSERT_TRUE(trial.prepare(Option::oneCore(), size));
        trial.run();
      }
    }
  }
}

}  // namespace
}  // namespace support
