#include "exec/aliasing.hpp"

#include <numeric>

#include "exec/footprint.hpp"
#include "exec/layout.hpp"

namespace skepu::detail {
namespace {

/// Whether a step of `a` and a different step of `b` may touch one element.
bool crosses(const Call& call, const Footprint& a, const Footprint& b) {
  if (call.steps <= 1 || (a.first == b.first && a.stride == b.stride)) return false;
  if (overlap(touched(a, 0, call.steps), touched(b, 0, call.steps)).empty()) return false;
  const auto distance = static_cast<std::ptrdiff_t>(a.first - b.first);
  return distance % std::gcd(a.stride, b.stride) == 0;  // If not, they interleave.
}

}  // namespace

void checkSharing(const Call& call, const Operand& out, const Operand& other) {
  if (other.role != Role::Element || call.steps == 0) return;
  const bool crossing = crosses(call, out.footprint, other.footprint);
  if (other.writes && (crossing || other.footprint.first == out.footprint.first)) {
    refuse(call.settings, nameOf(out), " and ", nameOf(other),
           " are outputs that share elements. Give each result elements of its own.");
  }
  if (crossing) {
    refuse(call.settings, nameOf(out), " overwrites elements that ", nameOf(other),
           " reads at other steps (they start at positions ", out.footprint.first, " and ",
           other.footprint.first, ", with strides ", out.footprint.stride, " and ",
           other.footprint.stride, "). Read from a copy of the container.");
  }
}

void checkFused(const Call& call) {
  for (const Operand& fused : call.operands) {
    if (!fused.isFused || call.steps == 0) continue;
    if (fused.role == Role::Element && fused.footprint.stride != 1) {
      refuse(call.settings, "argument ", fused.argument, " is an expression, but has stride ",
             fused.footprint.stride, ". Give it stride 1, or store its values first.");
    }
    for (const Operand& out : call.operands) {
      if (!out.writes || out.buffer != fused.buffer) continue;
      const bool areBothElementwise = out.role == Role::Element && fused.role == Role::Element;
      if (areBothElementwise || overlap(touchedInAll(call, out), touchedInAll(call, fused)).empty())
        continue;
      refuse(call.settings, nameOf(out), " overwrites ", nameOf(fused),
             ", which other steps may still have to read. Write to another container, or store the "
             "expression's values first.");
    }
  }
  checkAliasing(call);
}

}  // namespace skepu::detail
