// The input file from which the readers of arrays take their bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/compression.hpp"
#include "io/raw_file.hpp"

namespace skepu::detail {

using SharedRawFile = std::shared_ptr<const RawFile>;

/// Where a member of a zip archive lies, and what the archive's directory claims about it.
struct ZipMember {
  std::size_t offset = 0, packedSize = 0, size = 0;
  std::uint32_t crc = 0;
  bool isDeflated = false;
};

/// A file, or a member of an archive, that is read from front to back. It is unpacked only as far
/// as it is read. A bound on its size is known first, so that a reader can check what a header
/// claims before it allocates.
class InputFile {
 public:
  /// A gzip file is recognised by its first bytes, whatever its name.
  explicit InputFile(SharedRawFile raw);
  explicit InputFile(const std::string& path) : InputFile(std::make_shared<RawFile>(path)) {}
  /// Messages give `array` after the file's name.
  InputFile(SharedRawFile raw, const ZipMember& member, std::string_view array);

  const std::string& path() const { return raw_->path(); }
  bool isGzip() const { return inflater_ && !member_; }
  std::size_t position() const { return position_; }
  /// For a gzip file this is only an upper bound, until its end has been read.
  std::size_t remaining() const { return size_ - position_; }

  /// Throws if a gzip file would exceed `unpackLimit` with `count` more items of `size` bytes.
  void checkUnpackLimit(std::size_t count, std::size_t size) const;

  /// Gives fewer than `bytes` only at the end, where it also verifies any checksum.
  std::size_t readUpTo(void* to, std::size_t bytes);
  std::string readUpTo(std::size_t bytes);
  /// Reads exactly `bytes`, or throws.
  void read(void* to, std::size_t bytes);
  /// For bytes that the file should have.
  void skip(std::size_t bytes);
  /// Reads all that is left, and adds a newline. The bytes live as long as this object.
  std::span<char> readRest();

  /// Throws IoError with the file's name.
  [[noreturn]] void fail(const std::string& cause) const { raw_->fail(prefix_ + cause); }
  [[noreturn]] void failAtByte(std::size_t byte, const std::string& cause) const;

 private:
  void checkMemberEnds();

  SharedRawFile raw_;
  std::unique_ptr<Inflater> inflater_;  ///< Null if the bytes are stored as they are.
  std::optional<ZipMember> member_;
  std::string prefix_;
  std::size_t size_ = 0;
  std::size_t position_ = 0;
  std::uint32_t crc_ = 0;
  std::unique_ptr<char, void (*)(void*)> rest_{nullptr, std::free};
};

/// Enough of a file's start for `mistakenKind`.
inline constexpr std::size_t kTellingBytes = 512;

/// If `start` begins a kind of file that is often mistaken for an array file, says what it is and
/// how to fix that. Otherwise empty.
std::string_view mistakenKind(std::string_view start);

}  // namespace skepu::detail
