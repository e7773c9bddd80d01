#include "skepu/lib/io.hpp"

#include <algorithm>
#include <locale>

#include "cluster/job.hpp"
#include "runtime/immortal.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"

namespace skepu::io::internal {
namespace {

constexpr const char* kReadingInput = "a read of io::cin";

/// Whether it was rank 0's standard input, so that the others have yet to get the value.
bool readOnce(std::istream& stream, const std::function<void()>& read) {
  if (&stream != &std::cin || !detail::isCollective()) {
    read();
    return false;
  }
  detail::runOnFirstRank(kReadingInput, read);
  std::ios::iostate state = stream.rdstate();
  detail::takeFromFirstRank(kReadingInput, &state, sizeof(state));
  stream.clear(state);
  return true;
}

}  // namespace

void throwUnfilled(const std::istream& is, std::size_t read, std::size_t wanted) {
  throw IoError(detail::concat(
      "skepu::io: the container has ", detail::counted(wanted, "element"), ", but after ",
      detail::counted(read, "value"), " the stream ", is.eof() ? "ends with" : "goes on with",
      " no further value that the element type can hold. Give it one for each "
      "element, with white space between them."));
}

void readInRange(std::istream& is, long long& value, long long least, long long most) {
  is >> value;
  if (value < least || value > most) is.setstate(std::ios::failbit);
  value = std::clamp(value, least, most);
}

void readInRange(std::istream& is, unsigned long long& value, unsigned long long least,
                 unsigned long long most) {
  const bool isNegative = is.peek() == '-';
  is >> value;
  if (value > (isNegative ? 0 : most)) is.setstate(std::ios::failbit);
  value = isNegative ? least : std::min(value, most);
}

void checkNumberEnds(std::istream& is) {
  if (!is.good()) return;
  std::streambuf& input = *is.rdbuf();
  const auto next = static_cast<char>(input.sgetc());
  bool goesOn =
      std::isalnum(next, std::locale::classic()) || next == '.' || next == '+' || next == '-';
  if (next == ',') {  // It may be a decimal comma.
    goesOn = std::isdigit(static_cast<char>(input.snextc()), std::locale::classic());
    input.sputbackc(',');
  }
  if (goesOn) is.setstate(std::ios::failbit);
}

std::ostream& onFirstRank(std::ostream& stream) {
  detail::joinJob();
  if (detail::rankInfo().rank == 0) return stream;
  thread_local const detail::Immortal<std::ostream> nowhere(nullptr);
  return *nowhere;
}

void readForAll(std::istream& stream, const std::function<void()>& read, void* value,
                std::size_t bytes) {
  if (readOnce(stream, read)) detail::takeFromFirstRank(kReadingInput, value, bytes);
}

void readForAll(std::istream& stream, const std::function<void()>& read, std::string& text) {
  if (readOnce(stream, read)) detail::takeFromFirstRank(kReadingInput, text);
}

void checkNeedNotSend(const std::istream& stream) {
  if (&stream != &std::cin || !detail::isCollective()) return;
  throw Error(
      "skepu::io::cin: only rank 0 has an input, and it cannot send a value of this type to the "
      "others. Read numbers, plain structs or a std::string, and make the value from those.");
}

}  // namespace skepu::io::internal
