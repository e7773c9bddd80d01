#include "io/table_layout.hpp"

#include <vector>

#include "io/numbers.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kMostLinesAbove = 100;

/// What tells a row of values from a row of names or a title.
struct LineSummary {
  LineSummary(std::string_view line, char delimiter) {
    CellSplitter splitter(line, delimiter);
    for (std::size_t i = 0; const auto cell = splitter.next(); ++i) {
      if (cell->empty()) continue;
      if (cells == 0) {
        margin = i;
        first = *cell;
      }
      hasGap = hasGap || (cells != 0 && cells != i);
      isCounting = isCounting && !hasGap && *cell == std::to_string(i - margin);
      if (value.empty() && looksLikeValue(*cell)) value = *cell;
      cells = i + 1;
    }
  }

  std::size_t cells = 0;   ///< Up to the last that is not empty.
  std::size_t margin = 0;  ///< The empty ones before `first`.
  std::string_view first;
  std::string_view value;  ///< The first cell that looks like one, if any does.
  bool hasGap = false;
  bool isCounting = true;  ///< 0, 1, 2 and so on: the names that pandas gives by default.
};

/// Whether `names` has a name for each cell of `row` but the first, which is then a label.
bool leavesOutLabel(const LineSummary& names, const LineSummary& row) {
  return names.margin == row.margin + 1 && names.cells == row.cells && !names.hasGap;
}

[[noreturn]] void failAtNamesOrValues(const TableText& table, std::string_view line,
                                      const LineSummary& summary) {
  table.failAt(line, concat("it has both the text ", quoteWord(summary.first), " and the value ",
                            quoteWord(summary.value),
                            ". If it is a title or a row of names, start it with #. If it is a row "
                            "of the table, make each cell a number"));
}

/// Sets the first row and the delimiter, and gives the lines of text above that row.
std::vector<std::string_view> findFirstRow(const TableText& table, char given,
                                           TableLayout& layout) {
  std::vector<std::string_view> above;
  for (std::size_t at = 0; at < table.text.size() && above.size() <= kMostLinesAbove;) {
    const std::string_view line = table.lineAt(at);
    at += line.size() + 1;
    // Excel's "sep=;" names the delimiter, which the rows show anyway.
    if (kindOfLine(line, ' ') == LineKind::Skipped || line.starts_with("sep=")) continue;
    const char delimiter = given != kAnyDelimiter ? given : delimiterOf(withoutComment(line));
    const LineSummary row(withoutComment(line), delimiter);
    if (row.cells == 0) continue;
    const LineSummary previous(above.empty() ? "" : above.back(), delimiter);
    const bool isPandasNames = row.margin == 1 && row.isCounting && previous.cells != row.cells;
    const bool isLabelled = !row.value.empty() && leavesOutLabel(previous, row);
    if (isLabelled || (looksLikeValue(row.first) && !isPandasNames)) {
      layout.firstRow = line;
      layout.delimiter = delimiter;
      return above;
    }
    above.push_back(line);
  }
  if (above.empty()) table.failAt(table.text, "the file holds no values");
  // Every row may start with text. The last line is the least likely to be a title.
  const LineSummary last(above.back(), delimiterOf(above.back()));
  table.failAt(above.back(), concat(quoteWord(last.first),
                                    " is not a number, and no line up to here starts with one. ",
                                    last.value.empty() ? concat("Put the values below at most ",
                                                                kMostLinesAbove, " lines of text")
                                                       : "Remove the column of text"));
}

/// Where spaces part the cells, or there is one column, a title looks much like a row with a slip
/// in it, such as "about 1.5". So the line just above the first row must have fewer values than a
/// row.
void checkIsNoRow(const TableText& table, std::string_view line, std::size_t cols) {
  CellSplitter words(line, ' ');
  std::size_t values = 0;
  while (const auto word = words.next()) {
    const bool marksMissing = trimmed(line) == "-" || trimmed(line) == "?";
    if (!(marksMissing || looksLikeValue(*word)) || ++values < cols) continue;
    table.failAt(line,
                 concat(quoteWord(trimmed(line)),
                        " may be a title or a row. If it is a title or a name, start the line "
                        "with #. If it is a row, make each cell a number"));
  }
}

