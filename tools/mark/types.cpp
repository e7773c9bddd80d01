#include "types.hpp"

#include <algorithm>

namespace mark {
namespace {

/// libclang shows no members of an instance of a class template, so these are then the template's.
std::vector<Cursor> membersOf(const Cursor& declaration) {
  const std::vector<Cursor> own = declaration.definition().children();
  const bool hasOwn = std::ranges::any_of(
      own, [](const Cursor& member) { return clang_isDeclaration(member.kind()) != 0; });
  return hasOwn ? own : declaration.pattern().definition().children();
}

/// Of its fields and its bases.
std::vector<Type> partsOf(const Type& type) {
  std::vector<Type> parts;
  for (const Cursor& field : type.fields()) parts.push_back(field.type());
  for (const Cursor& member : membersOf(type.declaration())) {
    if (member.is(CXCursor_CXXBaseSpecifier)) parts.push_back(member.type());
  }
  return parts;
}

bool isDefaulted(const Cursor& function) { return clang_CXXMethod_isDefaulted(function) != 0; }

/// Whether the expressions below `cursor` call no function, and read only constants.
bool hasConstantParts(const Cursor& cursor) {
  bool has = true;
  cursor.visit([&](const Cursor& part) {
    const Cursor used = part.referenced();
    if (part.is(CXCursor_CallExpr)) has &= used.is(CXCursor_Constructor) && isDefaulted(used);
    if (part.is(CXCursor_DeclRefExpr) && used.is(CXCursor_VarDecl))
      has &= used != cursor && isConstant(used);
    has &= !part.is(CXCursor_CXXNewExpr, CXCursor_LambdaExpr);
    return has;
  });
  return has;
}

std::string whyClassIsUnfit(const Unit& unit, const Type& type) {
  for (const Cursor& member : membersOf(type.declaration())) {
    if (clang_CXXMethod_isVirtual(member) != 0 || clang_isVirtualBase(member) != 0)
      return "has virtual members";
    if (member.is(CXCursor_Destructor) && !isDefaulted(member)) return "has a destructor";
    if (member.is(CXCursor_FieldDecl) && !hasConstantParts(member))
      return "computes the first value of " + member.name();
  }
  for (const Type& part : partsOf(type)) {
    // Only so does a list's node, which points to another, come to an end.
    if (part.kind() == CXType_Pointer && part.inner()->kind() == CXType_Record) continue;
    const std::string why = whyUnfit(unit, part, Reach::Shared);
    if (!why.empty()) return "holds " + part.name() + ", which " + why;
  }
  return {};
}

}  // namespace

bool hasPortableTwin(const Cursor& declaration) {
  const std::string name = declaration.name();
  return (name == "array" || name == "pair") && declaration.outerNamespace() == "std";
}

std::string whyUnfit(const Unit& unit, const Type& type, Reach reach) {
  if (type.kind() == CXType_LongDouble || type.kind() == CXType_Float128 ||
      type.kind() == CXType_Complex || type.kind() == CXType_VariableArray ||
      type.kind() == CXType_Vector) {
    return "a GPU lacks";
  }
  if (const std::optional<Type> inner = type.inner()) {
    return inner->kind() == CXType_FunctionProto ? "points to a function"
                                                 : whyUnfit(unit, *inner, reach);
  }
  if (type.kind() != CXType_Record) return {};
  const Cursor declaration = type.declaration();
  if (declaration.isClosure() || unit.sources().isLibrary(declaration.place().file)) return {};
  if (declaration.outerNamespace() != "std") return whyClassIsUnfit(unit, type);
  const std::string name = declaration.name();
  if (name == "basic_ostream") return "prints; use SKEPU_PRINTF";
  if (name == "initializer_list" ||
      (hasPortableTwin(declaration) && reach == Reach::InsideFunction)) {
    for (const Type& argument : type.templateArguments()) {
      if (!whyUnfit(unit, argument, reach).empty()) return "holds " + argument.name();
    }
    return {};
  }
  return hasPortableTwin(declaration) || name == "complex"
             ? "nvcc refuses; write skepu::portable::" + name
             : "is for the host";
}

bool canNameKernel(const Cursor& declaration) {
  for (Cursor scope = declaration; scope; scope = scope.parent()) {
    const CX_CXXAccessSpecifier access = clang_getCXXAccessSpecifier(scope);
    if (access == CX_CXXPrivate || access == CX_CXXProtected || scope.parent().isFunction())
      return false;
  }
  return true;
}

bool canNameKernel(const Type& type) {
  if (const std::optional<Type> inner = type.inner()) return canNameKernel(*inner);
  if (type.kind() != CXType_Record && type.kind() != CXType_Enum) return true;
  const std::string name = type.name();
  if (name.find("(lambda at ") != std::string::npos || name.find("(unnamed ") != std::string::npos)
    return false;
  return canNameKernel(type.declaration()) &&
         std::ranges::all_of(type.templateArguments(),
                             [](const Type& argument) { return canNameKernel(argument); });
}

bool isConstant(const Cursor& variable) {
  const Cursor definition = variable.definition() ? variable.definition() : variable;
  if (!definition.type().isConst() || clang_getCursorTLSKind(definition) != CXTLS_None)
    return false;
  if (definition.type().isNumber()) {
    CXEvalResult value = clang_Cursor_Evaluate(definition);
    clang_EvalResult_dispose(value);
    return value != nullptr;
  }
  CXPrintingPolicy policy = clang_getCursorPrintingPolicy(definition);
  clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_SuppressInitializers, 1);
  const std::string declared = ' ' + textOf(clang_getCursorPrettyPrinted(definition, policy));
  clang_PrintingPolicy_dispose(policy);
  return declared.find(" constexpr ") != std::string::npos ||
         (Cursor(clang_Cursor_getVarDeclInitializer(definition)) && hasConstantParts(definition));
}

bool holdsPointer(const Type& type) {
  if (type.kind() == CXType_ConstantArray) return holdsPointer(*type.inner());
  return type.inner() ||
         (type.kind() == CXType_Record && std::ranges::any_of(partsOf(type), holdsPointer));
}

std::vector<Cursor> hiddenCalleesOf(const Unit& unit, const Type& type) {
  std::vector<Cursor> callees;
  const bool isArray = type.kind() == CXType_ConstantArray;
  if (!isArray && type.kind() != CXType_Record) return callees;
  for (const Type& part : isArray ? std::vector{*type.inner()} : partsOf(type)) {
    const std::vector<Cursor> deeper = hiddenCalleesOf(unit, part);
    callees.insert(callees.end(), deeper.begin(), deeper.end());
    if (part.kind() != CXType_Record || !unit.isUsers(part.declaration())) continue;
    for (const Cursor& member : membersOf(part.declaration())) {
      const bool isSpecial = clang_CXXConstructor_isDefaultConstructor(member) != 0 ||
                             clang_CXXConstructor_isCopyConstructor(member) != 0 ||
                             clang_CXXConstructor_isMoveConstructor(member) != 0 ||
                             member.name() == "operator=";
      if (isSpecial && !isDefaulted(member) && member.definition()) callees.push_back(member);
    }
  }
  return callees;
}

}  // namespace mark
