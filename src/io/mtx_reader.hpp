// The header and the entries of a Matrix Market file, checked one by one.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "io/input_file.hpp"
#include "io/mtx_lines.hpp"
#include "io/numbers.hpp"
#include "skepu/containers/number_type.hpp"

namespace skepu::detail {

enum class MtxSymmetry { General, Symmetric, Skew, Hermitian };

/// What the banner and the size line of a Matrix Market file say.
struct MtxHeader {
  bool isArray = false;
  std::size_t parts = 1;  ///< The numbers in a value: 0 for a pattern, and 2 if it is complex.
  MtxSymmetry symmetry = MtxSymmetry::General;
  std::size_t rows = 0, cols = 0;
  std::size_t entries = 0;  ///< Those that are listed. The file is large enough for them.
};

/// An element of the container's type.
using MtxValue = std::array<std::byte, 16>;

/// One entry of the file, converted to the container's element type.
struct MtxEntry {
  std::size_t row = 0, col = 0;  ///< From 0.
  MtxValue value{};
};

/// Reads a Matrix Market file entry by entry. Throws IoError if the file is malformed.
class MtxReader {
 public:
  /// Reads the header.
  MtxReader(InputFile& file, NumberType type);

  const MtxHeader& header() const { return header_; }

  /// The next of the listed entries, or null after the last, when nothing else may follow.
  const MtxEntry* next();

  /// Whether an entry also stands for the one across the diagonal.
  bool isMirrored(std::size_t row, std::size_t col) const {
    return header_.symmetry != MtxSymmetry::General && row != col;
  }
  /// Turns a listed value into that one's.
  void mirror(std::byte* value) const;

  bool isZero(const std::byte* value) const { return isZeroElement(type_, part_, value); }

  /// Throws unless it is safe to allocate `count` items of `size` bytes. This is for what grows
  /// with the extents, which a file of any size can claim.
  void checkMemory(std::size_t count, std::size_t size) const;

  [[noreturn]] void failAtSizes(const std::string& cause) const { lines_.failAt(sizeLine_, cause); }

 private:
  void readBanner();
  void readSizes();
  std::size_t readSize(const char* name);
  void stepInArray();
  std::size_t readIndex(const char* name, std::size_t extent);
  std::size_t readOddIndex(const char* name, std::size_t extent);
  void readValue();
  void checkSymmetry();
  [[noreturn]] void failAtWord(const std::string& wanted) const;
  [[noreturn]] void failAtCount(const char* fewOrMany) const;

  InputFile& file_;
  MtxLines lines_;
  NumberType type_;
  PartOperations part_;
  MtxHeader header_;
  MtxEntry entry_;
  std::size_t sizeLine_ = 0;
  std::size_t entriesRead_ = 0;
  /// The last lines with an entry below the diagonal and above it, or 0.
  std::array<std::size_t, 2> lineOnSide_{};
};

}  // namespace skepu::detail