/// Whether the line just above the first row is its names. If not, it is a title.
bool namesTheColumns(const TableText& table, std::string_view line, char delimiter,
                     const LineSummary& row) {
  const LineSummary names(line, delimiter);
  if (names.cells == row.cells) return true;
  // Spaces also part the words of a title. But this is how R and pandas leave out a label's name.
  const bool lacksOne = names.cells + 1 == row.cells && (line[0] == '"' || line[0] == ' ');
  if (delimiter == ' ' ? !lacksOne : names.cells - names.margin < 2) return false;
  table.failAt(line,
               concat("it has ", counted(names.cells, "name"), ", from ", quoteWord(names.first),
                      ", but the row below has ", counted(row.cells, "cell"),
                      ". Give each column one name and a value in every row. If the line is "
                      "a title, start it with #"));
}

[[noreturn]] void failAtPandasNames(const TableText& table, const TableLayout& layout) {
  table.failAt(layout.firstRow,
               concat(quoteWord(trimmed(layout.firstRow)),
                      " may be values, or the names that pandas gives to columns. For names, start "
                      "the line with #, or save with header=False. For values, write 0 as 0.0, or "
                      "use skepu::loadTable"));
}

/// For a table of one column, in which a spreadsheet writes an empty cell as a blank line.
void checkHasNoGap(const TableText& table, const TableLayout& layout) {
  std::size_t next = table.offsetOf(layout.firstRow);
  forEachRow(table, layout, [&](std::string_view line) {
    if (next < table.offsetOf(line) && trimmed(table.lineAt(next)).empty()) {
      table.failAt(table.lineAt(next),
                   "this blank line may be a missing value. For that, write nan. To skip blank "
                   "lines, use skepu::loadTable");
    }
    next = table.offsetAfter(line);
  });
}

/// For a table without names whose first row is two cells with a comma between. Unless
/// `expectsDecimals`, it takes a row such as "2,05" to suggest a decimal comma.
void checkCommaSeparates(const TableText& table, const TableLayout& layout, bool expectsDecimals) {
  bool mayBeDecimals = true, mayBeThousands = true;
  std::string_view withLeadingZero;
  forEachRow(table, layout, [&](std::string_view line) {
    mayBeDecimals = mayBeDecimals && mayBeOneNumber(line, false);
    if (!mayBeDecimals) return;
    mayBeThousands = mayBeThousands && mayBeOneNumber(line, true);
    if (withLeadingZero.empty() && line.find(",0") != line.npos && !trimmed(line).ends_with(",0")) {
      withLeadingZero = line;
    }
  });
  if (!mayBeDecimals || !(expectsDecimals || mayBeThousands || !withLeadingZero.empty())) return;
  const std::string_view suspect = withLeadingZero.empty() ? layout.firstRow : withLeadingZero;
  table.failAt(suspect,
               concat(quoteWord(trimmed(suspect)),
                      " may be one number or two, and so may every row. For two, put a space after "
                      "this comma, or use skepu::loadTable(path, ','). For one, write decimals "
                      "with a point, and no thousands separator"));
}

}  // namespace

TableLayout findLayout(const TableText& table, char delimiter, bool isWhole) {
  TableLayout layout;
  std::vector<std::string_view> above = findFirstRow(table, delimiter, layout);
  const LineSummary row(withoutComment(layout.firstRow), layout.delimiter);
  const bool hasNames =
      !above.empty() && namesTheColumns(table, above.back(), layout.delimiter, row);
  layout.begin = hasNames ? table.offsetAfter(above.back()) : table.offsetOf(layout.firstRow);
  layout.margin = row.margin;
  if (hasNames && leavesOutLabel(LineSummary(above.back(), layout.delimiter), row)) {
    layout.hasLabels = true;
    above.pop_back();
  }
  for (const std::string_view line : above) {
    const LineSummary summary(line, layout.delimiter);
    if (summary.cells == row.cells && !summary.value.empty()) {
      failAtNamesOrValues(table, line, summary);
    }
  }
  if (!above.empty() && (layout.delimiter == ' ' || row.cells == 1)) {
    checkIsNoRow(table, above.back(), row.cells);
  }
  layout.cols = row.cells - row.margin - (layout.hasLabels ? 1 : 0);
  forEachRow(table, layout, [&](std::string_view) { ++layout.rows; });

  if (delimiter != kAnyDelimiter) return layout;
  if (row.cells == 1) checkHasNoGap(table, layout);
  if (hasNames) return layout;
  if (row.isCounting && layout.rows > 1) failAtPandasNames(table, layout);
  if (layout.delimiter == ',' && row.cells == 2) {
    checkCommaSeparates(table, layout, !isWhole || !above.empty());  // A title may be the one name.
  }
  return layout;
}

}  // namespace skepu::detail
