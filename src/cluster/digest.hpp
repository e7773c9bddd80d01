// A hash with which ranks check that they are making the same call.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace skepu::detail {

/// A 64-bit hash of a sequence of integers and strings. Ranks compare it in a status exchange.
class Digest {
 public:
  template <class... Values>
  Digest& add(const Values&... values) {
    (addOne(values), ...);
    return *this;
  }

  std::uint64_t value() const { return value_; }

 private:
  template <class Value>
  void addOne(const Value& value) {
    if constexpr (std::is_convertible_v<Value, std::string_view>) {
      for (const char c : std::string_view(value)) addOne(static_cast<unsigned char>(c));
    } else {
      value_ = std::rotl((value_ ^ static_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15, 29);
    }
  }

  std::uint64_t value_ = 1;
};

}  // namespace skepu::detail
