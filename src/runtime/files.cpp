#include "skepu/runtime/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <system_error>

#include "runtime/descriptors.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

std::string lastSystemError() {
  return errno != 0 ? std::generic_category().message(errno) : "input/output error";
}

}  // namespace

void throwFileError(const char* action, const std::string& path, const std::string& cause) {
  throw IoError(concat("skepu: cannot ", action, ' ', quote(path), ": ", cause, '.'));
}

std::string readFile(const std::string& path, std::size_t mostBytes) {
  // The program may have read some of its input, and std::cin then holds what comes next.
  const bool isInput = isStandardInput(path);
  errno = 0;
  std::filebuf file;
  std::istream is(isInput ? std::cin.rdbuf() : file.open(path, std::ios::in | std::ios::binary));
  std::string text;
  std::array<char, 1 << 16> block{};
  while (is.read(block.data(), block.size()) || is.gcount() > 0) {
    text.append(block.data(), static_cast<std::size_t>(is.gcount()));
    if (text.size() > mostBytes) {
      throwFileError("load", path,
                     concat("it is larger than the limit of ", byteSize(mostBytes),
                            ". Check that it is the right file"));
    }
  }
  if (!is.eof() || (isInput && std::ferror(stdin) != 0)) {
    throwFileError("load", path, lastSystemError());
  }
  return text;
}

std::string readTextFile(const std::string& path, std::size_t mostBytes) {
  std::string text = readFile(path, mostBytes);
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
    throwFileError(
        "load", path,
        concat("byte ", zero, ": it is binary or UTF-16. Save it as plain text in UTF-8"));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

FileLock::FileLock(const std::string& path) {
  // The last holder may have replaced the file, and a lock on the old one keeps nobody out.
  while (descriptor_ < 0 || !isOpenOn(descriptor_, path)) {
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) throwFileError("save", path, lastSystemError());
    while (flock(descriptor_, LOCK_EX) != 0) {
      if (errno == EINTR) continue;
      const std::string cause = lastSystemError();
      close(descriptor_);
      throwFileError("save", path,
                     concat("it cannot be locked (", cause, "). Choose another file system"));
    }
  }
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace skepu::detail
