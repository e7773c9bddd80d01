// The text of `explain()`.
#include <algorithm>
#include <array>
#include <iomanip>
#include <string>

#include "device/faults/failure.hpp"
#include "exec/call/record.hpp"
#include "exec/select/choose.hpp"
#include "exec/select/usable_devices.hpp"
#include "runtime/environment.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

using Type = Backend::Type;

std::string duration(double microseconds) {
  const auto in = [&](double unit, const char* name) {
    const double value = microseconds / unit;
    return concat(std::fixed, std::setprecision(value < 10 ? 2 : value < 100 ? 1 : 0), value, name);
  };
  if (microseconds == 0) return "-";
  return microseconds < 1e3 ? in(1, " us") : microseconds < 1e6 ? in(1e3, " ms") : in(1e6, " s");
}

std::string where(const Outcome& outcome) {
  const Usage& usage = outcome.usage;
  std::string text = concat(usage.type);
  if (usage.devices != 0) {
    text += ", " + counted(static_cast<std::size_t>(std::popcount(usage.devices)),
                           environment().emulatedDevices > 0 ? "emulated device" : "device");
  }
  if (usage.type == Type::OpenMP || usage.type == Type::Hybrid)
    text += ", " + counted(usage.threads, "thread");
  if (usage.type == Type::Hybrid)
    text += concat(", CPU's share ", std::setprecision(2), usage.cpuFraction);
  return text;
}

std::string evidence(const CallRecord& record) {
  const Rationale rationale = record.rationale();
  Basis best = Basis::Estimated;
  for (std::size_t i = 0; i < rationale.estimates; ++i)
    best = std::max(best, record.estimate(i).basis);
  const bool isMeasured = best == Basis::Measured || rationale.estimates == 0;
  if (rationale.isTuned)
    return isMeasured ? "measured times and its tuned models" : "its tuned models";
  return isMeasured              ? "the measured times of earlier calls"
         : best == Basis::Stored ? "the times that an earlier run measured"
                                 : "the built-in models";
}

std::string why(const CallRecord& record) {
  const Rationale rationale = record.rationale();
  const CallRecord::Loss loss = record.loss();
  const std::string byAuto = concat(
      rationale.note == Note::Substitute ? "The back end that was asked for cannot run it, so "
                                         : "",
      "Auto chose ", rationale.note == Note::Widened ? "one core " : "", "by ", evidence(record),
      ". ");
  if (rationale.note == Note::Widened)
    return byAuto + "The first iterations showed that threads should compute the rest.";
  switch (rationale.reason) {
    case Reason::Asked:
      return rationale.origin == Origin::Own ? "setBackend asked for that."
             : rationale.origin == Origin::Plan
                 ? "Its plan asks for that at this size."
                 : "setGlobalBackendSpec or SKEPU_BACKEND asked for that.";
    case Reason::Small:
      return byAuto + "The call is too small to repay starting threads or a kernel.";
    case Reason::Quickest:
      return byAuto + "Nothing else would be quicker, even with no transfers.";
    case Reason::QuickestWithTransfers:
      return byAuto + "Nothing else would be quicker, once transfers are counted.";
    case Reason::Staying:
      return concat(byAuto, "The call stayed with its data. That has lost ", duration(loss.soFar),
                    " so far, and the data moves when it has lost ", duration(loss.toMove), '.');
    case Reason::Moving:
      return concat(byAuto, "Staying with the data would by now have lost ", duration(loss.soFar),
                    ", so the data moved.");
    case Reason::NotStarted:
      return byAuto +
             "A GPU would be quicker, but calls have not yet lost as much time as starting CUDA "
             "takes.";
    case Reason::AsFirstRank:
      return "Auto took the back end that rank 0 had chosen for all ranks.";
    case Reason::Trial:
      return byAuto + "This back end got a trial, since it may be quicker than it seems.";
    case Reason::UnknownCost:
      return byAuto + "It took threads, since the function's cost was not yet known.";
    case Reason::StartedOver:
      return "Auto timed the first iterations on one core, and found that a GPU would finish the "
             "whole call sooner than the host would finish the rest.";
    case Reason::DevicePointer:
      return "Auto chose a GPU, since the function holds a pointer to device memory.";
  }
  return {};
}

