// The types in which the BLAS routines are declared.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/lib/complex.hpp"

/// For SkePU 3 programs, which write `Vector<T> BLAS_CONST& x`.
#define BLAS_CONST

// SkePU 3 programs use these three names unqualified.
namespace cplx = skepu::complex;
using FComplex = cplx::FComplex;
using DComplex = cplx::DComplex;

namespace skepu::blas {

using namespace skepu::complex;
using skepu::complex::complex;  // Hides the namespace of the same name.

using size_type = std::size_t;
using stride_type = int;

enum class Op : char { NoTrans = 'N', Trans = 'T', ConjTrans = 'C' };
enum class Uplo : char { Upper = 'U', Lower = 'L', General = 'G' };
enum class Diag : char { NonUnit = 'N', Unit = 'U' };
enum class Side : char { Left = 'L', Right = 'R' };

/// The common type of the real types, and of the parts of the complex types, among `Ts`.
template <class... Ts>
using real_type = std::common_type_t<value_type_t<std::remove_cvref_t<Ts>>...>;

template <class... Ts>
using complex_type = complex<real_type<Ts...>>;

/// Whether any of `Ts` is complex.
template <class... Ts>
inline constexpr bool kIsComplex = (is_skepu_complex<std::remove_cvref_t<Ts>>::value || ...);

/// The type that holds a value of any of `Ts`: `scalar_type<double, FComplex>` is `DComplex`.
template <class... Ts>
using scalar_type = std::conditional_t<kIsComplex<Ts...>, complex_type<Ts...>, real_type<Ts...>>;

}  // namespace skepu::blas
