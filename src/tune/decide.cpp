#include "tune/decide.hpp"

#include <algorithm>
#include <tuple>

#include "device/observe/queue_timer.hpp"

namespace skepu::detail {
namespace {

constexpr float kLeastPatience = 0.25F, kMostPatience = 64;

/// The time to redistribute the container, if it lies on a different number of devices than the
/// option uses.
double timeBetweenDevices(const Transfers& transfers, const Option& option,
                          const Residency& residency) {
  const auto [few, many] = std::minmax<std::size_t>({residency.devices, option.devices});
  if (few == 0 || few == many) return 0;
  const auto present = static_cast<double>(residency.bytes - residency.missing[kDevices]);
  const auto copies = static_cast<double>(many - few);
  if (residency.isSliced) return copies * transfers.between(present / static_cast<double>(many));
  return many == option.devices ? copies * transfers.between(present) : 0;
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

Transfers Transfers::asMeasured(const Bus& bus) {
  return {bus, {measuredTimePerByte(Route::ToHost), measuredTimePerByte(Route::ToDevice)}};
}

double Transfers::toward(Side side, double bytes) const {
  if (bytes < 1) return 0;
  const Curve& route = bus.toward(side);
  if (timePerByte[side] == 0) return route.at(bytes);
  // Only long transfers are measured, and shorter ones are no quicker for each byte.
  return std::max(route.at(std::min(bytes, route.points.back().size)),
                  route.points.front().time + bytes * timePerByte[side]);
}

double Transfers::between(double bytes) const { return bytes < 1 ? 0 : bus.between.at(bytes); }

void addTransfers(Estimate& estimate, const Transfers& transfers,
                  std::span<const Residency> residencies) {
  const Side side = estimate.option.side();
  const Side other = opposite(side);
  double recurring = 0;
  double once = 0;
  for (const Residency& residency : residencies) {
    const History& history = residency.history;
    if (residency.writes) {
      const Need& need = residency.expected[other];
      recurring += transfers.toward(other, need.fraction * static_cast<double>(residency.bytes)) /
                   need.period;
    }
    const std::size_t missing = residency.missing[side];
    // Data that is new to Auto may be new in every call.
    const std::size_t renewed =
        history.isKnown ? std::min(missing, history.written[other]) : missing;
    const double timeOfRenewed = transfers.toward(side, static_cast<double>(renewed));
    recurring += timeOfRenewed;
    once += transfers.toward(side, static_cast<double>(missing)) - timeOfRenewed;
    if (residency.reads)
      (history.isKnown ? once : recurring) +=
          timeBetweenDevices(transfers, estimate.option, residency);
  }
  estimate.recurring = static_cast<float>(recurring);
  estimate.once = static_cast<float>(once);
}

void addOutOfCore(Estimate& estimate, const Transfers& transfers,
                  std::span<const Residency> residencies) {
  double time = 0;
  for (const Residency& residency : residencies) {
    const auto bytes = static_cast<double>(residency.bytes);
    time += (residency.reads ? transfers.toward(kDevices, bytes) : 0) +
            (residency.writes ? transfers.toward(kHost, bytes) : 0);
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
  std::size_t moving = leastOf(
      estimates, [&](const Estimate& any) { return any.once > stay.once; }, steadyTime);
  // A call that would move nothing for good still counts against a move.
  if (moving == estimates.size()) moving = steadiestOn(opposite(stay.option.side()), estimates);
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
