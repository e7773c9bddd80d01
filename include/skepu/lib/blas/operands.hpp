// The checks and conversions of arguments that all BLAS routines share. A check throws ShapeError,
// and takes the names of the routine and of the argument for its message.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>

#include "skepu/containers/matrix.hpp"
#include "skepu/containers/vector.hpp"
#include "skepu/lib/blas/types.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::blas::operands {

/// T in the precision of `Real`. A real type stays real.
template <class Real, class T>
using InPrecision = std::conditional_t<kIsComplex<T>, complex<Real>, Real>;

template <class Real, class T>
SKEPU_FUNCTION constexpr InPrecision<Real, T> inPrecision(T value) {
  return static_cast<InPrecision<Real, T>>(value);
}

/// Refuses to compile unless the containers' elements are floating-point numbers.
template <class... Elements>
constexpr void checkElements() {
  static_assert((std::is_floating_point_v<real_type<Elements>> && ...),
                "skepu::blas: elements must be float, double or skepu::complex::complex of those. "
                "For other types, write the operation with Map or MapReduce.");
}

/// Refuses to compile if a result made from `Sources` would lose its imaginary part in `Output`.
template <class Output, class... Sources>
constexpr void checkOutput() {
  static_assert(kIsComplex<Output> || !kIsComplex<Sources...>,
                "skepu::blas: an operand or a scalar is complex, but the output is real. Give the "
                "output complex elements.");
}

/// The distance between neighbours in a vector with this increment.
constexpr size_type spacingOf(stride_type increment) {
  return static_cast<size_type>(increment < 0 ? -std::ptrdiff_t{increment} : increment);
}

/// Where a vector's elements lie in its container: `walk(i)` is the position of element `i`.
struct Walk {
  std::ptrdiff_t first;
  std::ptrdiff_t step;

  SKEPU_FUNCTION constexpr size_type operator()(size_type i) const {
    return static_cast<size_type>(first + static_cast<std::ptrdiff_t>(i) * step);
  }
};

/// With a negative increment the walk ends at position 0.
constexpr Walk walkOf(size_type n, stride_type increment) {
  const size_type first = increment < 0 && n != 0 ? (n - 1) * spacingOf(increment) : 0;
  return {static_cast<std::ptrdiff_t>(first), increment};
}

[[noreturn, gnu::cold]] inline void refuse(const char* routine, const std::string& reason) {
  throw ShapeError(std::string("skepu::blas::") + routine + ": " + reason);
}

[[noreturn, gnu::cold]] inline void refuseVector(const char* routine, const std::string& name,
                                                 size_type n, size_type size,
                                                 stride_type increment) {
  using std::to_string;
  if (increment == 0) {
    refuse(routine, "the increment of " + name + " is 0. Pass 1 to use consecutive elements.");
  }
  size_type needed = 0;
  const bool isHuge = __builtin_mul_overflow(n - 1, spacingOf(increment), &needed) || ++needed == 0;
  refuse(routine, name + " has " + to_string(size) + " elements, but " + to_string(n) +
                      " with increment " + to_string(increment) + " need " +
                      (isHuge ? "more than any vector has" : to_string(needed)) +
                      ". Pass a longer vector, or a smaller count or increment.");
}

/// Checks that `x` has `n` elements that are `increment` apart, and tells where they lie.
template <class T>
Walk checkVector(const char* routine, const char* name, size_type n, const Vector<T>& x,
                 stride_type increment) {
  checkElements<T>();
  if (increment == 0 || (n != 0 && (x.empty() || n - 1 > (x.size() - 1) / spacingOf(increment)))) {
    refuseVector(routine, name, n, x.size(), increment);
  }
  return walkOf(n, increment);
}

[[noreturn, gnu::cold]] inline void refuseMatrix(const char* routine, const std::string& name,
                                                 size_type rows, size_type cols,
                                                 size_type actualRows, size_type actualCols) {
  using std::to_string;
  refuse(routine, name + " is " + to_string(actualRows) + " x " + to_string(actualCols) +
                      ", but the call needs " + to_string(rows) + " x " + to_string(cols) +
                      ". Pass a matrix with at least these rows and columns, or with exactly as "
                      "many elements, or correct the extents.");
}

/// "lda" for "A".
inline std::string leadingDimensionOf(const std::string& name) {
  return std::string("ld") + static_cast<char>(name[0] - 'A' + 'a');
}

[[noreturn, gnu::cold]] inline void refuseLeadingDimension(const char* routine,
                                                           const std::string& name, size_type rows,
                                                           size_type cols, size_type ld,
                                                           size_type actualRows,
                                                           size_type actualCols) {
  using std::to_string;
  refuse(routine, leadingDimensionOf(name) + " is " + to_string(ld) + ", but " + name + " is " +
                      to_string(actualRows) + " x " + to_string(actualCols) + ", so its rows are " +
                      to_string(actualCols) + " apart. Pass " + to_string(actualCols) +
                      " to use its leading " + to_string(rows) + " x " + to_string(cols) +
                      " part, or pass a matrix with " + to_string(ld) + " columns.");
}

