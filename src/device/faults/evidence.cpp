#include "device/faults/evidence.hpp"

#include <algorithm>
#include <utility>

#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

constexpr Sign kNote;
constexpr Sign kSoftware{Weight::Software};
constexpr Sign located(ErrorType type) { return {Weight::Located, type}; }
constexpr Sign hardware(ErrorType type, Repair repair = Repair::None) {
  return {Weight::Hardware, type, repair};
}
constexpr Sign needs(Repair repair) { return {Weight::Note, ErrorType::Other, repair}; }

/// How to interpret and report one NVML counter or state.
struct Meaning {
  Gauge gauge;
  Sign sign;
  std::string_view topic;  // What is unknown if it cannot be read.
  std::string_view text;
};

constexpr std::string_view kSramParts = "SRAM errors by part";
constexpr std::string_view kRows = "remapped rows";
constexpr std::string_view kPages = "retired pages";

// Of two equally telling findings the first decides, so the narrower parts come first.
constexpr Meaning kCounters[] = {
    {Gauge::L2Errors, located(ErrorType::L2), "L2 errors", "uncorrected errors in the L2 cache"},
    {Gauge::SramL2Errors, located(ErrorType::L2), kSramParts,
     "uncorrected SRAM errors in the L2 cache"},
    {Gauge::CoreErrors, located(ErrorType::Core), "core errors", "uncorrected errors in the cores"},
    {Gauge::SramCoreErrors, located(ErrorType::Core), kSramParts,
     "uncorrected SRAM errors in the cores"},
    {Gauge::DramErrors, located(ErrorType::Memory), "DRAM errors", "uncorrected errors in DRAM"},
    {Gauge::RowsRemapped, located(ErrorType::Memory), kRows,
     "rows remapped for uncorrected errors"},
    {Gauge::PagesRetired, located(ErrorType::Memory), kPages,
     "pages retired for uncorrected errors"},
    {Gauge::NvlinkFailures, located(ErrorType::Link), "NVLink failures",
     "NVLinks that failed to recover"},
    {Gauge::PcieFatalErrors, located(ErrorType::Link), "fatal PCIe errors", "fatal PCIe errors"},
    {Gauge::SramPcieErrors, located(ErrorType::Link), kSramParts,
     "uncorrected SRAM errors in the PCIe unit"},
    {Gauge::SramOtherErrors, located(ErrorType::Other), kSramParts,
     "uncorrected SRAM errors in other units"},
    {Gauge::SramErrors, hardware(ErrorType::Other), "SRAM errors",
     "uncorrected errors in SRAM (caches, cores or other units)"},
    {Gauge::CorrectedDramErrors, kNote, "DRAM errors", "corrected errors in DRAM"},
    {Gauge::CorrectedSramErrors, kNote, "SRAM errors", "corrected errors in SRAM"},
    {Gauge::RowsRemappedEarly, kNote, kRows, "rows remapped for corrected errors"},
    {Gauge::PagesRetiredEarly, kNote, kPages, "pages retired for corrected errors"},
    {Gauge::NvlinkRecoveries, kNote, "NVLink recoveries", "NVLink recoveries"},
    {Gauge::NvlinkRetries, kNote, "NVLink replays", "NVLink replays and CRC errors"},
    {Gauge::PcieReplays, kNote, "PCIe replays", "PCIe replays"}};

// A state may be older than this process, so it asks for a repair but explains no fault.
constexpr Meaning kStates[] = {
    {Gauge::RemapPending, needs(Repair::Reset), kRows, "a row of memory waits to be remapped"},
    {Gauge::RemapFailed, needs(Repair::Service), kRows, "a row of memory could not be remapped"},
    {Gauge::RetirementPending, needs(Repair::Reboot), kPages,
     "a page of memory waits to be retired"},
    {Gauge::ChannelRepairPending, needs(Repair::Reset), "pending repairs",
     "a memory channel waits for repair"},
    {Gauge::TpcRepairPending, needs(Repair::Reset), "pending repairs",
     "a cluster of cores (TPC) waits for repair"},
    {Gauge::SramOverThreshold, needs(Repair::Service), kSramParts,
     "SRAM errors have passed the driver's threshold"}};

/// The text and the sign of an Xid event or a recovery action.
struct Wording {
  std::string_view text;
  Sign sign;
};

Wording recoveryAction(nvml::Count action) {
  switch (action) {
    case 1:
      return {"a reset of the GPU", needs(Repair::Reset)};
    case 2:
      return {"a reboot", needs(Repair::Reboot)};
    case 3:
      return {"an end to peer traffic", needs(Repair::StopPeerTraffic)};
    case 4:
      return {"an end to peer traffic, and a reset of the GPU", needs(Repair::Reset)};
    default:
      return {"an action that this library does not know", needs(Repair::Service)};
  }
}

