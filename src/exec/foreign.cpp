#include "skepu/exec/foreign.hpp"

#include <algorithm>

#include "skepu/exec/execute.hpp"
#include "skepu/runtime/cuda_check.hpp"

namespace skepu::detail {
namespace {

using ForeignFunction = FunctionRef<void(const ForeignPlace&, void* const*)>;

#ifdef SKEPU_CUDA
/// The function counts as one launch, since we cannot see what it queues.
void runForeignOnGpu(const Share& share, ForeignFunction function) {
  ForeignPlace place{.stream = share.gpu->stream()};
  clearLeftoverCudaError();
  CudaSafeCall(cudaGetDevice(&place.ordinal));
  try {
    function(place, share.origins);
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

void runForeignShare(const Share& share, ForeignFunction function) {
#ifdef SKEPU_CUDA
  if (share.gpu != nullptr) return runForeignOnGpu(share, function);
#endif
  const auto task = [&] { function({.threads = share.team.threads}, share.origins); };
  if (share.emulator == nullptr) return task();
  const auto run = [](const void* closure, const Team&) {
    (*static_cast<decltype(&task)>(closure))();
  };
  share.emulator->launch({&task, run, 0});
}

}  // namespace

void runForeign(const Settings& settings, std::span<Operand> operands, std::size_t work,
                ForeignFunction function) {
  // The function runs on the host in any case, so it need not have met nvcc.
  Call call{settings, GpuSupport::Ready, operands};
  layOutByGrid(call, kOneStep);
  std::size_t elements = 0;
  for (const Operand& operand : operands) elements += operand.footprint.width;
  constexpr std::size_t kMostWork = std::size_t{1} << 60;
  call.readsInCall = std::min(work != 0 ? work : elements, kMostWork);
  execute(call, [&](const Share& share) { runForeignShare(share, function); });
}

}  // namespace skepu::detail
