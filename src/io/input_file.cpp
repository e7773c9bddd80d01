#include "io/input_file.hpp"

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

InputFile::InputFile(std::string path)
    : path_(std::move(path)),
      isStandardInput_(isStandardInput(path_)),
      descriptor_(isStandardInput_ ? -1 : open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (isStandardInput_) {
    piped_ = readFile(path_);
    size_ = piped_.size();
    return;
  }
  struct stat status = {};
  if (!descriptor_.isOpen() || fstat(descriptor_.number(), &status) != 0) {
    fail(std::generic_category().message(errno));
  }
  if (S_ISREG(status.st_mode)) {
    size_ = static_cast<std::size_t>(status.st_size);
    return;
  }
  if (!S_ISFIFO(status.st_mode)) {
    fail(S_ISDIR(status.st_mode) ? "it is a directory" : "it is neither a file nor a pipe");
  }
  std::array<char, 1 << 16> block{};
  while (const std::size_t got = readSome(block.data(), block.size())) {
    piped_.append(block.data(), got);
  }
  size_ = piped_.size();
  descriptor_.close();
}

std::size_t InputFile::readSome(void* to, std::size_t bytes) const {
  for (;;) {
    const ssize_t got = ::read(descriptor_.number(), to, bytes);
    if (got >= 0) return static_cast<std::size_t>(got);
    if (errno != EINTR) failAtByte(position_, std::generic_category().message(errno));
  }
}

void InputFile::read(void* to, std::size_t bytes) {
  for (auto* out = static_cast<char*>(to); bytes != 0;) {
    const std::size_t got =
        descriptor_.isOpen() ? readSome(out, bytes) : piped_.copy(out, bytes, position_);
    if (got == 0) failAtByte(position_, "the file ends too early. It may have been cut");
    out += got;
    position_ += got;
    bytes -= got;
  }
}

void InputFile::skip(std::size_t bytes) {
  if (bytes != 0 && descriptor_.isOpen() &&
      lseek(descriptor_.number(), static_cast<off_t>(bytes), SEEK_CUR) < 0) {
    failAtByte(position_, std::generic_category().message(errno));
  }
  position_ += bytes;
}

void InputFile::fail(const std::string& cause) const { throwFileError("load", path_, cause); }

void InputFile::failAtByte(std::size_t byte, const std::string& cause) const {
  fail(concat("byte ", byte, ": ", cause));
}

std::string_view mistakenKind(std::string_view start) {
  constexpr std::pair<std::string_view, std::string_view> kKinds[] = {
      {"\x1F\x8B", "it is compressed with gzip. Unpack it first"},
      {"PK\x03\x04", "it is a zip or .npz archive. Unpack it first"},
      {"\xFF\xFE", "it is UTF-16. Save it as plain text in UTF-8"},
      {"\xFE\xFF", "it is UTF-16. Save it as plain text in UTF-8"},
      {"\x80", "it is a pickle. Save the array with numpy.save"},
      {"\x93NUMPY", "it is a NumPy array. Give it the extension .npy"},
      {"%%MatrixMarket", "it is a Matrix Market file. Give it the extension .mtx"}};
  for (const auto& [mark, advice] : kKinds) {
    if (start.starts_with(mark)) return advice;
  }
  return {};
}

}  // namespace skepu::detail
