#include "output_files.hpp"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <system_error>

#include "formats.hpp"
#include "text.hpp"

namespace tool {
namespace {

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

[[noreturn]] void throwLastError() {
  throw std::system_error(errno != 0 ? errno : EIO, std::generic_category());
}

/// A pipe or a device must be written, not replaced.
bool isSpecial(const fs::path& path) { return fs::is_other(path); }

/// The file that `path` leads to, even if it does not exist yet.
fs::path behindLinks(fs::path path) {
  // A loop of links never gets here: isSpecial throws for it.
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return fs::weakly_canonical(fs::absolute(path));
}

void write(const fs::path& path, const std::string& contents) {
  errno = 0;
  std::ofstream file(path, std::ios::binary);
  file << contents;
  file.close();
  if (!file) throwLastError();
}

/// A file beside its target, which is gone at the end of the scope.
class Draft {
 public:
  explicit Draft(const fs::path& target)
      : path_(target.parent_path() / (".skepu-bench-" + std::to_string(getpid()))) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

void replace(const fs::path& path, const std::string& contents) {
  if (isSpecial(path)) return write(path, contents);
  const fs::path target = behindLinks(path);
  const Draft draft(target);
  write(draft.path(), contents);
  if (fs::exists(target)) fs::permissions(draft.path(), fs::status(target).permissions());
  fs::rename(draft.path(), target);
}

void probe(const fs::path& path) {
  if (fs::is_directory(path) || !path.has_filename()) {
    throw std::system_error(std::make_error_code(std::errc::is_a_directory));
  }
  if (fs::exists(path) && access(path.c_str(), W_OK) != 0) throwLastError();
  if (!isSpecial(path)) write(Draft(behindLinks(path)).path(), "\n");
}

std::string failure(const std::string& flag, const fs::path& path, const std::system_error& error) {
  return flag + ": cannot write " + inQuotes(path.string()) + ": " + error.code().message() + ".";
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
      probe(output.path);
      if (isSpecial(output.path)) continue;
      const auto [earlier, isNew] = flagOfFile.emplace(behindLinks(output.path), output.flag);
      if (!isNew) {
        throw UsageError(output.flag + ": " + inQuotes(output.path.string()) +
                         " is also the file of " + earlier->second + ". Give each its own.");
      }
    } catch (const std::system_error& error) {
      throw UsageError(failure(output.flag, output.path, error) +
                       " Choose a path in a folder that exists and that you may write.");
    }
  }
}

std::vector<std::string> writeOutputFiles(const Report& report, const Summary& summary) {
  const PlotFolder folder(report.options.svgFolder);
  std::vector<std::string> failures;
  for (const Output& output : outputsOf(report.options)) {
    try {
      replace(output.path, output.contents(report, summary));
    } catch (const std::system_error& error) {
      failures.push_back(failure(output.flag, output.path, error));
    }
  }
  return failures;
}

}  // namespace tool
