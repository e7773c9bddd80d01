// Auto's choice, as pure functions of the models and of where the data lies.
//
// One upload can cost fifty kernels, and nobody knows how many calls will follow. So a call stays
// with its data, and keeps count of the time that this loses. Once that reaches the cost of moving,
// the data moves: at worst a loop then takes twice as long as with foresight. A move that does not
// repay a round trip doubles the wait for the next one, and a move that does halves it.
#pragma once

#include <cstddef>
#include <span>

#include "memory/history.hpp"
#include "tune/model.hpp"

namespace skepu::detail {

/// What a call touches of one container, in bytes, and where that lies.
struct Residency {
  std::size_t bytes;
  BySide<std::size_t> missing;  ///< Zeros if the call overwrites it.
  std::size_t devices;          ///< How many have a part of it.
  bool reads, writes;
  bool isSliced;  ///< Whether each partition needs only a slice of it.
  History history;
  /// If the call writes it, what others are expected to need on each side.
  BySide<Need> expected{};
};

/// The times of transfers: a bus's curves, stretched to the speeds that this process has measured.
struct Transfers {
  static Transfers asMeasured(const Bus& bus);

  /// 0 for no bytes.
  double toward(Side side, double bytes) const;
  double between(double bytes) const;

  const Bus& bus;
  BySide<double> timePerByte{};  ///< Toward each side; 0 if it has not been measured.
};

/// Sets the times of the transfers that `estimate.option` needs.
void addTransfers(Estimate& estimate, const Transfers& transfers,
                  std::span<const Residency> residencies);

/// The same for a call that is too large for the devices, so that all its data passes through.
void addOutOfCore(Estimate& estimate, const Transfers& transfers,
                  std::span<const Residency> residencies);

/// The option that `decide` has chosen, and the updated account of the time lost by not moving.
struct Decision {
  std::size_t chosen;        ///< A position among the estimates.
  BySide<Balance> balances;  ///< For every operand's history.
  /// If another option would be quicker once the data had moved: how much time has been lost by
  /// staying, and how much must be before it moves. Otherwise zeros.
  float lost, lossToMove;
  bool moves;  ///< Whether that time has come.
};

/// There must be an estimate for the host.
Decision decide(const Estimates& estimates, std::span<const Residency> residencies);

/// The position of the least steady time on `side`, or `estimates.size()` if there is none.
std::size_t steadiestOn(Side side, const Estimates& estimates);

}  // namespace skepu::detail
