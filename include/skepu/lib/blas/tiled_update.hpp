// The one Map by which a level 3 routine changes its output: `out = alpha * source + beta * out`.
#pragma once

#include <cstddef>

#include "skepu/lib/blas/tiled_product.hpp"

namespace skepu::blas::tiled {
inline namespace SKEPU_DETAIL_COMPILER {

/// Element (i, j) of a matrix of numbers, or of one that is stored in blocks.
template <class T>
SKEPU_FUNCTION T elementOf(const Mat<T>& source, size_type pitch, size_type i, size_type j) {
  return source[i * pitch + j];
}

template <class S, size_type Rows, size_type Cols>
SKEPU_FUNCTION S elementOf(const Mat<Block<S, Rows, Cols>>& source, size_type pitch, size_type i,
                           size_type j) {
  return source[i / Rows * pitch + j / Cols].at[i % Rows][j % Cols];
}

/// A real factor stays real, since an imaginary 0 would turn an infinity into NaN.
template <class S>
SKEPU_FUNCTION S scaled(S factor, S value) {
  return imag(factor) == 0 ? value * real(factor) : factor * value;
}

/// How the source lies on the output.
enum class Laid : char { Straight, Transposed, WithItsMirror };

/// How a result is written to an output matrix: `out = alpha * result + beta * out`.
template <class S>
struct Update {
  size_type rows, cols, pitch;  ///< Of the output.
  S alpha, beta;                ///< What either multiplies is not read if it is 0.
  Laid laid = Laid::Straight;
  Uplo part = Uplo::General;  ///< All that changes.
  bool isHermitian = false;   ///< Whether the diagonal is real, and the mirror conjugated.
  size_type top = 0;          ///< The output's first row.
};

/// The user function that applies an Update to one element of the output.
template <class S, class T, class Source>
struct UpdateElement {
  Update<S> how;
  size_type containerCols, sourcePitch;

  SKEPU_FUNCTION T operator()(Index2D index, T old, const Mat<Source>& source) const {
    if (containerCols != how.pitch) {
      const size_type position = index.row * containerCols + index.col;
      index = {position / how.pitch, position % how.pitch};
    }
    const size_type i = index.row - how.top;
    const size_type j = index.col;
    if (j >= how.cols || (how.part == Uplo::Upper ? i > j : how.part == Uplo::Lower && i < j)) {
      return old;
    }
    const bool isReal = how.isHermitian && i == j;
    S value = 0;
    if (how.alpha != S(0)) {
      value = how.laid == Laid::Transposed ? term(source, j, i) : term(source, i, j);
      if (how.laid == Laid::WithItsMirror) {
        const S mirrored = term(source, j, i);
        value += how.isHermitian ? conj(mirrored) : mirrored;
      }
    }
    if (how.beta != S(0)) value += scaled(how.beta, static_cast<S>(old));
    return static_cast<T>(isReal ? S(real(value)) : value);
  }

  SKEPU_FUNCTION S term(const Mat<Source>& source, size_type i, size_type j) const {
    return scaled(how.alpha, static_cast<S>(elementOf(source, sourcePitch, i, j)));
  }
};

/// For an output that is not empty. `sourcePitch` counts the source's own elements.
template <class S, class T, class Source>
void update(const char* routine, Matrix<T>& out, const Update<S>& how, const Matrix<Source>& source,
            size_type sourcePitch) {
  const auto first = out.begin() + static_cast<std::ptrdiff_t>(how.top * how.pitch);
  const auto last = first + static_cast<std::ptrdiff_t>((how.rows - 1) * how.pitch + how.cols);
  Map<1>(UpdateElement<S, T, Source>{how, out.total_cols(), sourcePitch})
      .setLabel(routine)(first, last, first, source);
}

/// Updates `out` with a product, whose sums have `depth` terms. The factors have been copied before
/// `out` changes, so it may be one of them.
template <class S, class T, class TL, class TR>
void updateWithProduct(const char* routine, Matrix<T>& out, Update<S> how, size_type depth,
                       const Operand<TL>& left, const Operand<TR>& right) {
  if (how.rows == 0 || how.cols == 0) return;
  if (depth == 0) how.alpha = S(0);
  Matrix<Tile<S>> tiles;
  if (how.alpha != S(0)) {
    const Extents extents = how.laid == Laid::Transposed ? Extents{how.cols, how.rows, depth}
                                                         : Extents{how.rows, how.cols, depth};
    tiles = multiply<S>(routine, extents, left, right,
                        how.laid == Laid::Straight ? how.part : Uplo::General);
  }
  update(routine, out, how, tiles, tiles.total_cols());
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas::tiled
