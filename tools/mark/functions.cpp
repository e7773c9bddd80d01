// Reading each function's body for what a GPU needs, or cannot do.
#include <string>

#include "declarations.hpp"
#include "program.hpp"
#include "proxies.hpp"
#include "standard_names.hpp"
#include "types.hpp"

namespace mark {
namespace {

const char* whyKindIsUnfit(const Cursor& cursor) {
  if (cursor.is(CXCursor_CXXThrowExpr, CXCursor_CXXTryStmt))
    return "uses exceptions; try SKEPU_CHECK";
  if (cursor.is(CXCursor_CXXNewExpr, CXCursor_CXXDeleteExpr)) return "allocates memory";
  if (cursor.is(CXCursor_CXXTypeidExpr, CXCursor_CXXDynamicCastExpr))
    return "asks for a type at run time";
  if (cursor.is(CXCursor_GCCAsmStmt)) return "has assembly code";
  const bool isDirective = cursor.kind() >= CXCursor_OMPParallelDirective &&
                           clang_isStatement(cursor.kind()) != 0 &&
                           !cursor.is(CXCursor_BuiltinBitCastExpr);
  return isDirective ? "has an OpenMP directive" : nullptr;
}

/// Whether only the value of a constant number is used. Device code needs no copy of it then.
bool isOnlyLoaded(const Path& use) {
  const Cursor& outer = use.outer->cursor;
  if (outer.is(CXCursor_ParenExpr, CXCursor_ConditionalOperator)) return isOnlyLoaded(*use.outer);
  return outer.is(CXCursor_UnaryExpr) || clang_isExpression(outer.kind()) == 0
             ? !outer.type().isReference()
             : outer.is(CXCursor_UnexposedExpr) && use.cursor.type().isNumber() &&
                   !outer.type().isConst();
}

/// Reads one definition, or one instance of a template.
class BodyReader {
 public:
  BodyReader(const Unit& unit, const Cursor& definition, Function& function)
      : unit_(unit), definition_(definition), span_(definition.span()), function_(function) {}

  /// Returns the user's functions that it calls.
  CursorSet read() {
    function_.hasBeenRead = true;
    checkType(definition_, definition_.result(), Reach::Shared);
    if (clang_isFunctionTypeVariadic(clang_getCursorType(definition_)) != 0)
      refuse(definition_, "takes any number of arguments");
    if (definition_.is(CXCursor_Constructor)) addHiddenCallees(definition_.parent().type());
    for (std::size_t i = 0; i < definition_.arguments().size(); ++i) {
      if (!isUnwrittenProxy(definition_, i)) function_.keptParameters.insert(i);
    }
    Path{definition_, nullptr}.visit([&](const Path& path) { return check(path); });
    return callees_;
  }

 private:
  void refuse(const Cursor& cursor, std::string why) {
    function_.refuse(cursor.place(), std::move(why));
  }

  void checkType(const Cursor& user, const Type& type, Reach reach) {
    const std::string why = whyUnfit(unit_, type, reach);
    if (!why.empty()) refuse(user, "uses the type " + type.name() + ", which " + why);
  }

  /// Whether what a name refers to was declared in the function.
  bool isLocal(const Cursor& declaration) const { return span_.holds(declaration.place()); }

