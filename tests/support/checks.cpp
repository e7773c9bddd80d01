#include "support/checks.hpp"

namespace support {

testing::AssertionResult mentions(std::string_view text, Parts parts) {
  for (const std::string_view part : parts) {
    if (text.find(part) == std::string_view::npos) {
      return testing::AssertionFailure() << '"' << part << "\" is missing from: " << text;
    }
  }
  return testing::AssertionSuccess();
}

LogCapture::LogCapture()
    : previous_(skepu::setLogSink([this](skepu::LogLevel level, std::string_view text) {
        entries_.push_back({level, std::string(text)});
      })) {}

LogCapture::~LogCapture() { skepu::setLogSink(std::move(previous_)); }

testing::AssertionResult LogCapture::hasOnly(skepu::LogLevel level, Parts parts) const {
  if (entries_.size() != 1) return testing::AssertionFailure() << entries_.size() << " messages";
  if (entries_.front().level != level) {
    return testing::AssertionFailure() << "another level: " << entries_.front().text;
  }
  return mentions(entries_.front().text, parts);
}

}  // namespace support
