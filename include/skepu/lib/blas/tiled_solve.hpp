// Solving a triangular system by halves, so that nearly all the work is in tiled products.
#pragma once

#include "skepu/lib/blas/tiled_update.hpp"

namespace skepu::blas::tiled {
inline namespace SKEPU_DETAIL_COMPILER {

/// The most unknowns that one step finds by substitution.
inline constexpr size_type kShortSystem = 16;

template <class S>
using Unknowns = Block<S, kShortSystem, 1>;

/// Solves the `count` equations from row `top` on, for one right-hand side.
template <class S, class T>
struct Substitute {
  Factor triangle;  ///< From element (top, top) on.
  bool isLower;
  size_type top, count;

  SKEPU_FUNCTION Unknowns<S> operator()(Index2D index, const Mat<T>& data,
                                        const Mat<S>& sides) const {
    Unknowns<S> x{};
    for (size_type known = 0; known < count; ++known) {
      const size_type i = isLower ? known : count - 1 - known;
      const size_type first = isLower ? 0 : i + 1;
      S rest = sides(top + i, index.col);
      for (size_type j = first; j < first + known; ++j) {
        rest -= triangle.read<S>(data, i, j) * x.at[j][0];
      }
      x.at[i][0] =
          triangle.form == Form::UnitTriangular ? rest : rest / triangle.read<S>(data, i, i);
    }
    return x;
  }
};

/// The rows [top, top + count).
struct Rows {
  size_type top, count;
};

/// Replaces these rows of the right-hand sides, which are the columns of `x`, by the unknowns. The
/// terms of all other unknowns must have been subtracted.
template <class S, class T>
void solve(const char* routine, const Operand<T>& triangle, Matrix<S>& x, Rows rows) {
  const size_type sides = x.total_cols();
  const bool isLower = triangle.factor.nonzeros() == Uplo::Lower;
  const auto updateOf = [sides](Rows part, S alpha, S beta) {
    Update<S> how{part.count, sides, sides, alpha, beta};
    how.top = part.top;
    return how;
  };
  if (rows.count <= kShortSystem) {
    Matrix<Unknowns<S>> unknowns(1, sides);
    Map<0>(
        Substitute<S, T>{triangle.factor.from(rows.top, rows.top), isLower, rows.top, rows.count})
        .setLabel(routine)(unknowns, triangle.data, x);
    return update(routine, x, updateOf(rows, 1, 0), unknowns, sides);
  }
  const Rows upper{rows.top, blocksFor(rows.count / 2, kShortSystem) * kShortSystem};
  const Rows lower{upper.top + upper.count, rows.count - upper.count};
  const Rows first = isLower ? upper : lower;
  const Rows second = isLower ? lower : upper;
  solve(routine, triangle, x, first);
  updateWithProduct(routine, x, updateOf(second, -1, 1), first.count,
                    Operand<T>{triangle.data, triangle.factor.from(second.top, first.top)},
                    Operand<S>{x, Factor{sides}.from(first.top, 0)});
  solve(routine, triangle, x, second);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas::tiled