  bool check(const Path& path) {
    const Cursor& cursor = path.cursor;
    if (const char* why = whyKindIsUnfit(cursor)) refuse(cursor, why);
    if (cursor.is(CXCursor_LambdaExpr)) {
      for (const Cursor& call : unit_.callOperatorsOf(cursor.type()))
        callees_.insert(call.canonical());
      return false;
    }
    const Cursor used = cursor.referenced();
    if (cursor.is(CXCursor_DeclRefExpr, CXCursor_MemberRefExpr) && used.isFunction()) {
      checkCall(path);
    } else if (cursor.is(CXCursor_CallExpr)) {
      if (used.is(CXCursor_Constructor)) checkCall(path);
      if (used && !used.isFunction()) refuse(cursor, "calls through the pointer " + used.name());
    } else if (cursor.is(CXCursor_DeclRefExpr, CXCursor_MemberRefExpr) &&
               used.is(CXCursor_VarDecl)) {
      checkVariable(path, used);
    } else if (cursor.is(CXCursor_TemplateRef)) {
      if (hasPortableTwin(used) ||
          (used.name() == "numeric_limits" && used.outerNamespace() == "std"))
        rename(cursor, used.name());
    } else if (cursor.is(CXCursor_InitListExpr)) {
      addHiddenCallees(cursor.type());
    } else if (cursor.is(CXCursor_CXXForRangeStmt)) {
      checkRange(cursor);
    } else if (cursor.is(CXCursor_OverloadedDeclRef) &&
               !path.outer->cursor.is(CXCursor_UsingDeclaration)) {
      refuse(cursor, "calls " + cursor.name() + " in a way that cannot be followed");
    }
    checkTypeAt(cursor, used);
    return true;
  }

  void checkTypeAt(const Cursor& cursor, const Cursor& used) {
    if (cursor.is(CXCursor_ParmDecl)) return checkType(cursor, cursor.type(), Reach::Shared);
    const bool names = cursor.is(CXCursor_DeclRefExpr, CXCursor_MemberRefExpr, CXCursor_TypeRef);
    if (names && used.isFunction()) return;
    if (cursor.is(CXCursor_TypeRef) && !hasPortableTwin(cursor.type().declaration())) return;
    // A function's name decays to a pointer on its way to being called.
    if (cursor.is(CXCursor_UnexposedExpr, CXCursor_ParenExpr) &&
        cursor.stripped().referenced().isFunction())
      return;
    if (!names && !cursor.is(CXCursor_VarDecl) && clang_isExpression(cursor.kind()) == 0) return;
    const bool isShared = names && !isLocal(used) && !hasPortableTwin(used.parent());
    checkType(cursor, cursor.type(), isShared ? Reach::Shared : Reach::InsideFunction);
  }

  void checkCall(const Path& reference) {
    const Cursor& cursor = reference.cursor;
    const Cursor callee = cursor.referenced();
    if (callee.parent().isClass() && callee.parent().name() != "numeric_limits")
      checkType(cursor, callee.parent().type(), Reach::InsideFunction);
    const bool isSpecial = callee.is(CXCursor_Constructor) || callee.name() == "operator=";
    if (isSpecial && clang_CXXMethod_isDefaulted(callee) != 0)
      return addHiddenCallees(callee.parent().type());
    if (callee.parent().isClosure() && !isLocal(callee.parent()))
      return refuse(cursor, "calls a lambda from outside it; make that a function");
    std::string portableName;
    // A built-in function is declared where it is first used.
    if (!callee.isMarked() && (!unit_.isUsers(callee) || callee.name().starts_with("__builtin"))) {
      const Path* call = &reference;
      while (call->outer != nullptr && !call->cursor.is(CXCursor_CallExpr)) call = call->outer;
      const bool isStandard = callee.isInSystemHeader() || unit_.isUsers(callee);
      const Treatment treatment =
          isStandard ? treatmentOf(cursor, call->cursor) : Treatment{{}, "is for the host"};
      if (!treatment.whyUnfit.empty())
        return refuse(cursor, "calls " + callee.name() + ", which " + treatment.whyUnfit);
      portableName = treatment.portableName;
      if (unit_.isUsers(callee)) return;
    }
    if (cursor.is(CXCursor_DeclRefExpr)) rename(cursor, portableName);
    for (const Cursor& behind : unit_.usersBehind(callee)) callees_.insert(behind);
  }

