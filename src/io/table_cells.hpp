// Splitting a table into lines and cells, as spreadsheets, NumPy and pandas write them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace skepu::detail {

/// The whole text of a table. Every line ends in a newline, which may follow a carriage return.
struct TableText {
  const std::string& path;
  std::string_view text;

  std::size_t offsetOf(std::string_view part) const {
    return static_cast<std::size_t>(part.data() - text.data());
  }
  /// The line that starts at `offset`, without its newline.
  std::string_view lineAt(std::size_t offset) const {
    return text.substr(offset, text.find('\n', offset) - offset);
  }
  std::size_t offsetAfter(std::string_view line) const { return offsetOf(line) + line.size() + 1; }

  /// Throws IoError with the line on which `part` of the text lies.
  [[noreturn]] void failAt(std::string_view part, const std::string& cause) const;
};

enum class LineKind {
  Skipped,     ///< Blank, or a comment.
  EmptyCells,  ///< Nothing but delimiters, as a spreadsheet writes an empty row.
  Filled
};

/// A `delimiter` of ' ' stands, here and below, for any run of spaces and tabs.
LineKind kindOfLine(std::string_view line, char delimiter);

/// Up to a `#`, unless that begins a spreadsheet's error value such as #N/A.
std::string_view withoutComment(std::string_view line);

/// What separates the cells of a row of numbers.
char delimiterOf(std::string_view row);

/// Whether a cell was probably meant as a value, even one that cannot be read, such as "12%" or
/// "NA". A line with such a cell must not be passed over as a row of names.
bool looksLikeValue(std::string_view cell);

/// Whether a row such as "1,5" could be one number: with a decimal comma, or if `isWhole`, with a
/// thousands separator.
bool mayBeOneNumber(std::string_view row, bool isWhole);

/// Gives the cells of one line in turn, without their quotes and the spaces round them.
class CellSplitter {
 public:
  CellSplitter(std::string_view line, char delimiter) : rest_(line), delimiter_(delimiter) {}

  std::optional<std::string_view> next();

 private:
  std::string_view rest_;
  char delimiter_;
  bool hasEnded_ = false;
};

}  // namespace skepu::detail
