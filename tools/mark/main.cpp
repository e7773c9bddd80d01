// skepu-mark: marks the functions of a program's skeletons, so that they run on a GPU.
#include <getopt.h>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "output.hpp"
#include "plan.hpp"
#include "unit.hpp"

namespace mark {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUsage =
    R"(usage: skepu-mark [--write | --copy-to FOLDER] [--root FOLDER]... FILE... [-- FLAG...]

Marks each function that a skeleton is made from, and all that it calls, if they can run on a GPU.
It prints the changes as a diff, and says why each other function stays on the host. Name all files
that share a header together. The flags are the compiler's, such as -I and -D.

  --write           Change the files.
  --copy-to FOLDER  Write marked copies there, as MARK in skepu_add_executable does.
  --root FOLDER     Headers below it may be changed too. So may those below the current folder,
                    and below each FILE's.
)";

struct Options {
  std::vector<std::string> files, flags;
  std::vector<fs::path> roots;
  bool writes = false, wantsHelp = false;
  fs::path copies;
};

std::optional<Options> optionsOf(int argc, char** argv) {
  char** const end = std::find(argv, argv + argc, std::string_view("--"));
  Options options;
  if (end != argv + argc) options.flags.assign(end + 1, argv + argc);
  constexpr option kOptions[] = {{"write", no_argument, nullptr, 'w'},
                                 {"copy-to", required_argument, nullptr, 'c'},
                                 {"root", required_argument, nullptr, 'r'},
                                 {"help", no_argument, nullptr, 'h'},
                                 {}};
  for (int letter = 0;
       (letter = getopt_long(static_cast<int>(end - argv), argv, "h", kOptions, nullptr)) != -1;) {
    if (letter == '?') return std::nullopt;
    options.writes |= letter == 'w';
    options.wantsHelp |= letter == 'h';
    if (letter == 'c') options.copies = fs::absolute(optarg);
    if (letter == 'r') options.roots.push_back(fs::canonical(optarg));
  }
  for (char** file = argv + optind; file < end; ++file) {
    options.files.push_back(fs::weakly_canonical(fs::absolute(*file)));
    options.roots.push_back(fs::path(options.files.back()).parent_path());
  }
  options.roots.push_back(fs::current_path());
  options.flags.push_back(
      "-I" + (fs::canonical("/proc/self/exe").parent_path() / SKEPU_MARK_INCLUDES).string());
  options.flags.push_back(options.flags.back() + "/skepu/compat");
  const bool isClear = !options.files.empty() && (!options.writes || options.copies.empty());
  return isClear || options.wantsHelp ? std::optional(options) : std::nullopt;
}

/// Returns the first error in any file. Since files share headers, none may be changed then.
std::string readProgram(const Options& options, Sources& sources, Program& program) {
  for (const std::string& file : options.files) {
    sources.textOf(file);  // For a clear error if there is none.
    Unit unit(file, options.flags, sources);
    if (!unit.error().empty()) return unit.error();
    unit.followCalls();
    readDeclarations(unit, program);
    readFunctions(unit, program);
    readSites(unit, program);
  }
  return {};
}

std::string firstErrorAfter(const Plan& plan, const Options& options, Sources& sources) {
  if (plan.edits.empty()) return {};
  const auto texts = editedFiles(sources, plan.edits);
  for (const std::string& file : options.files) {
    const Unit unit(file, options.flags, sources, texts);
    if (!unit.error().empty()) return unit.error();
  }
  return {};
}

int run(const Options& options) {
  const bool copies = !options.copies.empty();
  Sources sources(options.roots);
  Program program;
  Plan plan;
  std::string failure = readProgram(options, sources, program);
  if (!failure.empty()) {
    failure = "a file does not parse: " + failure;
  } else {
    for (const bool keepsEqualTypes : {false, true}) {
      plan = planFor(sources, program, {copies, keepsEqualTypes});
      failure = firstErrorAfter(plan, options, sources);
      if (failure.empty()) break;
      failure.insert(0, "the program would not compile with the marks: ");
    }
  }
  if (!failure.empty()) {
    std::cerr << "skepu-mark: " << (copies ? "warning" : "error") << ": nothing is marked, since "
              << failure << '\n';
    if (copies) writeUnmarked(options.files, options.copies);
    return copies ? 0 : 1;
  }
  for (const std::string& note : plan.notes) std::cerr << note << '\n';
  if (copies) {
    writeCopies(sources, program, plan.edits, options.files, options.copies);
  } else {
    options.writes ? writeInPlace(sources, plan.edits) : printDiff(sources, plan.edits);
  }
  return 0;
}

}  // namespace
}  // namespace mark

int main(int argc, char** argv) {
  try {
    const auto options = mark::optionsOf(argc, argv);
    if (options && !options->wantsHelp) return mark::run(*options);
    (options ? std::cout : std::cerr) << mark::kUsage;
    return options ? 0 : 2;
  } catch (const std::exception& error) {
    std::cerr << "skepu-mark: error: " << error.what() << '\n';
    return 1;
  }
}
