// The single entry into the host loops into which the user's function is inlined. Each such loop is
// compiled once for each instruction set, and the running program picks one.
#pragma once

#include "skepu/core/annotations.hpp"

// Only optimised code for x86-64 gains. A sanitizer's checks keep any loop from vectorising.
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(SKEPU_ONE_INSTRUCTION_SET) && \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define SKEPU_DETAIL_DISPATCHES 1
#else
#define SKEPU_DETAIL_DISPATCHES 0
#endif

#define SKEPU_DETAIL_AVX2 "avx2,fma,bmi,bmi2"
#define SKEPU_DETAIL_AVX512 SKEPU_DETAIL_AVX2 ",avx512f,avx512vl,avx512dq,avx512bw"
#ifdef __clang__
#define SKEPU_DETAIL_TARGET(sets, bits) __attribute__((target(sets), min_vector_width(bits)))
#define SKEPU_DETAIL_WHOLE_LOOP __attribute__((flatten, noinline))
#else
#define SKEPU_DETAIL_TARGET(sets, bits) __attribute__((target(sets ",prefer-vector-width=" #bits)))
#if __GNUC__ == 12 && __GNUC_MINOR__ < 3
// Naming a section keeps the cold blocks with the others, where `choose` searches them.
#define SKEPU_DETAIL_WHOLE_LOOP __attribute__((flatten, noipa, section(".text")))
#else
#define SKEPU_DETAIL_WHOLE_LOOP __attribute__((flatten, noipa))
#endif
#endif
#define SKEPU_DETAIL_ON_AVX2 SKEPU_DETAIL_TARGET(SKEPU_DETAIL_AVX2, 256)
#define SKEPU_DETAIL_ON_AVX512 SKEPU_DETAIL_TARGET(SKEPU_DETAIL_AVX512, 512)

namespace skepu::detail::host {

/// The compiled forms of one loop.
struct LoopVersions {
  using Code = void (*)();  ///< Stands for any type of function.

  Code baseline, avx2, avx512;
  /// Whether the compiler may have fused a complex product where that changes the bits.
  bool mayBeFused;

  /// The widest that the processor and SKEPU_INSTRUCTION_SET allow, and that gives the same bits.
  Code choose() const;
};

// GCC 12.1 and 12.2 do that despite -ffp-contract=off.
#if defined(SKEPU_EQUAL_BITS) && __GNUC__ == 12 && __GNUC_MINOR__ < 3 && !defined(__clang__)
constexpr bool kMayFuseComplexProducts = true;
#else
constexpr bool kMayFuseComplexProducts = false;
#endif

template <class Body, class... Ts>
__attribute__((noinline)) void onBaseline(const Body& body, Ts* __restrict... results) {
  body(results...);
}

#if SKEPU_DETAIL_DISPATCHES
template <class Body, class... Ts>
SKEPU_DETAIL_ON_AVX2 SKEPU_DETAIL_WHOLE_LOOP void onAvx2(const Body& body,
                                                         Ts* __restrict... results) {
  body(results...);
}

template <class Body, class... Ts>
SKEPU_DETAIL_TARGET(SKEPU_DETAIL_AVX2, 128)
SKEPU_DETAIL_WHOLE_LOOP void onHalfOfAvx2(const Body& body, Ts* __restrict... results) {
  body(results...);
}

template <class Body, class... Ts>
SKEPU_DETAIL_ON_AVX512 SKEPU_DETAIL_WHOLE_LOOP void onAvx512(const Body& body,
                                                             Ts* __restrict... results) {
  body(results...);
}
#endif

/// A loop that combines neighbours spends its time on shuffles. AVX2 has poor ones between the
/// halves of a register, and is up to twice as quick with 128 bits as with 256.
enum class Combines { SameLanes, Neighbours };

/// Calls `body(results...)`, with all that it calls inlined and compiled for the processor's widest
/// vectors. The body must reach those arrays by no other pointer. Knowing that, the compiler
/// vectorises even a user's function that has a loop of its own.
template <Combines What = Combines::SameLanes, class Body, class... Ts>
SKEPU_DETAIL_INLINE void vectorised(const Body& body, Ts*... results) {
#if SKEPU_DETAIL_DISPATCHES
  using Code = LoopVersions::Code;
  static constinit Code chosen = nullptr;
  Code code = __atomic_load_n(&chosen, __ATOMIC_RELAXED);
  if (code == nullptr) [[unlikely]] {
    LoopVersions versions{reinterpret_cast<Code>(onBaseline<Body, Ts...>), nullptr,
                          reinterpret_cast<Code>(onAvx512<Body, Ts...>), kMayFuseComplexProducts};
    if constexpr (What == Combines::Neighbours) {
      versions.avx2 = reinterpret_cast<Code>(onHalfOfAvx2<Body, Ts...>);
    } else {
      versions.avx2 = reinterpret_cast<Code>(onAvx2<Body, Ts...>);
    }
    __atomic_store_n(&chosen, code = versions.choose(), __ATOMIC_RELAXED);
  }
  reinterpret_cast<void (*)(const Body&, Ts*...)>(code)(body, results...);
#else
  onBaseline(body, results...);
#endif
}

}  // namespace skepu::detail::host
