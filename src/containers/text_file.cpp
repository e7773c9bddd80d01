#include "skepu/containers/text_file.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <optional>
#include <sstream>

#include "containers/files/numbers.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";
constexpr std::string_view kDelimiters = " \t\r\n,;|";

[[noreturn]] void failAt(const std::string& path, std::string_view text, std::size_t offset,
                         const std::string& cause) {
  std::size_t line = 1;
  for (std::size_t i = 0; i < offset; ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"))) ++line;
  }
  throwFileError("load", path, concat("line ", line, ": ", cause));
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

void readNumbers(const std::string& path, std::size_t limit,
                 FunctionRef<bool(std::string_view)> take) {
  const std::string contents = readTextFile(path);
  const std::string_view text = contents;
  const auto orEnd = [&](std::size_t offset) { return std::min(offset, text.size()); };
  // One delimiter must follow every value, the last too, or "1,5" could be one number or two. So
  // the whole file is checked, also beyond `limit`.
  std::optional<std::string_view> delimiter;
  for (std::size_t at = orEnd(text.find_first_not_of(kSpaces)), count = 0; at < text.size();) {
    const std::size_t end = orEnd(text.find_first_of(kDelimiters, at));
    const std::size_t next = orEnd(text.find_first_not_of(kDelimiters, end));
    const std::string_view value = text.substr(at, end - at);
    const std::string_view mark = trimmed(text.substr(end, next - end));
    if (mark.size() > 1 || mark != delimiter.value_or(mark)) {
      failAt(path, text, at,
             concat("the delimiter after ", quoteWord(value),
                    " is doubled or differs from the first. Put white space, or one comma, "
                    "semicolon or bar, after every value, and write decimals with a point"));
    }
    delimiter = mark;
    if ((limit == 0 || count++ < limit) && !take(value)) {
      failAt(path, text, at,
             concat(quoteWord(value), " is not a number that the element type can hold"));
    }
    at = next;
  }
}

void readObjects(const std::string& path, std::size_t limit,
                 FunctionRef<void(std::istream&)> take) {
  const std::string text = readTextFile(path);
  std::istringstream is(text);
  is.imbue(std::locale::classic());
  for (std::size_t count = 0; (limit == 0 || count < limit) && !(is >> std::ws).eof(); ++count) {
    const auto at = static_cast<std::size_t>(is.tellg());
    take(is);
    if (is.fail()) failAt(path, text, at, concat("operator>> cannot read element ", count));
  }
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
