// Checks a format and its arguments at compile time, against what a GPU's printf can do.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/annotations.hpp"

namespace skepu::detail::format {

/// The limit of a GPU's printf, which drops any further arguments.
inline constexpr int kMaxArguments = 32;

/// A format as a template argument. It has no constructor, because nvcc may hand its value to the
/// host compiler as a braced list.
template <std::size_t Size>
struct Literal {
  char text[Size];
  bool isLiteral;
};

/// Null stands for a format that is no literal, and so cannot be read.
template <std::size_t Size>
SKEPU_FUNCTION constexpr Literal<Size> literal(const char* text) {
  Literal<Size> format{{}, text != nullptr};
  for (std::size_t i = 0; format.isLiteral && i < Size; ++i) format.text[i] = text[i];
  return format;
}

/// Whether this source text is a plain or a raw string literal.
template <std::size_t Size>
SKEPU_FUNCTION constexpr bool spellsLiteral(const char (&source)[Size]) {
  return Size > 2 && source[source[0] == 'R' ? 1 : 0] == '"' && source[Size - 2] == '"';
}

/// Takes any type, so that a `std::string` for the format gets our error alone.
template <class Text>
SKEPU_FUNCTION constexpr const char* charactersOf([[maybe_unused]] const Text& text) {
  if constexpr (std::is_same_v<std::remove_extent_t<Text>, char> && std::is_array_v<Text>) {
    return text;
  } else {
    return nullptr;
  }
}

/// What can be wrong with a call. `Report` has the message for each.
enum class Mistake {
  None,
  // In the format alone.
  NotALiteral,
  Unfinished,
  UnknownSpecifier,
  DecoratedPercent,
  CountSpecifier,
  CapitalF,
  WideCharacters,
  Positional,
  GroupingFlag,
  MisplacedSign,
  MisplacedHash,
  MisplacedZero,
  MisplacedPrecision,
  StarPrecision,
  HugeField,
  SizeHH,
  SizeZ,
  SizeJOrT,
  SizeCapitalL,
  MisplacedSize,
  // In the count.
  OverTheLimit,
  TooFewArguments,
  TooManyArguments,
  // In an argument.
  PointerForNumber,
  IntegerTooWide,
  IntegerTooNarrow,
  FloatForInteger,
  IntegerForFloat,
  NotAWidth,
  NotAString,
  NotAPointer,
  LongDouble,
  Int128,
  ScopedEnum,
  NotPrintable,
};

/// What a specifier, or its `*`, takes.
enum Takes : char { Nothing, Int, Long, LongLong, Double, String, Pointer, Width };

/// A format, read up to its first mistake.
struct Parsed {
  Mistake mistake = Mistake::None;
  int count = 0;
  Takes takes[kMaxArguments] = {};
};

constexpr bool isOneOf(char c, const char* set) {
  while (*set != '\0' && *set != c) ++set;
  return *set != '\0';
}

/// The parts of `%[flags][width][.precision][size]letter`.
struct Specifier {
  bool hasSign = false, hasHash = false, hasZero = false, hasGrouping = false;
  bool hasStarWidth = false, hasPrecision = false, hasStarPrecision = false;
  bool isPositional = false, isHuge = false;
  char size = '\0';
  bool sizeIsDoubled = false;
  char letter = '\0';

  /// Reads from just after the `%`, and leaves `at` on the letter.
  constexpr explicit Specifier(const char*& at) {
    const auto skip = [&at](char c) { return *at == c && (++at, true); };
    const auto skipNumber = [&] {
      const char* start = at;
      while (*at >= '0' && *at <= '9') ++at;
      isHuge |= at - start > 9;
      isPositional |= skip('$');
    };
    for (; isOneOf(*at, "-+ #0'"); ++at) {
      hasSign |= *at == '+' || *at == ' ';
      hasHash |= *at == '#';
      hasZero |= *at == '0';
      hasGrouping |= *at == '\'';
    }
    hasStarWidth = skip('*');
    if (!hasStarWidth) skipNumber();
    hasPrecision = skip('.');
    hasStarPrecision = hasPrecision && skip('*');
    if (hasPrecision) skipNumber();
    if (isOneOf(*at, "hlzjtL")) size = *at++;
    sizeIsDoubled = isOneOf(size, "hl") && skip(size);
    letter = *at;
  }

