// A call of any level 3 routine as data, so that one file has all the kernels and one test can walk
// through all the routines.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <iosfwd>
#include <vector>

#include "skepu/containers/matrix.hpp"
#include "skepu/lib/blas/gemm_version.hpp"
#include "support/backends.hpp"

namespace level3 {

using skepu::Matrix;
using skepu::blas::Diag;
using skepu::blas::GemmChoice;
using skepu::blas::GemmVersion;
using skepu::blas::kIsComplex;
using skepu::blas::Op;
using skepu::blas::Side;
using skepu::blas::Uplo;

enum class Routine { Gemm, Symm, Hemm, Syrk, Herk, Syr2k, Her2k, Trmm, Trsm };

inline constexpr Routine kRoutines[] = {Routine::Gemm,  Routine::Symm, Routine::Hemm,
                                        Routine::Syrk,  Routine::Herk, Routine::Syr2k,
                                        Routine::Her2k, Routine::Trmm, Routine::Trsm};

/// How the matrices hold their operands.
enum class Layout { Exact, Leading, Packed };

/// The output is always C, and m x n. A rank update ignores m, and has n rows.
struct Problem {
  Routine routine = Routine::Gemm;
  std::size_t m = 0, n = 0, k = 0;
  Op opA = Op::NoTrans, opB = Op::NoTrans;
  Side side = Side::Left;
  Uplo uplo = Uplo::Upper;
  Diag diag = Diag::NonUnit;
  DComplex alpha{0.75, -0.5}, beta{-1.25, 0.25};  ///< The real part, where it must be real.
  Layout layout = Layout::Exact;
  std::size_t lda = 12345, ldb = 0, ldc = 0;  ///< These select no elements, and so are ignored.

  bool updatesRank() const { return routine >= Routine::Syrk && routine <= Routine::Her2k; }
  bool isTriangular() const { return routine >= Routine::Trmm; }
  bool isHermitian() const {
    return routine == Routine::Hemm || routine == Routine::Herk || routine == Routine::Her2k;
  }
};

std::ostream& operator<<(std::ostream& os, const Problem& problem);

/// `problem` with each choice of the options that its routine has.
std::vector<Problem> withEveryOption(Problem problem, bool isComplex);

template <class T>
T scalarAs(DComplex value) {
  if constexpr (kIsComplex<T>) {
    return T(value);
  } else {
    return static_cast<T>(value.re);
  }
}

/// An operand of `rows` x `cols`, in a matrix of `heldRows` x `heldCols`.
template <class T>
struct Stored {
  std::size_t rows, cols, pitch, heldRows, heldCols;
  std::vector<T> values;

  Matrix<T> matrix() const { return Matrix<T>(heldRows, heldCols, values); }
};

template <class T>
struct Operands {
  Stored<T> a, b, c;
};

/// Seeded numbers, and NaN wherever the routine must not look.
template <class T>
Operands<T> operandsFor(const Problem& problem);

// Each of these gives all the elements of C's matrix after the call.

template <class T>
std::vector<T> byPlainLoops(const Problem& problem, const Operands<T>& x);
/// On the global back end. For float and DComplex there is only gemm.
template <class T>
std::vector<T> byOurs(const Problem& problem, const Operands<T>& x, GemmVersion* version = nullptr);

/// Whether they differ by rounding at most, and have NaN in the same places.
template <class T>
testing::AssertionResult agree(const Problem& problem, const std::vector<T>& actual,
                               const std::vector<T>& expected);

/// Gives `Skeleton` for every routine but gemm.
template <class T>
GemmVersion call(const Problem& problem, const Matrix<T>& a, const Matrix<T>& b, Matrix<T>& c);

/// `c = 2 a b + 0.5 c`, for matrices of exactly these extents.
GemmVersion callMixedGemm(const Matrix<float>& a, const Matrix<FComplex>& b, Matrix<DComplex>& c);

/// Sets the global back end and the choice of gemm while it lives.
class Using {
 public:
  Using(const skepu::BackendSpec& spec, GemmChoice choice) {
    skepu::setGlobalBackendSpec(spec);
    skepu::blas::setGemmChoice(choice);
  }
  Using(const Using&) = delete;
  Using& operator=(const Using&) = delete;
  ~Using() {
    skepu::restoreDefaultGlobalBackendSpec();
    skepu::blas::setGemmChoice(GemmChoice::Library);
  }
};

/// Expects ours to agree with plain loops, and gives the version that ran.
template <class T>
GemmVersion expectRight(const Problem& problem) {
  const Operands<T> operands = operandsFor<T>(problem);
  GemmVersion version{};
  EXPECT_TRUE(agree(problem, byOurs(problem, operands, &version), byPlainLoops(problem, operands)));
  return version;
}

}  // namespace level3
