// What becomes of the standard library's functions in device code.
#pragma once

#include <optional>
#include <string>

#include "unit.hpp"

namespace mark {

/// What to do about a call. If both are empty, it works on a GPU as it is.
struct Treatment {
  std::string portableName = {};
  std::string whyUnfit = {};  ///< A clause, as in "is for the host".
};

/// `reference` names a function of a system header, and `call` calls it, if anything does.
Treatment treatmentOf(const Cursor& reference, const Cursor& call);

/// Whether it is `std::plus` or the like, which the library can run on a GPU.
bool isStandardOperator(const Cursor& declaration);

/// Puts `skepu::portable::` and `name` in place of the name at the cursor, and of its `std::`.
/// Nothing if a macro holds that.
std::optional<Edit> renaming(const Sources& sources, const Cursor& reference,
                             const std::string& name);

}  // namespace mark
