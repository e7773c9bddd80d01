// Hides macros that programs and system headers often define, and that the library's headers use as
// names. Each header that programs include begins with this file, and ends with
// SKEPU_DETAIL_RESTORE_MACROS. So it has no include guard.

// clang-format off
#define SKEPU_DETAIL_FOR_HIDDEN_MACROS(apply) \
  apply("A") apply("B") apply("C") apply("D") apply("E") apply("F") apply("G") apply("H") \
  apply("I") apply("J") apply("K") apply("L") apply("M") apply("N") apply("O") apply("P") \
  apply("Q") apply("R") apply("S") apply("T") apply("U") apply("V") apply("W") apply("X") \
  apply("Y") apply("Z") apply("CPU") apply("CUDA") apply("L2") apply("PRNG") apply("TA") \
  apply("TB") apply("TC") apply("TL") apply("TR") apply("TX") apply("TY") apply("ALIGN") \
  apply("BIT") apply("COUNT") apply("DATA_SIZE") apply("EMPTY") apply("IDX") apply("ITERATION") \
  apply("KEY") apply("LENGTH") apply("MASK") apply("MAX") apply("OFFSET") apply("SIZE") \
  apply("STEP") apply("STEPS") apply("T1") apply("T2") apply("VALUE") apply("VEC_SIZE") \
  apply("WARP") apply("WARPS") apply("Bool") apply("NoValue") apply("None") apply("slots") \
  apply("MAX_SIZE")
// clang-format on

#define SKEPU_DETAIL_MACRO_PRAGMA(text) _Pragma(#text)
#define SKEPU_DETAIL_PUSH_MACRO(name) SKEPU_DETAIL_MACRO_PRAGMA(push_macro(name))
#define SKEPU_DETAIL_POP_MACRO(name) SKEPU_DETAIL_MACRO_PRAGMA(pop_macro(name))
#define SKEPU_DETAIL_RESTORE_MACROS SKEPU_DETAIL_FOR_HIDDEN_MACROS(SKEPU_DETAIL_POP_MACRO)

SKEPU_DETAIL_FOR_HIDDEN_MACROS(SKEPU_DETAIL_PUSH_MACRO)

// Single letters, for `#define N 1024`, and the `I` of <complex.h>.
#undef A
#undef B
#undef C
#undef D
#undef E
#undef F
#undef G
#undef H
#undef I
#undef J
#undef K
#undef L
#undef M
#undef N
#undef O
#undef P
#undef Q
#undef R
#undef S
#undef T
#undef U
#undef V
#undef W
#undef X
#undef Y
#undef Z

// Other names in capitals, of ours and then of CUB's.
#undef CPU
#undef CUDA
#undef L2
#undef MAX_SIZE
#undef PRNG
#undef TA
#undef TB
#undef TC
#undef TL
#undef TR
#undef TX
#undef TY
#undef ALIGN
#undef BIT
#undef COUNT
#undef DATA_SIZE
#undef EMPTY
#undef IDX
#undef ITERATION
#undef KEY
#undef LENGTH
#undef MASK
#undef MAX
#undef OFFSET
#undef SIZE
#undef STEP
#undef STEPS
#undef T1
#undef T2
#undef VALUE
#undef VEC_SIZE
#undef WARP
#undef WARPS

// X11 and Qt.
#undef Bool
#undef NoValue
#undef None
#undef slots
