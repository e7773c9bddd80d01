#include "runtime/instruction_set.hpp"

#include <algorithm>

#include "runtime/environment.hpp"

namespace skepu::detail {
namespace {

InstructionSet widestOfProcessor() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
    const bool hasAvx512 = __builtin_cpu_supports("avx512f") &&
                           __builtin_cpu_supports("avx512vl") &&
                           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    return hasAvx512 ? InstructionSet::Avx512 : InstructionSet::Avx2;
  }
#endif
  return InstructionSet::Baseline;
}

}  // namespace

InstructionSet instructionSet() {
  return std::min(widestOfProcessor(), environment().widestInstructionSet);
}

}  // namespace skepu::detail
