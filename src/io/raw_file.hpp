// The bytes of a file as they are stored, before any unpacking.
#pragma once

#include <cstddef>
#include <string>

#include "runtime/descriptors.hpp"

namespace skepu::detail {

/// A file of known size that can be read at any offset, as a zip archive must be. For that, a pipe
/// or the standard input is read whole into memory.
class RawFile {
 public:
  explicit RawFile(std::string path);
  /// For bytes that are in memory already. `path` names them in messages.
  RawFile(std::string path, std::string bytes);

  const std::string& path() const { return path_; }
  std::size_t size() const { return size_; }

  /// Reads exactly `bytes`, or throws.
  void read(std::size_t offset, void* to, std::size_t bytes) const;
  std::string read(std::size_t offset, std::size_t bytes) const;

  /// Throws IoError with the file's name.
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void failAtByte(std::size_t byte, const std::string& cause) const;

 private:
  void readPipe();
  void checkHas(std::size_t offset, std::size_t bytes) const;

  std::string path_;
  Descriptor descriptor_;  ///< Closed if the file is in `held_`.
  std::string held_;
  std::size_t size_ = 0;
};

inline constexpr const char* kEndsTooEarly = "the file ends too early. It may have been cut";

}  // namespace skepu::detail
