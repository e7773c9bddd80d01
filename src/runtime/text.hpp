// Building the text of messages.
#pragma once

#include <cstddef>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>

namespace skepu::detail {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// A user's text in quotes, with control characters escaped so that it cannot forge a line.
std::string quote(std::string_view text);

/// As in "1 element" and "3 elements".
std::string counted(std::size_t count, std::string_view noun);

/// As in "512 bytes" and "1.5 GiB".
std::string byteSize(std::size_t bytes);

/// In a handler: what was thrown, quoted.
std::string describeCurrentException();

/// Without the spaces round it.
std::string_view trimmed(std::string_view text);

/// Trimmed and in lower case.
std::string normalised(std::string_view text);

}  // namespace skepu::detail
