// The target skepu::skepu defines SKEPU_EQUAL_BITS. This refuses the compiler flags under which
// back ends would compute different bits.
#pragma once

#ifdef SKEPU_EQUAL_BITS

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || \
    defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
static_assert(false,
              "skepu: the target skepu::skepu gives the same bits on every back end, which it "
              "cannot under -ffast-math, -Ofast, -funsafe-math-optimizations, -fassociative-math, "
              "-freciprocal-math, -ffinite-math-only or -fno-signed-zeros. Remove the flag, or "
              "link skepu::fast instead.");

#elif __FLT_EVAL_METHOD__ == 2 || __FLT_EVAL_METHOD__ == -1
static_assert(false,
              "skepu: the target skepu::skepu gives the same bits on every back end, which it "
              "cannot with the extra precision of x87 arithmetic. Compile with -msse2 "
              "-mfpmath=sse, or link skepu::fast instead.");

// skepu::skepu turns these instruction sets off, but a later flag can turn them on again.
#elif __GNUC__ == 12 && __GNUC_MINOR__ < 3 && !defined(__clang__) && \
    (defined(__FMA__) || defined(__FMA4__) || defined(__AVX512F__))
static_assert(false,
              "skepu: GCC 12.1 and 12.2 fuse complex products despite -ffp-contract=off, so back "
              "ends would give different bits. Use GCC 12.3 or later, put -mno-fma -mno-fma4 "
              "-mno-avx512f after your own flags, or link skepu::fast instead of skepu::skepu.");
#endif

#endif
