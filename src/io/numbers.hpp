// Numbers as text, in no locale, and the little arithmetic that reading a matrix needs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include "skepu/containers/number_type.hpp"

namespace skepu::detail {

// Each reads the number that starts at `first`, and gives its end. It gives null if there is none,
// or none that `value` can hold: a real may be rounded, and an integer may not. A leading plus and
// Fortran's D exponent are understood, and an integer may be spelled as a real.
const char* scanNumber(const char* first, const char* last, float& value);
const char* scanNumber(const char* first, const char* last, double& value);
const char* scanNumber(const char* first, const char* last, long double& value);
const char* scanNumber(const char* first, const char* last, long long& value);
const char* scanNumber(const char* first, const char* last, unsigned long long& value);

/// The start of a user's word, quoted for a message.
std::string quoteWord(std::string_view word);

/// NumPy's name, as in "int32" and "complex128".
std::string nameOf(NumberType type);

/// Calls `f` with a zero of the C++ type of `type`'s parts.
template <class F>
auto withPartType(NumberType type, const F& f) {
  using Kind = NumberType::Kind;
  if (type.kind == Kind::Bool) return f(false);
  if (type.kind == Kind::Real) return type.partSize == 4 ? f(0.f) : f(0.);
  const bool isSigned = type.kind == Kind::Signed;
  if (type.partSize == 1) return isSigned ? f(std::int8_t{}) : f(std::uint8_t{});
  if (type.partSize == 2) return isSigned ? f(std::int16_t{}) : f(std::uint16_t{});
  if (type.partSize == 4) return isSigned ? f(std::int32_t{}) : f(std::uint32_t{});
  return isSigned ? f(std::int64_t{}) : f(std::uint64_t{});
}

/// The operations on a real number, or on one part of a complex one, behind untyped pointers.
struct PartOperations {
  static constexpr std::size_t kLongestText = 24;  // -2.2250738585072014e-308

  const char* (*scan)(const char* first, const char* last, std::byte* value);
  /// The shortest text that reads back as the same value. Gives its end.
  char* (*print)(char* to, const std::byte* value);
  bool (*isZero)(const std::byte* value);
  /// These two give false if the type cannot hold the result.
  bool (*add)(std::byte* sum, const std::byte* term);
  bool (*negate)(std::byte* value);
};

PartOperations operationsOn(NumberType type);

inline bool isZeroElement(NumberType type, const PartOperations& part, const std::byte* value) {
  return part.isZero(value) && (type.parts == 1 || part.isZero(value + type.partSize));
}

}  // namespace skepu::detail
