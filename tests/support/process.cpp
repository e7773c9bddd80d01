#include "support/process.hpp"

#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "support/checks.hpp"

namespace support {
namespace {

constexpr const char* kMarker = "SKEPU_TEST_FRESH_PROCESS";
constexpr unsigned kSecondsUntilHung = 600;

/// A nameless file that takes one of the child's output streams.
class Capture {
 public:
  int descriptor() const { return fileno(file_.get()); }

  std::string text() const {
    std::string text;
    std::rewind(file_.get());
    for (int c = 0; (c = std::fgetc(file_.get())) != EOF;) text += static_cast<char>(c);
    return text;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  std::unique_ptr<std::FILE, Close> file_{std::tmpfile()};
};

std::vector<char*> pointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  std::transform(strings.begin(), strings.end(), pointers.begin(),
                 [](std::string& text) { return text.data(); });
  return pointers;
}

std::vector<std::string> environmentWith(std::vector<std::string> settings) {
  settings.emplace_back("SKEPU_USE_MPI=0");  // The child of a rank is no rank.
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view name = inherited.substr(0, inherited.find('=') + 1);
    const bool isSet = std::any_of(settings.begin(), settings.end(),
                                   [&](const std::string& own) { return own.starts_with(name); });
    if (!isSet && !name.starts_with("GTEST_")) settings.emplace_back(inherited);
  }
  settings.push_back(std::string(kMarker) + "=1");
  return settings;
}

void runAgain(std::vector<std::string> environment, const Capture& err) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  std::vector<std::string> arguments{
      std::filesystem::read_symlink("/proc/self/exe"),
      std::string("--gtest_filter=") + test.test_suite_name() + '.' + test.name()};

  const Capture out;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments.front().c_str(), &actions, nullptr,
                                pointersTo(arguments).data(), pointersTo(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  ASSERT_EQ(error, 0);

  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0) << "as waitpid gives it";
  EXPECT_TRUE(mentions(out.text(), {"[  PASSED  ] 1 test."}));
}

}  // namespace

bool isFreshProcess() { return std::getenv(kMarker) != nullptr; }

bool continueInFreshProcess(std::initializer_list<std::string> settings) {
  if (isFreshProcess()) {
    alarm(kSecondsUntilHung);
    return true;
  }
  const Capture err;
  runAgain(environmentWith(settings), err);
  EXPECT_EQ(err.text(), "");
  return false;
}

std::optional<std::string> stderrOfFreshProcess(std::initializer_list<std::string> settings,
                                                skepu::detail::FunctionRef<void()> body) {
  if (isFreshProcess()) {
    alarm(kSecondsUntilHung);
    body();
    return std::nullopt;
  }
  const Capture err;
  runAgain(environmentWith(settings), err);
  return err.text();
}

}  // namespace support
