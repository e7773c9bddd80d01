#include "io/table_cells.hpp"

#include <algorithm>
#include <initializer_list>

#include "io/text_lines.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

bool isDecimalDigit(char c) { return c >= '0' && c <= '9'; }

bool startsWithErrorValue(std::string_view text) {
  constexpr std::string_view kErrors[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                          "#NUM!", "#NAME?",  "#NULL!"};
  return std::ranges::any_of(kErrors, [&](auto error) { return text.starts_with(error); });
}

}  // namespace

void TableText::failAt(std::string_view part, const std::string& cause) const {
  failAtLine(path, text, offsetOf(part), cause);
}

LineKind kindOfLine(std::string_view line, char delimiter) {
  LineKind kind = LineKind::Skipped;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '#' && !startsWithErrorValue(line.substr(i))) break;
    if (c == delimiter && c != ' ') {
      kind = LineKind::EmptyCells;
    } else if (c != ' ' && c != '\t' && c != '\r') {
      return LineKind::Filled;
    }
  }
  return kind;
}

std::string_view withoutComment(std::string_view line) {
  const std::size_t mark = line.find('#');
  return mark == line.npos || startsWithErrorValue(line.substr(mark)) ? line : line.substr(0, mark);
}

char delimiterOf(std::string_view row) {
  bool hasBar = false, hasTab = false, hasComma = false;
  bool hasSpace = false;       // Between two cells, with no comma beside it.
  bool hasLooseComma = false;  // Not between two digits, so it is no decimal comma.
  bool isQuoted = false;
  const std::string_view cells = trimmed(row);
  char last = ',';  // The last character that is not blank.
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const char c = cells[i];
    if (c == '"') isQuoted = !isQuoted;
    if (isQuoted && c != '"') continue;
    if (c == ';') return c;
    if (c == ' ' || c == '\t') {
      hasTab = hasTab || (c == '\t' && last != ',');
      continue;
    }
    hasBar = hasBar || c == '|';
    hasSpace = hasSpace || (last != ',' && c != ',' && cells[i - 1] == ' ');
    if (c == ',') {
      hasComma = true;
      hasLooseComma = hasLooseComma || !isDecimalDigit(last) || i + 1 == cells.size() ||
                      !isDecimalDigit(cells[i + 1]);
    }
    last = c;
  }
  if (hasBar) return '|';
  if (hasTab) return '\t';
  if (hasComma && (hasLooseComma || !hasSpace)) return ',';
  // A tab beside the only value may stand for an empty cell.
  return !hasSpace && row.find('\t') != row.npos ? '\t' : ' ';
}

bool looksLikeValue(std::string_view cell) {
  if (startsWithErrorValue(cell)) return true;
  for (const std::string_view missing : {"NA", "N/A", "n/a", "NULL", "null", "None", "<NA>"}) {
    if (cell == missing) return true;
  }
  // A no-break space, a minus sign, a dash, a euro, a pound and a byte-order mark, in UTF-8.
  for (const std::string_view sign :
       {"\xC2\xA0", "\xE2\x88\x92", "\xE2\x80\x93", "\xE2\x82\xAC", "\xC2\xA3", "\xEF\xBB\xBF"}) {
    if (cell.starts_with(sign)) cell.remove_prefix(sign.size());
  }
  cell.remove_prefix(std::min(cell.find_first_not_of("+-.,([<>=$'\" "), cell.size()));
  if (cell.empty()) return false;
  const bool isFullWidthDigit = cell >= "\xEF\xBC\x90" && cell < "\xEF\xBC\x9A";
  if (isDecimalDigit(cell[0]) || isFullWidthDigit) return true;
  const std::string word = normalised(cell);
  return word == "nan" || word == "inf" || word == "infinity" || word == "true" || word == "false";
}

bool mayBeOneNumber(std::string_view row, bool isWhole) {
  const std::string_view number = trimmed(row);
  const std::size_t comma = number.find_first_not_of("-0123456789");
  if (comma == number.npos) return true;
  const std::string_view rest = number.substr(comma + 1);
  return number[comma] == ',' && std::ranges::all_of(rest, isDecimalDigit) &&
         (!isWhole || rest.size() == 3);
}

std::optional<std::string_view> CellSplitter::next() {
  const auto isBlank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  const auto endsCell = [&](char c) { return delimiter_ == ' ' ? isBlank(c) : c == delimiter_; };
  while (!rest_.empty() && isBlank(rest_[0]) && (delimiter_ == ' ' || !endsCell(rest_[0]))) {
    rest_.remove_prefix(1);
  }
  if (hasEnded_ || (delimiter_ == ' ' && rest_.empty())) return std::nullopt;

  const bool hasQuotes = rest_.starts_with('"');
  bool isQuoted = false;
  std::size_t end = 0;
  for (; end < rest_.size() && (isQuoted || !endsCell(rest_[end])); ++end) {
    if (hasQuotes && rest_[end] == '"') isQuoted = !isQuoted;
  }
  std::string_view cell = trimmed(rest_.substr(0, end));
  if (hasQuotes && cell.size() > 1 && cell.ends_with('"')) {
    cell = trimmed(cell.substr(1, cell.size() - 2));
  }
  hasEnded_ = end == rest_.size();
  if (!hasEnded_) rest_.remove_prefix(end + 1);
  return cell;
}

}  // namespace skepu::detail
