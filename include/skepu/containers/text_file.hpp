// The text files of `save` and `load`: every element followed by a delimiter.
#pragma once

#include <cfloat>
#include <cstddef>
#include <istream>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "skepu/containers/printed.hpp"
#include "skepu/core/function_ref.hpp"
#include "skepu/memory/buffer.hpp"
#include "skepu/runtime/files.hpp"

namespace skepu::detail {

/// With the fewest digits, from six up, that read back as the same value.
void writeNumber(std::ostream& os, float value);
void writeNumber(std::ostream& os, double value);
void writeNumber(std::ostream& os, long double value);

/// Throws IoError if the numbers that `delimiter` separates could not be told apart.
void checkDelimiter(const std::string& path, const std::string& delimiter);

/// Calls `take` on each value's text, at most `limit` times unless that is 0. Throws IoError, with
/// the line, if `take` returns false, if a cell is empty, or if the lines are rows of another
/// length than `cols`, which is 0 for a vector.
void readNumbers(const std::string& path, std::size_t cols, std::size_t limit,
                 FunctionRef<bool(std::string_view)> take);

/// The same for a type with its own `operator>>`: `take` reads one value from the stream.
void readObjects(const std::string& path, std::size_t cols, std::size_t limit,
                 FunctionRef<void(std::istream&)> take);

/// False unless all of `text` is one number that fits `value`.
bool parseNumber(std::string_view text, float& value);
bool parseNumber(std::string_view text, double& value);
bool parseNumber(std::string_view text, long double& value);
bool parseNumber(std::string_view text, long long& value);
bool parseNumber(std::string_view text, unsigned long long& value);

/// Throws IoError unless `found` values make `rows` rows of `cols`; any number of rows for 0.
void checkValueCount(const std::string& path, std::size_t found, std::size_t rows,
                     std::size_t cols);

/// The precision with which the reals in a struct, or in a `std::complex`, read back exactly.
template <class T>
constexpr int exactDigits() {
  if constexpr (requires { requires std::is_same_v<typename T::value_type, float>; }) {
    return FLT_DECIMAL_DIG;
  } else if constexpr (requires { requires std::is_same_v<typename T::value_type, long double>; }) {
    return LDBL_DECIMAL_DIG;
  } else {
    return DBL_DECIMAL_DIG;
  }
}

template <class T>
void writeElement(std::ostream& os, const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    writeNumber(os, value);
  } else if constexpr (std::is_integral_v<T>) {
    os << +value;  // A number, not a character that might pass for a delimiter.
  } else {
    printElement(os, value);
  }
}

template <class T>
void saveText(const std::string& path, const Buffer& elements, const std::string& delimiter) {
  if (std::is_arithmetic_v<T> && elements.size() > 1) checkDelimiter(path, delimiter);
  elements.readOnFirstRank("the saving of a text file", [&](const void* values) {
    writeFile(path, [&](std::ostream& os) {
      os.precision(exactDigits<T>());
      for (std::size_t i = 0; i < elements.size(); ++i) {
        writeElement(os, static_cast<const T*>(values)[i]);
        os << delimiter;
      }
    });
  });
}

template <class T>
std::vector<T> loadText(const std::string& path, std::size_t cols, std::size_t limit) {
  std::vector<T> values;
  if constexpr (std::is_arithmetic_v<T>) {
    using Integer = std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>;
    readNumbers(path, cols, limit, [&](std::string_view text) {
      std::conditional_t<std::is_integral_v<T>, Integer, T> wide{};
      if (!parseNumber(text, wide)) return false;
      const auto value = static_cast<T>(wide);
      values.push_back(value);
      return std::is_floating_point_v<T> || static_cast<decltype(wide)>(value) == wide;
    });
  } else {
    readObjects(path, cols, limit, [&](std::istream& is) { is >> values.emplace_back(); });
  }
  return values;
}

}  // namespace skepu::detail
