// What the fuzz targets share. See run.sh in this folder.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "io/compression.hpp"
#include "skepu/containers/file_formats.hpp"
#include "skepu/runtime/error.hpp"

namespace fuzz {

using skepu::detail::NumberType;
using skepu::detail::numberTypeOf;

inline constexpr NumberType kTypes[] = {
    numberTypeOf<bool>(),          numberTypeOf<std::int8_t>(),  numberTypeOf<std::uint16_t>(),
    numberTypeOf<std::int32_t>(),  numberTypeOf<std::int64_t>(), numberTypeOf<std::uint64_t>(),
    numberTypeOf<float>(),         numberTypeOf<double>(),       {NumberType::Kind::Real, 4, 2},
    {NumberType::Kind::Real, 8, 2}};

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "Not so: %s\n", what);
  std::abort();
}

/// The path of a file in memory that holds the input.
inline std::string fileWith(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == static_cast<ssize_t>(size),
          "the input was written");
  return "/proc/self/fd/" + std::to_string(file);
}

/// The most bytes that the input can hold, which for gzip is more than its size.
inline std::size_t mostUnpacked(const std::uint8_t* data, std::size_t size) {
  return size != 0 && data[0] == 0x1F ? size * skepu::detail::kHighestDeflateRatio : size;
}

/// Whether `read` succeeds. It may fail only by an IoError that says where.
template <class Read>
bool succeeds(const Read& read) {
  try {
    read();
    return true;
  } catch (const skepu::IoError& error) {
    const std::string_view message = error.what();
    const auto has = [&](const char* part) { return message.find(part) != std::string_view::npos; };
    require(has("\": line ") || has("\": byte ") || has(" at row "), "the message names a place");
    require(!has("\n"), "the message is one line");
    return false;
  }
}

/// Storage of the exact size, so that AddressSanitizer sees any write beyond it.
inline void* resizeFor(std::vector<std::byte>& values, skepu::detail::Extents extents,
                       NumberType type) {
  std::size_t bytes = type.size();
  for (const std::size_t extent : extents) bytes *= extent;
  values = std::vector<std::byte>(bytes, std::byte{1});
  return values.data();
}

}  // namespace fuzz
