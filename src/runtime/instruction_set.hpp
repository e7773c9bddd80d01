// The vector instructions that the host's loops use.
#pragma once

#include <array>
#include <string_view>

namespace skepu::detail {

/// From the narrowest up. `Baseline` is what the compiler's flags allow.
enum class InstructionSet { Baseline, Avx2, Avx512 };

/// As SKEPU_INSTRUCTION_SET spells them.
inline constexpr std::array<std::string_view, 3> kInstructionSetNames{"baseline", "avx2", "avx512"};

/// The widest that the processor has, and that SKEPU_INSTRUCTION_SET allows.
InstructionSet instructionSet();

}  // namespace skepu::detail