  /// An empty name says that this one must stay.
  void rename(const Cursor& reference, const std::string& name) {
    if (name.empty()) {
      if (!isSpelledOut(unit_.sources(), reference, reference.name())) return;
      const Place at = renaming(unit_.sources(), reference, name)->at;
      function_.renamings.insert({at});
    } else if (const std::optional<Edit> edit = renaming(unit_.sources(), reference, name)) {
      function_.renamings.insert(*edit);
    } else {
      refuse(reference, "uses " + reference.name() +
                            " inside a macro; write skepu::portable::" + name + " there");
    }
  }

  void checkVariable(const Path& use, const Cursor& variable) {
    if (clang_Cursor_hasVarDeclGlobalStorage(variable) != 1 || variable.isMarked()) return;
    const std::string name = variable.name();
    if (!isConstant(variable))
      return refuse(use.cursor,
                    "uses the variable " + name + ", which is no constant; pass it as a uniform");
    if (holdsPointer(variable.type()))
      return refuse(use.cursor, "uses " + name + ", which holds a pointer");
    if (isOnlyLoaded(use) || isLocal(variable)) return;
    const std::optional<Edit> mark = markFor(unit_, variable.definition(), "SKEPU_CONSTANT");
    const bool isOwnOfFile = clang_getCursorLinkage(variable) == CXLinkage_Internal &&
                             variable.parent().is(CXCursor_TranslationUnit, CXCursor_Namespace);
    if (mark && isOwnOfFile) return void(function_.marks.insert(*mark));
    refuse(use.cursor, "refers to the constant " + name +
                           ", which a GPU can read only if it is a plain const at namespace scope");
  }

  /// libclang does not show the calls of `begin` and `end`.
  void checkRange(const Cursor& loop) {
    for (const Cursor& part : loop.children()) {
      if (clang_isExpression(part.kind()) == 0) continue;
      if (unit_.isUsers(part.type().declaration()))
        refuse(loop, "loops over a " + part.type().name() + ", whose iterators cannot be followed");
      return;
    }
  }

  void addHiddenCallees(const Type& type) {
    for (const Cursor& callee : hiddenCalleesOf(unit_, type)) callees_.insert(callee.canonical());
  }

  const Unit& unit_;
  const Cursor& definition_;
  const Span span_;
  Function& function_;
  CursorSet callees_;
};

/// Reads each function once, after all that it calls, and so finds recursion.
class Reader {
 public:
  Reader(const Unit& unit, Program& program) : unit_(unit), program_(program) {}

  void read(const Cursor& declaration) {
    Function& function = program_.functions[keyOf(declaration)];
    if (function.name.empty()) {
      function.name = declaration.name();
      function.place = declaration.place();
    }
    const Cursor definition = declaration.definition();
    if (!definition || function.isMarked || declaration.isMarked()) {
      function.isMarked |= declaration.isMarked();
      return;
    }
    const auto [state, isNew] = isOpen_.try_emplace(definition, true);
    if (!isNew) {
      if (state->second)
        function.refuse(definition.place(), "calls itself, and a GPU's stack is small");
      return;
    }
    if (clang_CXXMethod_isDefaulted(definition) != 0 && definition.name() != "operator=" &&
        !definition.is(CXCursor_Constructor))
      function.refuse(definition.place(), "is defaulted, so its calls cannot be followed");
    for (const Cursor& callee : BodyReader(unit_, definition, function).read()) {
      function.callees.insert(keyOf(callee));
      read(callee);
      if (!callee.definition() && !callee.isMarked())
        function.refuse(definition.place(),
                        "calls " + callee.name() +
                            ", which is defined in another file; define it inline in a header");
    }
    isOpen_[definition] = false;
  }

 private:
  const Unit& unit_;
  Program& program_;
  CursorMap<bool> isOpen_;
};

}  // namespace

void readFunctions(const Unit& unit, Program& program) {
  Reader reader(unit, program);
  for (const Cursor& definition : unit.definitions) reader.read(definition);
  for (const Cursor& applied : unit.appliedBySkeletons)
    program.appliedBySkeletons.insert(keyOf(applied));
}

}  // namespace mark
