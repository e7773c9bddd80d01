#include "io/mtx_reader.hpp"

#include <initializer_list>
#include <string_view>
#include <utility>

#include "io/sparse_entries.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

constexpr const char* kSampleBanner = "\"%%MatrixMarket matrix coordinate real general\"";

/// The meaning of the banner's next word.
template <class T>
T takeChoice(MtxLines& lines, const char* name, const char* usual,
             std::initializer_list<std::pair<std::string_view, T>> choices) {
  const std::string_view word = lines.takeWord();
  for (const auto& [spelling, meaning] : choices) {
    if (normalised(word) == spelling) return meaning;
  }
  lines.fail(concat("the banner's ", name, " is ", word.empty() ? "missing" : quoteWord(word),
                    ", but should be ", usual));
}

}  // namespace

MtxReader::MtxReader(InputFile& file, NumberType type)
    : file_(file), lines_(file_), type_(type), part_(operationsOn(type)) {
  readBanner();
  readSizes();
  constexpr std::string_view kOne = "1";
  if (header_.parts == 0) part_.scan(kOne.data(), kOne.data() + 1, entry_.value.data());
}

void MtxReader::readBanner() {
  const std::string_view first = lines_.takeWord();
  if (const std::string word = normalised(first);
      word != "%%matrixmarket" && word != "%matrixmarket") {
    if (const std::string_view kind = mistakenKind(first);
        !kind.empty() && !first.starts_with('%')) {
      lines_.fail(std::string(kind));
    }
    lines_.fail(concat("it starts with ", quoteWord(first),
                       ", but should start with a banner like ", kSampleBanner));
  }
  takeChoice<bool>(lines_, "object", "matrix", {{"matrix", true}});
  header_.isArray = takeChoice<bool>(lines_, "format", "coordinate or array",
                                     {{"coordinate", false}, {"array", true}});
  header_.parts = takeChoice<std::size_t>(lines_, "field", "real, integer, complex or pattern",
                                          {{"real", 1},
                                           {"double", 1},
                                           {"integer", 1},
                                           {"unsigned-integer", 1},
                                           {"complex", 2},
                                           {"pattern", 0}});
  header_.symmetry =
      takeChoice<MtxSymmetry>(lines_, "symmetry", "general, symmetric, skew-symmetric or hermitian",
                              {{"general", MtxSymmetry::General},
                               {"symmetric", MtxSymmetry::Symmetric},
                               {"skew-symmetric", MtxSymmetry::Skew},
                               {"hermitian", MtxSymmetry::Hermitian}});
  if (!lines_.atLineEnd()) {
    lines_.fail(concat("the banner has a word too many, ", quoteWord(lines_.word())));
  }
  if (header_.parts == 0 && (header_.isArray || header_.symmetry == MtxSymmetry::Skew)) {
    lines_.fail("a pattern has no values, so it can be neither an array nor skew-symmetric");
  }
}

void MtxReader::readSizes() {
  if (!lines_.nextLine()) lines_.fail("the file ends before its sizes. It may have been cut");
  sizeLine_ = lines_.line();
  const std::size_t rows = header_.rows = readSize("rows");
  const std::size_t cols = header_.cols = readSize("columns");
  if (!header_.isArray) header_.entries = readSize("entries");
  if (!lines_.atLineEnd()) {
    lines_.fail(concat("the sizes should be ",
                       header_.isArray ? "rows and columns" : "rows, columns and entries", ", but ",
                       quoteWord(lines_.word()), " follows them. Check the banner's format"));
  }
  checkMemory(0, 1);  // So far, only the limit on each extent.
  if (header_.symmetry != MtxSymmetry::General && rows != cols) {
    lines_.fail(
        concat("the matrix is ", rows, " x ", cols, ", but only a square one has symmetry"));
  }
  if (header_.isArray) {
    const std::size_t diagonal = header_.symmetry == MtxSymmetry::Skew ? 0 : rows;
    header_.entries =
        header_.symmetry == MtxSymmetry::General ? rows * cols : rows * (rows - 1) / 2 + diagonal;
  }
  // Each number takes a character, and another to part it from the one before.
  const std::size_t leastBytes = 2 * (header_.parts + (header_.isArray ? 0 : 2));
  const std::size_t most = lines_.bytesLeft() / leastBytes;
  if (header_.entries > most) {
    file_.checkUnpackLimit(header_.entries, leastBytes);
    lines_.fail(concat("the number of entries should be ", header_.entries,
                       ", but the rest of the file can hold at most ", most,
                       ". It may have been cut"));
  }
}

std::size_t MtxReader::readSize(const char* name) {
  if (lines_.atLineEnd()) {
    lines_.fail(concat("the sizes lack the number of ", name, ". Check the banner's format"));
  }
  unsigned long long size = 0;
  if (!lines_.passWord(scanNumber(lines_.at(), lines_.end(), size))) {
    lines_.fail(concat(quoteWord(lines_.word()), " is not a number of ", name));
  }
  return size;
}

