// Unit: one source file as libclang has parsed it, and who calls whom in it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cursor.hpp"

namespace mark {

class Unit {
 public:
  /// Reads the files of `replaced` as if they had that text.
  Unit(const std::string& file, const std::vector<std::string>& flags, Sources& sources,
       const std::map<std::string, std::string>& replaced = {});

  /// The compiler's first error, or nothing.
  const std::string& error() const { return error_; }
  const Sources& sources() const { return sources_; }

  /// Whether it lies in a file that may be changed.
  bool isUsers(const Cursor& cursor) const;
  /// The declarations and preprocessor directives in such files that nothing encloses.
  std::vector<Cursor> outermost() const;

  /// Follows all calls from the user's code, through the instances of templates too. It fills in
  /// the members below.
  void followCalls();

  /// The user's functions that a call of `function` reaches first: itself, or those that a
  /// library's function calls.
  std::vector<Cursor> usersBehind(const Cursor& function) const;
  /// Each `operator()` that is called on objects of this class.
  std::vector<Cursor> callOperatorsOf(const Type& type) const;

  std::vector<Cursor> definitions;  ///< Of the user's functions. No template, but its instances.
  std::vector<Cursor> factoryCalls;
  CursorMap<Cursor> lambdaOfClosure;
  /// The user's operators that a skeleton applies by itself, such as `==` to keys.
  CursorSet appliedBySkeletons;

 private:
  void follow(const Cursor& root, const Cursor& caller);
  void noteCall(const Cursor& call, const Cursor& callee);
  void reach(const Cursor& function);

  Sources& sources_;
  std::unique_ptr<void, void (*)(CXIndex)> index_;
  std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> unit_;
  std::string error_;
  CursorMap<CursorSet> callees_, callOperators_;
  std::vector<Cursor> unvisited_;
};

}  // namespace mark
