// Giving a lambda a form that nvcc takes.
#pragma once

#include <optional>

#include "program.hpp"
#include "unit.hpp"

namespace mark {

/// Why what the lambda captures keeps it on the host.
std::optional<Problem> problemWithCaptures(const Unit& unit, const Cursor& lambda);

/// SKEPU_LAMBDA where nvcc allows that. Elsewhere a lambda that captures nothing becomes a
/// function.
LambdaForm formOf(const Unit& unit, const Program& program, const Cursor& lambda);

}  // namespace mark
