#include "skepu/containers/text_file.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <optional>
#include <sstream>

#include "io/numbers.hpp"
#include "io/text_lines.hpp"
#include "runtime/descriptors.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/cluster.hpp"

namespace skepu::detail {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";
constexpr std::string_view kDelimiters = " \t\r\n,;|";

/// Only rank 0 has a standard input, so it reads that for all.
std::string readOnEveryRank(const std::string& path) {
  if (!isCollective() || !isStandardInput(path)) return readTextFile(path);
  constexpr const char* kWhat = "the loading of a text file";
  std::string text;
  runOnFirstRank(kWhat, [&] { text = readTextFile(path); });
  takeFromFirstRank(kWhat, text);
  return text;
}

template <class T>
bool parse(std::string_view text, T& value) {
  const char* end = text.data() + text.size();
  return !text.empty() && scanNumber(text.data(), end, value) == end;
}

template <class T>
void writeExactly(std::ostream& os, T value) {
  std::array<char, 64> buffer{};
  std::string_view text;
  for (int digits = 6; digits <= std::numeric_limits<T>::max_digits10; ++digits) {
    const char* end =
        std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::general, digits).ptr;
    text = {buffer.data(), end};
    if (T back{}; parse(text, back) && back == value) break;
  }
  os << text;
}

}  // namespace

void writeNumber(std::ostream& os, float value) { writeExactly(os, value); }
void writeNumber(std::ostream& os, double value) { writeExactly(os, value); }
void writeNumber(std::ostream& os, long double value) { writeExactly(os, value); }

bool parseNumber(std::string_view text, float& value) { return parse(text, value); }
bool parseNumber(std::string_view text, double& value) { return parse(text, value); }
bool parseNumber(std::string_view text, long double& value) { return parse(text, value); }
bool parseNumber(std::string_view text, long long& value) { return parse(text, value); }
bool parseNumber(std::string_view text, unsigned long long& value) { return parse(text, value); }

void checkDelimiter(const std::string& path, const std::string& delimiter) {
  if (!delimiter.empty() && (delimiter[0] < '0' || delimiter[0] > '9')) return;
  throwFileError("save", path,
                 concat("with the delimiter ", quote(delimiter),
                        ", the numbers would run together. Pass one such as \" \" or \"\\n\""));
}

void readNumbers(const std::string& path, std::size_t cols, std::size_t limit,
                 FunctionRef<bool(std::string_view)> take) {
  const std::string contents = readOnEveryRank(path);
  const std::string_view text = contents;
  const auto orEnd = [&](std::size_t offset) { return std::min(offset, text.size()); };
  const std::size_t start = orEnd(text.find_first_not_of(kSpaces));
  const auto forEachValue = [&](const auto& visit) {
    for (std::size_t at = start, next = 0; at < text.size(); at = next) {
      const std::size_t end = orEnd(text.find_first_of(kDelimiters, at));
      next = orEnd(text.find_first_not_of(kDelimiters, end));
      visit(at, text.substr(at, end - at), text.substr(end, next - end));
    }
  };

  // One delimiter must follow every value, the last too, or "1,5" could be one number or two. So
  // the whole file is checked, also beyond `limit`.
  std::optional<std::string_view> firstGap;
  bool isAsSaved = start == 0;  // Then the same text follows every value, whatever tabs it has.
  std::size_t count = 0;
  std::size_t endOfWanted = 0;
  forEachValue([&](std::size_t at, std::string_view value, std::string_view gap) {
    if (!firstGap) firstGap = gap;
    const std::string_view mark = trimmed(gap);
    if (mark.size() > 1 || mark != trimmed(*firstGap)) {
      failAtLine(path, text, at,
                 concat("the delimiter after ", quoteWord(value),
                        " is doubled or differs from the first. Put white space, or one comma, "
                        "semicolon or bar, after every value, and write decimals with a point"));
    }
    isAsSaved = isAsSaved && gap == *firstGap;
    if (limit != 0 && count++ >= limit) return;
    endOfWanted = at + value.size();
    if (!take(value)) {
      failAtLine(path, text, at,
                 concat(quoteWord(value), " is not a number that the element type can hold"));
    }
  });
  if (isAsSaved) return;

  checkNoCellIsEmpty(path, text, endOfWanted);
  if (cols == 0) return;
  RowCheck rows(path, text, cols, limit);
  forEachValue([&](std::size_t at, std::string_view, std::string_view) { rows.add(at); });
  rows.finish();
}

void readObjects(const std::string& path, std::size_t cols, std::size_t limit,
                 FunctionRef<void(std::istream&)> take) {
  const std::string text = readOnEveryRank(path);
  std::istringstream is(text);
  is.imbue(std::locale::classic());
  RowCheck rows(path, text, cols, limit);
  for (std::size_t count = 0; !is.eof() && !(is >> std::ws).eof(); ++count) {
    const auto at = static_cast<std::size_t>(is.tellg());
    if (!rows.add(at)) break;
    take(is);
    if (is.fail()) failAtLine(path, text, at, concat("operator>> cannot read element ", count));
  }
  rows.finish();
}

void checkValueCount(const std::string& path, std::size_t found, std::size_t rows,
                     std::size_t cols) {
  if (rows != 0 && found != rows * cols) {
    throwFileError("load", path,
                   concat("it holds ", counted(found, "value"), " but ", rows * cols,
                          " were asked for. Pass 0 as the count to take what it holds"));
  }
  if (cols == 0 ? found != 0 : found % cols != 0) {
    throwFileError(
        "load", path,
        concat("it holds ", counted(found, "value"), ", which do not make whole rows of ", cols));
  }
}

}  // namespace skepu::detail
