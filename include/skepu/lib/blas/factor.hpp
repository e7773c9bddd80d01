// How the level 3 routines read an operand: transposed, conjugated, or completed from a triangle.
#pragma once

#include "skepu/containers/proxies.hpp"
#include "skepu/lib/blas/types.hpp"

namespace skepu::blas::tiled {

enum class Form : char { General, Symmetric, Hermitian, Triangular, UnitTriangular };

/// A matrix as a product sees it. It holds no elements; `read` takes them from a proxy.
struct Factor {
  size_type pitch;  ///< Of the stored rows.
  Form form = Form::General;
  Uplo stored = Uplo::General;  ///< The only part that is read.
  bool isTransposed = false, isConjugated = false;
  size_type top = 0, left = 0;

  Factor transposed() const {
    return {pitch, form, stored, !isTransposed, isConjugated, left, top};
  }

  Factor with(Op op) const {
    Factor result = op == Op::NoTrans ? *this : transposed();
    result.isConjugated = isConjugated != (op == Op::ConjTrans);
    return result;
  }

  /// The part that begins at element (i, j).
  Factor from(size_type i, size_type j) const {
    return {pitch, form, stored, isTransposed, isConjugated, top + i, left + j};
  }

  /// The part outside which there are only zeros.
  Uplo nonzeros() const {
    if ((form != Form::Triangular && form != Form::UnitTriangular) || top != left) {
      return Uplo::General;
    }
    return (stored == Uplo::Lower) != isTransposed ? Uplo::Lower : Uplo::Upper;
  }

  /// Element (i, j), as an S.
  template <class S, class T>
  SKEPU_FUNCTION S read(const Mat<T>& data, size_type i, size_type j) const {
    const size_type row = isTransposed ? left + j : top + i;
    const size_type col = isTransposed ? top + i : left + j;
    const bool isMirrored = stored == Uplo::Upper ? row > col : stored == Uplo::Lower && row < col;
    if (isMirrored && (form == Form::Triangular || form == Form::UnitTriangular)) return S(0);
    if (row == col && form == Form::UnitTriangular) return S(1);

    const auto value = static_cast<S>(data[isMirrored ? col * pitch + row : row * pitch + col]);
    if (row == col && form == Form::Hermitian) return S(real(value));
    return isConjugated != (isMirrored && form == Form::Hermitian) ? conj(value) : value;
  }
};

}  // namespace skepu::blas::tiled
