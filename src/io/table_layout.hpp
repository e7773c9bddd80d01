// Finding where the values of a table are: below any title and names, and beside any row labels.
#pragma once

#include <cstddef>
#include <string_view>

#include "io/table_cells.hpp"
#include "skepu/io/formats.hpp"

namespace skepu::detail {

struct TableLayout {
  char delimiter = ' ';
  std::string_view firstRow;  ///< The line that sets the delimiter and the number of columns.
  std::size_t begin = 0;      ///< Each filled line from this offset on is a row.
  std::size_t margin = 0;     ///< The empty cells with which every row starts.
  bool hasLabels = false;     ///< Whether the next cell is a label, as pandas writes its index.
  std::size_t rows = 0, cols = 0;
};

/// Throws IoError if there is no row, or if the table could be read in two ways. With a `delimiter`
/// other than kAnyDelimiter, blank lines are skipped and a first row of numbers counts as values.
/// `isWhole` says that the values must be integers.
TableLayout findLayout(const TableText& table, char delimiter, bool isWhole);

/// Calls `visit` with each row's line.
template <class Visit>
void forEachRow(const TableText& table, const TableLayout& layout, const Visit& visit) {
  std::string_view emptyRow;
  for (std::size_t at = layout.begin; at < table.text.size();) {
    const std::string_view line = table.lineAt(at);
    at += line.size() + 1;
    const LineKind kind = kindOfLine(line, layout.delimiter);
    if (kind == LineKind::EmptyCells && emptyRow.empty()) emptyRow = line;
    if (kind != LineKind::Filled) continue;
    if (!emptyRow.empty()) {
      table.failAt(emptyRow,
                   "all its cells are empty, so it may be a gap or a row of missing values. Remove "
                   "it, or give every cell a value, such as 0 or nan");
    }
    visit(line);
  }
}

}  // namespace skepu::detail
