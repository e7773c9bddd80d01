// Where a mark goes in a declaration.
#pragma once

#include <optional>
#include <string_view>

#include "unit.hpp"

namespace mark {

/// Whether the cursor's name stands at its place, and does not come from inside a macro.
bool isSpelledOut(const Sources& sources, const Cursor& cursor, std::string_view name);

/// Puts `word` before the declaration's specifiers. Nothing if it cannot be changed.
std::optional<Edit> markFor(const Unit& unit, const Cursor& declaration, std::string_view word);

}  // namespace mark
