#include "skepu/containers/text_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <system_error>

#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSpaces = " \t\r\n";
constexpr std::string_view kDelimiters = " \t\r\n,;|";

[[noreturn]] void fail(const char* action, const std::string& path, const std::string& cause) {
  throw IoError(concat("skepu: cannot ", action, ' ', quote(path), ": ", cause, '.'));
}

std::string lastSystemError() {
  return errno != 0 ? std::generic_category().message(errno) : "input/output error";
}

void writeTo(const fs::path& file, const std::string& path,
             FunctionRef<void(std::ostream&)> write) {
  errno = 0;
  std::ofstream os(file, std::ios::binary);
  if (!os) fail("save", path, lastSystemError());
  os.imbue(std::locale::classic());
  write(os);
  os.close();
  if (!os) fail("save", path, lastSystemError());
}

/// The file that `path` leads to, even if it does not exist yet.
fs::path behindLinks(const std::string& path) {
  constexpr int kMostLinks = 40;
  fs::path file = path;
  std::error_code error;
  for (int links = 0; links < kMostLinks; ++links) {
    const fs::path next = fs::read_symlink(file, error);
    if (error) return file;
    file = file.parent_path() / next;
  }
  fail("save", path, std::generic_category().message(ELOOP));
}

std::string contentsOf(const std::string& path) {
  errno = 0;
  std::ifstream is(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (is.read(block.data(), block.size()) || is.gcount() > 0) {
    text.append(block.data(), static_cast<std::size_t>(is.gcount()));
  }
  if (!is.eof()) fail("load", path, lastSystemError());
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos) {
    fail("load", path, "it is binary or UTF-16. Save it as plain text in UTF-8");
  }
  return text;
}

[[noreturn]] void failAt(const std::string& path, std::string_view text, std::size_t offset,
                         const std::string& cause) {
  const std::string_view before = text.substr(0, offset);
  fail("load", path,
       concat("line ", std::count(before.begin(), before.end(), '\n') + 1, ": ", cause));
}

template <class T>
bool parse(std::string_view text, T& value) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end;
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

void writeTextFile(const std::string& path, FunctionRef<void(std::ostream&)> write) {
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  // A pipe or a device must be written, not replaced.
  if (fs::exists(old) && !fs::is_regular_file(old)) return writeTo(path, path, write);

  static constinit std::atomic<unsigned> serial = 0;
  const fs::path target = behindLinks(path);
  const fs::path draft = target.parent_path() / concat(".skepu-", getpid(), '-', serial++);
  try {
    writeTo(draft, path, write);
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), error);
    fs::rename(draft, target, error);
    if (error) fail("save", path, error.message());
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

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
  const std::string contents = contentsOf(path);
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
             concat("the delimiter after ", quote(value.substr(0, 40)),
                    " is doubled or differs from the first. Put white space, or one comma, "
                    "semicolon or bar, after every value, and write decimals with a point"));
    }
    delimiter = mark;
    if ((limit == 0 || count++ < limit) && !take(value)) {
      failAt(path, text, at,
             concat(quote(value.substr(0, 40)), " is not a number that the element type can hold"));
    }
    at = next;
  }
}

void readObjects(const std::string& path, std::size_t limit,
                 FunctionRef<void(std::istream&)> take) {
  const std::string text = contentsOf(path);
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
    fail("load", path,
         concat("it holds ", counted(found, "value"), " but ", rows * cols,
                " were asked for. Pass 0 as the count to take what it holds"));
  }
  if (cols == 0 ? found != 0 : found % cols != 0) {
    fail("load", path,
         concat("it holds ", counted(found, "value"), ", which do not make whole rows of ", cols));
  }
}

}  // namespace skepu::detail
