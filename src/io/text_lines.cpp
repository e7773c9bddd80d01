#include "io/text_lines.hpp"

#include <algorithm>
#include <optional>

#include "runtime/text.hpp"
#include "skepu/runtime/files.hpp"

namespace skepu::detail {
namespace {

std::size_t endOfLine(std::string_view text, std::size_t offset) {
  const auto isLineEnd = [](char c) { return c == '\n' || c == '\r'; };
  const std::string_view rest = text.substr(offset);
  return offset + static_cast<std::size_t>(std::ranges::find_if(rest, isLineEnd) - rest.begin());
}

std::size_t lineNumberAt(std::string_view text, std::size_t offset) {
  std::size_t line = 1;
  for (std::size_t i = 0; i < offset; ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"))) ++line;
  }
  return line;
}

/// How the tabs of one line divide it.
struct Cells {
  std::size_t filled = 0;
  std::size_t emptyBefore = 0, emptyBetween = 0, emptyAfter = 0;

  explicit Cells(std::string_view line) {
    for (std::size_t at = 0; at <= line.size();) {
      const std::size_t end = std::min(line.find('\t', at), line.size());
      if (line.substr(at, end - at).find_first_not_of(" ,;|") == std::string_view::npos) {
        ++(filled == 0 ? emptyBefore : emptyAfter);
      } else {
        ++filled;
        emptyBetween += emptyAfter;
        emptyAfter = 0;
      }
      at = end + 1;
    }
  }

  std::size_t all() const { return emptyBefore + filled + emptyBetween + emptyAfter; }
};

}  // namespace

void failAtLine(const std::string& path, std::string_view text, std::size_t offset,
                const std::string& cause) {
  throwFileError("load", path, concat("line ", lineNumberAt(text, offset), ": ", cause));
}

void checkNoCellIsEmpty(const std::string& path, std::string_view text, std::size_t end) {
  if (text.find('\t') == std::string_view::npos) return;
  const auto forEachLine = [&](std::size_t until, const auto& visit) {
    for (std::size_t at = 0, next = 0; at < until; at = next + 1) {
      next = endOfLine(text, at);
      if (const Cells cells(text.substr(at, next - at)); cells.filled != 0) visit(at, cells);
    }
  };
  // Tabs at either end of a line may be indentation, or the delimiter after the last value. They
  // are empty cells where the fullest line has values in their place.
  std::optional<Cells> fullest;
  forEachLine(text.size(), [&](std::size_t, const Cells& cells) {
    if (!fullest || cells.filled > fullest->filled) fullest = cells;
  });
  if (!fullest) return;
  forEachLine(end, [&](std::size_t at, const Cells& cells) {
    const bool isAsWide = cells.all() >= fullest->all();
    const bool isShifted = cells.emptyBefore > fullest->emptyBefore
                               ? cells.emptyAfter < fullest->emptyAfter
                               : cells.emptyBefore < fullest->emptyBefore && isAsWide;
    const bool isShort =
        cells.filled < fullest->filled && (isAsWide || cells.emptyBefore > fullest->emptyBefore);
    if (cells.emptyBetween == 0 && !isShifted && !isShort) return;
    failAtLine(path, text, at,
               "its tabs leave a cell empty. Give every cell a value, such as 0 or nan, and put "
               "one tab between two values");
  });
}

RowCheck::RowCheck(const std::string& path, std::string_view text, std::size_t cols,
                   std::size_t limit)
    : path_(path),
      text_(text),
      cols_(trimmed(text).find_first_of("\r\n") == std::string_view::npos ? 0 : cols),
      limit_(limit) {}

bool RowCheck::add(std::size_t offset) {
  const bool isWanted = limit_ == 0 || values_ < limit_;
  if (cols_ == 0) {
    ++values_;
    return isWanted;
  }
  if (offset >= lineEnd_) {
    if (!isWanted) return false;
    endLine();
    lineStart_ = offset;
    lineEnd_ = endOfLine(text_, offset);
  }
  ++values_;
  ++onLine_;
  return true;
}

void RowCheck::finish() { endLine(); }

void RowCheck::endLine() {
  if (onLine_ == 0) return;
  if (onFirstLine_ == 0) {
    onFirstLine_ = onLine_;
    firstLineStart_ = lineStart_;
  }
  if (onLine_ != onFirstLine_ || (onLine_ != cols_ && onLine_ != 1)) {
    // If a whole row follows single values, then those were short rows, not a column.
    const bool isFirstAtFault = onLine_ == cols_;
    failAtLine(path_, text_, isFirstAtFault ? firstLineStart_ : lineStart_,
               concat("it has ", counted(isFirstAtFault ? onFirstLine_ : onLine_, "value"),
                      ", but cols is ", cols_,
                      ". Put one whole row on each line, or correct cols. To ignore the lines, "
                      "load the file into a Vector"));
  }
  onLine_ = 0;
}

}  // namespace skepu::detail
