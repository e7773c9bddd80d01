// Assertions for EXPECT_TRUE, and a way to read the log.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "skepu/core/function_ref.hpp"
#include "skepu/runtime/log.hpp"

namespace support {

/// Compares bytes, so it tells -0 from 0 and one NaN from another. T must have no padding.
template <class T>
testing::AssertionResult sameBits(const T& actual, const T& expected) {
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bytes are what is promised.
  if (std::memcmp(&actual, &expected, sizeof(T)) == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << testing::PrintToString(actual) << " differs in its bits from "
         << testing::PrintToString(expected);
}

template <class T>
testing::AssertionResult sameElements(std::span<const T> actual, std::span<const T> expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  }
  if (actual.empty() || std::memcmp(actual.data(), expected.data(), actual.size_bytes()) == 0) {
    return testing::AssertionSuccess();
  }
  std::size_t i = 0;
  while (sameBits(actual[i], expected[i])) ++i;
  return sameBits(actual[i], expected[i]) << " at element " << i << " of " << actual.size();
}

/// Whether a container has exactly these elements, bit for bit.
template <class Container>
testing::AssertionResult holds(const Container& container,
                               const std::vector<typename Container::value_type>& expected) {
  return sameElements<typename Container::value_type>(container.read(), expected);
}

using Parts = std::initializer_list<std::string_view>;

testing::AssertionResult mentions(std::string_view text, Parts parts);

/// Whether `action` throws an `Exception` whose message has all the `parts`.
template <class Exception>
testing::AssertionResult throws(skepu::detail::FunctionRef<void()> action, Parts parts) {
  try {
    action();
  } catch (const Exception& error) {
    return mentions(error.what(), parts);
  } catch (const std::exception& error) {
    return testing::AssertionFailure() << "threw another type: " << error.what();
  }
  return testing::AssertionFailure() << "threw nothing";
}

/// `(expression, Used())` makes the compiler compute a value, if there is one. It may otherwise
/// leave out a read such as `v(i)`.
struct Used {
  template <class T>
  friend void operator,(const T& value, Used) {
    asm volatile("" : : "r"(std::addressof(value)) : "memory");
  }
};

#define EXPECT_ERROR(Exception, statement, ...)                                             \
  EXPECT_TRUE(::support::throws<Exception>([&] { (void)((statement), ::support::Used()); }, \
                                           {__VA_ARGS__}))

/// Collects the log while it lives.
class LogCapture {
 public:
  struct Entry {
    skepu::LogLevel level;
    std::string text;
  };

  LogCapture();
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;
  ~LogCapture();

  const std::vector<Entry>& entries() const { return entries_; }
  /// Whether there is exactly one message, and it is as described.
  testing::AssertionResult hasOnly(skepu::LogLevel level, Parts parts) const;

 private:
  std::vector<Entry> entries_;
  skepu::LogSink previous_;
};

}  // namespace support
