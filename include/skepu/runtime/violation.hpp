// What a failed check leaves behind, on the host or on a GPU.
#pragma once

#include <cstddef>

#include "skepu/core/annotations.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

/// A failed `SKEPU_CHECK`, or an index out of range. It holds its own text, since the host cannot
/// read a kernel's string literals.
struct Violation {
  /// For a check outside any iteration: in a fold's operator, or outside a skeleton.
  static constexpr std::size_t kNoIteration = ~std::size_t{1};

  /// The arguments of a failed check, before their text is copied.
  struct Check {
    const char* what;   ///< The condition; which index, such as "row"; or "draw".
    const char* where;  ///< The file; or the kind of proxy.
    int line;           ///< 0 for an index.
    std::size_t index, extent;
    const void* data;  ///< The proxy's, which tells the operand.
  };

  SKEPU_FUNCTION void set(const Check& check, std::size_t inIteration) {
    iteration = inIteration;
    line = check.line;
    index = check.index;
    extent = check.extent;
    data = check.data;
    copyText(what, check.what);
    const char* name = check.where;
    for (const char* c = name; *c != '\0'; ++c) name = *c == '/' ? c + 1 : name;
    copyText(where, name);
  }

  std::size_t iteration, index, extent;
  const void* data;
  int line;
  char what[256], where[96];

 private:
  template <std::size_t N>
  SKEPU_FUNCTION static void copyText(char (&to)[N], const char* from) {
    std::size_t i = 0;
    for (; i < N - 1 && from[i] != '\0'; ++i) to[i] = from[i];
    to[i] = '\0';
    if (from[i] != '\0') to[i - 1] = to[i - 2] = to[i - 3] = '.';
  }
};

/// Where a kernel's threads leave the violation with the lowest iteration. It starts as zeros.
struct ViolationRecord {
  unsigned long long claim;  ///< The complement of that iteration, so that 0 is none.
  unsigned lock;
  Violation violation;
};

/// What a check throws on the host. The call then replaces it with an error that says more.
class FailedCheck : public ShapeError {
 public:
  explicit FailedCheck(const Violation& failed);

  Violation violation;
};

[[noreturn, gnu::cold]] void throwFailedCheck(const Violation::Check& check);

}  // namespace skepu::detail
