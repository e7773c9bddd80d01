// Reading the values of a table into a Matrix or a Vector.
#include <algorithm>
#include <array>
#include <vector>

#include "io/numbers.hpp"
#include "io/readers.hpp"
#include "io/table_layout.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

/// How a table's numbers use a point, or a comma. In "1,234" it may mark decimals or thousands, but
/// one "0,5" anywhere in the table settles that.
struct DecimalMark {
  void note(std::string_view number, char mark) {
    const std::size_t at = isCertain ? number.npos : number.find(mark);
    if (at == number.npos) return;
    if (first.empty()) first = number;
    const std::size_t start = number.find_first_not_of("+-");
    isCertain = at == start || at - start > 3 || number[start] == '0' || number.size() != at + 4 ||
                number.find_first_not_of("0123456789", at + 1) != number.npos;
  }

  std::string_view first;  ///< The first number that has the mark.
  bool isCertain = false;
};

/// Converts the rows of one table.
class RowReader {
 public:
  RowReader(const TableText& table, const TableLayout& layout, NumberType type)
      : table_(table), layout_(layout), type_(type), scan_(operationsOn(type).scan) {}

  void read(std::string_view line, std::byte* to) {
    if (!readPlainly(line, to)) readCellByCell(line, to);
  }

  /// After the last row.
  void checkDecimalMarks() const {
    if (!comma_.first.empty() && !point_.first.empty()) {
      table_.failAt(
          comma_.first.data() > point_.first.data() ? comma_.first : point_.first,
          concat("the table has both ", quoteWord(point_.first), " and ", quoteWord(comma_.first),
                 ". Write all decimals with a point, and use no thousands separator"));
    }
    // Semicolons come from the locales in which a point marks thousands.
    const DecimalMark& mark = comma_.first.empty() && layout_.delimiter == ';' ? point_ : comma_;
    if (mark.first.empty() || mark.isCertain) return;
    table_.failAt(mark.first,
                  concat("the mark in ", quoteWord(mark.first),
                         " may stand for decimals or for thousands. For decimals, add a 0 to the "
                         "end of this number. For thousands, save the table without that mark"));
  }

 private:
  /// The quick way, for a row of bare numbers. Gives false for any other.
  bool readPlainly(std::string_view line, std::byte* to) {
    const char delimiter = layout_.delimiter;
    if (layout_.margin != 0) return false;
    if (layout_.hasLabels) {
      const std::size_t end = line.find(delimiter);
      if (end == line.npos || line.substr(0, end).find('"') != line.npos) return false;
      line.remove_prefix(end + 1);
    }
    bool notesPoints = !point_.isCertain && line.find('.') != line.npos;
    if (comma_.isCertain && delimiter != ',' && layout_.cols > 1 && line.find('.') == line.npos) {
      scratch_.assign(line);
      for (char& c : scratch_) c = c == ',' ? '.' : c;
      line = scratch_;
    }
    // A newline or a null follows the line, and ends each of these loops.
    const char* at = line.data();
    const char* end = at + line.size();
    const std::size_t size = type_.size();
    for (std::size_t left = layout_.cols; left != 0; --left, to += size) {
      while (*at == ' ') ++at;
      const char* stop = scan_(at, end, to);
      if (stop == nullptr || (left != 1 && *stop != delimiter)) return false;
      if (notesPoints) {
        point_.note({at, stop}, '.');
        notesPoints = !point_.isCertain;
      }
      at = left != 1 ? stop + 1 : stop;
    }
    while (*at == delimiter || *at == ' ' || *at == '\r') ++at;
    return at == end;
  }

  void readCellByCell(std::string_view line, std::byte* to) {
    const std::size_t firstValue = layout_.margin + (layout_.hasLabels ? 1 : 0);
    const std::size_t width = firstValue + layout_.cols;
    CellSplitter splitter(withoutComment(line), layout_.delimiter);
    std::size_t column = 0;
    for (; const auto cell = splitter.next(); ++column) {
      if (column >= firstValue && column < width) {
        if (cell->empty()) failAtEmptyCell(line, column);
        readCell(*cell, to + (column - firstValue) * type_.size());
      } else if (!cell->empty() && column < layout_.margin) {
        failAtEmptyCell(layout_.firstRow, column);
      } else if (!cell->empty() && column >= width) {
        failAtWidth(line, concat(quoteWord(*cell), " is in column ", column + 1));
      }
    }
    if (column < width) {
      failAtWidth(line, concat(quoteWord(trimmed(line)), " has ", counted(column, "cell")));
    }
  }

