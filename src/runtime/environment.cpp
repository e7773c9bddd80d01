#include "runtime/environment.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/immortal.hpp"
#include "runtime/printf.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

// Each parser takes trimmed, lower-case text, and gives nothing if that is not a value.

std::optional<std::size_t> parseNumber(std::string_view text, std::size_t most) {
  std::size_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value > most) return std::nullopt;
  return value;
}

std::optional<Backend::Type> parseBackend(std::string_view text) {
  try {
    return Backend::typeFromString(std::string(text));
  } catch (const BackendError&) {
    return std::nullopt;
  }
}

std::optional<InstructionSet> parseInstructionSet(std::string_view text) {
  const auto* found = std::ranges::find(kInstructionSetNames, text);
  if (found == kInstructionSetNames.end()) return std::nullopt;
  return static_cast<InstructionSet>(found - kInstructionSetNames.begin());
}

/// Values with commas between them, at most one for each device that there can be.
template <class T, std::optional<T> (*Parse)(std::string_view)>
std::optional<std::vector<T>> parseList(std::string_view text) {
  std::vector<T> values;
  while (values.size() < kMaxDevices) {
    const std::size_t comma = text.find(',');
    const std::optional<T> value = Parse(trimmed(text.substr(0, comma)));
    if (!value) break;
    values.push_back(*value);
    if (comma == std::string_view::npos) return values;
    text.remove_prefix(comma + 1);
  }
  return std::nullopt;
}

std::optional<int> parseOrdinal(std::string_view text) {
  const auto ordinal = parseNumber(text, 1 << 20);
  return ordinal ? std::optional(static_cast<int>(*ordinal)) : std::nullopt;
}

std::optional<double> parseSpeed(std::string_view text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || !(value >= 1e-9 && value <= 1e9)) return std::nullopt;
  return value;
}

std::optional<std::size_t> parseSeed(std::string_view text) { return parseNumber(text, SIZE_MAX); }

std::optional<std::size_t> parseDeviceCount(std::string_view text) {
  return parseNumber(text, kMaxDevices);
}

std::optional<std::size_t> parseSize(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  std::string_view unit = trimmed(text.substr(digits));
  std::size_t shift = 0;
  if (!unit.empty() && unit != "b") {
    const std::size_t power = std::string_view("kmgt").find(unit.front());
    unit.remove_prefix(1);
    if (power == std::string_view::npos || !(unit.empty() || unit == "b" || unit == "ib")) {
      return std::nullopt;
    }
    shift = 10 * (power + 1);
  }
  const auto count =
      parseNumber(text.substr(0, digits), std::numeric_limits<std::size_t>::max() >> shift);
  if (!count || *count == 0) return std::nullopt;
  return *count << shift;
}

std::optional<std::size_t> parsePrintfBuffer(std::string_view text) {
  const auto size = parseSize(text);
  return size && *size <= kLargestPrintfBuffer ? size : std::nullopt;
}

std::optional<bool> parseSwitch(std::string_view text) {
  if (text == "1" || text == "on" || text == "true" || text == "yes") return true;
  if (text == "0" || text == "off" || text == "false" || text == "no") return false;
  return std::nullopt;
}

bool showsLauncher(FunctionRef<const char*(const char*)> lookUp) {
  const auto valueOf = [&](const char* name) {
    const char* value = lookUp(name);
    return std::string_view(value != nullptr ? value : "");
  };
  const auto hasAny = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* name) { return !valueOf(name).empty(); });
  };
  const auto numberIn = [&](const char* name) { return parseNumber(valueOf(name), SIZE_MAX); };
  if (hasAny({"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK", "PALS_RANKID", "ALPS_APP_PE"})) {
    return true;
  }
  if (!hasAny({"SLURM_STEP_ID"})) return hasAny({"PMIX_RANK", "PMI_RANK"});
  // The shell of `srun --pty` or `salloc` is a step with one task. It has PMI's variables too, but
  // MPI cannot start from them. An mpiexec in that shell sets its own.
  const std::string_view pmixJob = valueOf("PMIX_NAMESPACE");
  return numberIn("SLURM_STEP_NUM_TASKS").value_or(numberIn("SLURM_NTASKS").value_or(1)) > 1 ||
         numberIn("PMI_SIZE") > 1U || (!pmixJob.empty() && !pmixJob.starts_with("slurm."));
}

}  // namespace

