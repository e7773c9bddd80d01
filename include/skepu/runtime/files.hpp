// Reading and replacing whole text files. Every failure is an IoError that names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>

#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// Replaces the file with what `write` gives, in one step. On failure the old file stays whole.
/// The stream is in the classic locale, and changes no byte, so it suits binary data too.
void writeTextFile(const std::string& path, FunctionRef<void(std::ostream&)> write);

/// Such a file must be written, not replaced.
bool isPipeOrDevice(const std::string& path);
/// Replaces any other with the one that `write` makes under the name that it is given.
void replaceFile(const std::string& path, FunctionRef<void(const std::string& draft)> write);

/// Without a byte-order mark. Refuses a binary file, and one of more than `mostBytes`.
std::string readTextFile(const std::string& path, std::size_t mostBytes = SIZE_MAX);

/// Throws "cannot `action` `path`: `cause`."
[[noreturn]] void throwFileError(const char* action, const std::string& path,
                                 const std::string& cause);

/// While it lives, no other holds a lock on this file, in any process. So reading the file and then
/// replacing it loses nobody's change. A file that does not exist is made, empty.
class FileLock {
 public:
  explicit FileLock(const std::string& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_ = -1;
};

}  // namespace skepu::detail
