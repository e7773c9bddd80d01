#include "device/faults/health.hpp"

namespace skepu::detail {
namespace {

using namespace nvml;

/// Sums the parts that answer, since a GPU need not have every link or location.
void add(Reading& sum, Reading part) {
  if (part.isKnown()) {
    sum = {Status::Success, sum.value + part.value};
  } else if (sum.status == Status::NotSupported && part.status != Status::InvalidArgument) {
    sum.status = part.status;
  }
}

void readEcc(Gpu gpu, Health& health) {
  const auto count = [&](Gauge gauge, EccKind kind, Location location) {
    Reading part;
    part.status = library().eccErrors(gpu, kind, EccPeriod::SinceDriverLoad, location, &part.value);
    add(health[gauge], part);
  };
  count(Gauge::DramErrors, EccKind::Uncorrected, Location::Dram);
  count(Gauge::L2Errors, EccKind::Uncorrected, Location::L2);
  count(Gauge::SramErrors, EccKind::Uncorrected, Location::Sram);
  for (const Location location :
       {Location::L1, Location::Registers, Location::Texture, Location::Shared, Location::Cbu}) {
    count(Gauge::CoreErrors, EccKind::Uncorrected, location);
  }
  count(Gauge::CorrectedDramErrors, EccKind::Corrected, Location::Dram);
  count(Gauge::CorrectedSramErrors, EccKind::Corrected, Location::Sram);

  SramStatus sram;
  const Status status = library().sramStatus(gpu, &sram);
  health[Gauge::SramL2Errors] = {status, sram.l2};
  health[Gauge::SramCoreErrors] = {status, sram.cores};
  health[Gauge::SramPcieErrors] = {status, sram.pcie};
  health[Gauge::SramOtherErrors] = {status, sram.microcontrollers + sram.other};
  health[Gauge::SramOverThreshold] = {status, sram.isOverThreshold};
}

void readRepairs(Gpu gpu, Health& health) {
  unsigned early = 0, rows = 0, isPending = 0, hasFailed = 0;
  Status status = library().remappedRows(gpu, &early, &rows, &isPending, &hasFailed);
  health[Gauge::RowsRemapped] = {status, rows};
  health[Gauge::RowsRemappedEarly] = {status, early};
  health[Gauge::RemapPending] = {status, isPending};
  health[Gauge::RemapFailed] = {status, hasFailed};

  RepairStatus repair;
  status = library().repairStatus(gpu, &repair);
  health[Gauge::ChannelRepairPending] = {status, repair.isChannelPending};
  health[Gauge::TpcRepairPending] = {status, repair.isTpcPending};

  int isRetiring = 0;
  status = library().isRetirementPending(gpu, &isRetiring);
  health[Gauge::RetirementPending] = {status, isRetiring != 0 ? 1U : 0U};
}

Reading readPages(Gpu gpu, RetiredFor cause, std::vector<Count>& pages) {
  unsigned count = 64;
  Status status = Status::InsufficientSize;
  // A refusal gives the size that is needed, which may grow before the next try.
  for (int tries = 0; tries < 3 && status == Status::InsufficientSize; ++tries) {
    pages.resize(count);
    status = library().retiredPages(gpu, cause, &count, pages.data());
  }
  pages.resize(status == Status::Success ? count : 0);
  return {status, pages.size()};
}

Count valueOf(const FieldValue& field) {
  switch (field.type) {
    case ValueType::Double:
      return static_cast<Count>(field.value.asDouble);
    case ValueType::Uint:
    case ValueType::Int:
      return field.value.asUint;
    case ValueType::Ushort:
      return field.value.asUshort;
    default:
      return field.value.asUlongLong;
  }
}

/// In one request, which NVML serves with as few calls to the driver as it can.
void readFields(Gpu gpu, Health& health) {
  struct Source {
    Gauge gauge;
    nvml::FieldId field;
    unsigned links;
  };
  constexpr Source kSources[] = {
      {Gauge::RecoveryAction, nvml::FieldId::RecoveryAction, 1},
      {Gauge::PcieFatalErrors, nvml::FieldId::PcieFatalErrors, 1},
      {Gauge::NvlinkRetries, nvml::FieldId::NvlinkReplays, kMaxLinks},
      {Gauge::NvlinkRetries, nvml::FieldId::NvlinkCrcErrors, kMaxLinks},
      {Gauge::NvlinkRecoveries, nvml::FieldId::NvlinkRecoveries, kMaxLinks},
      {Gauge::NvlinkRecoveries, nvml::FieldId::Nvlink5Recoveries, kMaxLinks},
      {Gauge::NvlinkFailures, nvml::FieldId::Nvlink5FailedRecoveries, kMaxLinks}};

  std::vector<FieldValue> fields;
  for (const Source& source : kSources) {
    for (unsigned link = 0; link < source.links; ++link) fields.push_back({source.field, link});
  }
  const Status status = library().fieldValues(gpu, static_cast<int>(fields.size()), fields.data());
  auto field = fields.begin();
  for (const Source& source : kSources) {
    for (unsigned link = 0; link < source.links; ++link, ++field) {
      const Status own = status == Status::Success ? field->status : status;
      add(health[source.gauge], {own, own == Status::Success ? valueOf(*field) : 0});
    }
  }
}

}  // namespace

Health readHealth(Gpu gpu) {
  Health health;
  readEcc(gpu, health);
  readRepairs(gpu, health);
  readFields(gpu, health);
  health[Gauge::PagesRetired] = readPages(gpu, RetiredFor::UncorrectedError, health.pagesRetired);
  health[Gauge::PagesRetiredEarly] =
      readPages(gpu, RetiredFor::CorrectedErrors, health.pagesRetiredEarly);
  unsigned replays = 0;
  const Status status = library().pcieReplays(gpu, &replays);
  health[Gauge::PcieReplays] = {status, replays};
  return health;
}

}  // namespace skepu::detail
