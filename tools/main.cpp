// skepu-bench: compares the back ends on this machine. doc/skepu-bench.md is its manual.
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <new>

#include "formats.hpp"
#include "output_files.hpp"
#include "sweep.hpp"
#include "text.hpp"

namespace tool {
namespace {

constexpr int kWrongResult = 1;
constexpr int kFailure = 2;

void showProgress(const std::string& step) {
  if (isatty(STDERR_FILENO) == 0) return;
  constexpr const char* kClearLine = "\r\033[K";
  std::cerr << kClearLine << (step.empty() ? "" : "Measuring " + step) << std::flush;
}

int fail(const std::string& message) {
  showProgress("");
  std::cerr << "skepu-bench: " << printable(message) << '\n';
  return kFailure;
}

int run(int argc, const char* const* argv) {
  // Stored plans would make `auto` tuned and spare `tuned` its tuning, and the user's file is no
  // place for these workloads. The global spec takes precedence over SKEPU_BACKEND.
  unsetenv("SKEPU_PLANS");
  skepu::setGlobalBackendSpec(skepu::Backend::Type::Auto);

  const std::optional<Options> options = parseCommandLine(argc, argv);
  if (!options) return EXIT_SUCCESS;
  const Machine machine = describeMachine();
  if (options->infoOnly) {
    std::cout << infoAsText(machine);
    return EXIT_SUCCESS;
  }

  checkOutputFiles(*options);
  const Report report = runSweep(*options, machine, showProgress);
  const Summary summary = summarise(report);

  // A reader that stops early, as `head` does, must not cost the files.
  std::signal(SIGPIPE, SIG_IGN);
  std::cout << asText(report, summary) << std::flush;
  int status = EXIT_SUCCESS;
  if (!std::cout && errno != EPIPE) status = fail("cannot write to the standard output.");
  for (const std::string& failure : writeOutputFiles(report, summary)) status = fail(failure);
  for (const std::string& fault : summary.faults) fail("wrong result: " + fault);
  return summary.faults.empty() ? status : kWrongResult;
}

}  // namespace
}  // namespace tool

int main(int argc, char** argv) {
  try {
    return tool::run(argc, argv);
  } catch (const std::bad_alloc&) {
    return tool::fail("out of memory. Lower --max-size.");
  } catch (const std::exception& error) {
    return tool::fail(error.what());
  }
}
