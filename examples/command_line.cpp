#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <new>
#include <numeric>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace {

using Type = skepu::Backend::Type;

template <class T>
std::string textOf(const T& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

/// CLI11's own conversion would take NaN as within any range, and 010 as eight.
template <class T>
CLI::Option* addNumber(CLI::App& app, const std::string& name, T& value, T least, T most,
                       const std::string& help) {
  const auto parse = [&value, name, least, most](const std::string& text) {
    const char* end = text.data() + text.size();
    const std::from_chars_result found = std::from_chars(text.data(), end, value);
    if (found.ec == std::errc() && found.ptr == end && value >= least && value <= most) return;
    throw CLI::ValidationError(name, "\"" + text + "\" is no " +
                                         (std::is_integral_v<T> ? "whole number" : "number") +
                                         " from " + textOf(least) + " to " + textOf(most));
  };
  return app.add_option_function<std::string>(name, parse, help)
      ->default_str(value >= least ? textOf(value) : "");
}

CLI::Option* addFile(CLI::App& app, const std::string& name, std::string& path,
                     const std::string& help) {
  return app.add_option(name, path, help)->type_name("FILE")->check([](const std::string& text) {
    return std::string(text.empty() ? "the path is empty" : "");
  });
}

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace

CommandLine::CommandLine(const std::string& program, const std::string& purpose)
    : app_(std::make_unique<CLI::App>(purpose, program)) {
  app_->add_option("-b,--backend", backend_, "By default SKEPU_BACKEND, or else auto")
      ->type_name("NAME")
      ->check(CLI::IsMember({"cpu", "openmp", "cuda", "hybrid", "auto"}, CLI::ignore_case));
  count("--threads", threads_, 1, 1024, "The threads of openmp and hybrid");
  count("--devices", devices_, 1, 64, "Spread even small calls of cuda and hybrid over so many");
}

CommandLine::~CommandLine() = default;

void CommandLine::file(const std::string& name, std::string& path, const std::string& help) {
  addFile(*app_, name, path, help);
}

void CommandLine::requiredFile(const std::string& name, std::string& path,
                               const std::string& help) {
  addFile(*app_, name, path, help)->required();
}

void CommandLine::text(const std::string& name, std::string& value, const std::string& help) {
  app_->add_option(name, value, help)->type_name("NAME");
}

void CommandLine::choice(const std::string& name, std::string& value,
                         const std::vector<std::string>& choices, const std::string& help) {
  app_->add_option(name, value, help)
      ->type_name("NAME")
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->default_str(value)
      ->required(value.empty());
}

void CommandLine::number(const std::string& name, double& value, double least, double most,
                         const std::string& help) {
  addNumber(*app_, name, value, least, most, help)->type_name("X");
}

void CommandLine::count(const std::string& name, std::size_t& value, std::size_t least,
                        std::size_t most, const std::string& help) {
  addNumber(*app_, name, value, least, most, help)->type_name("N");
}

void CommandLine::flag(const std::string& name, bool& isGiven, const std::string& help) {
  app_->add_flag(name, isGiven, help);
}

void CommandLine::chooseBackend() const {
  // A skeleton with no back end of its own follows SKEPU_BACKEND.
  skepu::BackendSpec spec = backend_.empty() ? skepu::Reduce(std::plus<int>()).selectBackend()
                                             : skepu::BackendSpec(backend_);
  if (!skepu::Backend::isTypeAvailable(spec.getType())) {
    throw std::runtime_error(textOf(spec.getType()) +
                             " is unavailable: " + skepu::Backend::whyUnavailable(spec.getType()));
  }
  if (threads_ != 0) spec.setCPUThreads(threads_);
  if (devices_ != 0) {
    if (devices_ > skepu::devices().size()) {
      throw std::runtime_error("--devices is " + textOf(devices_) + ", but this process has " +
                               counted(skepu::devices().size(), "device") +
                               ". SKEPU_DEVICES=0,0,0 makes three of one GPU.");
    }
    std::vector<std::size_t> list(devices_);
    std::iota(list.begin(), list.end(), 0);
    spec.setDeviceList(list);
  }
  skepu::setGlobalBackendSpec(spec);
}

int CommandLine::run(int argc, const char* const* argv, const std::function<ExitStatus()>& work) {
  const auto report = [&](ExitStatus status, const std::string& text) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s: %s\n", app_->get_name().c_str(), text.c_str());
    return status;
  };
  try {
    if (skepu::cluster::mpi_rank() != 0 && std::freopen("/dev/null", "w", stdout) == nullptr) {
      return report(kFailed, "cannot silence this rank.");
    }
    app_->parse(argc, argv);
    chooseBackend();
    const ExitStatus status = work();
    return std::fflush(stdout) == 0 ? status : report(kFailed, "cannot write to standard output.");
  } catch (const CLI::Success& request) {
    return app_->exit(request);
  } catch (const CLI::ParseError& error) {
    return report(kBadUsage, error.what() + (". See " + app_->get_name() + " --help."));
  } catch (const std::bad_alloc&) {
    return report(kFailed, "there is not enough memory.");
  } catch (const std::exception& error) {
    return report(kFailed, error.what());
  }
}

std::string describe(const skepu::BackendSpec& used) {
  std::string text = textOf(used.getType());
  if (used.getType() != Type::CUDA) text += ", " + counted(used.CPUThreads(), "thread");
  if (used.devices() == 0) return text;
  const skepu::DeviceInfo first = skepu::devices().at(used.deviceList().front());
  return text + ", " + counted(used.devices(), "device") + " (" +
         (first.emulated ? "emulated" : first.name) + ")";
}

void checkGraph(const std::string& name, std::size_t rows, std::size_t columns) {
  if (rows == columns && rows != 0) return;
  throw std::runtime_error(name + ": the matrix is " + textOf(rows) + " x " + textOf(columns) +
                           ", but a graph's is square, and not empty.");
}

void checkSavePath(const std::string& path) {
  if (path.empty()) return;
  const std::filesystem::path file = std::filesystem::absolute(path);
  skepu::io::checkSaveFormat<skepu::Vector<double>>(path);
  if (!std::filesystem::is_directory(file.parent_path())) {
    throw std::runtime_error("cannot save " + path + ": its folder does not exist.");
  }
}
