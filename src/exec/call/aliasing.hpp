// Operands of one call that share elements. Iterations run in any order, but a call must give what
// it would if all its reads came before all its writes. Where that could differ, one of the two
// operands works on a copy.
#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <vector>

#include "memory/twin.hpp"
#include "skepu/exec/call/call.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {

/// Sets `needsCopy` for one of the two if that is needed. Throws ShapeError if both write the same
/// elements.
[[gnu::noinline]] void separate(const Call& call, Operand& written, Operand& other);

/// Calls `separate` on each pair of operands that may overlap. The call must be laid out.
inline void separateOperands(const Call& call) {
  for (Operand& written : call.operands) {
    if (!written.writes) continue;
    const bool isWrapped = written.buffer->header()->wrapped != nullptr;
    for (Operand& other : call.operands) {
      const bool mayShare =
          other.buffer == written.buffer || isWrapped || other.buffer->header()->wrapped != nullptr;
      // Each pair of written operands comes once, with the output first.
      if (mayShare && (!other.writes || &other > &written)) separate(call, written, other);
    }
  }
}

/// For a call whose data is on the host, at `origins`: copies what needs it into `scratch`, and
/// changes those origins. False, with nothing done, unless all of that is small and only read.
[[gnu::noinline]] bool copyToScratch(const Call& call, std::optional<HostScratch>& scratch,
                                     void** origins);

/// The copies of the operands that have `needsCopy`, where `copyToScratch` does not apply. Each is
/// made where the data lies, and holds only what the call touches.
class AliasCopies {
 public:
  explicit AliasCopies(const Call& call);

  /// The call, with the copies as its operands.
  const Call& call() const { return changed_ ? *changed_ : original_; }
  /// After the call: stores the outputs that were written to a copy.
  void putOutputsBack() const;

 private:
  /// A temporary buffer that stands in for one operand, with its values unless the call overwrites
  /// them.
  struct Copy : Twin {
    Copy(const Call& call, const Operand& original);

    const Operand& operand;
  };

  const Call& original_;
  std::optional<Call> changed_;
  std::vector<Operand> operands_;
  std::list<Copy> copies_;
};

}  // namespace skepu::detail
