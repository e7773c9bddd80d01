#include "skepu/runtime/log.hpp"

#include <array>
#include <cstdio>
#include <mutex>
#include <sstream>
#include <utility>

#include "runtime/immortal.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"

namespace skepu {
namespace {

void writeToStderr(LogLevel level, std::string_view text) {
  constexpr std::array kNames = {"debug", "info", "warning", "error"};
  std::array<char, 32> rank{};
  if (detail::rankInfo().ranks > 1) {
    std::snprintf(rank.data(), rank.size(), " on rank %zu", detail::rankInfo().rank);
  }
  std::fprintf(stderr, "skepu %s%s: %.*s\n", kNames.at(static_cast<std::size_t>(level)),
               rank.data(), static_cast<int>(text.size()), text.data());
}

/// The process's log sink, and the lock that serialises calls of it.
struct Log {
  std::recursive_mutex mutex;  // A sink may itself log, or replace the sink.
  LogSink sink = writeToStderr;
};

Log& theLog() {
  static const detail::Immortal<Log> instance;
  return *instance;
}

}  // namespace

LogSink setLogSink(LogSink sink) {
  if (!sink) sink = writeToStderr;
  const std::lock_guard lock(theLog().mutex);
  return std::exchange(theLog().sink, std::move(sink));
}

namespace detail {

void log(LogLevel level, std::string_view text) noexcept {
  try {
    const std::lock_guard lock(theLog().mutex);
    const LogSink sink = theLog().sink;
    sink(level, text);
  } catch (...) {
    // Destructors log too, so a sink that fails must not end the program or lose the message.
    writeToStderr(level, text);
  }
}

Message::Message() : stream_(new std::ostringstream) {}

Message::~Message() { delete stream_; }

std::string Message::text() const { return static_cast<std::ostringstream*>(stream_)->str(); }

void failAssertion(const char* condition, const char* file, int line) {
  throw Error(concat("SKEPU_ASSERT(", condition, ") failed at ", file, ':', line));
}

}  // namespace detail
}  // namespace skepu
