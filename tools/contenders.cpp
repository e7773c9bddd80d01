#include "contenders.hpp"

#include <cstddef>

#include "skepu/runtime/devices.hpp"
#include "text.hpp"

namespace tool {
namespace {

using Type = skepu::Backend::Type;

struct Entry {
  const char* name;
  const char* description;
  Type needs;
};

const Entry& entryOf(Contender contender) {
  static constexpr std::array<Entry, kContenders.size()> kEntries = {{
      {"cpu", "one core", Type::CPU},
      {"openmp", "all cores", Type::OpenMP},
      {"cuda", "one device", Type::CUDA},
      {"cuda-all", "all devices", Type::CUDA},
      {"hybrid", "cores and devices", Type::Hybrid},
      {"auto", "Auto, untuned", Type::Auto},
      {"tuned", "Auto, tuned", Type::Auto},
  }};
  return kEntries.at(static_cast<std::size_t>(contender));
}

const Entry& entryOf(Situation situation) {
  static constexpr std::array<Entry, kSituations.size()> kEntries = {{
      {"resident", "the data stays where the calls run", Type::CPU},
      {"host", "the host writes the inputs and reads the result", Type::CPU},
      {"device", "a device has just written the inputs", Type::CUDA},
  }};
  return kEntries.at(static_cast<std::size_t>(situation));
}

}  // namespace

std::string nameOf(Contender contender) { return entryOf(contender).name; }
std::string nameOf(Situation situation) { return entryOf(situation).name; }

std::string descriptionOf(Contender contender) { return entryOf(contender).description; }
std::string descriptionOf(Situation situation) { return entryOf(situation).description; }

std::string whyUnavailable(Contender contender) {
  if (contender == Contender::CudaAll && skepu::devices().size() == 1) {
    return "there is only one device; use cuda";
  }
  return skepu::Backend::whyUnavailable(entryOf(contender).needs);
}

std::string whyUnavailable(Situation situation) {
  return skepu::Backend::whyUnavailable(entryOf(situation).needs);
}

skepu::BackendSpec specOf(Contender contender) {
  skepu::BackendSpec spec(entryOf(contender).needs);
  if (contender == Contender::Cuda) spec.setDevices(1);
  return spec;
}

std::string shortNameOf(const skepu::BackendSpec& used) {
  switch (used.getType()) {
    case Type::OpenMP:
      return "openmp:" + std::to_string(used.CPUThreads());
    case Type::CUDA:
      return "cuda:" + std::to_string(used.devices());
    case Type::Hybrid:
      return "hybrid:" + significant(used.CPUPartitionRatio(), 2);
    default:
      return "cpu";
  }
}

}  // namespace tool