  void readCell(std::string_view cell, std::byte* to) {
    scratch_.assign(cell);
    if (cell.size() == 4 && normalised(cell) == "true") scratch_.assign(1, '1');
    if (cell.size() == 5 && normalised(cell) == "false") scratch_.assign(1, '0');
    if (const std::size_t comma = cell.find(','); comma != cell.npos) {
      const bool isQuoted = cell.data() != table_.text.data() && cell.data()[-1] == '"';
      if (layout_.delimiter == ' ' && layout_.cols == 1 && !isQuoted) {
        table_.failAt(cell, concat(quoteWord(cell),
                                   " may be one number or two, but the first row has one. Write "
                                   "decimals with a point, and give every row the same length"));
      }
      scratch_[comma] = '.';
    }
    const char* end = scratch_.data() + scratch_.size();
    if (scan_(scratch_.data(), end, to) != end) failAtCell(cell);
    comma_.note(cell, ',');
    point_.note(cell, '.');
  }

  [[noreturn]] void failAtCell(std::string_view cell) const {
    const char* end = scratch_.data() + scratch_.size();
    const char* fix =
        "Write a plain number or nan, with no unit and no thousands separator. If "
        "the line is no row of the table, start it with #";
    if (long double wide = 0; scanNumber(scratch_.data(), end, wide) == end) {
      fix = "Load the table with an element type that can";
    }
    table_.failAt(
        cell, concat(quoteWord(cell), " is not a number that ", nameOf(type_), " can hold. ", fix));
  }

  [[noreturn]] void failAtEmptyCell(std::string_view line, std::size_t column) const {
    table_.failAt(line, concat("column ", column + 1, " of ", quoteWord(line),
                               " is empty. Give every cell a value, such as 0 or nan, and put one "
                               "delimiter between two values"));
  }

  [[noreturn]] void failAtWidth(std::string_view line, const std::string& found) const {
    table_.failAt(line, concat(found, ", but the first row, ", quoteWord(trimmed(layout_.firstRow)),
                               ", has ", counted(layout_.cols, "value"),
                               ". Give every row the same length and delimiter, and start any "
                               "other line with #"));
  }

  const TableText& table_;
  const TableLayout& layout_;
  NumberType type_;
  decltype(PartOperations::scan) scan_;
  DecimalMark point_, comma_;
  std::string scratch_;
};

/// The file as a TableText wants it. Throws if it is no text.
std::string_view readTableText(InputFile& file) {
  const std::span<char> bytes = file.readRest();
  std::string_view text(bytes.data(), bytes.size());
  if (const std::string_view kind = mistakenKind(text); !kind.empty()) {
    file.failAtByte(0, std::string(kind));
  }
  if (const std::size_t zero = text.find('\0'); zero != text.npos) {
    file.failAtByte(zero, "it is binary or UTF-16. Save it as plain text in UTF-8");
  }
  for (std::size_t at = text.find('\r'); at != text.npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') bytes[at] = '\n';
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return text;
}

}  // namespace

void readTable(InputFile& file, NumberType type, std::size_t rank, MakeDense make, char delimiter) {
  if (delimiter != kAnyDelimiter &&
      std::string_view(",;\t| ").find(delimiter) == std::string::npos) {
    file.fail(concat("the delimiter is ", quoteWord({&delimiter, 1}),
                     ", but must be a comma, a semicolon, a tab, a bar or a space"));
  }
  const TableText table{file.path(), readTableText(file)};
  const TableLayout layout = findLayout(table, delimiter, type.kind != NumberType::Kind::Real);
  RowReader reader(table, layout, type);
  const std::size_t rowBytes = layout.cols * type.size();

  // Some row is short if the text has fewer than two characters for each value. That, like any
  // other fault in a row, says more than a wrong shape does. It is found with no container made.
  const bool fitsText = layout.rows <= table.text.size() / 2 / layout.cols;
  if (!fitsText || (rank == 1 && layout.rows > 1 && layout.cols > 1)) {
    std::vector<std::byte> row(rowBytes);
    forEachRow(table, layout, [&](std::string_view line) { reader.read(line, row.data()); });
    table.failAt(layout.firstRow,
                 concat("the table is ", layout.rows, " x ", layout.cols, ", from ",
                        quoteWord(trimmed(layout.firstRow)),
                        ", but a Vector takes one column or one row. Load it as a Matrix"));
  }

  const std::array extents = {rank == 1 ? layout.rows * layout.cols : layout.rows, layout.cols};
  auto* to = static_cast<std::byte*>(make({extents.data(), rank}));
  if (type.parts == 2) std::fill_n(to, layout.rows * rowBytes, std::byte{0});
  forEachRow(table, layout, [&](std::string_view line) {
    reader.read(line, to);
    to += rowBytes;
  });
  reader.checkDecimalMarks();
}

}  // namespace skepu::detail
