#include "output_files.hpp"

#include <unistd.h>

#include <filesystem>
#include <functional>
#include <map>
#include <ostream>
#include <system_error>

#include "formats.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/files.hpp"
#include "text.hpp"

namespace tool {
namespace {

namespace files = skepu::detail;
namespace fs = std::filesystem;

struct Output {
  std::string flag;
  fs::path path;
  std::function<std::string(const Report&, const Summary&)> contents;
};

std::vector<Output> outputsOf(const Options& options) {
  std::vector<Output> outputs = {
      {"--json", options.jsonFile, asJson},
      {"--csv", options.csvFile,
       [](const Report& report, const Summary&) { return asCsv(report); }},
      {"--html", options.htmlFile, asHtml},
  };
  std::erase_if(outputs, [](const Output& output) { return output.path.empty(); });
  if (options.svgFolder.empty()) return outputs;

  for (std::size_t w = 0; w < options.workloads.size(); ++w) {
    for (const Situation situation : options.situations) {
      const std::string name = options.workloads[w].name + '-' + nameOf(situation) + ".svg";
      outputs.push_back(
          {"--svg", fs::path(options.svgFolder) / name, [=](const Report& report, const Summary&) {
             return asPlot(report, report.workloads[w], situation);
           }});
    }
  }
  return outputs;
}

/// The library's message, under the flag's name instead of the library's.
std::string failure(const Output& output, const skepu::IoError& error) {
  const std::string message = error.what();
  return output.flag + message.substr(message.find(':'));
}

/// The folder for the plots, which is made if it is missing, and then removed again if it is empty.
class PlotFolder {
 public:
  explicit PlotFolder(const fs::path& path) {
    // A failure shows, with its cause, when a plot is written.
    std::error_code ignored;
    if (!path.empty() && fs::create_directory(path, ignored)) made_ = path;
  }
  PlotFolder(const PlotFolder&) = delete;
  PlotFolder& operator=(const PlotFolder&) = delete;
  ~PlotFolder() {
    if (!made_.empty()) rmdir(made_.c_str());
  }

 private:
  fs::path made_;
};

}  // namespace

void checkOutputFiles(const Options& options) {
  const PlotFolder folder(options.svgFolder);
  std::map<fs::path, std::string> flagOfFile;
  for (const Output& output : outputsOf(options)) {
    try {
      files::checkCanWrite(output.path);
      if (files::isWrittenInPlace(output.path)) continue;
      const auto [earlier, isNew] =
          flagOfFile.emplace(files::fileSavedBy(output.path), output.flag);
      if (!isNew) {
        throw UsageError(output.flag + ": " + inQuotes(output.path.string()) +
                         " is also the file of " + earlier->second + ". Give each its own.");
      }
    } catch (const skepu::IoError& error) {
      throw UsageError(failure(output, error));
    }
  }
}

std::vector<std::string> writeOutputFiles(const Report& report, const Summary& summary) {
  const PlotFolder folder(report.options.svgFolder);
  std::vector<std::string> failures;
  for (const Output& output : outputsOf(report.options)) {
    try {
      files::writeFile(output.path,
                       [&](std::ostream& os) { os << output.contents(report, summary); });
    } catch (const skepu::IoError& error) {
      failures.push_back(failure(output, error));
    }
  }
  return failures;
}

}  // namespace tool
