#include "lambdas.hpp"

#include <algorithm>
#include <filesystem>
#include <regex>
#include <string>

#include "types.hpp"

namespace mark {
namespace {

bool isFromTemplate(const Cursor& function) { return function.pattern() != function; }

bool hasDeducedResult(const Cursor& function) {
  CXType result = clang_getCursorResultType(function);
  while (result.kind != CXType_Auto && clang_getPointeeType(result).kind != CXType_Invalid)
    result = clang_getPointeeType(result);
  return result.kind == CXType_Auto;
}

bool signatureCanNameKernel(const Cursor& function) {
  return canNameKernel(function.result()) &&
         std::ranges::all_of(function.arguments(), [](const Cursor& parameter) {
           return canNameKernel(parameter.type());
         });
}

/// nvcc names a device lambda by the address of the function round it, with its template arguments.
bool mayHoldDeviceLambda(const Cursor& function) {
  if (!function.is(CXCursor_FunctionDecl, CXCursor_CXXMethod)) return false;
  const Cursor owner = function.parent();
  if (owner.isClosure())
    return !function.pattern().is(CXCursor_FunctionTemplate) && mayHoldDeviceLambda(owner.parent());
  const bool isFriend = function.is(CXCursor_FunctionDecl) &&
                        Cursor(clang_getCursorLexicalParent(function)).isClass();
  if (isFriend || hasDeducedResult(function) || !canNameKernel(function)) return false;
  if (!isFromTemplate(function)) return true;
  for (int i = 0; i < clang_Cursor_getNumTemplateArguments(function); ++i) {
    const auto number = static_cast<unsigned>(i);
    if (clang_Cursor_getTemplateArgumentKind(function, number) == CXTemplateArgumentKind_Pack ||
        !canNameKernel(Type(clang_Cursor_getTemplateArgumentType(function, number)))) {
      return false;
    }
  }
  const auto isUnnamed = [](const Cursor& part) {
    return part.is(CXCursor_TemplateTypeParameter, CXCursor_NonTypeTemplateParameter) &&
           (part.name().empty() || part.name().ends_with(":auto"));
  };
  return signatureCanNameKernel(function) && (!owner.isClass() || canNameKernel(owner.type())) &&
         std::ranges::none_of(function.pattern().children(), isUnnamed);
}

Cursor namespaceOf(Cursor scope, CXCursor (*outward)(CXCursor)) {
  while (!scope.is(CXCursor_Namespace, CXCursor_TranslationUnit) && scope) scope = outward(scope);
  return scope.canonical();
}

/// Whether each name in the lambda would mean the same at `to`, before the declaration round it.
bool meansTheSameAt(const Cursor& lambda, const Place& to) {
  const Span own = lambda.span();
  const Cursor closure = lambda.type().declaration();
  bool does = namespaceOf(closure, clang_getCursorSemanticParent) ==
              namespaceOf(closure, clang_getCursorLexicalParent);
  bool isInClass = false;
  for (Cursor scope = closure.parent(); scope.isFunction() || scope.isClass();
       scope = scope.parent()) {
    does &= !isFromTemplate(scope);
    isInClass |= scope.isClass() && !scope.isClosure();
    if (!scope.isFunction()) continue;
    scope.visit([&](const Cursor& part) {
      does &=
          !part.is(CXCursor_UsingDirective, CXCursor_UsingDeclaration) || own.holds(part.place());
      return does;
    });
  }
  lambda.visit([&](const Cursor& part) {
    if (!part.is(CXCursor_DeclRefExpr, CXCursor_MemberRefExpr) &&
        clang_isReference(part.kind()) == 0)
      return does;
    const Cursor used = part.referenced();
    if (own.holds(used.place())) return does;
    const bool isOfObject =
        used.is(CXCursor_FieldDecl) || (used.is(CXCursor_CXXMethod, CXCursor_ConversionFunction) &&
                                        clang_CXXMethod_isStatic(used) == 0);
    does &= !Span{to, own.end}.holds(used.canonical().place()) &&
            (!isInClass || !used.parent().isClass() || (isOfObject && canNameKernel(used)));
    return does;
  });
  return does;
}

std::string nameFor(const Sources& sources, const Place& lambda) {
  static const std::regex kNotInName("[^A-Za-z0-9]+");
  const std::string file = std::filesystem::path(lambda.file).filename();
  return std::regex_replace("lambda_" + file, kNotInName, "_") + '_' +
         std::to_string(sources.lineOf(lambda)) + '_' +
         std::to_string(1 + lambda.offset - sources.startOfLine(lambda).offset);
}

}  // namespace

std::optional<Problem> problemWithCaptures(const Unit& unit, const Cursor& lambda) {
  const Span span = lambda.span();
  for (const Cursor& field : lambda.type().fields()) {
    const Type type = field.type();
    const std::string why = whyUnfit(unit, type, Reach::Shared);
    if (!why.empty()) return Problem{span.begin, "captures a " + type.name() + ", which " + why};
    if (holdsPointer(type.withoutReference()))
      return Problem{span.begin,
                     "captures `this`, a pointer or a container; capture values, and pass "
                     "containers as proxies"};
  }
  if (std::ranges::none_of(lambda.type().fields(),
                           [](const Cursor& field) { return field.type().isReference(); }))
    return std::nullopt;
  // A copy of a variable that cannot change is as good as a reference.
  std::optional<Problem> problem;
  lambda.visit([&](const Cursor& part) {
    const Cursor used = part.referenced();
    const bool isCaptured = part.is(CXCursor_DeclRefExpr) && !span.holds(used.place()) &&
                            !used.isFunction() && used.parent().isFunction();
    if (isCaptured && !problem && (used.type().isReference() || !used.type().isConst()))
      problem = {part.place(),
                 "captures by reference, and " + used.name() + " may change; capture by value"};
    return true;
  });
  return problem;
}

LambdaForm formOf(const Unit& unit, const Program& program, const Cursor& lambda) {
  const Sources& sources = unit.sources();
  const Span span = lambda.span();
  const std::string_view text = sources.textOf(span);
  const std::size_t parameters = text.find('(');
  static const std::regex kPlainCaptures(
      R"(\[\s*([=&]|&?\s*(?!this\b)\w+)?(\s*,\s*&?\s*(?!this\b)\w+)*\s*\]\s*)");
  if (!text.ends_with('}') ||
      !std::regex_match(std::string(text.substr(0, std::min<std::size_t>(parameters, 1000))),
                        kPlainCaptures))
    return {{}, {}, "it comes from a macro, or has more than plain captures and parameters"};

  const std::vector<Cursor> calls = unit.callOperatorsOf(lambda.type()),
                            fields = lambda.type().fields();
  if (!std::ranges::all_of(calls, signatureCanNameKernel) ||
      !std::ranges::all_of(fields,
                           [](const Cursor& field) { return canNameKernel(field.type()); })) {
    return {{}, {}, "it uses a type that is local or private"};
  }
  static const std::regex kDirective(R"(\n[ \t]*#)");
  if (mayHoldDeviceLambda(lambda.type().declaration().parent()) &&
      !std::regex_search(text.begin(), text.end(), kDirective))
    return {{{span.begin, parameters, "SKEPU_LAMBDA("}, {span.after(), 0, ")", Needs::Nothing, -1}},
            {},
            {}};

  const std::optional<Place> to =
      beforeDeclaration(sources, program.files.at(span.begin.file).inNamespaces, span.begin);
  static const std::regex kSpecifier(R"(\b(mutable|constexpr|consteval|static)\b)");
  const std::string head(text.substr(0, text.find('{')));
  const bool isPlain = fields.empty() && !std::regex_search(head, kSpecifier) &&
                       std::ranges::none_of(calls, isFromTemplate);
  static const std::regex kNewMacro(R"(#\s*(define|undef|include))");
  const std::string passed(to ? sources.textOf({*to, span.end}) : "");
  if (!to || !isPlain || std::regex_search(passed, kNewMacro) || !meansTheSameAt(lambda, *to))
    return {{}, {}, "nvcc allows no SKEPU_LAMBDA here, and it cannot simply become a function"};
  return {{}, Hoist{span, span.begin + parameters, *to, nameFor(sources, span.begin)}, {}};
}

}  // namespace mark
