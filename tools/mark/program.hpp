// Program: what has been learned from all source files. It holds no cursor, so each file's syntax
// tree can go before the next is parsed.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sources.hpp"

namespace mark {

/// Why something cannot run on a GPU. The text follows a subject, as in "throws an exception".
struct Problem {
  Place place;
  std::string text;
};

/// Names a function in all files. A template, its instances and its specialisations share one,
/// since one mark holds for them all.
using Key = std::string;

struct Function {
  std::string name;
  Place place;
  bool isMarked = false, hasBeenRead = false;
  std::optional<Problem> problem;
  std::set<Key> callees;
  std::set<Edit> marks;  ///< On its declarations, and on the constants that it reads.
  /// Of the standard's names in it. If its instances want different ones at a place, it has none.
  std::set<Edit> renamings;
  /// By their numbers, the parameters that may be written or are no proxies.
  std::set<std::size_t> keptParameters;
  /// What makes each parameter a `const` reference, in all its declarations.
  std::map<std::size_t, std::set<Edit>> toReferences;

  void refuse(const Place& where, std::string why) {
    if (!problem) problem = {where, std::move(why)};
  }
};

/// Moves a lambda's parameters and body into a function of their own.
struct Hoist {
  Span lambda;
  Place parameters, to;
  std::string name;
};

/// How a lambda gets a form that nvcc takes.
struct LambdaForm {
  std::set<Edit> edits;
  std::optional<Hoist> hoist;
  std::string whyNone;
};

/// A function that is passed to a skeleton's factory.
struct Site {
  enum class Kind { Name, Object, Unknown };

  Span span;
  std::size_t argument = 0;  ///< Its number in the call.
  Kind kind = Kind::Object;
  std::string name;
  bool isEditable = false;
  std::string pointerType;  ///< For a name.
  std::optional<Problem> problem;
  std::set<Key> functions;
  std::set<Place> lambdas;
};

struct Include {
  Span directive;
  std::string file;
};

/// One of the user's files.
struct File {
  std::map<std::size_t, Include> includes;  ///< By their offsets.
  /// The declarations that nothing encloses, and those that only namespaces do, as begin and end.
  std::map<std::size_t, std::size_t> outermost, inNamespaces;
};

struct Program {
  std::map<Key, Function> functions;
  std::map<Place, Site> sites;
  std::map<Place, LambdaForm> lambdas;
  std::map<std::string, File> files;
  std::set<Key> appliedBySkeletons;
};

class Cursor;
class Unit;

Key keyOf(const Cursor& function);

/// Notes the files' layout, and where each function would get its mark.
void readDeclarations(const Unit& unit, Program& program);
/// Notes what each function needs in order to run on a GPU, or why it cannot.
void readFunctions(const Unit& unit, Program& program);
void readSites(const Unit& unit, Program& program);

/// The place before the declaration, of those in `spans`, that holds `place`, and before its
/// comment.
std::optional<Place> beforeDeclaration(const Sources& sources,
                                       const std::map<std::size_t, std::size_t>& spans,
                                       const Place& place);

}  // namespace mark
