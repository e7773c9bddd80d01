// Macros that tell the compilers where code runs.
#pragma once

#include "skepu/core/equal_bits.hpp"

#if defined(__clang__) && defined(__CUDA__)
#define SKEPU_DETAIL_CLANG_CUDA 1
#else
#define SKEPU_DETAIL_CLANG_CUDA 0
#endif

/// SKEPU_FUNCTION marks a function, or an `operator()`, as callable on the host and on a GPU.
#if defined(__CUDA_ARCH__) && defined(__inline_hint__) && !SKEPU_DETAIL_CLANG_CUDA
// nvcc has no `flatten`. It would call a helper that takes a region, which puts the region in
// memory and makes every read handle the edges. A function's own `noinline` outranks the hint.
#pragma nv_diag_suppress inline_hint_noinline_conflict, inline_hint_forceinline_conflict
#define SKEPU_FUNCTION __host__ __device__ __inline_hint__
#elif defined(__CUDACC__)
#define SKEPU_FUNCTION __host__ __device__
#elif defined(SKEPU_DETAIL_MARKING)  // So that skepu-mark sees what is marked.
#define SKEPU_FUNCTION __attribute__((annotate("skepu")))
#else
#define SKEPU_FUNCTION
#endif

#if defined(__CUDA_ARCH__) && !SKEPU_DETAIL_CLANG_CUDA
/// Marks a constant array or struct at namespace scope as readable on the host and on a GPU.
#define SKEPU_CONSTANT __device__
#elif defined(SKEPU_DETAIL_MARKING)
#define SKEPU_CONSTANT SKEPU_FUNCTION
#else
#define SKEPU_CONSTANT
#endif

#if defined(__CUDACC__) && !SKEPU_DETAIL_CLANG_CUDA
// By default nvcc only warns when device code reaches a host function through a template, and then
// emits an empty kernel. These stay errors to the end of the file, since the call may be at any
// depth of the user's code.
#pragma nv_diag_error 20011, 20013, 20014, 20015
// Stands before a SKEPU_FUNCTION template whose arguments are all for the host, or all for a GPU.
#define SKEPU_DETAIL_ON_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define SKEPU_DETAIL_ON_EITHER_SIDE
#endif

#ifdef __CUDACC_RELAXED_CONSTEXPR__
#warning \
    "skepu: with --expt-relaxed-constexpr, nvcc can build wrong kernels and report no error. Remove it, and write skepu::portable:: in place of std:: (see <skepu/portable.hpp>)."
#endif

#if defined(__CUDACC__) && defined(SKEPU_CUDA)
#define SKEPU_DETAIL_KERNELS 1
#else
#define SKEPU_DETAIL_KERNELS 0
#endif

// Code that differs between a CUDA compiler and a host compiler, or with SKEPU_CHECKED, lives in
// inline namespaces named for that, so that one program can link every kind of file.
#ifdef SKEPU_CHECKED
#define SKEPU_DETAIL_IS_CHECKED true
#define SKEPU_DETAIL_BEGIN_CHECKED inline namespace with_checked_proxies {
#define SKEPU_DETAIL_END_CHECKED }
#else
#define SKEPU_DETAIL_IS_CHECKED false
#define SKEPU_DETAIL_BEGIN_CHECKED
#define SKEPU_DETAIL_END_CHECKED
#endif

#if SKEPU_DETAIL_KERNELS && defined(SKEPU_CHECKED)
#define SKEPU_DETAIL_COMPILER checked_with_kernels
#elif SKEPU_DETAIL_KERNELS
#define SKEPU_DETAIL_COMPILER with_kernels
#elif defined(SKEPU_CHECKED)
#define SKEPU_DETAIL_COMPILER checked_without_kernels
#else
#define SKEPU_DETAIL_COMPILER without_kernels
#endif

// Clang's `flatten` reaches only one call deep, so each step on the way to a user function needs
// it.
#if defined(__clang__) && defined(__OPTIMIZE__) && \
    (SKEPU_DETAIL_CLANG_CUDA || !defined(__CUDA_ARCH__))
#define SKEPU_DETAIL_INLINE __attribute__((always_inline, flatten)) inline
#else
#define SKEPU_DETAIL_INLINE __attribute__((always_inline)) inline
#endif

// A user function is compiled once for each compiler pass, and exactly one variant is kept.
#if defined(__CUDA_ARCH__)
#define SKEPU_USING_BACKEND_CUDA 1
#define VARIANT_CPU(...)
#define VARIANT_OPENMP(...)
#define VARIANT_CUDA(...) __VA_ARGS__
#elif defined(SKEPU_OPENMP)
#define SKEPU_USING_BACKEND_OMP 1
#define VARIANT_CPU(...)
#define VARIANT_OPENMP(...) __VA_ARGS__
#define VARIANT_CUDA(...)
#else
#define SKEPU_USING_BACKEND_CPU 1
#define VARIANT_CPU(...) __VA_ARGS__
#define VARIANT_OPENMP(...)
#define VARIANT_CUDA(...)
#endif
#define VARIANT_OPENCL(...)