  constexpr bool isInteger() const { return isOneOf(letter, "diouxX"); }
  constexpr bool isFloat() const { return isOneOf(letter, "eEfgGaA"); }

  constexpr Takes takes() const {
    if (isFloat()) return Double;
    if (letter == 's') return String;
    if (letter == 'p') return Pointer;
    if (size != 'l') return Int;
    return sizeIsDoubled ? LongLong : Long;
  }

  constexpr Mistake mistake() const {
    if (isPositional) return Mistake::Positional;
    if (const Mistake found = mistakeInLetter(); found != Mistake::None) return found;
    if (const Mistake found = mistakeInSize(); found != Mistake::None) return found;
    return mistakeInField();
  }

 private:
  constexpr Mistake mistakeInLetter() const {
    if (letter == '\0') return Mistake::Unfinished;
    if (letter == '%') return Mistake::DecoratedPercent;
    if (letter == 'n') return Mistake::CountSpecifier;
    if (letter == 'F') return Mistake::CapitalF;
    if (isOneOf(letter, "CS") || (size == 'l' && isOneOf(letter, "cs"))) {
      return Mistake::WideCharacters;
    }
    const bool isKnown = isInteger() || isFloat() || isOneOf(letter, "csp");
    return isKnown ? Mistake::None : Mistake::UnknownSpecifier;
  }

  constexpr Mistake mistakeInSize() const {
    if (size == 'L') return Mistake::SizeCapitalL;
    if (size == '\0' || (isFloat() && size == 'l' && !sizeIsDoubled)) return Mistake::None;
    if (!isInteger()) return Mistake::MisplacedSize;
    if (size == 'h' && sizeIsDoubled) return Mistake::SizeHH;
    if (size == 'z') return Mistake::SizeZ;
    return isOneOf(size, "jt") ? Mistake::SizeJOrT : Mistake::None;
  }

  constexpr Mistake mistakeInField() const {
    if (hasGrouping) return Mistake::GroupingFlag;
    if (hasSign && !isFloat() && !isOneOf(letter, "di")) return Mistake::MisplacedSign;
    if (hasHash && !isFloat() && !isOneOf(letter, "oxX")) return Mistake::MisplacedHash;
    if (hasZero && !isFloat() && !isInteger()) return Mistake::MisplacedZero;
    if (hasPrecision && isOneOf(letter, "cp")) return Mistake::MisplacedPrecision;
    if (hasStarPrecision) return Mistake::StarPrecision;
    return isHuge ? Mistake::HugeField : Mistake::None;
  }
};

constexpr Parsed parse(const char* at) {
  Parsed parsed;
  for (; *at != '\0'; ++at) {
    if (*at != '%' || *++at == '%') continue;
    const Specifier specifier(at);
    parsed.mistake = specifier.mistake();
    if (parsed.mistake != Mistake::None) break;
    if (parsed.count + (specifier.hasStarWidth ? 2 : 1) > kMaxArguments) {
      return {Mistake::OverTheLimit, kMaxArguments};
    }
    if (specifier.hasStarWidth) parsed.takes[parsed.count++] = Width;
    parsed.takes[parsed.count++] = specifier.takes();
  }
  return parsed;
}

template <class T>
constexpr bool isText() {
  using Target = std::remove_cv_t<std::remove_pointer_t<T>>;
  return std::is_pointer_v<T> &&
         (std::is_same_v<Target, char> || std::is_same_v<Target, signed char> ||
          std::is_same_v<Target, unsigned char>);
}

/// Only an integer's size matters, since that decides where the next argument is read.
constexpr Mistake mistakeInInteger(std::size_t size, Takes takes) {
  if (size > sizeof(long long)) return Mistake::Int128;
  if (takes == Double) return Mistake::IntegerForFloat;
  const std::size_t wanted = takes == LongLong ? sizeof(long long)
                             : takes == Long   ? sizeof(long)
                                               : sizeof(int);
  if (size == wanted) return Mistake::None;
  return size > wanted ? Mistake::IntegerTooWide : Mistake::IntegerTooNarrow;
}

template <class T>
constexpr Mistake mistakeInNumber(Takes takes) {
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    return Mistake::PointerForNumber;
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return takes == Double ? Mistake::None : Mistake::FloatForInteger;
  } else if constexpr (std::is_same_v<T, long double>) {
    return Mistake::LongDouble;
  } else if constexpr (std::is_enum_v<T> && !std::is_convertible_v<T, int>) {
    return Mistake::ScopedEnum;
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T> ||
                       std::is_same_v<T, __int128_t> || std::is_same_v<T, __uint128_t>) {
    return mistakeInInteger(sizeof(+T{}), takes);
  } else {
    return Mistake::NotPrintable;
  }
}

