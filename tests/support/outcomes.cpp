// A test for each outcome. The entries named printers_* check what these print.
#include <gtest/gtest.h>

TEST(Outcome, Passes) { SUCCEED(); }
TEST(Outcome, Fails) { FAIL() << "as it should"; }
TEST(Outcome, Skips) { GTEST_SKIP() << "as it should"; }
