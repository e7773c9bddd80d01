#include "io/raw_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "runtime/text.hpp"
#include "skepu/runtime/files.hpp"

namespace skepu::detail {

RawFile::RawFile(std::string path)
    : path_(std::move(path)),
      descriptor_(isStandardInput(path_) ? -1 : open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status = {};
  if (!descriptor_.isOpen() || fstat(descriptor_.number(), &status) != 0) {
    const int error = errno;
    if (!isStandardInput(path_)) fail(std::generic_category().message(error));
    held_ = readFile(path_);
  } else if (S_ISFIFO(status.st_mode)) {
    readPipe();
  } else if (!S_ISREG(status.st_mode)) {
    fail(S_ISDIR(status.st_mode) ? "it is a directory" : "it is neither a file nor a pipe");
  }
  size_ = descriptor_.isOpen() ? static_cast<std::size_t>(status.st_size) : held_.size();
}

RawFile::RawFile(std::string path, std::string bytes)
    : path_(std::move(path)), descriptor_(-1), held_(std::move(bytes)), size_(held_.size()) {}

void RawFile::readPipe() {
  std::array<char, 1 << 16> block{};
  while (const ssize_t got = ::read(descriptor_.number(), block.data(), block.size())) {
    if (got > 0) {
      held_.append(block.data(), static_cast<std::size_t>(got));
    } else if (errno != EINTR) {
      failAtByte(held_.size(), std::generic_category().message(errno));
    }
  }
  descriptor_.close();
}

void RawFile::checkHas(std::size_t offset, std::size_t bytes) const {
  if (offset > size_ || bytes > size_ - offset) failAtByte(size_, kEndsTooEarly);
}

void RawFile::read(std::size_t offset, void* to, std::size_t bytes) const {
  checkHas(offset, bytes);
  auto* out = static_cast<char*>(to);
  if (!descriptor_.isOpen()) return void(held_.copy(out, bytes, offset));
  for (std::size_t done = 0; done < bytes;) {
    const std::size_t at = offset + done;
    const ssize_t got =
        pread(descriptor_.number(), out + done, bytes - done, static_cast<off_t>(at));
    if (got == 0) failAtByte(at, kEndsTooEarly);
    if (got < 0 && errno != EINTR) failAtByte(at, std::generic_category().message(errno));
    if (got > 0) done += static_cast<std::size_t>(got);
  }
}

std::string RawFile::read(std::size_t offset, std::size_t bytes) const {
  checkHas(offset, bytes);
  std::string result(bytes, '\0');
  read(offset, result.data(), bytes);
  return result;
}

void RawFile::fail(const std::string& cause) const { throwFileError("load", path_, cause); }

void RawFile::failAtByte(std::size_t byte, const std::string& cause) const {
  fail(concat("byte ", byte, ": ", cause));
}

}  // namespace skepu::detail
