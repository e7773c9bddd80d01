// A call of a level 1 or 2 routine as data, which our library or OpenBLAS can then perform. So the
// kernels are compiled in one file, and the tests need no nvcc.
#pragma once

#include <cstddef>
#include <ostream>

#include "skepu/lib/blas/operands.hpp"
#include "support/backends.hpp"

namespace blas_test {

namespace blas = skepu::blas;

// clang-format off
enum class Routine {
  Swap, Copy, Scal, Axpy, Axpby, Rot, Rotm, Dot, Dotu, Nrm2, Asum, Iamax, Iamin,
  Ger, Geru, Syr, Her, Syr2, Her2, Symv, Hemv, Trmv, Trsv,
};
inline constexpr const char* kNames[] = {
  "swap", "copy", "scal", "axpy", "axpby", "rot", "rotm", "dot", "dotu", "nrm2", "asum", "iamax",
  "iamin", "ger", "geru", "syr", "her", "syr2", "her2", "symv", "hemv", "trmv", "trsv",
};
// clang-format on

inline const char* nameOf(Routine routine) { return kNames[static_cast<int>(routine)]; }

struct Arguments {
  Routine routine;
  std::size_t n;
  int incx = 1, incy = 1;
  std::size_t m = n;  ///< The length of x. Only ger and geru have one that differs from n.
  std::size_t lda = 0;
  blas::Uplo uplo = blas::Uplo::Upper;
  blas::Op op = blas::Op::NoTrans;
  blas::Diag diag = blas::Diag::NonUnit;
  /// Where a scalar must be real it is the real part. For rot they are c and s.
  DComplex alpha{0.75, -0.5}, beta{-1.25, 0.25};
  double param[5] = {-1, 0.5, -0.25, 0.75, 1.5};
};

std::ostream& operator<<(std::ostream& os, const Arguments& call);

template <class T>
struct Problem : Arguments {
  skepu::Vector<T> x{}, y{};
  skepu::Matrix<T> a{};
  DComplex result = 0;
};

/// With skepu::blas, on the global back end. T is `double` or FComplex.
template <class T>
void perform(Problem<T>& problem);

/// The matrix must cover the shape that the call needs.
void performInOpenBlas(Problem<DComplex>& problem);

/// Skips the test in a build that has none.
void needOpenBlas();

/// Operands with `spare` more elements, rows and columns than the call needs. Triangles are well
/// conditioned.
template <class T>
Problem<T> randomProblem(const Arguments& call, std::size_t spare = 0);

/// Sets the global back end while it lives.
struct OnBackend {
  explicit OnBackend(const skepu::BackendSpec& spec) { skepu::setGlobalBackendSpec(spec); }
  OnBackend(const OnBackend&) = delete;
  OnBackend& operator=(const OnBackend&) = delete;
  ~OnBackend() { skepu::restoreDefaultGlobalBackendSpec(); }
};

/// Makes the test's back end the global one.
class GlobalBackendTest : public support::BackendTest {
 protected:
  void SetUp() override {
    REQUIRE(BackendTest::SetUp());
    skepu::setGlobalBackendSpec(spec());
  }
  void TearDown() override { skepu::restoreDefaultGlobalBackendSpec(); }
};

}  // namespace blas_test
