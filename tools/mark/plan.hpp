// Deciding what to mark, once all files have been read.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "program.hpp"

namespace mark {

struct Plan {
  std::set<Edit> edits;
  std::vector<std::string> notes;  ///< A line for each function that stays on the host.
};

struct PlanOptions {
  /// Whether each line must keep its number, for a compiler that is given copies.
  bool keepsLines = false;
  /// Leaves functions as pointers if several have one type, since the program may rely on their
  /// skeletons having one type too.
  bool keepsEqualTypes = false;
};

Plan planFor(const Sources& sources, const Program& program, PlanOptions options);

/// The new text of each file that has an edit.
std::map<std::string, std::string> editedFiles(const Sources& sources, const std::set<Edit>& edits);

}  // namespace mark
