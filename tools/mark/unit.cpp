#include "unit.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

namespace mark {
namespace {

bool isFactory(const Cursor& function) {
  constexpr std::array<std::string_view, 13> kNames = {
      "Call",        "Filter",         "Histogram", "Map",       "MapOverlap",
      "MapPairs",    "MapPairsReduce", "MapPool",   "MapReduce", "Reduce",
      "ReduceByKey", "Scan",           "Sort"};
  return function.is(CXCursor_FunctionDecl) && std::ranges::count(kNames, function.name()) != 0 &&
         function.outerNamespace() == "skepu";
}

bool isTemplate(const Cursor& cursor) {
  for (Cursor scope = cursor; clang_isDeclaration(scope.kind()) != 0; scope = scope.parent()) {
    if (scope.is(CXCursor_FunctionTemplate, CXCursor_ClassTemplate,
                 CXCursor_ClassTemplatePartialSpecialization)) {
      return true;
    }
  }
  return false;
}

std::string firstError(CXTranslationUnit unit) {
  if (unit == nullptr) return "libclang cannot read it with these flags";
  std::string text;
  for (unsigned i = 0; text.empty() && i < clang_getNumDiagnostics(unit); ++i) {
    CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
    if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
      text = textOf(clang_formatDiagnostic(diagnostic, CXDiagnostic_DisplaySourceLocation));
    clang_disposeDiagnostic(diagnostic);
  }
  return text;
}

}  // namespace

Unit::Unit(const std::string& file, const std::vector<std::string>& flags, Sources& sources,
           const std::map<std::string, std::string>& replaced)
    : sources_(sources),
      index_(clang_createIndex(0, 0), clang_disposeIndex),
      unit_(nullptr, clang_disposeTranslationUnit) {
  std::vector<const char*> words = {"-xc++", "-std=c++20", "-DSKEPU_DETAIL_MARKING", "-D__host__=",
                                    "-D__device__=__attribute__((annotate(\"skepu\")))"};
  for (const std::string& flag : flags) words.push_back(flag.c_str());
  words.push_back("-w");
  std::vector<CXUnsavedFile> unsaved;
  unsaved.reserve(replaced.size());
  for (const auto& [name, text] : replaced)
    unsaved.push_back({name.c_str(), text.data(), text.size()});
  unit_.reset(clang_parseTranslationUnit(
      index_.get(), file.c_str(), words.data(), static_cast<int>(words.size()), unsaved.data(),
      static_cast<unsigned>(unsaved.size()), CXTranslationUnit_DetailedPreprocessingRecord));
  error_ = firstError(unit_.get());
  if (!error_.empty()) return;
  const auto findLibrary = [](CXFile included, CXSourceLocation*, unsigned, CXClientData data) {
    const std::filesystem::path path = pathOf(included);
    if (path.string().ends_with("/skepu/core/annotations.hpp"))
      static_cast<Sources*>(data)->setLibrary(path.parent_path().parent_path());
  };
  clang_getInclusions(unit_.get(), findLibrary, &sources);
}

bool Unit::isUsers(const Cursor& cursor) const {
  return !cursor.isInSystemHeader() && sources_.isEditable(cursor.place().file);
}

std::vector<Cursor> Unit::outermost() const {
  std::vector<Cursor> found = Cursor(clang_getTranslationUnitCursor(unit_.get())).children();
  std::erase_if(found, [&](const Cursor& cursor) {
    return cursor.is(CXCursor_MacroDefinition, CXCursor_MacroExpansion) || !isUsers(cursor);
  });
  return found;
}

void Unit::followCalls() {
  for (const Cursor& cursor : outermost()) {
    if (cursor.isFunction()) {
      if (!isTemplate(cursor)) reach(cursor);
    } else if (!isTemplate(cursor)) {
      follow(cursor, {});
    }
  }
  while (!unvisited_.empty()) {
    const Cursor function = unvisited_.back();
    unvisited_.pop_back();
    follow(function, function);
    // The initialisers of a template's members are found in no other way.
    if (!function.is(CXCursor_Constructor) || !isUsers(function)) continue;
    for (const Cursor& field : function.parent().type().fields()) follow(field, {});
  }
}

void Unit::reach(const Cursor& function) {
  const Cursor definition = function.definition();
  if (!definition || !callees_.try_emplace(function.canonical()).second) return;
  unvisited_.push_back(definition);
  if (isUsers(definition)) definitions.push_back(definition);
}

void Unit::follow(const Cursor& root, const Cursor& caller) {
  root.visit([&](const Cursor& cursor) {
    if (clang_isDeclaration(cursor.kind()) != 0 && isTemplate(cursor)) return false;
    if (cursor.isFunction()) {
      reach(cursor);
      return false;
    }
    if (cursor.is(CXCursor_LambdaExpr) && isUsers(cursor))
      lambdaOfClosure.emplace(cursor.type().declaration(), cursor);
    if (!cursor.is(CXCursor_CallExpr, CXCursor_DeclRefExpr, CXCursor_MemberRefExpr)) return true;
    const Cursor callee = cursor.referenced();
    if (!callee.isFunction()) return true;
    reach(callee);
    if (caller) callees_[caller.canonical()].insert(callee.canonical());
    if (cursor.is(CXCursor_CallExpr)) noteCall(cursor, callee);
    return true;
  });
}

void Unit::noteCall(const Cursor& call, const Cursor& callee) {
  const std::string name = callee.name();
  if (name == "operator()") {
    const std::vector<Cursor> arguments = call.arguments();
    if (!arguments.empty())
      callOperators_[arguments[0].stripped().type().declaration()].insert(callee);
  } else if (name == "operator==" || name == "operator+=") {
    if (isUsers(callee) && sources_.isLibrary(call.place().file)) appliedBySkeletons.insert(callee);
  } else if (isFactory(callee) && isUsers(call)) {
    factoryCalls.push_back(call);
  }
}

std::vector<Cursor> Unit::usersBehind(const Cursor& function) const {
  std::vector<Cursor> found, open = {function.canonical()};
  CursorSet seen;
  while (!open.empty()) {
    const Cursor next = open.back();
    open.pop_back();
    if (!seen.insert(next).second) continue;
    if (isUsers(next)) {
      found.push_back(next);
    } else if (const auto callees = callees_.find(next); callees != callees_.end()) {
      open.insert(open.end(), callees->second.begin(), callees->second.end());
    }
  }
  return found;
}

std::vector<Cursor> Unit::callOperatorsOf(const Type& type) const {
  const auto found = callOperators_.find(type.declaration());
  if (found == callOperators_.end()) return {};
  return {found->second.begin(), found->second.end()};
}

}  // namespace mark
