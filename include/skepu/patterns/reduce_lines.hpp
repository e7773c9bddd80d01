// The reduce pattern for each row, or each column, of a Matrix. Both are called *lines*.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/containers/matrix.hpp"
#include "skepu/containers/vector.hpp"
#include "skepu/host/fold_lines.hpp"
#include "skepu/patterns/reduce.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/fold_columns.cuh"
#include "skepu/cuda/fold_rows.cuh"
#endif

namespace skepu::detail {

/// What a primitive folds for one task. The columns of a tall matrix take two stages: the first
/// folds slabs of its rows into *partials*, of the operator's type, and the second folds those.
struct Lines {
  Role line;
  const void* matrix;
  std::size_t rows, pitch;
  std::size_t lo, hi;  ///< The rows, or the columns, to fold.
  void* out;
  /// If not 0, the result for column c of each slab s of so many rows goes to `out[s * pitch + c]`.
  std::size_t slabRows;
  bool readsPartials;
  const void* along;  ///< The vector element paired with a line's first element, or null.
};

using LinesTask = FunctionRef<void(const Task&, const Lines&)>;

/// For a call that `layOutLines` has laid out, whose operator has values of `valueSize` bytes.
void driveLines(const Call& call, std::size_t valueSize, LinesTask fold);

/// The terms of a line: its elements, or `function` of them and of the X at `along`.
template <class... X, class Maker, class F>
auto termsOf([[maybe_unused]] Maker side, [[maybe_unused]] const F& function,
             [[maybe_unused]] const void* along) {
  if constexpr (std::is_same_v<F, NoFunction>) {
    return Unpaired{};
  } else {
    return Paired<decltype(side.helper(function)), X...>{side.helper(function),
                                                         static_cast<const X*>(along)...};
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

/// Folds a task's lines of E into results of Out.
template <GpuSupport Support, Role Line, class E, class Out, class... X, class T, class F, class Op>
void foldLines(const Settings& settings, const Task& task, const Lines& lines, const F& function,
               const Op& op, const Maybe<T>& start) {
  const FoldResults<T, Out> results{static_cast<Out*>(lines.out), start};
  const auto* in = static_cast<const E*>(lines.matrix);
  if constexpr (Line == Role::Row) {
    launch<Support>(task, SKEPU_DETAIL_PRIMITIVE(host::foldRows, gpu::foldRows), [&](auto side) {
      return argumentsOf(in, lines.pitch, termsOf<X...>(side, function, lines.along),
                         side.template foldOperator<T>(settings, op), results, lines.lo, lines.hi);
    });
  } else {
    launch<Support>(task, SKEPU_DETAIL_PRIMITIVE(host::foldColumns, gpu::foldColumns),
                    [&](auto side) {
                      return argumentsOf(in, lines.rows, lines.pitch, lines.slabRows,
                                         termsOf<X...>(side, function, lines.along),
                                         side.template foldOperator<T>(settings, op), results,
                                         lines.lo, lines.hi);
                    });
  }
}

/// Folds each row, or each column, of `matrix` into `out`. With a vector `along`, it folds the
/// results of `function` for their elements and the vector's. `Peers` are the other functions of
/// the skeleton's call, which must be able to run where this one does.
template <class... Peers, class T, class F, class Op, class Out, class E, class... X>
void runFoldLines(const Settings& settings, const F& function, const Op& op, const Maybe<T>& start,
                  Role line, Vector<Out>& out, const Matrix<E>& matrix, const Vector<X>&... along) {
  constexpr GpuSupport kSupport = kValueSupport<T, Out, E, X...> | supportFor<0, F, Op, Peers...>();
  Operand operands[] = {operandOf(out, Role::Element, true, 1), operandOf(matrix, line, false, 2),
                        operandOf(along, Role::Side, false, 3)...};
  Call call{settings, kSupport, operands};
  call.needsOldOutputs = kMayHoldContainers<F>;
  noteAddresses(call, function);
  noteAddresses(call, op);
  layOutLines(call);

  if (matrix.empty() && !out.empty()) {  // The lines are empty, so no primitive runs.
    const auto value = static_cast<Out>(emptyFold(settings, start));
    call.iterations = 0;
    drive(call, [](const Task&) {});
    return out.fill(value);
  }
  driveLines(call, sizeof(T), [&](const Task& task, const Lines& lines) {
    constexpr Role kColumn = Role::Column;
    const Maybe<T> none;
    if (lines.line == Role::Row) {
      foldLines<kSupport, Role::Row, E, Out, X...>(settings, task, lines, function, op, start);
    } else if (lines.slabRows != 0) {
      lines.readsPartials
          ? foldLines<kSupport, kColumn, T, T>(settings, task, lines, NoFunction{}, op, none)
          : foldLines<kSupport, kColumn, E, T, X...>(settings, task, lines, function, op, none);
    } else {
      lines.readsPartials
          ? foldLines<kSupport, kColumn, T, Out>(settings, task, lines, NoFunction{}, op, start)
          : foldLines<kSupport, kColumn, E, Out, X...>(settings, task, lines, function, op, start);
    }
  });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
