// The three things that skepu-mark can do with its edits.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "program.hpp"

namespace mark {

void printDiff(const Sources& sources, const std::set<Edit>& edits);
void writeInPlace(const Sources& sources, const std::set<Edit>& edits);

/// Writes marked copies of the files and of the user's headers, each at its absolute path below
/// `folder`. A copy is replaced only if it changes, or if one that it includes does. It also writes
/// `marked.stamp`, and `marked.d`, which lists for a build tool all that the stamp depends on.
void writeCopies(const Sources& sources, const Program& program, std::set<Edit> edits,
                 const std::vector<std::string>& files, const std::filesystem::path& folder);

/// In place of each copy, writes a file that includes the original. It removes the stamp, so that
/// the next build tries again.
void writeUnmarked(const std::vector<std::string>& files, const std::filesystem::path& folder);

}  // namespace mark
