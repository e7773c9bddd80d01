// The folds of the rows or the columns of a Matrix, as a skeleton names them; see run.hpp.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/containers/matrix.hpp"
#include "skepu/containers/vector.hpp"
#include "skepu/exec/run.hpp"
#include "skepu/host/fold_lines.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/fold_columns.cuh"
#include "skepu/cuda/fold_rows.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

// The terms of a line: its elements, or `function` of them and of the X at `along`.

template <class... X, class F>
auto hostTerm([[maybe_unused]] const F& function, [[maybe_unused]] const void* along) {
  if constexpr (std::is_same_v<F, NoFunction>) {
    return Unpaired{};
  } else {
    using Half = decltype(hostStepless(function));
    return Paired<Half, X...>{hostStepless(function), static_cast<const X*>(along)...};
  }
}

#if SKEPU_DETAIL_KERNELS
/// Under SKEPU_CHECKED it needs no wrapper, since the kernel's operator has one.
template <class... X, class F>
auto deviceTerm([[maybe_unused]] const F& function, [[maybe_unused]] const void* along) {
  if constexpr (std::is_same_v<F, NoFunction>) {
    return Unpaired{};
  } else {
    using Half = decltype(onDevice(function));
    return Paired<Half, X...>{onDevice(function), static_cast<const X*>(along)...};
  }
}
#endif

/// Folds a share's lines of E into results of Out.
template <GpuSupport Support, Role Line, class E, class Out, class... X, class T, class F, class Op>
void foldLines(const Settings& settings, const Share& share, const Lines& lines, const F& function,
               const Op& op, const Maybe<T>& start) {
  const FoldResults<T, Out> results{static_cast<Out*>(lines.out), start};
  const auto* in = static_cast<const E*>(lines.matrix);
#if SKEPU_DETAIL_KERNELS
  if constexpr (Support == GpuSupport::Ready) {
    if (share.gpu != nullptr) {
      const auto term = deviceTerm<X...>(function, lines.along);
      const auto deviceOp = operatorFor<T, Op>(deviceOperator(share, op));
      if constexpr (Line == Role::Row) {
        return gpu::foldRows(*share.gpu, in, lines.pitch, term, deviceOp, results, lines.lo,
                             lines.hi);
      } else {
        return gpu::foldColumns(*share.gpu, in, lines.rows, lines.pitch, lines.slabRows, term,
                                deviceOp, results, lines.lo, lines.hi);
      }
    }
  }
#endif
  auto term = hostTerm<X...>(function, lines.along);
  auto hostOp = operatorFor<T, Op>(hostOperator(settings, op));
  runOnHost<Support, decltype(term), decltype(hostOp)>(share, [=](const Team& team) {
    if constexpr (Line == Role::Row) {
      host::foldRows(team, in, lines.pitch, term, hostOp, results, lines.lo, lines.hi);
    } else {
      host::foldColumns(team, in, lines.rows, lines.pitch, lines.slabRows, term, hostOp, results,
                        lines.lo, lines.hi);
    }
  });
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

  if (matrix.empty() && !out.empty()) {  // Lines of no elements, which no primitive needs to see.
    const auto value = static_cast<Out>(emptyFold(settings, start));
    call.steps = 0;
    execute(call, [](const Share&) {});
    return out.fill(value);
  }
  executeLines(call, sizeof(T), [&](const Share& share, const Lines& lines) {
    constexpr Role kColumn = Role::Column;
    const Maybe<T> none;
    if (lines.line == Role::Row) {
      foldLines<kSupport, Role::Row, E, Out, X...>(settings, share, lines, function, op, start);
    } else if (lines.slabRows != 0) {
      lines.readsPartials
          ? foldLines<kSupport, kColumn, T, T>(settings, share, lines, NoFunction{}, op, none)
          : foldLines<kSupport, kColumn, E, T, X...>(settings, share, lines, function, op, none);
    } else {
      lines.readsPartials
          ? foldLines<kSupport, kColumn, T, Out>(settings, share, lines, NoFunction{}, op, start)
          : foldLines<kSupport, kColumn, E, Out, X...>(settings, share, lines, function, op, start);
    }
  });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
