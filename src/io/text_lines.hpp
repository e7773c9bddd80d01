// The lines of a text file of values, and the checks that they lose no value's position.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace skepu::detail {

/// Throws IoError for the line that holds `offset`.
[[noreturn]] void failAtLine(const std::string& path, std::string_view text, std::size_t offset,
                             const std::string& cause);

/// Throws IoError if `text` is a table with tabs between its cells, and a cell is empty. To read
/// the tabs as white space would move every later value. Only lines that begin before `end` count.
void checkNoCellIsEmpty(const std::string& path, std::string_view text, std::size_t end);

/// Checks that the lines of a matrix's file are its rows. A file of one line, or with one value on
/// each line, has no shape of its own, and fits any matrix: `save` writes those.
class RowCheck {
 public:
  /// `cols` is 0 for a vector, whose lines may have any length. `limit` values are wanted, or all
  /// for 0.
  RowCheck(const std::string& path, std::string_view text, std::size_t cols, std::size_t limit);

  /// Takes the offset of each value in turn. Gives false for one that is neither wanted nor on
  /// the line of one that is.
  bool add(std::size_t offset);
  /// After the last value.
  void finish();

 private:
  void endLine();

  const std::string& path_;
  std::string_view text_;
  std::size_t cols_, limit_;
  std::size_t values_ = 0;
  std::size_t lineStart_ = 0, lineEnd_ = 0, onLine_ = 0;
  std::size_t firstLineStart_ = 0, onFirstLine_ = 0;
};

}  // namespace skepu::detail
