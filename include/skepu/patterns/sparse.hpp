// The reduce pattern for each row of a SparseMatrix. An iteration is a tile; see
// core/row_tiles.hpp.
#pragma once

#include <cstddef>

#include "skepu/containers/sparse_matrix.hpp"
#include "skepu/core/row_tiles.hpp"
#include "skepu/host/fold_sparse.hpp"
#include "skepu/patterns/reduce_lines.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/fold_sparse.cuh"
#endif

namespace skepu::detail {

struct RowTiling;

/// A product of a sparse matrix and a vector, before it is laid out as a Call.
struct SparseProduct {
  const Call& call;  ///< What is known of the functions. It is not laid out.
  Operand out;
  /// The stored values, with the extents that the program sees. The role is Column if the values
  /// and the tiling are those of the transpose.
  Operand matrix;
  Operand along;
  const RowTiling& tiling;
  std::size_t valueSize;  ///< Of the operator's type.
};

/// The arrays that a primitive gets for a task, each as the address that its element 0 would have.
struct SparseTask {
  void* out;
  void* partials;  ///< One value for each tile; used only by pieces of long rows.
  TiledRows<void> rows;
  const void* along;
};

/// A task's long rows (those that span several tiles), once all their pieces have been folded.
struct LongRows {
  void* out;
  const void* partials;
  const LongRow* rows;
  std::size_t count;
};

/// Throws ShapeError unless the vectors fit. Then has `foldTiles` compute each task, and if there
/// are long rows, `foldLongRows` afterwards.
void driveSparseProduct(const SparseProduct& product,
                        FunctionRef<void(const Task&, const SparseTask&)> foldTiles,
                        FunctionRef<void(const Task&, const LongRows&)> foldLongRows);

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

  const auto foldTiles = [&](const Task& task, const SparseTask& at) {
    const TiledRows<E> rows{at.rows.tiles, at.rows.rowEnds, at.rows.columns,
                            static_cast<const E*>(at.rows.values), at.rows.profile};
    const TileResults<T, Out> results{{static_cast<Out*>(at.out), start},
                                      static_cast<Out>(emptyFold(settings, start)),
                                      static_cast<T*>(at.partials)};
    launch<kSupport>(task, SKEPU_DETAIL_PRIMITIVE(host::foldTiles, gpu::foldTiles), [&](auto side) {
      return argumentsOf(rows, termsOf<X>(side, function, at.along),
                         side.template foldOperator<T>(settings, op), results, task.lo, task.hi);
    });
  };
  const auto foldLongRows = [&](const Task& task, const LongRows& at) {
    const FoldResults<T, Out> results{static_cast<Out*>(at.out), start};
    const auto* partials = static_cast<const T*>(at.partials);
    launch<kSupport>(task, SKEPU_DETAIL_PRIMITIVE(host::foldPieces, gpu::foldPieces),
                     [&](auto side) {
                       return argumentsOf(at.rows, at.count, partials,
                                          side.template foldOperator<T>(settings, op), results);
                     });
  };
  Operand output = operandOf(out, Role::Element, true, 1);
  Call call{settings, kSupport, {&output, 1}};
  call.needsOldOutputs = kMayHoldContainers<F>;
  noteAddresses(call, function);
  noteAddresses(call, op);
  driveSparseProduct({call, output, values, operandOf(along, Role::Side, false, 3),
                      Internals::tiling(folded), sizeof(T)},
                     foldTiles, foldLongRows);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
