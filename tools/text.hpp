// Numbers and labels as text. Nothing here depends on the locale.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tool {

std::string fixed(double value, int decimals);
std::string significant(double value, int digits);
/// The shortest text that reads back as `value`.
std::string exact(double value);
/// As "1,363,149".
std::string grouped(std::size_t value);
/// Three digits and a unit, as "52.1 ns".
std::string duration(double seconds);
std::string gibibytes(std::size_t bytes);

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// With U+FFFD in place of every byte that is no part of a UTF-8 character.
std::string validUtf8(std::string_view text);
/// Valid UTF-8 with spaces in place of control characters, which terminals obey and XML forbids.
std::string printable(std::string_view text);
/// Printable and in quotation marks, for messages.
std::string inQuotes(std::string_view text);
/// Printable, and safe as the text or attribute of an HTML or SVG element.
std::string escapedForMarkup(std::string_view text);

/// The number of characters in valid UTF-8.
std::size_t characters(std::string_view text);

}  // namespace tool
