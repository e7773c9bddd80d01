// What a test program prints, where GoogleTest's own report will not do.
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

namespace {

/// Prints nothing but failures. All ranks but the first use it, by SKEPU_TEST_FAILURES_ONLY=1, or
/// their lines would be mixed into its report.
class FailurePrinter : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cout << "On another rank: " << result << std::flush;
  }
};

/// Says so if every test was skipped. The program then exits with 0, so without this line ctest
/// would show the entry as passed.
class AllSkippedPrinter : public testing::EmptyTestEventListener {
  void OnTestProgramEnd(const testing::UnitTest& tests) override {
    if (tests.Passed() && tests.successful_test_count() == 0 && tests.skipped_test_count() > 0)
      std::cout << "Every test was skipped.\n" << std::flush;
  }
};

[[maybe_unused]] const bool printersAreSet = []() noexcept {
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (std::getenv("SKEPU_TEST_FAILURES_ONLY") == nullptr) {
    listeners.Append(new AllSkippedPrinter);  // NOLINT(bugprone-unhandled-exception-at-new)
  } else {
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter);  // NOLINT(bugprone-unhandled-exception-at-new)
  }
  return true;
}();

}  // namespace
