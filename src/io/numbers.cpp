#include "io/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <system_error>

#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

const char* pastPlus(const char* first, const char* last) {
  return last - first > 1 && first[0] == '+' && first[1] != '-' ? first + 1 : first;
}

bool isOneOf(const char* at, const char* last, char a, char b) {
  return at != last && (*at == a || *at == b);
}

template <class T>
std::from_chars_result realFromChars(const char* first, const char* last, T& value) {
  return std::from_chars(first, last, value);
}

/// For this type libstdc++ may read on to a zero byte, beyond `last`. So it gets a copy of the
/// word.
std::from_chars_result realFromChars(const char* first, const char* last, long double& value) {
  const auto endsWord = [](char c) { return c <= ' ' || c == ',' || c == ';' || c == '|'; };
  const std::string word(first, std::find_if(first, last, endsWord));
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return {first + (end - word.data()), error};
}

/// Ordinary notation only. A value too small for T rounds towards zero, if `long double` holds it.
template <class T>
const char* scanPlainReal(const char* first, const char* last, T& value) {
  const auto [end, error] = realFromChars(first, last, value);
  if (error == std::errc()) return end;
  long double wide = 0;
  if (realFromChars(first, last, wide).ec != std::errc() || std::fabs(wide) >= 1) return nullptr;
  value = static_cast<T>(wide);
  return end;
}

/// With an `e` in place of the letter at `mark`.
template <class T>
const char* scanFortranReal(const char* first, const char* mark, const char* last, T& value) {
  const char* end = mark + 1 + (isOneOf(mark + 1, last, '+', '-') ? 1 : 0);
  while (end != last && *end >= '0' && *end <= '9') ++end;
  std::string text(first, end);
  text[static_cast<std::size_t>(mark - first)] = 'e';
  const char* textEnd = text.data() + text.size();
  return scanPlainReal(text.data(), textEnd, value) == textEnd ? end : nullptr;
}

template <class T>
const char* scanReal(const char* first, const char* last, T& value) {
  // Tables often hold short whole numbers. A float holds 7 digits exactly, so they need no
  // rounding.
  const char* at = first;
  int whole = 0;
  for (; at != last && at - first < 7 && *at >= '0' && *at <= '9'; ++at)
    whole = whole * 10 + (*at - '0');
  if (at != first && (at == last || *at <= ',' || *at == ';')) {
    value = static_cast<T>(whole);
    return at;
  }
  first = pastPlus(first, last);
  const auto [end, error] = realFromChars(first, last, value);
  if (error == std::errc::invalid_argument) return nullptr;
  if (isOneOf(end, last, 'd', 'D')) return scanFortranReal(first, end, last, value);
  return error == std::errc() ? end : scanPlainReal(first, last, value);
}

/// Reads it as a `Real`, which must hold all integers of its magnitude.
template <class Real, class T>
const char* scanWholeReal(const char* first, const char* last, T& value) {
  Real real = 0;
  const char* end = scanReal(first, last, real);
  if (end == nullptr || std::trunc(real) != real) return nullptr;
  const int bits = std::min(std::numeric_limits<Real>::digits, std::numeric_limits<T>::digits);
  if (std::fabs(real) >= std::ldexp(Real(1), bits)) return nullptr;
  if (std::is_unsigned_v<T> && real < 0) return nullptr;
  // It may be a fraction that was rounded to zero.
  const char* digitsEnd = std::find_if(first, end, [](char c) { return c > '9'; });
  if (real == 0 && std::any_of(first, digitsEnd, [](char c) { return c > '0'; })) return nullptr;
  value = static_cast<T>(real);
  return end;
}

template <class T>
const char* scanInteger(const char* first, const char* last, T& value) {
  const auto [end, error] = std::from_chars(pastPlus(first, last), last, value);
  const bool goesOn =
      isOneOf(end, last, 'e', 'E') || isOneOf(end, last, 'd', 'D') || isOneOf(end, last, '.', '.');
  if (error == std::errc() && !goesOn) return end;
  const char* wholeEnd = scanWholeReal<double>(first, last, value);
  return wholeEnd != nullptr ? wholeEnd : scanWholeReal<long double>(first, last, value);
}

/// The operations on a real number, or on one component of a complex one, that is stored as a T.
template <class T>
struct NumberPart {
  /// What `scanNumber` and `to_chars` take for a T.
  using Wide =
      std::conditional_t<std::is_floating_point_v<T>, T,
                         std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>>;

  static T get(const std::byte* from) {
    T value;
    std::memcpy(&value, from, sizeof(T));
    return value;
  }

  static void put(std::byte* to, T value) { std::memcpy(to, &value, sizeof(T)); }

  static const char* scan(const char* first, const char* last, std::byte* value) {
    Wide wide = 0;
    const char* end = scanNumber(first, last, wide);
    put(value, static_cast<T>(wide));
    return std::is_floating_point_v<T> || static_cast<T>(wide) == wide ? end : nullptr;
  }

  static char* print(char* to, const std::byte* value) {
    return std::to_chars(to, to + PartOperations::kLongestText, static_cast<Wide>(get(value))).ptr;
  }

  static bool isZero(const std::byte* value) { return get(value) == 0; }

  static bool add(std::byte* sum, const std::byte* term) {
    const T a = get(sum);
    const T b = get(term);
    if constexpr (std::is_same_v<T, bool>) {
      put(sum, a || b);
      return true;
    } else if constexpr (std::is_integral_v<T>) {
      T result = 0;
      const bool overflows = __builtin_add_overflow(a, b, &result);
      put(sum, result);
      return !overflows;
    } else {
      put(sum, a + b);
      return std::isfinite(a + b) || !std::isfinite(a) || !std::isfinite(b);
    }
  }

  static bool negate(std::byte* value) {
    const T a = get(value);
    if constexpr (std::is_unsigned_v<T>) {
      return a == 0;
    } else {
      if (std::is_integral_v<T> && a == std::numeric_limits<T>::min()) return false;
      put(value, static_cast<T>(-a));
      return true;
    }
  }
};

}  // namespace

const char* scanNumber(const char* first, const char* last, float& value) {
  return scanReal(first, last, value);
}
const char* scanNumber(const char* first, const char* last, double& value) {
  return scanReal(first, last, value);
}
const char* scanNumber(const char* first, const char* last, long double& value) {
  return scanReal(first, last, value);
}
const char* scanNumber(const char* first, const char* last, long long& value) {
  return scanInteger(first, last, value);
}
const char* scanNumber(const char* first, const char* last, unsigned long long& value) {
  return scanInteger(first, last, value);
}

std::string quoteWord(std::string_view word) {
  constexpr std::size_t kLongest = 40;
  return quote(word.substr(0, kLongest)) + (word.size() > kLongest ? "..." : "");
}

std::string nameOf(NumberType type) {
  using Kind = NumberType::Kind;
  if (type.kind == Kind::Bool) return "bool";
  const char* real = type.parts == 2 ? "complex" : "float";
  const char* integer = type.kind == Kind::Signed ? "int" : "uint";
  return concat(type.kind == Kind::Real ? real : integer, 8 * type.size());
}

PartOperations operationsOn(NumberType type) {
  return withPartType(type, []<class T>(T) {
    return PartOperations{NumberPart<T>::scan, NumberPart<T>::print, NumberPart<T>::isZero,
                          NumberPart<T>::add, NumberPart<T>::negate};
  });
}

}  // namespace skepu::detail
