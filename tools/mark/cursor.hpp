// libclang's cursors and types, as C++ values.
#pragma once

#include <clang-c/Index.h>

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "skepu/core/function_ref.hpp"
#include "sources.hpp"

namespace mark {

class Cursor;

std::string textOf(CXString text);
/// Empty for no file.
std::string pathOf(CXFile file);

/// A type with its aliases resolved.
class Type {
 public:
  Type(CXType type) : type_(clang_getCanonicalType(type)) {}

  CXTypeKind kind() const { return type_.kind; }
  std::string name() const { return textOf(clang_getTypeSpelling(type_)); }
  bool isConst() const;
  bool isReference() const;
  bool isNumber() const;
  /// What a pointer or a reference refers to, or an array's element.
  std::optional<Type> inner() const;
  Type withoutReference() const { return isReference() ? *inner() : *this; }
  Cursor declaration() const;
  std::vector<Cursor> fields() const;
  /// Those that are types.
  std::vector<Type> templateArguments() const;

 private:
  CXType type_;
};

/// A declaration, a statement or an expression. Those of a template's instance have its types, and
/// lie at their places in the template.
class Cursor {
 public:
  Cursor(CXCursor cursor = clang_getNullCursor()) : cursor_(cursor) {}
  operator CXCursor() const { return cursor_; }
  explicit operator bool() const { return clang_isInvalid(kind()) == 0; }
  bool operator==(const Cursor& other) const { return clang_equalCursors(cursor_, other) != 0; }

  CXCursorKind kind() const { return cursor_.kind; }
  template <class... Kinds>
  bool is(Kinds... kinds) const {
    return ((kind() == kinds) || ...);
  }
  bool isFunction() const;
  bool isClass() const;
  /// Whether it is the class of a lambda.
  bool isClosure() const;
  /// Whether it has SKEPU_FUNCTION or SKEPU_CONSTANT.
  bool isMarked() const;
  bool isInSystemHeader() const;

  std::string name() const { return textOf(clang_getCursorSpelling(cursor_)); }
  Type type() const { return clang_getCursorType(cursor_); }
  Type result() const { return clang_getCursorResultType(cursor_); }
  /// Of its name. What a macro has made lies at the macro's use, or in its argument.
  Place place() const;
  Span span() const;

  Cursor referenced() const { return clang_getCursorReferenced(cursor_); }
  Cursor definition() const { return clang_getCursorDefinition(cursor_); }
  Cursor canonical() const { return clang_getCanonicalCursor(cursor_); }
  Cursor parent() const { return clang_getCursorSemanticParent(cursor_); }
  /// The template that it was made from, at any depth, or else itself.
  Cursor pattern() const;
  /// The name of the outermost namespace round it.
  std::string outerNamespace() const;
  /// The expression inside implicit conversions and parentheses.
  Cursor stripped() const;

  std::vector<Cursor> children() const;
  /// A call's arguments, or a function's parameters.
  std::vector<Cursor> arguments() const;
  /// Calls `enter` on all below it, and goes on into those for which that returns true.
  void visit(skepu::detail::FunctionRef<bool(const Cursor&)> enter) const;

  struct Hash {
    std::size_t operator()(const Cursor& cursor) const { return clang_hashCursor(cursor); }
  };

 private:
  CXCursor cursor_;
};

using CursorSet = std::unordered_set<Cursor, Cursor::Hash>;
template <class Value>
using CursorMap = std::unordered_map<Cursor, Value, Cursor::Hash>;

/// A cursor with the way to it from its function.
struct Path {
  Cursor cursor;
  const Path* outer;

  /// Calls `enter` on all paths that continue this one, as Cursor::visit does.
  void visit(skepu::detail::FunctionRef<bool(const Path&)> enter) const;
};

}  // namespace mark
