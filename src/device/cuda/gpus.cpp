#include "device/cuda/gpus.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "runtime/environment.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"
#include "skepu/device/cuda_check.hpp"

namespace skepu::detail {
namespace {

/// CUDA 13 has dropped Volta, and the kernels use instructions that Pascal lacks.
constexpr int kOldestArchitecture = CUDART_VERSION >= 13000 ? 750 : 700;

int attributeOf(int ordinal, cudaDeviceAttr attribute) {
  int value = 0;
  CudaSafeCall(cudaDeviceGetAttribute(&value, attribute, ordinal));
  return value;
}

int architectureOf(int ordinal) {
  return 100 * attributeOf(ordinal, cudaDevAttrComputeCapabilityMajor) +
         10 * attributeOf(ordinal, cudaDevAttrComputeCapabilityMinor);
}

std::string whyNoGpu(cudaError_t status) {
  if (status == cudaSuccess || status == cudaErrorNoDevice) {
    return "CUDA found no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES";
  }
  int driver = 0;
  if (CudaTryCall(cudaDriverGetVersion(&driver)) != cudaSuccess || driver == 0) {
    return "this machine has no NVIDIA driver; run on one with a GPU, or install the driver";
  }
  if (status == cudaErrorInsufficientDriver) {
    return concat("the NVIDIA driver is for CUDA ", driver / 1000, '.', driver % 1000 / 10,
                  " but the program was built with CUDA ", CUDART_VERSION / 1000,
                  "; update the driver, or build with an older toolkit");
  }
  const CudaFailure failure = takeCudaFailure(status);
  return concat("CUDA did not start: ", failure.name, " (", failure.description,
                "); check nvidia-smi, and that no parent process has started CUDA before a fork");
}

/// Most skeletons are bound by memory, so its bandwidth stands for a GPU's speed.
double speedOf(int ordinal) {
  return std::max(1.0, static_cast<double>(attributeOf(ordinal, cudaDevAttrMemoryClockRate)) *
                           attributeOf(ordinal, cudaDevAttrGlobalMemoryBusWidth));
}

// Each of these gives what keeps this process from a GPU, or nothing.

std::string whyTooOld(int ordinal) {
  const int architecture = architectureOf(ordinal);
  if (architecture >= kOldestArchitecture) return {};
  return concat("GPU ", ordinal, " is sm_", architecture / 10, ", and the oldest that works is sm_",
                kOldestArchitecture / 10);
}

/// A GPU in exclusive mode belongs to whoever creates a context first, so this creates one.
std::string whyLocked(int ordinal) {
  if (attributeOf(ordinal, cudaDevAttrComputeMode) == cudaComputeModeDefault) return {};
  const cudaError_t status = CudaTryCall(cudaInitDevice(ordinal, 0, 0));
  if (status == cudaSuccess) return {};
  return concat("GPU ", ordinal, " is in use by another process, or closed to computing (",
                cudaGetErrorName(status), "; see nvidia-smi)");
}

/// Removes the ordinals for which `obstacle` gives a reason, and adds that to `reasons`.
void dropIf(std::string (*obstacle)(int), std::vector<int>& ordinals, std::string& reasons) {
  std::erase_if(ordinals, [&](int ordinal) {
    const std::string reason = obstacle(ordinal);
    if (!reason.empty()) reasons += (reasons.empty() ? "" : ", and ") + reason;
    return !reason.empty();
  });
}

std::vector<int> defaultOrdinals(int count, std::string& reasons) {
  std::vector<int> all(static_cast<std::size_t>(count));
  std::iota(all.begin(), all.end(), 0);
  dropIf(whyTooOld, all, reasons);
  if (all.empty()) return all;
  // The ranks divide the GPUs first, or each would lock those of the others.
  const GpuRange range = gpusOf(rankInfo(), all.size());
  std::vector<int> own(all.data() + range.first,
                       all.data() + std::min(range.end, range.first + kMaxDevices));
  dropIf(whyLocked, own, reasons);
  return own;
}

std::vector<int> namedOrdinals(int count) {
  std::vector<int> ordinals = environment().ordinals;
  if (const int last = std::ranges::max(ordinals); last >= count) {
    throw BackendError(concat("skepu: SKEPU_DEVICES names GPU ", last, ", but CUDA sees ",
                              counted(static_cast<std::size_t>(count), "GPU"),
                              ". It accepts ordinals from 0 to ", count - 1, '.'));
  }
  std::string reasons;
  dropIf(whyTooOld, ordinals, reasons);
  dropIf(whyLocked, ordinals, reasons);
  if (reasons.empty()) return ordinals;
  throw BackendError(concat("skepu: SKEPU_DEVICES names a GPU that cannot be used: ", reasons,
                            ". Name another, or unset it."));
}

}  // namespace

std::vector<ChosenGpu> chooseGpus(std::string& whyNone) {
  int count = 0;
  cudaError_t status = CudaTryCall(cudaGetDeviceCount(&count));
  // A forked child may still get the count that its parent got, but no other answer.
  if (int mode = 0; status == cudaSuccess && count != 0) {
    status = CudaTryCall(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, 0));
  }
  if (status != cudaSuccess || count == 0) {
    whyNone = whyNoGpu(status);
    return {};
  }
  std::string reasons;
  const std::vector<int> ordinals =
      environment().ordinals.empty() ? defaultOrdinals(count, reasons) : namedOrdinals(count);
  if (ordinals.empty()) {
    whyNone = reasons;
    log(LogLevel::Warning, concat("Only the host can compute, since ", reasons, '.'));
  }
  std::vector<ChosenGpu> gpus;
  for (const int ordinal : ordinals) {
    cudaDeviceProp properties{};
    CudaSafeCall(cudaGetDeviceProperties(&properties, ordinal));
    // The logical devices of one GPU divide its memory and speed.
    const auto repeats = static_cast<std::size_t>(std::ranges::count(ordinals, ordinal));
    const double speed = ordinals.size() == 1 ? 1 : speedOf(ordinal) / static_cast<double>(repeats);
    const DeviceInfo info{properties.name, properties.totalGlobalMem / repeats, ordinal, false,
                          speed};
    gpus.push_back({info, architectureOf(ordinal)});
  }
  return gpus;
}

std::size_t countGpus() {
  int count = 0;
  if (CudaTryCall(cudaGetDeviceCount(&count)) != cudaSuccess) return 0;
  return static_cast<std::size_t>(count);
}

std::string busIdOf(int ordinal) {
  std::array<char, 32> id{};
  const cudaError_t status = CudaTryCall(cudaDeviceGetPCIBusId(id.data(), id.size() - 1, ordinal));
  return status == cudaSuccess ? id.data() : "";
}

std::string uuidsOfGpus() {
  std::string uuids;
  cudaDeviceProp properties{};
  for (int ordinal = 0, count = static_cast<int>(countGpus()); ordinal < count; ++ordinal) {
    if (CudaTryCall(cudaGetDeviceProperties(&properties, ordinal)) != cudaSuccess) continue;
    uuids.append(properties.uuid.bytes, sizeof(properties.uuid.bytes));
  }
  return uuids;
}

}  // namespace skepu::detail
