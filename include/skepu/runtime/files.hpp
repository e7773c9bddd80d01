// Reading and writing whole files. Every failure is an IoError that names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>

#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// Saves what `write` gives. An ordinary file is replaced atomically, and stays whole on failure.
/// The stream is in the classic locale and changes no byte, so it suits text and binary data.
void writeFile(const std::string& path, FunctionRef<void(std::ostream&)> write);

/// Throws the IoError that `writeFile` would throw before its first byte. It changes nothing.
void checkCanWrite(const std::string& path);

/// Whether `path` is a pipe, a device, or the name of an open descriptor, as /dev/stdout is. Such a
/// file is written where it is, after what it already holds, and is never replaced.
bool isWrittenInPlace(const std::string& path);

/// Replaces any other file. `write` fills a new, empty file beside it, whose name it is given.
void replaceFile(const std::string& path, FunctionRef<void(const std::string& draft)> write);

/// The absolute name of the file that a save to `path` makes or replaces, behind all links.
std::string fileSavedBy(const std::string& path);

/// Refuses a file of more than `mostBytes`. Of the standard input it gives what is still unread.
std::string readFile(const std::string& path, std::size_t mostBytes = SIZE_MAX);

/// The same without a byte-order mark. Refuses a binary file.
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