template <class T>
constexpr Mistake mistakeInArgument(Takes takes) {
  if (takes == String) return isText<T>() ? Mistake::None : Mistake::NotAString;
  if (takes == Pointer) {
    // Some versions of nvcc let a pointer to a function convert.
    const bool fits = std::is_scalar_v<T> && std::is_convertible_v<T, const volatile void*> &&
                      !std::is_function_v<std::remove_pointer_t<T>>;
    return fits ? Mistake::None : Mistake::NotAPointer;
  }
  const Mistake found = mistakeInNumber<T>(takes);
  return takes == Width && found != Mistake::None ? Mistake::NotAWidth : found;
}

/// The first mistake in a call, and the argument that it concerns.
struct Verdict {
  Mistake mistake = Mistake::None;
  int argument = 0;  ///< From 1, after the format.
};

/// The first mistake, for arguments of these decayed types.
template <class... Args, std::size_t Size>
constexpr Verdict check(const Literal<Size>& format) {
  constexpr int kGiven = sizeof...(Args);
  if (!format.isLiteral) return {Mistake::NotALiteral, 0};
  const Parsed parsed = parse(format.text);
  if (parsed.mistake != Mistake::None) return {parsed.mistake, parsed.count + 1};
  if (kGiven > kMaxArguments) return {Mistake::OverTheLimit, kMaxArguments + 1};
  if (kGiven < parsed.count) return {Mistake::TooFewArguments, kGiven + 1};
  if (kGiven > parsed.count) return {Mistake::TooManyArguments, parsed.count + 1};
  Verdict verdict;
  const bool allFit =
      (((verdict.mistake = mistakeInArgument<Args>(parsed.takes[verdict.argument++])) ==
        Mistake::None) &&
       ...);
  return allFit ? Verdict{} : verdict;
}

/// A variable, because device code may not call `check` even for a constant.
template <Literal Format, class... Args>
inline constexpr Verdict kVerdict = check<Args...>(Format);

