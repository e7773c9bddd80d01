// Printing from user functions.
#pragma once

#include <cstddef>
#include <cstdio>
#include <type_traits>

#include "skepu/core/annotations.hpp"
#include "skepu/core/printf_format.hpp"

/// `printf` for user functions, on every back end:
///
///     SKEPU_PRINTF("element %lu is %g\n", index.i, x);
///
/// The format is a string literal. One that does not fit its arguments, or that a GPU cannot print,
/// is a compile error under every compiler. An integer must have the size of its specifier, after
/// promotion; its sign is not checked. There is no result, since a GPU's differs from the host's.
///
/// A GPU's text reaches `stdout` when the host reads a result, at `skepu::wait()`, and at exit.
#define SKEPU_PRINTF(text, ...) \
  ::skepu::detail::print<SKEPU_DETAIL_LITERAL(text), __LINE__>(text __VA_OPT__(, ) __VA_ARGS__)

// A macro of its own, so that those in the format, such as PRIu64, are expanded before `#text`.
// Only a literal is evaluated, since anything else may be no constant.
#define SKEPU_DETAIL_LITERAL(text)                                                                 \
  ::skepu::detail::format::literal<sizeof(text)>(::skepu::detail::format::spellsLiteral(#text)     \
                                                     ? ::skepu::detail::format::charactersOf(text) \
                                                     : nullptr)

namespace skepu {

/// Sets the size of each GPU's buffer for printed text, in place of `SKEPU_PRINTF_BUFFER`. When the
/// buffer is full, new lines overwrite the oldest. Never starts CUDA, and changes nothing without
/// it.
///
/// Throws ShapeError for 0 or more than 2 GiB, and DeviceError if a GPU refuses, as it does once it
/// has run a kernel that can print. A GPU that is not in use yet refuses in its first call.
void setPrintfBufferSize(std::size_t bytes);

namespace detail {

/// Tells the library that kernels may print. Returns true.
bool notePrintfUse() noexcept;

/// Naming an instance anywhere in the program has it initialised before `main`.
template <int Line>
inline const bool kNotesPrintfUse = notePrintfUse();

/// An argument as `printf` reads it.
template <class T>
SKEPU_FUNCTION auto promoted(T value) {
  if constexpr (std::is_null_pointer_v<T>) {
    return static_cast<const void*>(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<double>(value);
  } else {
    return +value;
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#pragma GCC diagnostic ignored "-Wformat-security"

/// By value, because device code may read a `constexpr` variable but not refer to it.
template <format::Literal Format, int Line, class... Args>
SKEPU_FUNCTION void print([[maybe_unused]] const char* text,
                          [[maybe_unused]] Args... args) requires(std::is_scalar_v<Args>&&...) {
  constexpr format::Verdict kFound = format::kVerdict<Format, Args...>;
  if constexpr (format::Report<kFound.mistake, kFound.argument, Line>::kIsRight) {
#if SKEPU_DETAIL_KERNELS && !defined(__CUDA_ARCH__)
    static_cast<void>(&kNotesPrintfUse<Line>);
#endif
    std::printf(text, detail::promoted(args)...);
  }
}

#pragma GCC diagnostic pop

/// Takes what the other cannot, which is always a mistake, with no second error for copying it.
template <format::Literal Format, int Line, class Text, class... Args>
SKEPU_FUNCTION void print(const Text&, const Args&...) requires(
    !(std::is_convertible_v<const Text&, const char*> && ... &&
      std::is_scalar_v<std::decay_t<Args>>)) {
  constexpr format::Verdict kFound = format::kVerdict<Format, std::decay_t<const Args>...>;
  static_cast<void>(format::Report<kFound.mistake, kFound.argument, Line>::kIsRight);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail
}  // namespace skepu