Environment parseEnvironment(FunctionRef<const char*(const char*)> lookUp) {
  const auto read = [&](const char* name, auto& setting, auto parse, const char* accepted) {
    const char* raw = lookUp(name);
    if (raw == nullptr) return;
    const std::string text = normalised(raw);
    if (text.empty()) return;
    const auto value = parse(text);
    if (!value) {
      throw BackendError(
          concat("skepu: ", name, " is ", quote(raw), ". It accepts ", accepted, '.'));
    }
    setting = *value;
  };
  Environment result;
  read("SKEPU_BACKEND", result.backend, parseBackend, "cpu, openmp, cuda, hybrid or auto");
  read("SKEPU_INSTRUCTION_SET", result.widestInstructionSet, parseInstructionSet,
       "baseline, avx2 or avx512");
  read("SKEPU_DEVICES", result.ordinals, parseList<int, parseOrdinal>,
       "up to 64 CUDA ordinals with commas between them, as in 0,1");
  read("SKEPU_EMULATED_DEVICES", result.emulatedDevices, parseDeviceCount,
       "a whole number from 0 to 64");
  read("SKEPU_EMULATED_SEED", result.emulatedSeed, parseSeed, "a whole number from 0");
  read("SKEPU_DEVICE_MEMORY", result.deviceMemory, parseList<std::size_t, parseSize>,
       "a whole number of bytes above 0, with K, M, G or T for powers of 1024, as in 512M; or one "
       "for each device, as in 512M,2G");
  read("SKEPU_DEVICE_SPEEDS", result.deviceSpeeds, parseList<double, parseSpeed>,
       "a number from 1e-9 to 1e9 for each device, with commas between them, as in 1,1.5");
  read("SKEPU_PRINTF_BUFFER", result.printfBuffer, parsePrintfBuffer,
       "a whole number of bytes from 1 to 2G, with K, M or G for powers of 1024, as in 64M");
  read("SKEPU_CACHE_SIZE", result.cacheSize, parseSize,
       "a whole number of bytes above 0, with K, M or G for powers of 1024, as in 32M");
  const char* switches = "1 or 0 (also on, off, true, false, yes and no)";
  read("SKEPU_PEER_COPIES", result.peerCopies, parseSwitch, switches);
  read("SKEPU_SYNC", result.sync, parseSwitch, switches);
  read("SKEPU_PROFILE", result.profile, parseSwitch, switches);
  read("SKEPU_USE_MPI", result.usesMpi, parseSwitch, switches);
  read("SKEPU_CUDA_AWARE_MPI", result.cudaAwareMpi, parseSwitch, switches);
  const auto readPath = [&](const char* name) {  // Which keeps its letter case.
    const char* raw = lookUp(name);
    return std::string(trimmed(raw != nullptr ? raw : ""));
  };
  result.traceFile = readPath("SKEPU_TRACE");
  result.plansFile = readPath("SKEPU_PLANS");
  result.wasLaunched = showsLauncher(lookUp);
  return result;
}

const Environment& environment() {
  static const Immortal<Environment> instance(
      parseEnvironment([](const char* name) -> const char* { return std::getenv(name); }));
  return *instance;
}

void applyEnvironment(const Environment& settings, std::span<DeviceInfo> devices) {
  const auto valueFor = [&](std::size_t device, const char* name, const auto& values) {
    if (values.size() == 1 || values.size() == devices.size())
      return values[device % values.size()];
    throw BackendError(concat("skepu: ", name, " has ", values.size(), " values for ",
                              counted(devices.size(), "device"),
                              ". It accepts one value for all, or one for each."));
  };
  double fastest = 0;
  for (std::size_t d = 0; d < devices.size(); ++d) {
    DeviceInfo& info = devices[d];
    if (!settings.deviceMemory.empty()) {
      info.memory =
          std::min(info.memory, valueFor(d, "SKEPU_DEVICE_MEMORY", settings.deviceMemory));
    }
    if (!settings.deviceSpeeds.empty()) {
      info.speed = valueFor(d, "SKEPU_DEVICE_SPEEDS", settings.deviceSpeeds);
    }
    fastest = std::max(fastest, info.speed);
  }
  for (DeviceInfo& info : devices) info.speed /= fastest;
}

}  // namespace skepu::detail