std::string table(const CallRecord& record) {
  const Rationale rationale = record.rationale();
  const bool hasTransfers = rationale.reason != Reason::Quickest;
  const auto row = [&](bool isChosen, const std::array<std::string, 5>& cells) {
    const std::string transfers = concat(std::setw(21), cells[2], std::setw(16), cells[3]);
    return concat(isChosen ? "  * " : "    ", std::setw(9), cells[0], std::setw(11), cells[1],
                  hasTransfers ? transfers : "", "   ", cells[4], '\n');
  };
  std::string text =
      row(false, {"Measured", "Estimated", "Transfers each call", "Transfers once", "Back end"});
  for (std::size_t i = 0; i < rationale.estimates; ++i) {
    const Estimate estimate = record.estimate(i);
    const bool isEstimated = estimate.basis == Basis::Estimated;
    text +=
        row(i == rationale.chosen,
            {duration(isEstimated ? 0 : estimate.expected),
             duration(isEstimated ? estimate.expected : 0), duration(estimate.recurring),
             duration(estimate.once),
             estimate.option.name() + (estimate.basis == Basis::Stored ? " (from a plan)" : "")});
  }
  return text;
}

/// What kept the call from the devices, or from some of them. It never starts CUDA to find out.
std::string obstacles(const Settings& settings, const Rationale& rationale,
                      const Outcome& outcome) {
  std::string text;
  const auto support = static_cast<GpuSupport>(rationale.gpu);
  if (!isFitForDevices(support)) {
    text += concat("It cannot run on a GPU: ", whyNotOnGpu(support), ".\n");
  } else if (devicesBelongToParent()) {
    text += concat("It cannot run on a GPU: ", kWhyNoDeviceInChild, ".\n");
  } else if (devicesAreLost()) {
    text += "A fault has made the devices unusable until the process restarts.\n";
  } else if (hasLookedForDevices() && deviceList().devices.empty()) {
    text += concat("There is no GPU to run on: ", deviceList().whyEmpty, ".\n");
  } else if (const std::string why = whyKernelsDoNotRun(settings); !why.empty()) {
    text += concat("A GPU is left out: ", why, ".\n");
  }
  if (outcome.lackedMemory) {
    text +=
        "The devices lacked the memory for the operands, so the host took the call. Free other "
        "containers' device copies, or ask for CUDA, which runs out of core what does not fit.\n";
  }
  if (outcome.isOutOfCore) {
    text +=
        "The operands do not fit the devices, so every call runs out of core. More devices "
        "or smaller containers would spare that.\n";
  }
  if (settings.whyUndivided != nullptr) {
    text += concat(settings.whyUndivided,
                   ", so a call is split among devices only if it does not fit one.\n");
  } else if (rationale.undivided != 0) {
    text += concat("Argument ", int{rationale.undivided},
                   " is a proxy that counts as written, which keeps the call on one device",
                   rankInfo().ranks > 1 ? ", has rank 0 run all of it," : "",
                   " and "
                   "outdates its other copies. If the function only reads it, take it by const "
                   "reference, as in const skepu::Vec<T>&.\n");
  }
  return text;
}

std::string sentenceOf(CallRecord::Remark remark) {
  if (remark.text == nullptr) return {};
  std::string text = remark.text;
  if (const std::size_t at = text.find('#'); at != std::string::npos)
    text.replace(at, 1, std::to_string(remark.count));
  return text + '\n';
}

const char* advice(const Rationale& rationale) {
  if (rationale.reason != Reason::Asked) return "Call setBackend to run it elsewhere.\n";
  return rationale.origin == Origin::Own
             ? "Call resetBackend() to leave the choice to a plan, or to Auto.\n"
             : "Ask for Auto to leave the choice to the library.\n";
}

}  // namespace

std::string Settings::explain() const {
  const CallRecord record(*this);
  const Rationale rationale = record.rationale();
  if (rationale.note == Note::Failed) {
    return concat(
        title(), ": the last call, of size ", record.size(),
        ", did not run, since its data could not be made ready. Its exception says why.\n");
  }
  if (!record.hasOutcome()) return title() + " has not run yet.\n";
  const Outcome outcome = record.outcome();
  return concat(
      title(), ": the last call, of size ", record.size(), ", ran on ", where(outcome),
      rankInfo().ranks > 1 ? concat(", on rank ", rankInfo().rank, " of ", rankInfo().ranks) : "",
      ".\n", why(record), '\n', rationale.estimates > 1 ? table(record) : "",
      sentenceOf(record.remark()), obstacles(*this, rationale, outcome), advice(rationale));
}

}  // namespace skepu::detail
