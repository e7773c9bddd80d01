#include "skepu/patterns/foreign.hpp"

#include <algorithm>

#include "skepu/device/cuda_check.hpp"
#include "skepu/exec/driver.hpp"

namespace skepu::detail {
namespace {

using ForeignFunction = FunctionRef<void(const ForeignPlace&, void* const*)>;

#ifdef SKEPU_CUDA
/// The function counts as one launch, since we cannot see what it queues.
void runForeignOnGpu(const Task& task, ForeignFunction function) {
  ForeignPlace place{.stream = task.gpu->stream()};
  clearLeftoverCudaError();
  CudaSafeCall(cudaGetDevice(&place.ordinal));
  try {
    function(place, task.origins);
  } catch (const OutOfDeviceMemory&) {
    throw;  // By the function's promise, it has written nothing.
  } catch (...) {
    countLaunch();
    throw;
  }
  countLaunch();
  CudaCheckError();
}
#endif

void runForeignTask(const Task& task, ForeignFunction function) {
#ifdef SKEPU_CUDA
  if (task.gpu != nullptr) return runForeignOnGpu(task, function);
#endif
  const auto call = [&] { function({.threads = task.team.threads}, task.origins); };
  if (task.emulator == nullptr) return call();
  const auto run = [](const void* closure, const Team&) {
    (*static_cast<decltype(&call)>(closure))();
  };
  task.emulator->launch({&call, run, 0});
}

}  // namespace

void runForeign(const Settings& settings, std::span<Operand> operands, std::size_t work,
                ForeignFunction function) {
  // The function runs on the host in any case, so nvcc need not have compiled it.
  Call call{settings, GpuSupport::Ready, operands};
  layOutByGrid(call, kOneIteration);
  std::size_t elements = 0;
  for (const Operand& operand : operands) elements += operand.footprint.width;
  constexpr std::size_t kMostWork = std::size_t{1} << 60;
  call.readsInCall = std::min(work != 0 ? work : elements, kMostWork);
  drive(call, [&](const Task& task) { runForeignTask(task, function); });
}

}  // namespace skepu::detail