const MtxEntry* MtxReader::next() {
  const bool hasLine = lines_.nextLine();
  if (hasLine != (entriesRead_ < header_.entries)) {
    lines_.fail(concat(
        "line ", sizeLine_, " gives the number of entries as ", header_.entries,
        hasLine ? concat(", but more follow, from ", quoteWord(lines_.word()))
                : concat(", but the file ends after ", entriesRead_, ". It may have been cut")));
  }
  if (!hasLine) return nullptr;
  if (header_.isArray) {
    stepInArray();
  } else {
    entry_.row = readIndex("row", header_.rows);
    entry_.col = readIndex("column", header_.cols);
  }
  if (header_.parts != 0) readValue();
  if (!lines_.atLineEnd()) failAtCount("many");
  if (header_.symmetry != MtxSymmetry::General) checkSymmetry();
  ++entriesRead_;
  return &entry_;
}

/// An array lists its columns in turn, and if it has symmetry only their parts in the lower
/// triangle.
void MtxReader::stepInArray() {
  if (entriesRead_ != 0) {
    if (++entry_.row < header_.rows) return;
    ++entry_.col;
  }
  entry_.row = header_.symmetry == MtxSymmetry::General ? 0 : entry_.col;
  if (header_.symmetry == MtxSymmetry::Skew) ++entry_.row;
}

inline std::size_t MtxReader::readIndex(const char* name, std::size_t extent) {
  constexpr std::ptrdiff_t kSafeDigits = 18;
  const char* end = lines_.at();
  std::size_t index = 0;
  for (; *end >= '0' && *end <= '9'; ++end) index = index * 10 + static_cast<unsigned>(*end - '0');
  if (index - 1 < extent && end - lines_.at() <= kSafeDigits && lines_.passWord(end)) {
    return index - 1;
  }
  return readOddIndex(name, extent);
}

std::size_t MtxReader::readOddIndex(const char* name, std::size_t extent) {
  long long index = 0;
  if (!lines_.passWord(scanNumber(lines_.at(), lines_.end(), index))) {
    failAtWord(concat("a ", name, " from 1 to ", extent));
  }
  if (index < 1 || static_cast<std::size_t>(index) > extent) {
    lines_.fail(concat(name, ' ', index, " is out of range: the matrix has ", counted(extent, name),
                       ", counted from 1"));
  }
  return static_cast<std::size_t>(index - 1);
}

inline void MtxReader::readValue() {
  for (std::size_t i = 0; i < header_.parts; ++i) {
    std::byte* part = &entry_.value[i * type_.partSize];
    if (!lines_.passWord(part_.scan(lines_.at(), lines_.end(), part))) {
      failAtWord(concat("a number that ", nameOf(type_), " can hold"));
    }
    if (i == type_.parts && !part_.isZero(part)) {
      lines_.fail(concat("the value has an imaginary part, which ", nameOf(type_),
                         " cannot hold. Load it with a complex element type"));
    }
  }
}

void MtxReader::checkSymmetry() {
  if (entry_.row == entry_.col) {
    if (header_.symmetry == MtxSymmetry::Skew && !isZero(entry_.value.data())) {
      lines_.fail("a skew-symmetric matrix has only zeros on its diagonal");
    }
    if (header_.symmetry == MtxSymmetry::Hermitian &&
        !part_.isZero(&entry_.value[type_.partSize])) {
      lines_.fail("a Hermitian matrix has only real numbers on its diagonal");
    }
    return;
  }
  // A whole matrix under a symmetric banner would come out doubled.
  const bool isAbove = entry_.row < entry_.col;
  lineOnSide_[isAbove ? 1 : 0] = lines_.line();
  if (const std::size_t other = lineOnSide_[isAbove ? 0 : 1]; other != 0) {
    lines_.fail(concat("this entry and the one on line ", other,
                       " lie on both sides of the diagonal. List one triangle only, or write "
                       "\"general\" in the banner"));
  }
  if (header_.symmetry != MtxSymmetry::Skew) return;
  if (MtxValue copy = entry_.value; !part_.negate(copy.data())) {
    lines_.fail(concat("the matrix is skew-symmetric, but ", nameOf(type_),
                       " cannot hold the negative of this value"));
  }
}

void MtxReader::mirror(std::byte* value) const {
  if (header_.symmetry == MtxSymmetry::Symmetric) return;
  if (header_.symmetry == MtxSymmetry::Skew) part_.negate(value);
  if (type_.parts == 2 && header_.parts == 2) part_.negate(value + type_.partSize);
}

void MtxReader::checkMemory(std::size_t count, std::size_t size) const {
  const std::string fault = faultOfShape(header_.rows, header_.cols, count, size);
  if (!fault.empty()) failAtSizes(fault);
}

void MtxReader::failAtWord(const std::string& wanted) const {
  if (lines_.atLineEnd()) failAtCount("few");
  const std::string_view word = lines_.word();
  const bool hasComma = word.find(',') != std::string_view::npos;
  lines_.fail(concat(quoteWord(word), " is not ", wanted,
                     hasComma
                         ? ". Use no comma: write decimals with a point, and separate numbers by "
                           "spaces"
                         : ""));
}

void MtxReader::failAtCount(const char* fewOrMany) const {
  constexpr const char* kValues[] = {"no value", "one value", "a real and an imaginary part"};
  lines_.fail(concat("it has too ", fewOrMany, " numbers. By the banner, each line has ",
                     header_.isArray ? "" : "a row, a column and ", kValues[header_.parts]));
}

}  // namespace skepu::detail
