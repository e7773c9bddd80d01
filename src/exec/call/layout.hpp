// Helpers and checks for the files that lay out calls, that is, set their iterations and
// footprints.
#pragma once

#include "runtime/text.hpp"
#include "skepu/core/function_ref.hpp"
#include "skepu/exec/call/call.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Settings& settings,
                                                   const Parts&... parts) {
  throw ShapeError(concat(settings.title(), ": ", parts...));
}

/// For a call that has its iterations and its grid: lays out the proxies, and with stride 1 the
/// operands whose role is Element.
void layOutIterations(Call& call);
/// The same, with `layOutLine` for each MatRow and MatCol.
void layOutIterations(Call& call, FunctionRef<void(Operand&)> layOutLine);

/// Whether the container is as a default constructor leaves it. A 0 x 5 matrix was sized on
/// purpose.
inline bool isUnsized(const Operand& operand) {
  return operand.block == nullptr &&
         (operand.rows | operand.cols | operand.further[0] | operand.further[1]) == 0;
}

/// For an output that the program has forgotten to give a size.
[[noreturn]] void refuseEmptyOutput(const Call& call, const Operand& output, const Operand& input);
/// For two outputs that are not operands, and are one container.
[[noreturn]] void refuseSameOutputs(const Call& call);
[[noreturn]] void refuseAsNoOrder(const Settings& settings);

/// Throws ShapeError unless the matrix of a MatRow, or a MatCol, has at least `needed` rows, or
/// columns.
void checkLines(const Call& call, const Operand& matrix, std::size_t needed);

/// Checks the vectors of a fold of the lines of `matrix`, whose elements are paired with `along`.
void checkProduct(const Call& call, const Operand& out, const Operand& matrix,
                  const Operand& along);

}  // namespace skepu::detail
