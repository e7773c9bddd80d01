#include "device/faults/cuda_codes.hpp"

#include <algorithm>
#include <array>

#include "runtime/environment.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

/// Error codes that have the same meaning.
struct Group {
  std::array<int, 24> codes;  // Numbers, since a build may have an older toolkit, or none.
  CodeMeaning meaning;
};

constexpr CodeMeaning passing(Suspect suspect, std::string_view fix) {
  return {ErrorType::Other, suspect, Severity::Passing, fix};
}

/// A kernel's own fault. `adviceFor` continues its sentence.
constexpr CodeMeaning ofKernel(Severity severity, std::string_view fix) {
  return {ErrorType::Core, Suspect::Software, severity, fix};
}

// cudaSuccess comes first, so the zeros that fill the other groups match nothing.
constexpr Group kGroups[] = {
    // Success, NotReady, PeerAccessAlreadyEnabled
    {{0, 600, 704},
     {ErrorType::None, Suspect::Unknown, Severity::Passing,
      "This status is no fault: test for it, and go on."}},
    // MemoryAllocation
    {{2},
     {ErrorType::Memory, Suspect::Software, Severity::Passing,
      "Free data on the device, or work in smaller pieces."}},

    // ECCUncorrectable
    {{214},
     {ErrorType::Memory, Suspect::Hardware, Severity::Fatal,
      "Discard the GPU's results, and see whether nvidia-smi -q asks for a repair."}},
    // NvlinkUncorrectable
    {{220},
     {ErrorType::Link, Suspect::Hardware, Severity::Fatal,
      "Discard the GPU's results, and have the administrator check its NVLinks."}},
    // Contained
    {{226},
     {ErrorType::Link, Suspect::Unknown, Severity::FatalVague,
      "Check the kernels that use another GPU's memory; if they are right, have the hardware "
      "checked."}},

    // IllegalAddress, MisalignedAddress, InvalidAddressSpace
    {{700, 716, 717},
     ofKernel(Severity::Fatal, "Look for a bad index, or a freed, misaligned or host pointer,")},
    // Assert
    {{710}, ofKernel(Severity::Fatal, "Look for the assertion that failed")},
    // HardwareStackError
    {{714}, ofKernel(Severity::Fatal, "Look for deep recursion or an overwritten stack")},
    // IllegalInstruction, InvalidPc, TensorMemoryLeak
    {{715, 718, 721},
     ofKernel(Severity::Fatal, "Look for a bad function pointer or a misused instruction")},
    // LaunchFailure
    {{719}, ofKernel(Severity::FatalVague, "Look for a trap or a bad access")},
    // LaunchTimeout
    {{702},
     {ErrorType::Core, Suspect::Unknown, Severity::FatalVague,
      "A watchdog ended a kernel: look for an endless loop, make shorter calls, or use a GPU that "
      "drives no display."}},

    // MpsClientTerminated
    {{810},
     {ErrorType::Other, Suspect::Unknown, Severity::Fatal,
      "The MPS server ended this client: read its log."}},
    // ExternalDevice, Unknown
    {{911, 999},
     {ErrorType::Other, Suspect::Unknown, Severity::FatalVague,
      "CUDA gives no cause: look for NVRM in the system's log (dmesg)."}},

    // A launch that was refused, from the host or from a kernel.
    {{9, 701, 720, 912, 65, 68, 69, 811, 812},
     passing(Suspect::Software,
             "Launch with a grid, a block and shared memory that suit the kernel and the GPU.")},
    // No code that this GPU can run.
    {{200, 209, 218, 300, 301, 302, 303},
     passing(Suspect::Software,
             "Build for this GPU: set CMAKE_CUDA_ARCHITECTURES, or nvcc's -arch.")},
    // A kernel that is missing.
    {{98, 500},
     passing(Suspect::Software,
             "Build for this GPU: set CMAKE_CUDA_ARCHITECTURES, or nvcc's -arch. Under Clang, also "
             "define no lambda inside a test of __CUDA_ARCH__.")},
    // PTX that this driver cannot compile.
    {{221, 222, 223},
     passing(Suspect::Software,
             "Update the driver, or build for this GPU: set CMAKE_CUDA_ARCHITECTURES.")},
    // A driver that is missing, old or mismatched.
    {{34, 35, 36, 102, 103, 803, 804},
     passing(Suspect::Software, "Install or update the NVIDIA driver, or use a host back end.")},
    // InitializationError, NoDevice, StartupFailure
    {{3, 100, 127},
     passing(Suspect::Unknown,
             "Check nvidia-smi and CUDA_VISIBLE_DEVICES, and do not use CUDA after a fork.")},
    // A GPU, a fabric or an MPS server that is busy or not ready.
    {{46, 216, 802, 805, 806, 807, 808, 809, 909},
     passing(Suspect::Unknown, "Try again later, or choose another GPU with SKEPU_DEVICES.")},
    // What this GPU or system does not offer.
    {{215, 217, 224, 225, 304, 711, 800, 801},
     passing(Suspect::Software, "This GPU or system does not allow the call: do without it.")},
    // InvalidValue, with which CUDA 13 also refuses most launches.
    {{1},
     passing(Suspect::Software,
             "Check the call's arguments. For a launch, check the sizes of the grid and the block, "
             "and that the function's local arrays are not too large.")},
    // A bad argument, or a call at the wrong time.
    {{12, 13, 21, 49, 101, 401, 705, 708, 712, 713},
     passing(Suspect::Software, "Check the call's arguments, and the calls that lead to it.")},
    // DeviceUninitialized, InvalidResourceHandle, ContextIsDestroyed
    {{201, 400, 709},
     passing(Suspect::Software,
             "Check that each stream and event is alive and of this GPU, and that nothing calls "
             "cudaDeviceReset.")},
    // A misuse of stream capture or of a graph.
    {{900, 901, 902, 903, 904, 905, 906, 907, 908, 910, 913, 914, 915},
     passing(Suspect::Software, "Check what the program does with stream capture and graphs.")},
    // CudartUnloading
    {{4}, passing(Suspect::Software, "Finish all use of the GPU before main returns.")},
};

bool isSynchronous() {
  try {
    return environment().sync;
  } catch (const BackendError&) {
    return false;  // A bad variable has its own report, and must not displace this one.
  }
}

}  // namespace

CodeMeaning meaningOf(int code) noexcept {
  for (const auto& [codes, meaning] : kGroups) {
    if (std::find(codes.begin(), codes.end(), code) != codes.end()) return meaning;
  }
  return passing(Suspect::Unknown, "Look the code up under cudaError in CUDA's reference.");
}

bool isStickyCode(int code) noexcept { return meaningOf(code).severity != Severity::Passing; }

std::string adviceFor(int code) {
  const CodeMeaning meaning = meaningOf(code);
  if (meaning.severity == Severity::Passing) return std::string(meaning.fix);
  std::string advice = concat("CUDA is unusable until the process restarts. ", meaning.fix);
  if (meaning.type == ErrorType::Core && meaning.suspect == Suspect::Software) {
    advice += isSynchronous()
                  ? " in the kernel launched last: "
                  : " in any earlier kernel: run with SKEPU_SYNC=1 to stop at its launch, ";
    advice +=
        "build with SKEPU_CHECKED to check the proxies' ranges, or run under compute-sanitizer.";
  }
  return advice;
}

}  // namespace skepu::detail
