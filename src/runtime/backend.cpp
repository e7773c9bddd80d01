#include "skepu/runtime/backend.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <ostream>
#include <tuple>

#include "runtime/environment.hpp"
#include "runtime/immortal.hpp"
#include "runtime/listed_back_ends.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu {
namespace {

using Type = Backend::Type;
using detail::concat;

constexpr std::array kTypeNames = {"Auto", "CPU", "OpenMP", "OpenCL", "CUDA", "Hybrid"};
constexpr std::array kSchedulingNames = {"static", "dynamic", "guided", "auto"};

// OpenMP ends the process when it cannot start a thread, so a wild count is refused here.
constexpr std::size_t kMaxThreads = 4096;
constexpr std::size_t kMaxCount = PTRDIFF_MAX;

constinit std::optional<BackendSpec> chosenGlobalSpec;

std::size_t checked(const char* setter, std::size_t value, std::size_t least, std::size_t most) {
  if (value >= least && value <= most) return value;
  // Printed as signed, since a huge value is a negative int that the caller passed.
  throw ShapeError(concat("skepu::BackendSpec::", setter, ": the value is ",
                          static_cast<std::ptrdiff_t>(value), ". Pass at least ", least,
                          most == kMaxCount ? "" : concat(" and at most ", most), '.'));
}

}  // namespace

const std::vector<Type>& Backend::allTypes() {
  static const detail::Immortal<std::vector<Type>> types(
      std::vector{Type::CPU, Type::OpenMP, Type::OpenCL, Type::CUDA, Type::Hybrid});
  return *types;
}

const std::vector<Type>& Backend::availableTypes() {
  detail::hasListedBackEnds = true;
  static const detail::Immortal<std::vector<Type>> types([] {
    std::vector<Type> available;
    std::copy_if(allTypes().begin(), allTypes().end(), std::back_inserter(available),
                 isTypeAvailable);
    return available;
  }());
  return *types;
}

bool Backend::isTypeAvailable(Type type) { return whyUnavailable(type).empty(); }

Type Backend::typeFromString(const std::string& name) {
  const std::string wanted = detail::normalised(name);
  for (std::size_t i = 0; i < kTypeNames.size(); ++i) {
    if (wanted == detail::normalised(kTypeNames.at(i))) return static_cast<Type>(i);
  }
  throw BackendError(concat("skepu: there is no back end called ", detail::quote(name),
                            ". The names are cpu, openmp, opencl, cuda, hybrid and auto."));
}

std::ostream& operator<<(std::ostream& os, Type type) {
  const auto index = static_cast<std::size_t>(type);
  return os << (index < kTypeNames.size() ? kTypeNames.at(index) : "unknown");
}

std::ostream& operator<<(std::ostream& os, Backend::Scheduling scheduling) {
  const auto index = static_cast<std::size_t>(scheduling);
  return os << (index < kSchedulingNames.size() ? kSchedulingNames.at(index) : "unknown");
}

Type BackendSpec::type() const {
  if (type_ != Type::Auto) return type_;
  if (Backend::isTypeAvailable(Type::CUDA)) return Type::CUDA;
  return Backend::isTypeAvailable(Type::OpenMP) ? Type::OpenMP : Type::CPU;
}

BackendSpec& BackendSpec::setCPUThreads(std::size_t threads) {
  threads_ = checked("setCPUThreads", threads, 1, kMaxThreads);
  return *this;
}

std::size_t BackendSpec::CPUThreads() const {
  if (threads_ != 0) return threads_;
#ifdef SKEPU_OPENMP
  return detail::defaultThreads();
#else
  return threadsWithoutOpenMP_;
#endif
}

BackendSpec& BackendSpec::setCPUChunkSize(std::size_t iterations) {
  chunkSize_ = checked("setCPUChunkSize", iterations, 0, kMaxCount);
  return *this;
}

BackendSpec& BackendSpec::setDevices(std::size_t count) {
  devices_ = checked("setDevices", count, 1, kMaxCount);
  return *this;
}

