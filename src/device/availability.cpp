// The members of Backend and BackendSpec whose answers depend on the devices of this process.
#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

#include "device/device.hpp"
#include "device/faults/failure.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/backend.hpp"

namespace skepu {

std::string Backend::whyUnavailable(Type type) {
  switch (type) {
    case Type::Auto:
    case Type::CPU:
      return {};
    case Type::OpenMP:
#ifdef SKEPU_OPENMP
      return {};
#else
      return "the library was built without OpenMP; configure it with -DSKEPU_ENABLE_OPENMP=ON";
#endif
    case Type::CUDA:
    case Type::Hybrid:
      return detail::devicesBelongToParent() ? detail::kWhyNoDeviceInChild
                                             : detail::deviceList().whyEmpty;
    case Type::OpenCL:
      return "the library has no OpenCL back end; use CUDA for a GPU";
  }
  return detail::concat(static_cast<int>(type), " is no value of Backend::Type");
}

std::size_t BackendSpec::devices() const {
  if (hasDeviceList()) return listLength_;
  if (devices_ == detail::kNoDevices) return 0;
  return devices_ != 0 ? devices_ : detail::deviceList().devices.size();
}

std::span<const std::uint8_t> detail::allowedDevices(const BackendSpec& spec) {
  static constexpr auto kInOrder = [] {
    std::array<std::uint8_t, kMaxDevices> positions{};
    std::iota(positions.begin(), positions.end(), std::uint8_t{0});
    return positions;
  }();
  if (spec.hasDeviceList()) return {spec.list_, spec.listLength_};
  const std::size_t count = deviceList().devices.size();
  return std::span(kInOrder).first(spec.devices_ == 0 ? count : std::min(count, spec.devices_));
}

}  // namespace skepu
