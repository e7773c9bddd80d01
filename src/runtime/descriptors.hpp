// File descriptors, and the paths that name them, as /dev/stdout and /dev/fd/3 do.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace skepu::detail {

/// Writes all of `bytes`, waiting for a full pipe even if the descriptor does not block. Gives
/// false on failure, and sets errno.
bool writeAll(int descriptor, std::string_view bytes);

/// Owns a descriptor. A negative number stands for a failed `open`.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }
  bool isOpen() const { return number_ >= 0; }

  // Each of these gives false on failure, and sets errno.

  bool write(std::string_view bytes) const { return writeAll(number_, bytes); }
  /// Waits until the file's data is on the disk.
  bool sync() const;
  bool close();

 private:
  int number_;
};

/// Where a path leads once its symbolic links are followed. The file need not exist.
struct LinkTarget {
  std::filesystem::path file;
  /// Whether `file` is an entry of /proc/PID/fd. That link is not followed, since it stands for an
  /// open file, with a position, and not for the file's name.
  bool isDescriptor = false;
  /// The number of that descriptor, if it is one of this process.
  std::optional<int> ownDescriptor = std::nullopt;
};

LinkTarget followLinks(const std::string& path);

/// Whether `descriptor` is open on the file at `path`.
bool isOpenOn(int descriptor, const std::string& path);

/// Opens a file for which `isWrittenInPlace` holds. What is written to it follows all that the
/// program has printed so far. Gives -1 on failure, and sets errno.
int openInPlace(const std::string& path);

/// Passes on what the standard streams of C++ and C have buffered.
void flushStandardStreams();

inline bool isStandardInput(const std::string& path) {
  return followLinks(path).ownDescriptor == 0;
}

}  // namespace skepu::detail