BackendSpec& BackendSpec::setDeviceList(const std::vector<std::size_t>& positions) {
  std::uint64_t seen = 0;
  for (const std::size_t position : positions) {
    const std::uint64_t bit = std::uint64_t{1}
                              << checked("setDeviceList", position, 0, detail::kMaxDevices - 1);
    if ((seen & bit) != 0) {
      throw ShapeError(concat("skepu::BackendSpec::setDeviceList: device ", position,
                              " is listed twice. List each once; for several logical devices on "
                              "one GPU, set SKEPU_DEVICES=0,0."));
    }
    seen |= bit;
  }
  listLength_ = 0;
  for (const std::size_t position : positions) {
    list_[listLength_++] = static_cast<std::uint8_t>(position);
  }
  return *this;
}

std::vector<std::size_t> BackendSpec::deviceList() const { return {list_, list_ + listLength_}; }

BackendSpec& BackendSpec::setGPUThreads(std::size_t threads) {
  gpuThreads_ = checked("setGPUThreads", threads, 1, kMaxCount);
  return *this;
}

BackendSpec& BackendSpec::setGPUBlocks(std::size_t blocks) {
  gpuBlocks_ = checked("setGPUBlocks", blocks, 1, kMaxCount);
  return *this;
}

BackendSpec& BackendSpec::setCPUPartitionRatio(float ratio) {
  if (!(ratio >= 0 && ratio <= 1)) {
    throw ShapeError(concat("skepu::BackendSpec::setCPUPartitionRatio: the value is ", ratio,
                            ". Pass the CPU's share, from 0 to 1."));
  }
  ratio_ = ratio;
  return *this;
}

bool BackendSpec::operator==(const BackendSpec& other) const {
  const auto settings = [](const BackendSpec& s) {
    return std::tuple(s.type_, s.scheduling_, s.threads_, s.chunkSize_, s.devices_, s.gpuThreads_,
                      s.gpuBlocks_, s.ratio_, s.deviceList());
  };
  return settings(*this) == settings(other);
}

std::ostream& operator<<(std::ostream& os, const BackendSpec& spec) {
  const bool usesDevices = spec.type_ == Type::CUDA || spec.type_ == Type::Hybrid;
  const bool emulated = usesDevices && detail::environment().emulatedDevices > 0;
  os << "Back end:    " << spec.type_ << (emulated ? " (emulated)" : "") << '\n'
     << "CPU threads: " << spec.CPUThreads() << ", " << spec.scheduling_ << " scheduling";
  if (spec.chunkSize_ != 0) os << " in chunks of " << spec.chunkSize_;
  if (spec.type_ == Type::Hybrid) os << "\nCPU's share: " << spec.ratio_;
  os << "\nDevices:     ";
  if (!spec.hasDeviceList())
    return os << (spec.devices_ == 0 ? "all" : concat(spec.devices())) << '\n';
  os << spec.devices() << ", namely";
  for (const std::size_t position : spec.deviceList()) os << ' ' << position;
  return os << '\n';
}

void setGlobalBackendSpec(const BackendSpec& spec) { chosenGlobalSpec = spec; }

void restoreDefaultGlobalBackendSpec() { chosenGlobalSpec.reset(); }

const BackendSpec& detail::globalSpec() {
  if (chosenGlobalSpec) return *chosenGlobalSpec;
  static const BackendSpec ofEnvironment(environment().backend);
  return ofEnvironment;
}

BackendSpec detail::specAsUsed(BackendSpec spec, const Usage& usage) {
  spec.type_ = usage.type;
  spec.threads_ = usage.threads;
  spec.listLength_ = 0;
  for (std::uint64_t rest = usage.devices; rest != 0; rest &= rest - 1) {
    spec.list_[spec.listLength_++] = static_cast<std::uint8_t>(std::countr_zero(rest));
  }
  spec.devices_ = usage.devices == 0 ? kNoDevices : spec.listLength_;
  if (usage.type == Type::Hybrid) spec.ratio_ = usage.cpuFraction;
  return spec;
}

detail::SpecCounts detail::countsAsSet(const BackendSpec& spec) {
  return {spec.threads_, spec.devices_ == kNoDevices ? 0 : spec.devices_};
}

}  // namespace skepu
