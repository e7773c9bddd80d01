// Choosing between the versions of gemm, and the way to those that other libraries provide.
#pragma once

#include <iosfwd>
#include <type_traits>

#include "skepu/lib/blas/types.hpp"
#include "skepu/patterns/foreign.hpp"

namespace skepu::blas {

enum class GemmChoice {
  Library,   ///< cuBLAS or a CBLAS where one serves, and otherwise the skeletons. The default.
  Skeleton,  ///< Always the skeletons, which alone give the same bits on every back end.
};

/// Sets the choice for all threads. It takes precedence over the variable `SKEPU_GEMM`.
void setGemmChoice(GemmChoice choice);
/// Throws BackendError if it must read `SKEPU_GEMM`, and that is not `library` or `skeleton`.
GemmChoice gemmChoice();

/// What computed a product.
enum class GemmVersion { Skeleton, CBlas, CuBlas };

/// Writes `skeleton`, `CBLAS` or `cuBLAS`.
std::ostream& operator<<(std::ostream& os, GemmVersion version);

namespace libraries {

/// The element types that they have, by the letters of their routines.
enum class Kind { S, D, C, Z, None };

template <class T>
inline constexpr Kind kKind = std::is_same_v<T, float>      ? Kind::S
                              : std::is_same_v<T, double>   ? Kind::D
                              : std::is_same_v<T, FComplex> ? Kind::C
                              : std::is_same_v<T, DComplex> ? Kind::Z
                                                            : Kind::None;

/// The arguments of their gemm, for matrices that are stored by columns. No extent is 0.
struct Gemm {
  Kind kind;
  Op opA, opB;
  size_type m, n, k;
  const void* alpha;  ///< On the host and aligned to 16 bytes, as is `beta`.
  const void* a;
  size_type lda;
  const void* b;
  size_type ldb;
  const void* beta;
  void* c;
  size_type ldc;
};

/// Looks for a CBLAS, once. Throws BackendError if `SKEPU_CBLAS` names one that cannot be used.
void prepare();

/// Has CBLAS on the host, or cuBLAS on a GPU, compute the product. If that library cannot, it
/// changes nothing and gives `Skeleton`.
GemmVersion run(const ForeignPlace& place, const Gemm& gemm);

}  // namespace libraries
}  // namespace skepu::blas
