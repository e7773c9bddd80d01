#include "skepu/runtime/violation.hpp"

#include <array>
#include <cstdio>
#include <string_view>

#include "runtime/text.hpp"
#include "runtime/violation_text.hpp"
#include "skepu/runtime/neighbours.hpp"
#include "skepu/runtime/refusal.hpp"

namespace skepu::detail {

std::string describe(const Violation& violation, const std::string& operand) {
  if (violation.line != 0) {
    return concat("SKEPU_CHECK(", violation.what, ") failed at ", violation.where, ':',
                  violation.line, '.');
  }
  const std::string_view what = violation.what;
  if (what == "draw") {
    return concat("the function takes a Random<", violation.extent, "> but asks for draw ",
                  violation.index, ". Raise the number to the most that one iteration draws.");
  }
  // As signed, since a huge index is a negative one that was converted.
  const auto offset = static_cast<std::ptrdiff_t>(violation.index);
  if (std::string_view(violation.where) == "Region") {
    return concat("offset ", offset, " in dimension ", what,
                  " is outside the region, whose radius o", what, " is ", violation.extent,
                  ". Raise the radius with setOverlap.");
  }
  if (std::string_view(violation.where) == "Pool") {
    return concat("index ", offset, " in dimension ", what, " is outside the pool, whose size s",
                  what, " is ", violation.extent, ". Keep it from 0 to ", violation.extent - 1,
                  ", or raise the size with setPoolSize.");
  }
  const bool isAxis = what.size() == 1;  // Of a tensor.
  const std::string name = concat(isAxis ? "index " : "", what);
  return concat(name, ' ', offset, " is outside ", operand.empty() ? "a " : "the ", violation.where,
                operand.empty() ? "" : " of ", operand, ", which has ",
                isAxis ? concat("size_", what, ' ', violation.extent)
                       : counted(violation.extent, what == "index" ? "element" : what),
                ". ",
                violation.extent == 0
                    ? "Pass a container that is not empty."
                    : concat("Keep the ", name, " from 0 to ", violation.extent - 1, '.'));
}

FailedCheck::FailedCheck(const Violation& failed)
    : ShapeError("skepu: " + describe(failed)), violation(failed) {}

void throwFailedCheck(const Violation::Check& check) {
  Violation violation{};
  violation.set(check, Violation::kNoIteration);
  throw FailedCheck(violation);
}

void throwBeyondReach(int axis, std::ptrdiff_t offset, int reach, bool isPool) {
  throwFailedCheck({std::array{"i", "j", "k", "l"}.at(static_cast<std::size_t>(axis)),
                    isPool ? "Pool" : "Region", 0, static_cast<std::size_t>(offset),
                    static_cast<std::size_t>(reach), nullptr});
}

void throwRefusal(const char* format, std::size_t first, std::size_t second) {
  std::array<char, 512> text{};
  std::snprintf(text.data(), text.size(), format, first, second);
  throw ShapeError(text.data());
}

}  // namespace skepu::detail
