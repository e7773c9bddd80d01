#include "runtime/descriptors.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <iostream>
#include <system_error>
#include <utility>

namespace skepu::detail {
namespace {

namespace fs = std::filesystem;

/// For /proc/PID/fd and /proc/PID/task/TID/fd, gives /proc/PID. For any other folder it is empty.
fs::path processOf(const fs::path& folder) {
  std::error_code error;
  const fs::path real = fs::canonical(folder.empty() ? "." : folder, error);
  if (real.filename() != "fd") return {};
  fs::path process = real.parent_path();
  if (process.parent_path().filename() == "task") process = process.parent_path().parent_path();
  return process.parent_path() == "/proc" ? process : fs::path();
}

std::optional<int> numberIn(const std::string& name) {
  int number = 0;
  const char* last = name.data() + name.size();
  const auto [end, error] = std::from_chars(name.data(), last, number);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

}  // namespace

Descriptor::~Descriptor() {
  if (isOpen()) ::close(number_);
}

bool writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd pipe{descriptor, POLLOUT, 0};
      poll(&pipe, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

// EINVAL says that the file system has no such operation.
bool Descriptor::sync() const { return fsync(number_) == 0 || errno == EINVAL; }

bool Descriptor::close() { return ::close(std::exchange(number_, -1)) == 0; }

LinkTarget followLinks(const std::string& path) {
  constexpr int kMostLinks = 40;  // Linux's limit. Using the file then fails with ELOOP.
  fs::path file = path;
  std::error_code error;
  for (int links = 0; links < kMostLinks; ++links) {
    if (const fs::path process = processOf(file.parent_path()); !process.empty()) {
      const bool isOwn = process == fs::canonical("/proc/self", error);
      return {file, true, isOwn ? numberIn(file.filename()) : std::nullopt};
    }
    const fs::path next = fs::read_symlink(file, error);
    if (error) break;
    file = file.parent_path() / next;
  }
  return {file};
}

bool isOpenOn(int descriptor, const std::string& path) {
  struct stat named = {};
  struct stat open = {};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &open) == 0 &&
         named.st_dev == open.st_dev && named.st_ino == open.st_ino;
}

int openInPlace(const std::string& path) {
  flushStandardStreams();
  // A duplicate shares its position with the original. Opening the name again would not.
  if (const auto own = followLinks(path).ownDescriptor) return fcntl(*own, F_DUPFD_CLOEXEC, 0);
  return open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
}

void flushStandardStreams() {
  std::cout.flush();
  std::clog.flush();
  std::fflush(stdout);
  std::fflush(stderr);
}

}  // namespace skepu::detail
