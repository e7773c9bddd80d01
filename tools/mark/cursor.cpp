#include "cursor.hpp"

#include <algorithm>
#include <exception>
#include <filesystem>

namespace mark {
namespace {

Place placeOf(CXSourceLocation location) {
  CXFile file = nullptr;
  unsigned offset = 0;
  clang_getFileLocation(location, &file, nullptr, nullptr, &offset);
  return {pathOf(file), offset};
}

}  // namespace

std::string textOf(CXString text) {
  const char* letters = clang_getCString(text);
  std::string copy = letters != nullptr ? letters : "";
  clang_disposeString(text);
  return copy;
}

std::string pathOf(CXFile file) {
  static std::unordered_map<std::string, std::string> resolved;
  const std::string name = textOf(clang_getFileName(file));
  std::string& path = resolved[name];
  if (path.empty() && !name.empty()) path = std::filesystem::weakly_canonical(name);
  return path;
}

bool Type::isConst() const {
  return clang_isConstQualifiedType(type_) != 0 ||
         (kind() == CXType_ConstantArray && inner()->isConst());
}

bool Type::isReference() const {
  return kind() == CXType_LValueReference || kind() == CXType_RValueReference;
}

bool Type::isNumber() const {
  return (kind() >= CXType_Bool && kind() <= CXType_Double) || kind() == CXType_Enum;
}

std::optional<Type> Type::inner() const {
  for (const CXType inner : {clang_getPointeeType(type_), clang_getArrayElementType(type_)}) {
    if (inner.kind != CXType_Invalid) return inner;
  }
  return std::nullopt;
}

Cursor Type::declaration() const { return clang_getTypeDeclaration(type_); }

std::vector<Cursor> Type::fields() const {
  std::vector<Cursor> fields;
  const auto add = [](CXCursor field, CXClientData list) {
    static_cast<std::vector<Cursor>*>(list)->emplace_back(field);
    return CXVisit_Continue;
  };
  clang_Type_visitFields(type_, add, &fields);
  return fields;
}

std::vector<Type> Type::templateArguments() const {
  std::vector<Type> arguments;
  for (int i = 0; i < clang_Type_getNumTemplateArguments(type_); ++i) {
    const CXType argument = clang_Type_getTemplateArgumentAsType(type_, static_cast<unsigned>(i));
    if (argument.kind != CXType_Invalid) arguments.emplace_back(argument);
  }
  return arguments;
}

bool Cursor::isFunction() const {
  return is(CXCursor_FunctionDecl, CXCursor_CXXMethod, CXCursor_Constructor, CXCursor_Destructor,
            CXCursor_ConversionFunction, CXCursor_FunctionTemplate);
}

bool Cursor::isClass() const {
  return is(CXCursor_StructDecl, CXCursor_ClassDecl, CXCursor_UnionDecl, CXCursor_ClassTemplate,
            CXCursor_ClassTemplatePartialSpecialization);
}

bool Cursor::isClosure() const { return isClass() && type().name().starts_with("(lambda at "); }

bool Cursor::isMarked() const {
  bool found = false;
  visit([&](const Cursor& child) {
    found |= child.is(CXCursor_AnnotateAttr) && child.name() == "skepu";
    return false;
  });
  return found;
}

bool Cursor::isInSystemHeader() const {
  return clang_Location_isInSystemHeader(clang_getCursorLocation(cursor_)) != 0;
}

Place Cursor::place() const { return placeOf(clang_getCursorLocation(cursor_)); }

Span Cursor::span() const {
  const CXSourceRange extent = clang_getCursorExtent(cursor_);
  return {placeOf(clang_getRangeStart(extent)), placeOf(clang_getRangeEnd(extent)).offset};
}

Cursor Cursor::pattern() const {
  const Cursor from = clang_getSpecializedCursorTemplate(cursor_);
  return from ? from.pattern() : *this;
}

std::string Cursor::outerNamespace() const {
  std::string outermost;
  for (Cursor scope = parent(); scope; scope = scope.parent()) {
    if (scope.is(CXCursor_Namespace)) outermost = scope.name();
  }
  return outermost;
}

Cursor Cursor::stripped() const {
  if (!is(CXCursor_UnexposedExpr, CXCursor_ParenExpr)) return *this;
  const std::vector<Cursor> inside = children();
  return inside.size() == 1 ? inside[0].stripped() : *this;
}

std::vector<Cursor> Cursor::children() const {
  std::vector<Cursor> found;
  visit([&](const Cursor& child) {
    found.push_back(child);
    return false;
  });
  return found;
}

std::vector<Cursor> Cursor::arguments() const {
  std::vector<Cursor> found(
      static_cast<std::size_t>(std::max(clang_Cursor_getNumArguments(cursor_), 0)));
  for (unsigned i = 0; i < found.size(); ++i) found[i] = clang_Cursor_getArgument(cursor_, i);
  if (!is(CXCursor_FunctionTemplate)) return found;
  found = children();
  std::erase_if(found, [](const Cursor& child) { return !child.is(CXCursor_ParmDecl); });
  return found;
}

void Cursor::visit(skepu::detail::FunctionRef<bool(const Cursor&)> enter) const {
  struct Visit {
    decltype(enter) function;
    std::exception_ptr failure;  // It must not pass through libclang.
  } state{enter, nullptr};
  const auto step = [](CXCursor child, CXCursor, CXClientData data) {
    auto& visit = *static_cast<Visit*>(data);
    try {
      return visit.function(child) ? CXChildVisit_Recurse : CXChildVisit_Continue;
    } catch (...) {
      visit.failure = std::current_exception();
      return CXChildVisit_Break;
    }
  };
  clang_visitChildren(cursor_, step, &state);
  if (state.failure) std::rethrow_exception(state.failure);
}

void Path::visit(skepu::detail::FunctionRef<bool(const Path&)> enter) const {
  for (const Cursor& child : cursor.children()) {
    const Path path{child, this};
    if (enter(path)) path.visit(enter);
  }
}

}  // namespace mark
