// Where a call's data lies, and keeping its containers' histories.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "exec/select/choose.hpp"
#include "memory/buffer_state.hpp"
#include "runtime/fixed_list.hpp"
#include "tune/decide.hpp"

namespace skepu::detail {

/// The Residency of each distinct container of a call, as of construction.
class Residencies {
 public:
  explicit Residencies(const Call& call);

  std::span<const Residency> all() const { return {residencies_.begin(), residencies_.size()}; }
  /// Whether the devices at these positions could hold them together.
  bool fitOn(std::span<const std::uint8_t> devices) const;

  /// Begins the next round of each one's history. Null `balances` leave theirs as they are.
  void restart(const BySide<Balance>* balances, bool renewsWatch) const;

 private:
  // The costs of a call with more containers than this are estimated from the first ones.
  static constexpr std::size_t kMost = 16;

  void add(const Operand& operand, Interval range);

  FixedList<BufferState*, kMost> states_;
  FixedList<Residency, kMost> residencies_;
};

/// Whether the host has all the operands, watched or not.
bool isHeldByHost(const Call& call);

/// Whether the call is one of a loop that has its data on this many devices, and leaves it there.
/// If so it is entered in the histories, at a fraction of the cost of `Residencies`.
bool continuesOnDevices(const Call& call, std::size_t devices);

/// Records, in its operands' histories, a call for which `Auto` has not done so while estimating.
void noteUses(const Call& call, const Choice& choice);

}  // namespace skepu::detail