Wording xidMessage(nvml::Count xid) {
  if (xid == 74 || (xid >= 144 && xid <= 150))
    return {"an NVLink error", hardware(ErrorType::Link)};
  switch (xid) {
    case 8:
      return {"the GPU stopped making progress", kSoftware};
    case 13:
      return {"an exception in a kernel", kSoftware};
    case 31:
      return {"an access to an unmapped address", kSoftware};
    case 43:
      return {"a process's work was stopped", kSoftware};
    case 45:
      return {"a clean-up after another event", kNote};
    case 48:
      return {"a double-bit ECC error", hardware(ErrorType::Memory)};
    case 94:
      return {"a contained ECC error", hardware(ErrorType::Memory)};
    case 95:
      return {"an uncontained ECC error", hardware(ErrorType::Memory, Repair::Reset)};
    case 140:
      return {"an unrecovered ECC error", hardware(ErrorType::Memory, Repair::Reset)};
    case 64:
      return {"a failure to remap memory", hardware(ErrorType::Memory, Repair::Reset)};
    case 63:
      return {"memory was marked for remapping", kNote};
    case 92:
      return {"many corrected ECC errors", kNote};
    case 79:
      return {"the GPU fell off the bus", hardware(ErrorType::Link, Repair::Reboot)};
    case 109:
      return {"a context switch timed out", hardware(ErrorType::Other, Repair::Reset)};
    case 62:
    case 119:
    case 120:
      return {"the GPU's firmware failed", hardware(ErrorType::Other, Repair::Reset)};
    case 154:
      return {"the recovery action changed", kNote};
    default:
      return {"see NVIDIA's Xid catalogue", kNote};
  }
}

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

void addOnce(std::vector<Finding>& findings, Finding finding) {
  const auto isSame = [&](const Finding& other) { return other.subject == finding.subject; };
  if (std::none_of(findings.begin(), findings.end(), isSame))
    findings.push_back(std::move(finding));
}

void addCounter(Evidence& evidence, const Meaning& counter, nvml::Count now, Reading before) {
  const std::string subject(counter.text);
  if (before.isKnown() && now >= before.value) {
    if (now == before.value) return;
    const std::string text = concat(subject, ": ", now - before.value, " new");
    return addOnce(evidence.findings, {subject, text, counter.sign});
  }
  if (before.isKnown()) evidence.addGap(counter.topic, "the counter was cleared meanwhile");
  if (now == 0) return;
  // Its own subject, so that it does not replace what was counted against the baseline.
  const std::string text = concat(subject, ": ", now, " of unknown age");
  addOnce(evidence.findings, {subject + " in all", text, kNote});
}

}  // namespace

Evidence Evidence::none(const std::string& reason) {
  Evidence evidence;
  evidence.addGap("the hardware's health", reason);
  return evidence;
}

void Evidence::addHealth(const Health& now, const std::optional<Health>& baseline) {
  const auto isKnown = [&](Gauge gauge, std::string_view topic) {
    hasReadNvml |= now[gauge].isKnown();
    if (now[gauge].isKnown()) return true;
    addGap(topic, nvml::reasonFor(now[gauge].status));
    addRefusal(now[gauge].status);
    return false;
  };
  for (const Meaning& counter : kCounters) {
    if (!isKnown(counter.gauge, counter.topic)) continue;
    addCounter(*this, counter, now[counter.gauge].value,
               baseline ? (*baseline)[counter.gauge] : Reading{});
  }
  for (const Meaning& state : kStates) {
    if (!isKnown(state.gauge, state.topic) || now[state.gauge].value == 0) continue;
    addOnce(findings, {std::string(state.text), std::string(state.text), state.sign});
  }
  constexpr std::string_view kAction = "the recovery action";
  if (isKnown(Gauge::RecoveryAction, kAction) && now[Gauge::RecoveryAction].value != 0) {
    const auto [text, sign] = recoveryAction(now[Gauge::RecoveryAction].value);
    addOnce(findings, {std::string(kAction), concat("the driver asks for ", text), sign});
  }

  for (const auto& [gauge, pages] : {std::pair{Gauge::PagesRetired, &Health::pagesRetired},
                                     {Gauge::PagesRetiredEarly, &Health::pagesRetiredEarly}}) {
    if (!baseline || !(*baseline)[gauge].isKnown()) continue;
    for (const nvml::Count page : now.*pages) {
      if (!contains((*baseline).*pages, page)) retiredPages.push_back(page);
    }
  }
}

void Evidence::addXid(nvml::Count xid, std::size_t times) {
  const auto [text, sign] = xidMessage(xid);
  const std::string subject = concat("Xid ", xid);
  const std::string repeats = times > 1 ? concat(" (", times, " times)") : "";
  hasReadNvml = true;
  addOnce(findings, {subject, concat(subject, ": ", text, repeats), sign});
}

void Evidence::addGap(std::string_view topic, const std::string& reason) {
  auto gap =
      std::find_if(gaps.begin(), gaps.end(), [&](const Gap& g) { return g.reason == reason; });
  if (gap == gaps.end()) gap = gaps.insert(gap, {reason, {}});
  if (!contains(gap->topics, topic)) gap->topics.push_back(topic);
}

void Evidence::addRefusal(nvml::Status status) {
  const auto add = [this](const char* text, Repair repair) {
    hasReadNvml = true;
    addOnce(findings, {text, text, hardware(ErrorType::Other, repair)});
  };
  if (status == nvml::Status::GpuIsLost) add("the driver has lost the GPU", Repair::Reboot);
  if (status == nvml::Status::ResetRequired)
    add("the GPU is unusable until it is reset", Repair::Reset);
}

void Evidence::keep(const Evidence& earlier) {
  hasReadNvml |= earlier.hasReadNvml;
  for (const Finding& finding : earlier.findings) addOnce(findings, finding);
  for (const std::uint64_t page : earlier.retiredPages) {
    if (!contains(retiredPages, page)) retiredPages.push_back(page);
  }
}

}  // namespace skepu::detail
