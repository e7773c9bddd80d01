#include "device/cuda/printf_buffer.hpp"

#include <map>
#include <mutex>
#include <set>

#include "device/cuda/current_device.hpp"
#include "runtime/environment.hpp"
#include "runtime/immortal.hpp"
#include "runtime/printf.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/printf.hpp"

namespace skepu::detail {
namespace {

/// Printing a line for each element soon fills CUDA's default buffer, which drops lines silently.
constexpr std::size_t kDefaultSize = 32 << 20;

/// The requested size, and the GPUs whose buffers have been set up.
struct Buffers {
  std::mutex mutex;
  std::size_t chosenSize = 0;  ///< By setPrintfBufferSize.
  std::set<int> started;       ///< The logical devices of a GPU share its buffer.
};

Buffers& buffers() {
  static const Immortal<Buffers> instance;
  return *instance;
}

std::size_t sizeOn(int ordinal) {
  const CurrentDevice current(ordinal);
  std::size_t bytes = 0;
  CudaSafeCall(cudaDeviceGetLimit(&bytes, cudaLimitPrintfFifoSize));
  return bytes;
}

cudaError_t tryResize(int ordinal, std::size_t bytes) {
  const CurrentDevice current(ordinal);
  return CudaTryCall(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, bytes));
}

void resize(int ordinal, std::size_t bytes, const char* setting) {
  const std::size_t before = sizeOn(ordinal);
  const cudaError_t status = before == bytes ? cudaSuccess : tryResize(ordinal, bytes);
  if (status == cudaSuccess) return;
  if (isStickyCode(status)) CudaSafeCall(status);
  const char* fix = status == cudaErrorInvalidValue
                        ? "The size is fixed once a kernel that can print has run, so set it "
                          "before the first such call"
                        : "Ask for less";
  throw DeviceError(concat("skepu: ", setting, " asks for a printf buffer of ", byteSize(bytes),
                           ", but GPU ", ordinal, " refuses (", cudaGetErrorName(status),
                           ") and keeps its ", byteSize(before), ". ", fix, '.'),
                    status, ordinal);
}

}  // namespace

void startPrintfBuffer(int ordinal) {
  Buffers& all = buffers();
  const std::lock_guard lock(all.mutex);
  if (!all.started.insert(ordinal).second) return;
  if (all.chosenSize != 0) {
    resize(ordinal, all.chosenSize, "setPrintfBufferSize");
  } else if (const std::size_t bytes = environment().printfBuffer) {
    notePrintfUse();
    resize(ordinal, bytes, "SKEPU_PRINTF_BUFFER");
  } else if (kernelsMayPrint() && sizeOn(ordinal) < kDefaultSize) {
    tryResize(ordinal, kDefaultSize);  // Nobody asked for it, so a refusal is no error.
  }
}

void resizePrintfBuffers(std::size_t bytes) {
  Buffers& all = buffers();
  const std::lock_guard lock(all.mutex);
  std::map<int, std::size_t> formerSizes;
  try {
    for (const int ordinal : all.started) {
      const std::size_t former = sizeOn(ordinal);
      resize(ordinal, bytes, "setPrintfBufferSize");
      formerSizes[ordinal] = former;
    }
  } catch (const DeviceError&) {
    for (const auto& [ordinal, former] : formerSizes) tryResize(ordinal, former);
    throw;
  }
  all.chosenSize = bytes;
}

}  // namespace skepu::detail
