// Splitting a Matrix Market file into lines and words.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"

namespace skepu::detail {

/// A cursor in the text of a Matrix Market file. It holds a block of whole lines at a time, the
/// last of them with a line end, so that no scan of a line need check for the end of the block.
class MtxLines {
 public:
  /// Starts at the first word of the file, which may begin with a percent sign.
  explicit MtxLines(InputFile& file);

  /// From the end of a line's words, goes to the first word of a later line, past blank lines and
  /// comments. False at the end of the file.
  bool nextLine() {
    if (*at_ == '\n' && at_ + 1 != end_ && at_[1] > '%') [[likely]] {
      ++at_;
      ++line_;
      return true;
    }
    return skipToWord(true);
  }

  /// Whether the line has no more words.
  bool atLineEnd() const { return isLineEnd(*at_) || *at_ == '%'; }

  /// The word at the cursor.
  std::string_view word() const;

  /// The text from the cursor on, for a scan of the word's value.
  const char* at() const { return at_; }
  const char* end() const { return end_; }

  /// If the word ends at `wordEnd`, which may be null, goes on to what follows it.
  bool passWord(const char* wordEnd) {
    if (wordEnd == nullptr || !endsWord(*wordEnd)) return false;
    while (isBlank(*wordEnd)) ++wordEnd;
    at_ = wordEnd;
    return true;
  }

  std::string_view takeWord();

  std::size_t line() const { return line_; }
  std::size_t bytesLeft() const;

  /// Throws IoError with the file and the line.
  [[noreturn]] void fail(const std::string& cause) const { failAt(line_, cause); }
  [[noreturn]] void failAt(std::size_t line, const std::string& cause) const;

 private:
  static bool isBlank(char c) { return c == ' ' || c == '\t'; }
  static bool isLineEnd(char c) { return c == '\n' || c == '\r'; }
  static bool endsWord(char c) { return isBlank(c) || isLineEnd(c); }

  bool skipToWord(bool skipsComments);
  bool readBlock();

  InputFile& file_;
  std::vector<char> block_;
  const char* at_;
  const char* end_;     ///< Of the whole lines.
  const char* filled_;  ///< The end of the start of the next line.
  std::size_t line_ = 1;
};

}  // namespace skepu::detail
