#include "tune/decide.hpp"

#include <algorithm>
#include <tuple>

namespace skepu::detail {
namespace {

constexpr float kLeastPatience = 0.25F, kMostPatience = 64;

double timeOf(const Curve& route, double bytes) { return bytes < 1 ? 0 : route.at(bytes); }

/// The fraction of the container's touched bytes that the option needs on `side`.
double fractionOn(Side side, const Option& option, const Residency& residency) {
  const double fraction = side == kHost ? option.cpuFraction : 1 - option.cpuFraction;
  return residency.isSliced || fraction == 0 ? fraction : 1;
}

/// The time to redistribute the container, if it lies on a different number of devices than the
/// option uses.
double timeBetweenDevices(const Bus& bus, const Option& option, const Residency& residency) {
  const auto [few, many] = std::minmax<std::size_t>({residency.devices, option.devices});
  if (few == 0 || few == many) return 0;
  const auto present = static_cast<double>(residency.bytes - residency.missing[kDevices]);
  const auto copies = static_cast<double>(many - few);
  if (residency.isSliced) return copies * timeOf(bus.between, present / static_cast<double>(many));
  return many == option.devices ? copies * timeOf(bus.between, present) : 0;
}

/// The balances of the operand that has waited longest to leave `side`. Since every operand then
/// gets them, they pass from call to call even through containers that are new each time.
BySide<Balance> balancesFor(Side side, std::span<const Residency> residencies) {
  const auto rank = [&](const Residency& residency) {
    return std::tuple(residency.history.isKnown, residency.missing[opposite(side)] != 0,
                      residency.reads, residency.history.balances[side].lost, residency.bytes);
  };
  return residencies.empty() ? BySide<Balance>{}
                             : std::ranges::max_element(residencies, {}, rank)->history.balances;
}

/// The position of the least `key` among the estimates that pass, or their number if none does.
template <class Passes, class Key>
std::size_t leastOf(const Estimates& estimates, const Passes& passes, const Key& key) {
  std::size_t least = estimates.size();
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    if (!passes(estimates[i])) continue;
    if (least == estimates.size() || key(estimates[i]) < key(estimates[least])) least = i;
  }
  return least;
}

float steadyTime(const Estimate& estimate) { return estimate.steady(); }

}  // namespace

void addTransfers(Estimate& estimate, const Bus& bus, std::span<const Residency> residencies) {
  const Option& option = estimate.option;
  double recurring = 0;
  double once = 0;
  for (const Residency& residency : residencies) {
    const History& history = residency.history;
    const auto bytes = static_cast<double>(residency.bytes);
    for (const Side side : {kHost, kDevices}) {
      const double fraction = fractionOn(side, option, residency);
      if (fraction == 0) continue;
      const Side other = opposite(side);
      if (residency.writes) {
        const Need& need = residency.expected[other];
        recurring += timeOf(bus.toward(other), fraction * need.fraction * bytes) / need.period;
      }
      if (residency.missing[side] == 0) continue;
      // Hybrid leaves the rest on the other side, at a cut that is rounded.
      const double spared = (1 - fraction) + std::min(fraction, 1 - fraction) / 16;
      const double missing = static_cast<double>(residency.missing[side]) - spared * bytes;
      // Data that is new to Auto may be new in every call.
      const double renewed = history.isKnown
                                 ? std::min(missing, static_cast<double>(history.written[other]))
                                 : missing;
      const double timeOfRenewed = timeOf(bus.toward(side), renewed);
      recurring += timeOfRenewed;
      once += timeOf(bus.toward(side), missing) - timeOfRenewed;
    }
    if (residency.reads)
      (history.isKnown ? once : recurring) += timeBetweenDevices(bus, option, residency);
  }
  estimate.recurring = static_cast<float>(recurring);
  estimate.once = static_cast<float>(once);
}

void addOutOfCore(Estimate& estimate, const Bus& bus, std::span<const Residency> residencies) {
  double time = 0;
  for (const Residency& residency : residencies) {
    const double bytes =
        static_cast<double>(residency.bytes) * fractionOn(kDevices, estimate.option, residency);
    time += (residency.reads ? timeOf(bus.up, bytes) : 0) +
            (residency.writes ? timeOf(bus.down, bytes) : 0);
  }
  estimate.recurring = static_cast<float>(time);
  estimate.once = 0;
}

std::size_t steadiestOn(Side side, const Estimates& estimates) {
  return leastOf(
      estimates, [&](const Estimate& any) { return any.option.side() == side; }, steadyTime);
}

Decision decide(const Estimates& estimates, std::span<const Residency> residencies) {
  const std::size_t staying = leastOf(
      estimates, [](const Estimate&) { return true; },
      [](const Estimate& any) { return std::pair(any.once, any.steady()); });
  const Estimate& stay = estimates[staying];
  const std::size_t moving = leastOf(
      estimates, [&](const Estimate& any) { return any.once > stay.once; }, steadyTime);
  Decision decision{staying, balancesFor(stay.option.side(), residencies), 0, 0, false};

  if (moving != estimates.size()) {
    Balance& balance = decision.balances[stay.option.side()];
    const float gain = stay.steady() - estimates[moving].steady();
    const float cost = estimates[moving].once - stay.once;
    const float patience =
        std::clamp(balance.debt > 0 ? balance.patience * 2 : balance.patience / 2, kLeastPatience,
                   kMostPatience);
    // A call that is quicker where the data is reduces the loss, so only a loop's net gain moves
    // its data.
    balance.lost = std::max(balance.lost + gain, 0.F);
    if (gain > 0) {
      decision.lost = balance.lost;
      decision.lossToMove = patience * cost;
      decision.moves = decision.lost >= decision.lossToMove;
    }
    if (decision.moves) {
      decision.chosen = moving;
      balance = {0, 2 * cost, patience};
    }
  }

  const Estimate& chosen = estimates[decision.chosen];
  const Side left = opposite(chosen.option.side());
  if (const std::size_t rival = steadiestOn(left, estimates); rival != estimates.size()) {
    float& debt = decision.balances[left].debt;
    if (debt > 0) debt = std::max(debt - (estimates[rival].steady() - chosen.steady()), 0.F);
  }
  return decision;
}

}  // namespace skepu::detail
