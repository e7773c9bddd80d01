// The input file from which the readers of arrays take their bytes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "runtime/descriptors.hpp"

namespace skepu::detail {

/// A file that is read from front to back. Its size is known first, so that a reader can check what
/// a header claims before it allocates. For that, a pipe or the standard input is read whole
/// into memory.
class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  std::size_t position() const { return position_; }
  std::size_t remaining() const { return size_ - position_; }

  /// Reads exactly `bytes`, or throws.
  void read(void* to, std::size_t bytes);
  /// For bytes that the file is known to have.
  void skip(std::size_t bytes);

  /// Throws IoError with the file's name.
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void failAtByte(std::size_t byte, const std::string& cause) const;

 private:
  /// 0 at the end.
  std::size_t readSome(void* to, std::size_t bytes) const;

  std::string path_;
  bool isStandardInput_;
  Descriptor descriptor_;  ///< Closed if the file is in `piped_`.
  std::size_t size_ = 0;
  std::size_t position_ = 0;
  std::string piped_;
};

/// If `start` begins a kind of file that is often mistaken for an array file, says what it is and
/// how to fix that. Otherwise empty.
std::string_view mistakenKind(std::string_view start);

}  // namespace skepu::detail
