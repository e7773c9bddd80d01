#include "io/npy_convert.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include "io/numbers.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

// A block of parts goes through the widest type of its kind, which holds it exactly. So there is a
// loop for each type on either side, and not one for each pair.
constexpr std::size_t kBlockElements = 8192;

template <class Word>
void swapWords(std::byte* words, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    Word word = 0;
    std::memcpy(&word, words + i * sizeof(Word), sizeof(Word));
    word = static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof(Word)));
    std::memcpy(words + i * sizeof(Word), &word, sizeof(Word));
  }
}

/// Leaves each part as this machine would hold it.
void readParts(InputFile& file, const NpyHeader& header, std::byte* to, std::size_t count) {
  const std::size_t size = header.type.partSize;
  file.read(to, count * size);
  if (header.type.kind == NumberType::Kind::Bool) {
    for (std::size_t i = 0; i < count; ++i) to[i] = std::byte{to[i] != std::byte{0}};
  }
  if (!header.isSwapped) return;
  if (size == 2) swapWords<std::uint16_t>(to, count);
  if (size == 4) swapWords<std::uint32_t>(to, count);
  if (size == 8) swapWords<std::uint64_t>(to, count);
}

double fromHalf(unsigned bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const int fraction = static_cast<int>(bits & 1023);
  double magnitude = std::ldexp(fraction + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

template <class Wide>
void widen(NumberType type, const std::byte* from, std::size_t count, Wide* to) {
  const auto convertEach = [&]<class T>(T part, const auto& convert) {
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(&part, from + i * sizeof(T), sizeof(T));
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number, and keeps its sign.
      to[i] = static_cast<Wide>(convert(part));
    }
  };
  if (type.kind == NumberType::Kind::Real && type.partSize == 2) {
    return convertEach(std::uint16_t{}, fromHalf);
  }
  withPartType(type, [&]<class T>(T zero) {
    if constexpr (std::is_floating_point_v<T> == std::is_floating_point_v<Wide> &&
                  std::is_signed_v<T> == std::is_signed_v<Wide>) {
      convertEach(zero, [](T part) { return part; });
    }
  });
}

template <class T, class Wide>
bool canHold(Wide value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_floating_point_v<T>) {
    return !std::isinf(static_cast<T>(value)) || std::isinf(value);
  } else if constexpr (std::is_floating_point_v<Wide>) {
    constexpr auto kEnd = 2 * static_cast<Wide>(std::uint64_t{1} << (Limits::digits - 1));
    return value >= static_cast<Wide>(Limits::min()) && value < kEnd &&
           static_cast<Wide>(static_cast<T>(value)) == value;
  } else {
    const auto narrow = static_cast<T>(value);
    return static_cast<Wide>(narrow) == value && (narrow > 0) == (value > 0);
  }
}

/// Gives the number of elements before the first that T cannot hold.
template <class T, class Wide>
std::size_t narrow(const Wide* from, std::size_t fromParts, std::size_t count, std::byte* to,
                   std::size_t toParts) {
  for (std::size_t i = 0; i < count; ++i, from += fromParts, to += toParts * sizeof(T)) {
    const Wide imaginary = fromParts == 2 ? from[1] : 0;
    if (!canHold<T>(from[0]) || (toParts == 2 ? !canHold<T>(imaginary) : imaginary != 0)) return i;
    const T parts[] = {static_cast<T>(from[0]), static_cast<T>(imaginary)};
    std::memcpy(to, &parts[0], sizeof(T));
    if (toParts == 2) std::memcpy(to + sizeof(T), &parts[1], sizeof(T));
  }
  return count;
}

template <class Wide>
std::string textOf(const Wide* parts, std::size_t count) {
  std::array<char, 2 * PartOperations::kLongestText + 2> text{};
  char* end = std::to_chars(text.begin(), text.end(), parts[0]).ptr;
  if (count == 1) return {text.data(), end};
  if (!std::signbit(parts[1])) *end++ = '+';
  return std::string(text.data(), std::to_chars(end, text.end(), parts[1]).ptr) + 'i';
}

template <class Wide>
void readThrough(InputFile& file, const NpyHeader& header, NumberType type, std::byte* to,
                 std::size_t first, std::size_t total) {
  const NumberType stored = header.type;
  const std::size_t most = std::min(total, kBlockElements);
  std::vector<std::byte> bytes(most * stored.size());
  std::vector<Wide> wide(most * stored.parts);
  for (std::size_t done = 0; done < total; done += most) {
    const std::size_t count = std::min(most, total - done);
    readParts(file, header, bytes.data(), count * stored.parts);
    widen(stored, bytes.data(), count * stored.parts, wide.data());
    const std::size_t good = withPartType(type, [&]<class T>(T) {
      return narrow<T>(wide.data(), stored.parts, count, to + done * type.size(), type.parts);
    });
    if (good == count) continue;
    file.failAtByte(file.position() - (count - good) * stored.size(),
                    concat("element ", first + done + good, " is ",
                           textOf(&wide[good * stored.parts], stored.parts), ", which ",
                           nameOf(type), " cannot hold. The file's type is ", nameOf(stored)));
  }
}

}  // namespace

void readNpyElements(InputFile& file, const NpyHeader& header, NumberType type, std::byte* to,
                     std::size_t first, std::size_t count) {
  using Kind = NumberType::Kind;
  file.skip(first * header.type.size());
  const auto read = header.type.kind == Kind::Real     ? readThrough<double>
                    : header.type.kind == Kind::Signed ? readThrough<std::int64_t>
                                                       : readThrough<std::uint64_t>;
  if (header.type == type) {
    readParts(file, header, to, count * type.parts);
  } else {
    read(file, header, type, to, first, count);
  }
  // A gzip file shows its length and its checksum only at its end.
  file.skip((header.count - first - count) * header.type.size());
  if (!file.readUpTo(1).empty()) {
    file.failAtByte(file.position() - 1,
                    "more follows than the header claims. Save one array in a file");
  }
}

}  // namespace skepu::detail