/// Fails a `static_assert` with the message for `Found`, and the compiler shows `Argument` beside
/// it. A compiler reports each instantiation only once, so `Line` makes a repeated mistake a second
/// error.
template <Mistake Found, int Argument, int Line>
struct Report {
#define SKEPU_DETAIL_REFUSE(name, fix) static_assert(Found != Mistake::name, "SKEPU_PRINTF: " fix)
  SKEPU_DETAIL_REFUSE(NotALiteral,
                      "the format must be a string literal. Print other text with %s.");
  SKEPU_DETAIL_REFUSE(
      Unfinished, "the format ends inside a specifier. Finish it, or write %% for a percent sign.");
  SKEPU_DETAIL_REFUSE(UnknownSpecifier,
                      "unknown specifier. Write %[flags][width][.precision][size] and one of "
                      "cdiouxXpeEfgGaAs, or %% for a percent sign.");
  SKEPU_DETAIL_REFUSE(DecoratedPercent,
                      "a percent sign takes no flag, width, precision or size. Write %% alone.");
  SKEPU_DETAIL_REFUSE(CountSpecifier, "a GPU has no %n. Remove it.");
  SKEPU_DETAIL_REFUSE(CapitalF, "a GPU has no %F. Use %f.");
  SKEPU_DETAIL_REFUSE(WideCharacters,
                      "a GPU cannot print wide characters. Use %c or %s, with char.");
  SKEPU_DETAIL_REFUSE(
      Positional,
      "a GPU has no numbered arguments, as in %1$d. Pass them in the order of the specifiers.");
  SKEPU_DETAIL_REFUSE(GroupingFlag, "a GPU has no apostrophe flag to group digits. Remove it.");
  SKEPU_DETAIL_REFUSE(MisplacedSign,
                      "the flags + and space are for %d, %i and floating point. Remove the flag, "
                      "or write %% for a percent sign.");
  SKEPU_DETAIL_REFUSE(MisplacedHash, "the flag # is for %o, %x, %X and floating point. Remove it.");
  SKEPU_DETAIL_REFUSE(MisplacedZero, "the flag 0 is for numbers, not %c, %s or %p. Remove it.");
  SKEPU_DETAIL_REFUSE(MisplacedPrecision, "%c and %p take no precision. Remove it.");
  SKEPU_DETAIL_REFUSE(
      StarPrecision,
      "a GPU has * for the width only. Write the precision in the format, as in %.3f.");
  SKEPU_DETAIL_REFUSE(HugeField, "a width or precision has more than 9 digits. Use a smaller one.");
  SKEPU_DETAIL_REFUSE(SizeHH, "a GPU has no size hh. Use %d, %u or %x for a number of one byte.");
  SKEPU_DETAIL_REFUSE(SizeZ, "a GPU has no size z. Use %lu for a size_t.");
  SKEPU_DETAIL_REFUSE(
      SizeJOrT,
      "a GPU has no size j or t. Use %ld for an intmax_t or a ptrdiff_t, and %lu for a uintmax_t.");
  SKEPU_DETAIL_REFUSE(SizeCapitalL,
                      "a GPU has no size L. Use %f with a double, or %lld with a long long.");
  SKEPU_DETAIL_REFUSE(
      MisplacedSize,
      "the sizes h, l and ll are for integers, but for l as in %lf. Remove the size.");
  SKEPU_DETAIL_REFUSE(
      OverTheLimit,
      "a GPU prints at most 32 arguments, and a * counts as one. Split the call in two.");
  SKEPU_DETAIL_REFUSE(
      TooFewArguments,
      "too few arguments. Pass one for each specifier and each *, or write %% for a percent sign.");
  SKEPU_DETAIL_REFUSE(TooManyArguments, "too many arguments. Give each a specifier, or remove it.");
  SKEPU_DETAIL_REFUSE(
      PointerForNumber,
      "a pointer or an array is passed for a number. Use %p, or dereference it; for text use %s.");
  SKEPU_DETAIL_REFUSE(IntegerTooWide,
                      "the integer is wider than its specifier. Use %ld for a long, %lu for a "
                      "size_t and %lld for a long long, or cast it to int.");
  SKEPU_DETAIL_REFUSE(
      IntegerTooNarrow,
      "the integer is narrower than its specifier. Remove the l or ll, or cast it to long.");
  SKEPU_DETAIL_REFUSE(
      FloatForInteger,
      "a floating-point number is passed for an integer. Use %f, %e or %g, or cast it.");
  SKEPU_DETAIL_REFUSE(
      IntegerForFloat,
      "an integer is passed for a floating-point number. Use %d, or cast it to double.");
  SKEPU_DETAIL_REFUSE(NotAWidth,
                      "a * takes an int, before the value. Pass the width there, cast to int.");
  SKEPU_DETAIL_REFUSE(NotAString,
                      "%s takes a pointer to char, and not nullptr. Use %c for a character, %p for "
                      "another pointer, or c_str() for a std::string.");
  SKEPU_DETAIL_REFUSE(NotAPointer,
                      "%p takes a pointer to data. Pass an address, or cast it to void*.");
  SKEPU_DETAIL_REFUSE(LongDouble, "a GPU has no long double. Cast it to double.");
  SKEPU_DETAIL_REFUSE(
      Int128,
      "no specifier takes a 128-bit integer. Print each half as an unsigned long, with %016lx.");
  SKEPU_DETAIL_REFUSE(ScopedEnum, "a scoped enum is not a number. Cast it to int, and use %d.");
  SKEPU_DETAIL_REFUSE(NotPrintable,
                      "no specifier takes this type. Print its members one by one, or cast it to a "
                      "number; for a std::string use %s and c_str().");
#undef SKEPU_DETAIL_REFUSE

  static constexpr bool kIsRight = Found == Mistake::None;
};

}  // namespace skepu::detail::format
