#include "runtime/environment.hpp"

#include <charconv>
#include <cstdlib>
#include <limits>
#include <string>
#include <string_view>

#include "runtime/immortal.hpp"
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

std::optional<std::vector<int>> parseOrdinals(std::string_view text) {
  std::vector<int> ordinals;
  while (ordinals.size() < kMaxDevices) {
    const std::size_t comma = text.find(',');
    const auto ordinal = parseNumber(trimmed(text.substr(0, comma)), 1 << 20);
    if (!ordinal) break;
    ordinals.push_back(static_cast<int>(*ordinal));
    if (comma == std::string_view::npos) return ordinals;
    text.remove_prefix(comma + 1);
  }
  return std::nullopt;
}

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

std::optional<bool> parseSwitch(std::string_view text) {
  if (text == "1" || text == "on" || text == "true" || text == "yes") return true;
  if (text == "0" || text == "off" || text == "false" || text == "no") return false;
  return std::nullopt;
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
  read("SKEPU_DEVICES", result.ordinals, parseOrdinals,
       "up to 64 CUDA ordinals with commas between them, as in 0,1");
  read("SKEPU_EMULATED_DEVICES", result.emulatedDevices, parseDeviceCount,
       "a whole number from 0 to 64");
  read("SKEPU_DEVICE_MEMORY", result.deviceMemory, parseSize,
       "a whole number of bytes above 0, with K, M, G or T for powers of 1024, as in 512M or 2G");
  read("SKEPU_SYNC", result.sync, parseSwitch, "1 or 0 (also on, off, true, false, yes and no)");
  return result;
}

const Environment& environment() {
  static const Immortal<Environment> instance(
      parseEnvironment([](const char* name) -> const char* { return std::getenv(name); }));
  return *instance;
}

}  // namespace skepu::detail
