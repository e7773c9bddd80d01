// The folds of the rows of a SparseMatrix, as a skeleton names them; see run.hpp.
#pragma once

#include <cstddef>

#include "skepu/containers/sparse_matrix.hpp"
#include "skepu/exec/run_lines.hpp"
#include "skepu/exec/sparse_rows.hpp"
#include "skepu/host/fold_sparse.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/fold_sparse.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// As for a Matrix, over the stored entries. The columns are folded as the rows of the transpose.
template <class T, class F, class Op, class Out, class E, class X>
void runFoldLines(const Settings& settings, const F& function, const Op& op, const Maybe<T>& start,
                  Role line, Vector<Out>& out, const SparseMatrix<E>& matrix,
                  const Vector<X>& along) {
  static_assert(sizeof(T) <= kMostSparseFoldBytes && std::is_default_constructible_v<T>,
                "skepu: a product with a SparseMatrix folds values of at most 32 bytes, which need "
                "a default constructor. For others, use a Map with a SparseMat.");
  constexpr GpuSupport kSupport = kValueSupport<T, Out, E, X> | supportFor<0, F, Op>();
  const SparseMatrix<E>& folded = line == Role::Row ? matrix : ~matrix;
  Operand values = operandOf(folded, line, false, 2);
  values.label = &matrix.getLabel();
  values.rows = matrix.total_rows();
  values.cols = matrix.total_cols();
  auto hostOp = operatorFor<T, Op>(hostOperator(settings, op));

  const auto foldTiles = [&](const Share& share, const SparseShare& at) {
    const TiledRows<E> rows{at.rows.tiles, at.rows.rowEnds, at.rows.columns,
                            static_cast<const E*>(at.rows.values)};
    const TileResults<T, Out> results{{static_cast<Out*>(at.out), start},
                                      static_cast<Out>(emptyFold(settings, start)),
                                      static_cast<T*>(at.partials)};
#if SKEPU_DETAIL_KERNELS
    if constexpr (kSupport == GpuSupport::Ready) {
      if (share.gpu != nullptr) {
        return gpu::foldTiles(*share.gpu, rows, deviceTerm<X>(function, at.along),
                              operatorFor<T, Op>(deviceOperator(share, op)), results, share.lo,
                              share.hi);
      }
    }
#endif
    auto term = hostTerm<X>(function, at.along);
    runOnHost<kSupport, decltype(term), decltype(hostOp)>(
        share, [=, lo = share.lo, hi = share.hi](const Team& team) {
          host::foldTiles(team, rows, term, hostOp, results, lo, hi);
        });
  };
  const auto foldLongRows = [&](const Share& share, const LongRows& at) {
    const FoldResults<T, Out> results{static_cast<Out*>(at.out), start};
    const auto* partials = static_cast<const T*>(at.partials);
#if SKEPU_DETAIL_KERNELS
    if constexpr (kSupport == GpuSupport::Ready) {
      if (share.gpu != nullptr) {
        return gpu::foldPieces(*share.gpu, at.rows, at.count, partials,
                               operatorFor<T, Op>(deviceOperator(share, op)), results);
      }
    }
#endif
    runOnHost<kSupport, decltype(hostOp)>(share, [=](const Team&) {
      host::foldPieces(at.rows, at.count, partials, hostOp, results);
    });
  };
  Operand output = operandOf(out, Role::Element, true, 1);
  Call call{settings, kSupport, {&output, 1}};
  noteAddresses(call, function);
  noteAddresses(call, op);
  executeSparseProduct({settings, call.gpu, output, values, operandOf(along, Role::Side, false, 3),
                        Internals::tiling(folded), sizeof(T), kMayHoldContainers<F>},
                       foldTiles, foldLongRows);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
