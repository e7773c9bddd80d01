#include "io/mtx_lines.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

/// Also the limit on a line's length.
constexpr std::size_t kBlockBytes = 1 << 20;

}  // namespace

MtxLines::MtxLines(InputFile& file)
    : file_(file),
      block_(std::min(file.remaining(), kBlockBytes) + 1),
      at_(block_.data()),
      end_(at_),
      filled_(at_) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (readBlock() && std::string_view(at_, end_).starts_with(kByteOrderMark)) {
    at_ += kByteOrderMark.size();
  }
  if (!skipToWord(false)) fail("the file is empty");
}

bool MtxLines::readBlock() {
  if (file_.remaining() == 0) return false;
  char* start = block_.data();
  const auto kept = static_cast<std::size_t>(filled_ - end_);
  std::memmove(start, end_, kept);
  char* filled = start + kept + file_.readUpTo(start + kept, block_.size() - 1 - kept);
  if (filled == start) return false;  // The end of a gzip file shows only when it is read.
  if (file_.remaining() == 0) {
    if (filled[-1] != '\n') *filled++ = '\n';
    end_ = filled;
  } else {
    end_ = filled[-1] == '\r' ? filled - 1 : filled;  // It may be half of a CRLF.
    while (end_ != start && !isLineEnd(end_[-1])) --end_;
    if (end_ == start) fail(concat("it is longer than the limit of ", byteSize(kBlockBytes)));
  }
  at_ = start;
  filled_ = filled;
  return true;
}

bool MtxLines::skipToWord(bool skipsComments) {
  while (at_ != end_ || readBlock()) {
    while (isBlank(*at_)) ++at_;
    if (*at_ == '%' && skipsComments) at_ = std::find_if(at_, end_, isLineEnd);
    if (!isLineEnd(*at_)) return true;
    at_ += *at_ == '\r' && at_ + 1 != end_ && at_[1] == '\n' ? 2 : 1;
    if (bytesLeft() != 0) ++line_;
  }
  return false;
}

std::string_view MtxLines::word() const { return {at_, std::find_if(at_, end_, endsWord)}; }

std::string_view MtxLines::takeWord() {
  const std::string_view taken = word();
  passWord(at_ + taken.size());
  return taken;
}

std::size_t MtxLines::bytesLeft() const {
  return static_cast<std::size_t>(filled_ - at_) + file_.remaining();
}

void MtxLines::failAt(std::size_t line, const std::string& cause) const {
  file_.fail(concat("line ", line, ": ", cause));
}

}  // namespace skepu::detail
