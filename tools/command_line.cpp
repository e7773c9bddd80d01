// Turns the command line into Options, and refuses what cannot be measured.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "options.hpp"
#include "sizes.hpp"
#include "text.hpp"

namespace tool {
namespace {

using Words = std::vector<std::string>;

struct Defaults {
  std::size_t leastSize, mostSize;
  double step, callLimit;
};
constexpr Defaults kFull = {8, std::size_t{1} << 28, 4, 0.5};
constexpr Defaults kQuick = {8, std::size_t{1} << 22, 8, 0.03};

/// The flags that need more work before they are Options.
struct Flags {
  Words workloads, contenders, situations, sizes;
  std::optional<std::string> minSize, maxSize, tuneSize;
  std::optional<double> step, callLimit;
};

std::string nameOf(const Workload& workload) { return workload.name; }
std::string whyUnavailable(const Workload&) { return {}; }

template <class Items>
Words namesOf(const Items& items) {
  Words names;
  for (const auto& item : items) names.push_back(nameOf(item));
  return names;
}

bool contains(const Words& words, const std::string& word) {
  return std::ranges::find(words, word) != words.end();
}

/// The items that are `wanted`, or all available ones if none is named.
template <class Items>
auto selected(const std::string& flag, const Words& wanted, const Items& items) {
  for (const std::string& name : wanted) {
    if (!contains(namesOf(items), name)) {
      throw UsageError(flag + ": " + inQuotes(name) + " is unknown. Choose from " +
                       joined(namesOf(items)) + ".");
    }
  }
  std::vector<typename Items::value_type> chosen;
  for (const auto& item : items) {
    if (!wanted.empty() && !contains(wanted, nameOf(item))) continue;
    if (whyUnavailable(item).empty()) {
      chosen.push_back(item);
    } else if (!wanted.empty()) {
      throw UsageError(flag + ": " + nameOf(item) + " is unavailable: " + whyUnavailable(item));
    }
  }
  return chosen;
}

std::size_t sizeThatFits(const std::string& flag, const std::string& text, std::size_t largest) {
  const std::size_t size = parseSize(flag, text);
  if (size > largest) {
    throw UsageError(flag + ": " + text + " elements do not fit the memory. Give at most " +
                     std::to_string(largest) + ".");
  }
  return size;
}

std::vector<std::size_t> chosenSizes(const Flags& flags, const Defaults& defaults,
                                     std::size_t largest) {
  std::vector<std::size_t> sizes;
  if (!flags.sizes.empty()) {
    for (const std::string& text : flags.sizes) {
      sizes.push_back(sizeThatFits("--size", text, largest));
    }
    std::ranges::sort(sizes);
    sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
    return sizes;
  }

  const double step = flags.step.value_or(defaults.step);
  if (!(step >= 1.1 && step <= 1e9)) {
    throw UsageError("--step: " + exact(step) + " is out of range. Give a factor from 1.1 to 1e9.");
  }
  const std::size_t least =
      flags.minSize ? sizeThatFits("--min-size", *flags.minSize, largest) : defaults.leastSize;
  const std::size_t most = std::min(
      largest, flags.maxSize ? parseSize("--max-size", *flags.maxSize) : defaults.mostSize);
  sizes = sizeLadder(least, most, step);
  if (sizes.empty()) {
    throw UsageError("no size of the sweep lies between " + std::to_string(least) + " and " +
                     std::to_string(most) +
                     ". Widen --min-size and --max-size, or list sizes with --size.");
  }
  return sizes;
}

void resolve(const Flags& flags, Options& options) {
  const Defaults& defaults = options.quick ? kQuick : kFull;
  options.workloads = selected("--workload", flags.workloads, allWorkloads());
  options.contenders = selected("--backend", flags.contenders, kContenders);
  options.situations = selected("--situation", flags.situations, kSituations);

  const bool usesDevices = !std::ranges::all_of(options.contenders, isOnHost) ||
                           options.situations.back() == Situation::Device;
  const std::size_t largest =
      largestSizeThatFits(options.workloads, describeMachine(), usesDevices);
  options.sizes = chosenSizes(flags, defaults, largest);
  options.tuneSize =
      flags.tuneSize ? sizeThatFits("--tune-size", *flags.tuneSize, largest) : options.sizes.back();

  options.callLimit = flags.callLimit.value_or(defaults.callLimit);
  if (!(options.callLimit > 0 && options.callLimit <= 1e6)) {
    throw UsageError("--call-limit: " + exact(options.callLimit) +
                     " is out of range. Give seconds, above 0 and up to 1e6.");
  }
}

void declare(CLI::App& app, Flags& flags, Options& options) {
  const CLI::Validator notEmpty(
      [](const std::string& text) { return text.empty() ? "the value is empty" : ""; }, "");
  const auto value = [&](const char* name, auto& to, const char* type, const std::string& help) {
    return app.add_option(name, to, help)->type_name(type)->check(notEmpty);
  };
  const auto list = [&](const char* name, Words& to, const char* type, const std::string& help) {
    return value(name, to, type, help)->delimiter(',')->allow_extra_args(false);
  };

  app.set_version_flag("--version", "skepu-bench " SKEPU_TOOL_VERSION);
  app.add_flag("--quick", options.quick, "Fewer and smaller sizes, and fewer rounds");
  list("-w,--workload", flags.workloads, "A,B", joined(namesOf(allWorkloads())));
  list("-b,--backend", flags.contenders, "A,B", joined(namesOf(kContenders)));
  list("--situation", flags.situations, "A,B", joined(namesOf(kSituations)));
  CLI::Option* sizes = list("-s,--size", flags.sizes, "N,N", "Exactly these, as 1000, 2^20 or 4M");
  value("--min-size", flags.minSize, "N", "The sweep's lower bound")->excludes(sizes);
  value("--max-size", flags.maxSize, "N", "The sweep's upper bound; 2^28")->excludes(sizes);
  value("--step", flags.step, "FACTOR", "From one size to the next; 4")->excludes(sizes);
  value("--tune-size", flags.tuneSize, "N", "Tune up to this size; the largest of the sweep");
  value("--call-limit", flags.callLimit, "SECONDS", "Leave out calls that would take longer; 0.5");
  app.add_option("--label", options.label, "A title for the reports")->type_name("TEXT");
  value("--json", options.jsonFile, "FILE", "Write all figures as JSON");
  value("--csv", options.csvFile, "FILE", "Write the times as CSV");
  value("--html", options.htmlFile, "FILE", "Write a report with plots");
  value("--svg", options.svgFolder, "FOLDER", "Write each plot as WORKLOAD-SITUATION.svg");
  app.add_subcommand("info", "Describe the machine, and say why a back end is missing");
}

}  // namespace

std::optional<Options> parseCommandLine(int argc, const char* const* argv) {
  CLI::App app("Compares the back ends of skepu on this machine.", "skepu-bench");
  Flags flags;
  Options options;
  declare(app, flags, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + ". See skepu-bench --help.");
  }

  options.infoOnly = app.got_subcommand("info");
  if (options.infoOnly && argc > 2) throw UsageError("info takes no flags. Run it on its own.");
  if (!options.infoOnly) resolve(flags, options);
  return options;
}

}  // namespace tool
