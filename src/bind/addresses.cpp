#include "skepu/bind/addresses.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "device/faults/failure.hpp"
#include "exec/call/footprint.hpp"
#include "exec/select/choose.hpp"
#include "memory/page_faults.hpp"

namespace skepu::detail {
namespace {

constexpr std::uintptr_t kLeastAddress = 1 << 16, kMostAddress = std::uintptr_t{1} << 57;

/// Whether the address is mapped and readable. The system call reads the word there, failing with
/// EFAULT if it cannot, before it rejects the invalid first argument.
bool isReadable(std::uintptr_t address) {
  const int savedErrno = errno;
  syscall(SYS_rt_sigprocmask, -1, address & ~std::uintptr_t{7}, nullptr, 8);
  return std::exchange(errno, savedErrno) != EFAULT;
}

/// Any device can answer for all, but asking it creates its context. So this asks one of `spec`'s.
bool isInDeviceMemory(const void* address, const BackendSpec& spec) {
  if (devicesAreLost()) return false;
  const auto& devices = deviceList().devices;
  if (devices.empty()) return false;
  const std::span<const std::uint8_t> allowed = allowedDevices(spec);
  const bool hasOwn = !allowed.empty() && allowed.front() < devices.size();
  return devices[hasOwn ? allowed.front() : 0]->canReach(address);
}

bool isInOutput(const Operand& output, const std::byte* address) {
  if (address == static_cast<const void*>(output.buffer)) return true;  // The container itself.
  if (output.buffer == nullptr || output.buffer->size() == 0) return false;
  const auto* first =
      static_cast<const std::byte*>(__atomic_load_n(&stateOf(output).host, __ATOMIC_RELAXED));
  return first != nullptr && first <= address &&
         address < first + output.buffer->size() * stateOf(output).elementSize();
}

template <class Visit>
void forEachCandidate(const void* words, std::size_t bytes, const Visit& visit) {
  for (std::size_t at = 0; at + sizeof(void*) <= bytes; at += sizeof(void*)) {
    std::uintptr_t word = 0;
    std::memcpy(&word, static_cast<const std::byte*>(words) + at, sizeof(word));
    if (word >= kLeastAddress && word < kMostAddress) visit(word);
  }
}

/// Device memory has its addresses in the process, but the host cannot read them.
bool isMapped(std::uintptr_t address) {
  const int savedErrno = errno;
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  const bool is = msync(reinterpret_cast<void*>(address / page * page), 1, MS_ASYNC) == 0;
  errno = savedErrno;
  return is;
}

/// The memory that some words point to. `Host` is memory that only the host has, and counts first.
enum class Pointee { Nothing, Host, Device };

/// Unless `isDemanded`, it starts CUDA only for an address that the host cannot read, and may reuse
/// the result of an earlier call.
///
/// A program that is not position-independent has data below 4 GiB, where a count could seem to
/// point to it. So such a word counts only if it is the sole explanation for a pointer in the type.
Pointee pointeeOf(const void* words, std::size_t bytes, bool isCertain, bool isDemanded,
                  const BackendSpec& spec) {
  static constinit thread_local std::uintptr_t lastOnHost = 0;
  bool isKnown = false;
  forEachCandidate(words, bytes, [&](std::uintptr_t word) { isKnown |= word == lastOnHost; });
  if (isKnown && !isDemanded) return Pointee::Host;

  const bool asksDevices = isDemanded || hasLookedForDevices();
  std::uintptr_t onHost = 0;
  bool hasDevicePointer = false;
  forEachCandidate(words, bytes, [&](std::uintptr_t word) {
    const auto* address = reinterpret_cast<const void*>(word);
    if (word <= UINT32_MAX && !isCertain) return;
    if (asksDevices && isInDeviceMemory(address, spec)) {
      hasDevicePointer = true;
    } else if (isReadable(word) || ownerOfPage(address) != nullptr) {
      onHost = std::max(onHost, word);
    } else if (!asksDevices && isMapped(word)) {
      hasDevicePointer |= isInDeviceMemory(address, spec);
    }
  });
  if (onHost == 0 || (onHost <= UINT32_MAX && hasDevicePointer))
    return hasDevicePointer ? Pointee::Device : Pointee::Nothing;
  lastOnHost = onHost;
  return Pointee::Host;
}

}  // namespace

void noteAddressesIn(Call& call, const void* words, std::size_t bytes, AddressSource source) {
  forEachCandidate(words, bytes, [&](std::uintptr_t word) {
    for (Operand& output : call.operands) {
      output.needsCopy |= output.writes && output.role == Role::Element && !source.isElement &&
                          isInOutput(output, reinterpret_cast<const std::byte*>(word));
    }
  });
  const Backend::Type type = call.settings.spec().getType();
  const bool hasPlan = call.settings.plan.get() != nullptr;
  const bool isDemanded = type == Backend::Type::CUDA || type == Backend::Type::Hybrid;
  if (!isFitForDevices(call.gpu) && call.gpu != GpuSupport::PointersInElements) return;
  if (!isDemanded && type != Backend::Type::Auto && !hasPlan) return;
  const Pointee pointee =
      pointeeOf(words, bytes, source.isCertain, isDemanded, call.settings.spec());
  call.holdsDevicePointer |= pointee == Pointee::Device;
  if (pointee == Pointee::Host) {
    call.gpu = source.isElement ? GpuSupport::PointersInElements : GpuSupport::HostPointer;
  }
}

}  // namespace skepu::detail
