// With SKEPU_TEST_FAILURES_ONLY=1 a program prints nothing but its failures. All ranks but the
// first run so, or their lines would be mixed into its report.
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

namespace {

class FailurePrinter : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cout << "On another rank: " << result << std::flush;
  }
};

[[maybe_unused]] const bool printsFailuresOnly = []() noexcept {
  if (std::getenv("SKEPU_TEST_FAILURES_ONLY") == nullptr) return false;
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new FailurePrinter);  // NOLINT(bugprone-unhandled-exception-at-new)
  return true;
}();

}  // namespace
