// The log, and the macros through which a program can use it.
#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <string_view>

#include "skepu/runtime/error.hpp"

namespace skepu {

enum class LogLevel { Debug, Info, Warning, Error };

using LogSink = std::function<void(LogLevel, std::string_view)>;

/// Sends the log to `sink`, and returns the previous sink. The default, which an empty `sink`
/// restores, writes to `stderr`. A sink is called from any thread, one message at a time; what it
/// throws is dropped.
LogSink setLogSink(LogSink sink);

namespace detail {

void log(LogLevel level, std::string_view text) noexcept;

/// A string stream that keeps <sstream> out of the headers.
class Message {
 public:
  Message();
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;
  ~Message();

  std::ostream& stream() { return *stream_; }
  std::string text() const;

 private:
  std::ostream* stream_;
};

[[noreturn]] void failAssertion(const char* condition, const char* file, int line);

}  // namespace detail
}  // namespace skepu

// The first two are blocks because SkePU programs write them both with and without a semicolon.

/// Throws a `skepu::Error` with the text `a << b << ...`.
#define SKEPU_ERROR(...)                       \
  {                                            \
    ::skepu::detail::Message skepuMessage;     \
    skepuMessage.stream() << __VA_ARGS__;      \
    throw ::skepu::Error(skepuMessage.text()); \
  }

/// Logs a warning with the text `a << b << ...`.
#define SKEPU_WARNING(...)                                                 \
  {                                                                        \
    ::skepu::detail::Message skepuMessage;                                 \
    skepuMessage.stream() << __VA_ARGS__;                                  \
    ::skepu::detail::log(::skepu::LogLevel::Warning, skepuMessage.text()); \
  }

/// Throws a `skepu::Error` unless the condition holds, in every build type. Host only.
#define SKEPU_ASSERT(...) \
  ((__VA_ARGS__) ? void() : ::skepu::detail::failAssertion(#__VA_ARGS__, __FILE__, __LINE__))
