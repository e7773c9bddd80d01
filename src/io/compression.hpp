// All uses of zlib, and the limit on what a compressed file may unpack to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

#include "io/raw_file.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// Throws IoError, which says what to install, if the library was built without zlib. Call it
/// before `makeInflater` or `updateCrc`.
void requireZlib(const char* action, const std::string& path);

/// No deflate stream unpacks to more than this many times its size.
inline constexpr std::size_t kHighestDeflateRatio = 1032;

/// The most that `packedBytes` may unpack to. It keeps a small file from filling the memory.
std::size_t unpackLimit(std::size_t packedBytes);
/// The cause and the fix, for the message about a file that exceeds that limit.
std::string beyondUnpackLimit();

/// Unpacks a range of a file, as far as it is asked to.
class Inflater {
 public:
  virtual ~Inflater() = default;
  /// Gives fewer than `bytes` only at the end. Throws IoError if the data is damaged or cut.
  virtual std::size_t read(void* to, std::size_t bytes) = 0;
};

/// The range holds gzip streams, one after another, or else the bare deflate stream of a zip
/// archive's member. A gzip file does not say its size first, so `unpackLimit` is applied to the
/// part of it that has been read so far.
std::unique_ptr<Inflater> makeInflater(const RawFile& file, std::size_t offset, std::size_t bytes,
                                       bool isGzip);

/// The CRC-32 of a zip archive's member, which starts from 0.
std::uint32_t updateCrc(std::uint32_t crc, std::string_view bytes);

/// Whether the name ends in .gz, in any letter case.
bool hasGzipName(const std::string& path);

/// As `writeFile`, but compresses the bytes if `hasGzipName(path)`.
void writeArrayFile(const std::string& path, FunctionRef<void(std::ostream&)> write);

}  // namespace skepu::detail