/// For a `cols` x `rows` matrix whose leading dimension says that it is not to be read as packed.
[[noreturn, gnu::cold]] inline void refuseSwappedExtents(const char* routine,
                                                         const std::string& name, size_type rows,
                                                         size_type cols) {
  using std::to_string;
  refuse(routine, name + " is " + to_string(cols) + " x " + to_string(rows) + " and " +
                      leadingDimensionOf(name) + " is " + to_string(rows) +
                      ", but the call needs " + to_string(rows) + " x " + to_string(cols) +
                      ". Correct the extents or the Op, or pass " + to_string(cols) +
                      " to read the elements as packed in that shape.");
}

/// Checks that `a` can serve as a `rows` x `cols` matrix, and gives the pitch of its rows: element
/// (i, j) is at position `i * pitch + j`. A matrix that covers the shape gives its leading part.
/// Any other must have exactly `rows * cols` elements, which are read as packed in that shape.
///
/// The leading dimension `ld` is refused if CBLAS would use other elements of `a` with it, or if it
/// shows that `rows` and `cols` were swapped. Any other is ignored, such as one that is less than
/// `cols` or that would put the last row beyond the end.
template <class T>
size_type checkMatrix(const char* routine, const char* name, size_type rows, size_type cols,
                      const Matrix<T>& a, size_type ld) {
  checkElements<T>();
  if (a.total_rows() >= rows && a.total_cols() >= cols) {
    const bool selectsRows =
        rows > 1 && cols != 0 && ld >= cols && ld <= (a.size() - cols) / (rows - 1);
    if (selectsRows && ld != a.total_cols()) {
      refuseLeadingDimension(routine, name, rows, cols, ld, a.total_rows(), a.total_cols());
    }
    return a.total_cols();
  }
  size_type count = 0;
  if (__builtin_mul_overflow(rows, cols, &count) || count != a.size()) {
    refuseMatrix(routine, name, rows, cols, a.total_rows(), a.total_cols());
  }
  if (rows > 1 && cols > 1 && a.total_rows() == cols && ld == a.total_cols()) {
    refuseSwappedExtents(routine, name, rows, cols);
  }
  return cols;
}

/// Whether the host storage of two buffers overlaps. Their elements have these sizes.
bool overlap(const detail::Buffer& a, std::size_t sizeInA, const detail::Buffer& b,
             std::size_t sizeInB);

template <class A, class B>
bool isSameContainer(const A& a, const B& b) {
  return static_cast<const void*>(&a) == static_cast<const void*>(&b);
}

/// Whether two different containers have elements at the same addresses, because one of them wraps
/// an array that the other uses too.
template <class A, class B>
bool wrapSameMemory(const A& a, const B& b) {
  return !isSameContainer(a, b) &&
         overlap(detail::Internals::buffer(a), sizeof(typename A::value_type),
                 detail::Internals::buffer(b), sizeof(typename B::value_type));
}

/// For a routine that writes `output` while it still reads other positions of `input`.
template <class Output, class Input>
void checkDistinct(const char* routine, const char* outputName, const Output& output,
                   const char* inputName, const Input& input) {
  if (isSameContainer(output, input)) {
    refuse(routine, std::string(outputName) + " and " + inputName +
                        " are one container, which would be overwritten while it is read. Pass a "
                        "copy as " +
                        inputName + ".");
  }
}

// An enumeration may hold any character after a cast.

template <class Enum>
[[noreturn, gnu::cold]] void refuseOption(const char* routine, const char* name, Enum value,
                                          const char* choices) {
  const char letter = static_cast<char>(value);
  const std::string shown =
      letter > ' ' && letter <= '~' ? std::string{'\'', letter, '\''} : std::to_string(int{letter});
  refuse(routine, std::string(name) + " is " + shown + ". Pass " + choices + ".");
}

inline void checkOption(const char* routine, const char* name, Op op) {
  if (op == Op::NoTrans || op == Op::Trans || op == Op::ConjTrans) return;
  refuseOption(routine, name, op, "Op::NoTrans, Op::Trans or Op::ConjTrans");
}

/// `Uplo::General` names no triangle, and is refused.
inline void checkOption(const char* routine, const char* name, Uplo uplo) {
  if (uplo == Uplo::Upper || uplo == Uplo::Lower) return;
  refuseOption(routine, name, uplo, "Uplo::Upper or Uplo::Lower");
}

inline void checkOption(const char* routine, const char* name, Diag diag) {
  if (diag == Diag::NonUnit || diag == Diag::Unit) return;
  refuseOption(routine, name, diag, "Diag::NonUnit or Diag::Unit");
}

inline void checkOption(const char* routine, const char* name, Side side) {
  if (side == Side::Left || side == Side::Right) return;
  refuseOption(routine, name, side, "Side::Left or Side::Right");
}

}  // namespace skepu::blas::operands
