// What the applications share: their flags, their choice of back end, and their exit statuses.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <skepu/runtime/backend.hpp>
#include <string>
#include <vector>

namespace CLI {
class App;
}

enum ExitStatus { kDone = 0, kFailed = 1, kBadUsage = 2, kNotConverged = 3 };

/// Has --help, --backend, --threads and --devices. It hides CLI11, which is slow to compile.
class CommandLine {
 public:
  CommandLine(const std::string& program, const std::string& purpose);
  ~CommandLine();

  // A `name` with no dashes is positional. A variable's present value is its default.

  void file(const std::string& name, std::string& path, const std::string& help);
  void requiredFile(const std::string& name, std::string& path, const std::string& help);
  void text(const std::string& name, std::string& value, const std::string& help);
  /// Must be given if `value` is empty. Case does not matter.
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);
  void number(const std::string& name, double& value, double least, double most,
              const std::string& help);
  void count(const std::string& name, std::size_t& value, std::size_t least, std::size_t most,
             const std::string& help);
  void flag(const std::string& name, bool& isGiven, const std::string& help);

  /// Sets the variables and the global back end, and calls `work`. Prints any error, and returns
  /// the status for `main`. Under MPI only rank 0 keeps its standard output.
  int run(int argc, const char* const* argv, const std::function<ExitStatus()>& work);

 private:
  void chooseBackend() const;

  std::unique_ptr<CLI::App> app_;
  std::string backend_;
  std::size_t threads_ = 0, devices_ = 0;
};

/// As in "OpenMP, 16 threads" or "CUDA, 3 devices (NVIDIA H100)".
std::string describe(const skepu::BackendSpec& used);

/// Throws unless the matrix of the graph `name` is square, and not empty.
void checkGraph(const std::string& name, std::size_t rows, std::size_t columns);

/// Throws unless `path` is empty, or names a file that `io::save` can write, in a folder that
/// exists. A long computation should not end in finding that out.
void checkSavePath(const std::string& path);
