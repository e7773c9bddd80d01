#include "standard_names.hpp"

#include <algorithm>
#include <regex>
#include <string_view>

#include "declarations.hpp"
#include "types.hpp"

namespace mark {
namespace {

// Each list has a space on both sides of each name.

/// A GPU's own would give other bits.
constexpr std::string_view kInexact =
    " exp exp2 expm1 log log2 log10 log1p pow cbrt hypot sin cos tan asin acos atan atan2 sinh "
    "cosh "
    "tanh erf erfc fmin fmax ";
/// nvcc takes these, but not the templates for integers.
constexpr std::string_view kExact =
    " sqrt abs fabs floor ceil trunc round rint nearbyint copysign fma fmod remainder fdim "
    "nextafter "
    "ldexp frexp modf isnan isinf isfinite signbit ";
constexpr std::string_view kRefusedByNvcc = " min max clamp swap lerp make_pair ";
constexpr std::string_view kUsable =
    " labs llabs lround llround lrint llrint lroundf llroundf lrintf llrintf memcpy memset forward "
    "__assert_fail __builtin_expect __builtin_inf __builtin_inff __builtin_nan __builtin_nanf "
    "__builtin_huge_val __builtin_huge_valf ";
constexpr std::string_view kPortableMembers =
    " operator[] operator= size empty begin end data front back fill ";
constexpr std::string_view kOutput = " printf fprintf puts putchar fputs ";
constexpr std::string_view kOperators =
    " plus minus multiplies divides modulus bit_and bit_or bit_xor logical_and logical_or equal_to "
    "not_equal_to less less_equal greater greater_equal negate bit_not logical_not ";

bool lists(std::string_view list, const std::string& name) {
  return list.find(' ' + name + ' ') != std::string_view::npos;
}

/// The `portable::` functions are templates that take their arguments' types. So where the call
/// converts an argument, as `::exp` does a float, the types must be stated.
std::string withTypes(const std::string& name, const Cursor& function, const Cursor& call) {
  const std::vector<Cursor> parameters = function.arguments(), arguments = call.arguments();
  bool converts = false;
  std::string types;
  for (std::size_t i = 0; i < parameters.size() && i < arguments.size(); ++i) {
    const Type wanted = parameters[i].type();
    converts |= arguments[i].stripped().type().kind() != wanted.kind();
    types += (i == 0 ? "<" : ", ") + wanted.name();
  }
  return converts ? name + types + '>' : name;
}

Treatment treatmentOfMember(const Cursor& reference, const Cursor& function) {
  const Cursor owner = function.parent();
  const bool isOfTwin = hasPortableTwin(owner) && (function.is(CXCursor_Constructor) ||
                                                   lists(kPortableMembers, function.name()));
  // The name of the class is changed where it stands.
  const bool isLimit =
      owner.name() == "numeric_limits" &&
      std::ranges::count(reference.children(), CXCursor_TemplateRef, &Cursor::kind) != 0;
  if (isOfTwin || isLimit || owner.name() == "initializer_list") return {};
  return {{}, "is for the host"};
}

}  // namespace

Treatment treatmentOf(const Cursor& reference, const Cursor& call) {
  const Cursor function = reference.referenced();
  std::string name = function.name();
  if (lists(kOutput, name)) return {{}, "prints; use SKEPU_PRINTF"};
  const std::string space = function.outerNamespace();
  if (!space.empty() && space != "std") return {{}, "is for the host"};
  if (function.parent().isClass()) return treatmentOfMember(reference, function);
  const std::vector<Cursor> parameters = function.arguments();
  if (lists(kUsable, name) || (name == "move" && parameters.size() == 1)) return {};
  if (lists(kRefusedByNvcc, name)) return {name};
  if (name == "get" && parameters.at(0).type().withoutReference().declaration().name() == "array")
    return {name};
  if (!lists(kInexact, name) && !lists(kExact, name) && name.ends_with('f')) name.pop_back();
  if (lists(kInexact, name) && parameters.size() <= 2) return {withTypes(name, function, call)};
  if (!lists(kExact, name)) return {{}, "is for the host, or has other bits on a GPU"};
  const bool takesIntegers =
      name != "abs" && !parameters.empty() && parameters[0].type().kind() < CXType_Float;
  return {takesIntegers || function.pattern() != function ? name : ""};
}

bool isStandardOperator(const Cursor& declaration) {
  return declaration.outerNamespace() == "std" && lists(kOperators, declaration.name());
}

std::optional<Edit> renaming(const Sources& sources, const Cursor& reference,
                             const std::string& name) {
  const std::string old = reference.name();
  if (!isSpelledOut(sources, reference, old)) return std::nullopt;
  const Place place = reference.place();
  const std::string before(sources.textOf({sources.startOfLine(place), place.offset}));
  static const std::regex kQualifier(R"(((::\s*)?\b\w+::\s*|::\s*)?$)");
  std::smatch qualifier;
  std::regex_search(before, qualifier, kQualifier);
  const auto length = static_cast<std::size_t>(qualifier.length());
  return Edit{{place.file, place.offset - length},
              length + old.size(),
              "skepu::portable::" + name,
              Needs::Portable};
}

}  // namespace mark
