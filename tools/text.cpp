#include "text.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace tool {
namespace {

constexpr std::string_view kReplacement = "\uFFFD";

template <class... Format>
std::string formatted(double value, Format... format) {
  std::array<char, 400> text{};  // The largest double has 309 digits.
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, format...).ptr};
}

bool isContinuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

/// The length of the character that `text` starts with, or 0 if it is not valid.
std::size_t characterLength(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) return 1;
  if (first < 0xC0 || first > 0xF4) return 0;
  const std::size_t length = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  if (text.size() < length) return 0;

  char32_t code = first & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!isContinuation(byte)) return 0;
    code = code << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  const char32_t least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  const bool isSurrogate = code >= 0xD800 && code <= 0xDFFF;
  const bool isForbiddenInXml = code == 0xFFFE || code == 0xFFFF;
  return code < least || code > 0x10FFFF || isSurrogate || isForbiddenInXml ? 0 : length;
}

}  // namespace

std::string fixed(double value, int decimals) {
  return formatted(value, std::chars_format::fixed, decimals);
}

std::string significant(double value, int digits) {
  return formatted(value, std::chars_format::general, digits);
}

std::string exact(double value) { return formatted(value); }

std::string grouped(std::size_t value) {
  std::string text = std::to_string(value);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string duration(double seconds) {
  constexpr std::array kUnits = {" s", " ms", " µs", " ns"};
  std::size_t unit = 0;
  double value = seconds;
  for (; value < 0.9995 && unit + 1 < kUnits.size(); ++unit) value *= 1000;
  return fixed(value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0) + kUnits.at(unit);
}

std::string gibibytes(std::size_t bytes) {
  return significant(static_cast<double>(bytes) / (1 << 30), 4) + " GiB";
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != &parts.front()) text += separator;
    text += part;
  }
  return text;
}

std::string validUtf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const std::size_t length = characterLength(text);
    valid += length == 0 ? kReplacement : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return valid;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : validUtf8(text)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0xA0 && shown.ends_with('\xC2')) {  // The controls from U+0080 to U+009F.
      shown.back() = ' ';
    } else {
      shown += byte < 0x20 || byte == 0x7F ? ' ' : c;
    }
  }
  return shown;
}

std::string inQuotes(std::string_view text) { return '"' + printable(text) + '"'; }

std::string escapedForMarkup(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      escaped += c;
    } else {
      escaped.append("&#").append(std::to_string(int{c})).append(";");
    }
  }
  return escaped;
}

std::size_t characters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, isContinuation));
}

}  // namespace tool
