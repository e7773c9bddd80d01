// portable::sin, cos and tan for loops that GCC vectorises. It calls them by the names of the
// x86-64 vector function ABI, as it does glibc's.
#include "skepu/lib/portable/trigonometry.hpp"

#ifdef __x86_64__

#include <immintrin.h>

#include "skepu/host/vectorised.hpp"

namespace skepu::detail::math {
namespace {

template <Ratio Which, class Real>
[[gnu::target("fma"), gnu::noinline]] Real ratioWithFma(Real x) {
  return ratioOfAny<Which>(x);
}

template <Ratio Which, class Real>
[[gnu::noinline]] Real ratioOfOne(Real x) {
  return __builtin_cpu_supports("fma") ? ratioWithFma<Which>(x) : ratioOfAny<Which>(x);
}

// Whether every lane is below kHugeAngle, and so no NaN.

SKEPU_DETAIL_ON_AVX2 inline bool areModerate(__m256 x) {
  const __m256 a = _mm256_andnot_ps(_mm256_set1_ps(-0.F), x);
  return _mm256_movemask_ps(_mm256_cmp_ps(a, _mm256_set1_ps(kHugeAngle<float>), _CMP_NLT_UQ)) == 0;
}

SKEPU_DETAIL_ON_AVX2 inline bool areModerate(__m256d x) {
  const __m256d a = _mm256_andnot_pd(_mm256_set1_pd(-0.), x);
  return _mm256_movemask_pd(_mm256_cmp_pd(a, _mm256_set1_pd(kHugeAngle<double>), _CMP_NLT_UQ)) == 0;
}

SKEPU_DETAIL_ON_AVX512 inline bool areModerate(__m512 x) {
  return _mm512_cmp_ps_mask(_mm512_abs_ps(x), _mm512_set1_ps(kHugeAngle<float>), _CMP_NLT_UQ) == 0;
}

SKEPU_DETAIL_ON_AVX512 inline bool areModerate(__m512d x) {
  return _mm512_cmp_pd_mask(_mm512_abs_pd(x), _mm512_set1_pd(kHugeAngle<double>), _CMP_NLT_UQ) == 0;
}

/// Replaces each lane by its function's value, in a loop that is kept whole for the vectoriser.
template <auto Function, class Real, class Vector>
SKEPU_DETAIL_INLINE void forEachLane(Vector& vector) {
  Real lanes[sizeof(Vector) / sizeof(Real)];
  __builtin_memcpy(lanes, &vector, sizeof(vector));
#pragma GCC unroll 1
  for (std::size_t i = 0; i < sizeof(Vector) / sizeof(Real); ++i) lanes[i] = Function(lanes[i]);
  __builtin_memcpy(&vector, lanes, sizeof(vector));
}

}  // namespace

// `abi` has a letter for the instruction set, and the number of lanes.
#define SYMBOL(abi, name) __asm__("_ZGV" #abi "v_skepu_" #name)

#define DEFINE_LANE_BY_LANE(attribute, function, Vector, Real, Which) \
  attribute Vector function(Vector x) {                               \
    forEachLane<ratioOfOne<Which, Real>, Real>(x);                    \
    return x;                                                         \
  }

#define DEFINE_NARROW(isa, abi, Vector, Real, name, Which)           \
  [[gnu::target(isa)]] Vector name##abi(Vector x) SYMBOL(abi, name); \
  DEFINE_LANE_BY_LANE([[gnu::target(isa)]], name##abi, Vector, Real, Which)

// Some virtual machines have AVX2 but no FMA.
#define DEFINE_WIDE(attribute, abi, Vector, Real, name, Which)                                    \
  DEFINE_LANE_BY_LANE([[gnu::noinline]] attribute static, name##abi##Slowly, Vector, Real, Which) \
  attribute Vector name##abi(Vector x) SYMBOL(abi, name);                                         \
  attribute Vector name##abi(Vector x) {                                                          \
    if (!areModerate(x) || !__builtin_cpu_supports("fma")) return name##abi##Slowly(x);           \
    forEachLane<ratioOfModerate<Which, Real>, Real>(x);                                           \
    return x;                                                                                     \
  }

#define DEFINE_RATIO(name, Which)                                          \
  float name##OfFloat(float x) __asm__("skepu_" #name "f");                \
  float name##OfFloat(float x) { return ratioOfOne<Which>(x); }            \
  double name##OfDouble(double x) __asm__("skepu_" #name);                 \
  double name##OfDouble(double x) { return ratioOfOne<Which>(x); }         \
  DEFINE_NARROW("sse2", bN4, __m128, float, name##f, Which)                \
  DEFINE_NARROW("sse2", bN2, __m128d, double, name, Which)                 \
  DEFINE_NARROW("avx", cN8, __m256, float, name##f, Which)                 \
  DEFINE_NARROW("avx", cN4, __m256d, double, name, Which)                  \
  DEFINE_WIDE(SKEPU_DETAIL_ON_AVX2, dN8, __m256, float, name##f, Which)    \
  DEFINE_WIDE(SKEPU_DETAIL_ON_AVX2, dN4, __m256d, double, name, Which)     \
  DEFINE_WIDE(SKEPU_DETAIL_ON_AVX512, eN16, __m512, float, name##f, Which) \
  DEFINE_WIDE(SKEPU_DETAIL_ON_AVX512, eN8, __m512d, double, name, Which)

DEFINE_RATIO(sin, Ratio::Sine)
DEFINE_RATIO(cos, Ratio::Cosine)
DEFINE_RATIO(tan, Ratio::Tangent)

}  // namespace skepu::detail::math

#endif
