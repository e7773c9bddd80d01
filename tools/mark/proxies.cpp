#include "proxies.hpp"

#include <string>

namespace mark {
namespace {

bool isProxy(const Type& type) {
  const Cursor declaration = type.declaration();
  const std::string name = declaration.name();
  return declaration.outerNamespace() == "skepu" &&
         (name == "Vec" || name == "Mat" || name == "MatRow" || name == "MatCol" ||
          name == "Ten3" || name == "Ten4");
}

/// The first expression round `use` that is no parenthesis and no implicit conversion.
const Path& userOf(const Path& use) {
  return use.outer->cursor.is(CXCursor_UnexposedExpr, CXCursor_ParenExpr) ? userOf(*use.outer)
                                                                          : *use.outer;
}

bool pointerIsRead(const Path& pointer);

/// For an expression that refers to an element, or to a part of one. libclang shows the loading of
/// a value only as an implicit conversion.
bool isRead(const Path& element) {
  const Cursor& outer = element.outer->cursor;
  const Type type = element.cursor.type();
  if (type.isConst()) return true;
  if (type.kind() == CXType_ConstantArray) return pointerIsRead(element);
  if (outer.is(CXCursor_UnexposedExpr)) return type.isNumber() || outer.type().isConst();
  const bool isField =
      outer.is(CXCursor_MemberRefExpr) && outer.referenced().is(CXCursor_FieldDecl);
  return (isField || outer.is(CXCursor_ParenExpr, CXCursor_ConditionalOperator)) &&
         isRead(*element.outer);
}

bool pointerIsRead(const Path& pointer) {
  const Path& user = userOf(pointer);
  return user.cursor.is(CXCursor_ArraySubscriptExpr) && isRead(user);
}

bool isOnlyRead(const Cursor& function, const Cursor& proxy, int depth);

/// `copy` is the proxy, or a copy of it.
bool useIsRead(const Path& copy, int depth) {
  const Path& user = userOf(copy);
  const Cursor used = user.cursor.referenced();
  if (user.cursor.is(CXCursor_MemberRefExpr) && used.is(CXCursor_FieldDecl))
    return used.name() == "data" ? pointerIsRead(user) : isRead(user);
  if (used.is(CXCursor_ConversionFunction)) return true;  // To a proxy of const elements.
  if (!user.cursor.is(CXCursor_CallExpr)) return false;
  if (isProxy(used.parent().type()))
    return used.is(CXCursor_Constructor) ? useIsRead(user, depth)
                                         : used.name() != "operator=" && isRead(user);

  const Cursor callee = used.definition();
  const std::vector<Cursor> arguments = user.cursor.arguments(), parameters = callee.arguments();
  if (!callee.isFunction() || arguments.size() < parameters.size()) return false;
  const std::size_t first = arguments.size() - parameters.size();  // After an operator's object.
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!arguments[first + i].span().holds(copy.cursor.span().begin)) continue;
    const Type type = parameters[i].type();
    return isProxy(type.withoutReference()) && (!type.isReference() || type.inner()->isConst()) &&
           isOnlyRead(callee, parameters[i], depth + 1);
  }
  return false;
}

bool isOnlyRead(const Cursor& function, const Cursor& proxy, int depth) {
  constexpr int kDeepest = 16;
  bool is = depth < kDeepest;
  Path{function, nullptr}.visit([&](const Path& use) {
    if (is && use.cursor.is(CXCursor_DeclRefExpr) && use.cursor.referenced() == proxy)
      is = useIsRead(use, depth);
    return is;
  });
  return is;
}

}  // namespace

bool isUnwrittenProxy(const Cursor& function, std::size_t parameter) {
  const Cursor proxy = function.arguments().at(parameter);
  const Type type = proxy.type();
  return !type.isReference() && isProxy(type) && !type.templateArguments().at(0).isConst() &&
         isOnlyRead(function, proxy, 0);
}

}  // namespace mark
