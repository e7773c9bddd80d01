#include "device/faults/diagnosis.hpp"

#include <algorithm>
#include <utility>

#include "device/faults/cuda_codes.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

/// Which part failed, and whether software or hardware is to blame.
struct Verdict {
  ErrorType type;
  Suspect suspect;
};

/// The sign with the greatest Weight, and among equals the first that names a part of the GPU.
Sign strongestSign(const Evidence& evidence) {
  const auto rank = [](Sign sign) { return std::pair(sign.weight, sign.type != ErrorType::Other); };
  Sign strongest;
  for (const Finding& finding : evidence.findings) {
    if (rank(finding.sign) > rank(strongest)) strongest = finding.sign;
  }
  return strongest;
}

/// NVML's evidence may be another process's, so it overrules the code only where that is vague.
Verdict verdictFor(const CodeMeaning& code, Sign sign) {
  const Verdict ofCode{code.type, code.suspect};
  const bool hardwareFailed = sign.weight >= Weight::Hardware;
  if (code.severity == Severity::Passing) return ofCode;
  if (code.severity == Severity::FatalVague) {
    if (hardwareFailed) return {sign.type, Suspect::Hardware};
    return sign.weight == Weight::Software ? Verdict{code.type, Suspect::Software} : ofCode;
  }
  if (!hardwareFailed) return ofCode;
  if (code.type == ErrorType::Core) {
    // A broken core makes a right kernel go wrong. A fault elsewhere may be a coincidence.
    return {code.type, sign.type == ErrorType::Core ? Suspect::Hardware : Suspect::Unknown};
  }
  // CUDA has one code for an ECC error, wherever it was.
  const bool isOnChip = sign.type == ErrorType::L2 || sign.type == ErrorType::Core;
  return code.type == ErrorType::Memory && isOnChip ? Verdict{sign.type, code.suspect} : ofCode;
}

decltype(ErrorInfo::detail) detailOf(Verdict verdict, const std::vector<std::uint64_t>& pages) {
  if (verdict.type == ErrorType::Core) {
    return verdict.suspect == Suspect::Software   ? CoreFault::Software
           : verdict.suspect == Suspect::Hardware ? CoreFault::Hardware
                                                  : CoreFault::Unknown;
  }
  if (verdict.type != ErrorType::Memory || verdict.suspect != Suspect::Hardware || pages.empty()) {
    return {};
  }
  MemoryFault fault{MemoryFault::AddressKind::Hardware, pages};
  fault.addresses.resize(std::min(pages.size(), MemoryFault::kMaxAddresses));
  fault.omitted = pages.size() - fault.addresses.size();
  return fault;
}

std::string_view repairAdvice(Repair repair) {
  switch (repair) {
    case Repair::None:
      break;
    case Repair::StopPeerTraffic:
      return "End all work between this GPU and others, and see what nvidia-smi -q asks for then.";
    case Repair::Reset:
      return "Have the administrator end all work on this GPU and reset it (nvidia-smi "
             "--gpu-reset).";
    case Repair::Reboot:
      return "Have the administrator reboot the machine.";
    case Repair::Service:
      return "Use another GPU, and have this one serviced, with the output of "
             "nvidia-bug-report.sh.";
  }
  return {};
}

/// What the program's owner should do, apart from any repair.
std::string programAdvice(int code, Verdict verdict, bool hardwareFailed, Repair repair) {
  const CodeMeaning meaning = meaningOf(code);
  if (code == 0) {
    if (hardwareFailed)
      return "No call has failed, but the hardware has: distrust this GPU's results.";
    return repair == Repair::None ? "Nothing: no fault is known." : "No call has failed.";
  }
  if (verdict.suspect != Suspect::Hardware) {
    if (!hardwareFailed) return adviceFor(code);
    return adviceFor(code) + " The GPU has also had a hardware fault, so try another GPU first.";
  }
  if (meaning.suspect == Suspect::Hardware && repair == Repair::None) return adviceFor(code);
  return concat("Discard the GPU's results, and restart the process.",
                repair == Repair::None ? " If the fault returns, have the GPU checked." : "");
}

std::string describe(const Evidence::Gap& gap) {
  std::string topics;
  for (const std::string_view topic : gap.topics)
    topics += concat(topics.empty() ? "" : ", ", topic);
  return concat(topics, " (", gap.reason, ')');
}

}  // namespace

ErrorInfo diagnose(ErrorInfo facts, const Evidence& evidence) {
  const CodeMeaning meaning = meaningOf(facts.code);
  const Sign sign = strongestSign(evidence);
  const Verdict verdict = verdictFor(meaning, sign);
  facts.errorType = verdict.type;
  facts.suspect = verdict.suspect;
  facts.isSticky = meaning.severity != Severity::Passing;
  facts.detail = detailOf(verdict, evidence.retiredPages);
  facts.hasDetail = !std::holds_alternative<std::monostate>(facts.detail);

  facts.hasReadNvml = evidence.hasReadNvml;
  facts.findings.clear();
  facts.unknowns.clear();
  Repair repair = Repair::None;
  for (const Finding& finding : evidence.findings) {
    facts.findings.push_back(finding.text);
    repair = std::max(repair, finding.sign.repair);
  }
  for (const Evidence::Gap& gap : evidence.gaps) facts.unknowns.push_back(describe(gap));

  // Only a broken NVLink has a code of its own that calls for repair.
  const bool isLinkBroken = meaning.type == ErrorType::Link && meaning.suspect == Suspect::Hardware;
  facts.tryRepair = repair != Repair::None || isLinkBroken;
  facts.nextStep = programAdvice(facts.code, verdict, sign.weight >= Weight::Hardware, repair);
  if (repair != Repair::None) facts.nextStep += concat(' ', repairAdvice(repair));
  return facts;
}

}  // namespace skepu::detail
