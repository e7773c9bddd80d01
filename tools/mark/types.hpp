// Which types device code may use.
#pragma once

#include <string>
#include <vector>

#include "unit.hpp"

namespace mark {

/// `std::array` and `std::pair` become `portable::` ones only inside a function, where no other
/// code depends on their types.
enum class Reach { InsideFunction, Shared };

/// Whether it is one of those two.
bool hasPortableTwin(const Cursor& declaration);

/// A clause that says why a GPU cannot use the type, or nothing.
std::string whyUnfit(const Unit& unit, const Type& type, Reach reach);

/// Whether nvcc lets a kernel's name hold it: no part is local to a function, private or unnamed.
bool canNameKernel(const Type& type);
bool canNameKernel(const Cursor& declaration);

/// Whether a variable is `const`, and has its value before the program starts.
bool isConstant(const Cursor& variable);
bool holdsPointer(const Type& type);

/// The user's constructors and assignments that those of a class may call with no expression for
/// it.
std::vector<Cursor> hiddenCalleesOf(const Unit& unit, const Type& type);

}  // namespace mark
