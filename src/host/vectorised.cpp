#include "skepu/host/vectorised.hpp"

#include <unwind.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "runtime/instruction_set.hpp"

namespace skepu::detail::host {
namespace {

/// The function's machine code, by the tables for unwinding. Empty if they lack it.
std::span<const std::uint8_t> codeOf(LoopVersions::Code function) {
  auto* begin = reinterpret_cast<std::uint8_t*>(function);
  std::size_t size = 0;
  for (std::size_t step = std::size_t{1} << 30; step != 0; step /= 2) {
    // It takes a return address, which lies one byte after the code that is meant.
    if (_Unwind_FindEnclosingFunction(begin + size + step) == begin) size += step;
  }
  return {begin, size};
}

/// Whether the code may hold `vfmaddsub` or `vfmsubadd`, the instructions of a fused complex
/// product. Other bytes can look like one, which only costs speed.
bool mayHoldFusedProduct(std::span<const std::uint8_t> code) {
  constexpr std::uint8_t kVex = 0xc4, kEvex = 0x62,
                         kOpcodes[] = {0x96, 0x97, 0xa6, 0xa7, 0xb6, 0xb7};
  for (std::size_t i = 0; i + 4 < code.size(); ++i) {
    // Both prefixes must name the opcode map 0F38, and imply the prefix 66.
    const bool hasPrefix =
        code[i] == kVex ? (code[i + 1] & 0x1f) == 2 && (code[i + 2] & 3) == 1
                        : code[i] == kEvex && (code[i + 1] & 0xf) == 2 && (code[i + 2] & 7) == 5;
    if (hasPrefix && std::ranges::count(kOpcodes, code[i + (code[i] == kVex ? 3 : 4)]) != 0)
      return true;
  }
  return code.empty();
}

}  // namespace

// No flag keeps the faulty compilers from fusing, short of giving up `std::fma` and AVX-512 in
// every loop. So only a loop in which they have fused falls back to a narrower set.
LoopVersions::Code LoopVersions::choose() const {
  const InstructionSet set = instructionSet();
  const auto isSound = [&](Code code) { return !mayBeFused || !mayHoldFusedProduct(codeOf(code)); };
  if (set == InstructionSet::Avx512 && isSound(avx512)) return avx512;
  return set != InstructionSet::Baseline && isSound(avx2) ? avx2 : baseline;
}

}  // namespace skepu::detail::host
