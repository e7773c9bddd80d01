// The CUDA calls of the stand-in machine. CMakeLists.txt has the linker wrap each that is named
// here.
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>
#include <utility>

#include "stand_in/machine.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, clang-diagnostic-reserved-identifier): --wrap needs
// them.

/// What `<<<...>>>` calls, as CUB does.
extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void**, size_t, cudaStream_t);

/// Begins the definition of a call's stand-in, and declares CUDA's own.
#define STAND_IN(name)                     \
  extern "C" decltype(name) __real_##name; \
  extern "C" cudaError_t __wrap_##name

/// Passes a call on to the card, if there is one.
#define ON_CARD(name, ...) (hasCard() ? __real_##name(__VA_ARGS__) : cudaSuccess)

/// Begins a call that needs the current device's context, which CUDA creates if it is missing.
#define ENTER() \
  if (const cudaError_t status = openContext(current()); status != cudaSuccess) return status

using namespace stand_in;

namespace {

constexpr std::size_t kMemoryWithoutCard = std::size_t{1} << 30;
constexpr std::align_val_t kAlignment{512};

thread_local cudaError_t lastError = cudaSuccess;

cudaError_t fail(cudaError_t error) { return lastError = error; }

bool exists(int ordinal) { return ordinal >= 0 && std::cmp_less(ordinal, gpus().size()); }
const Gpu& gpu(int ordinal) { return gpus().at(static_cast<std::size_t>(ordinal)); }
bool arePeers(int a, int b) { return a != b && gpu(a).hasPeers && gpu(b).hasPeers; }

cudaError_t openContext(int ordinal) {
  if (!exists(ordinal)) return fail(gpus().empty() ? cudaErrorNoDevice : cudaErrorInvalidDevice);
  if (gpu(ordinal).isBusy) return fail(cudaErrorDevicesUnavailable);
  addContext(ordinal);
  return cudaSuccess;
}

int deviceOf(const char* call, cudaStream_t stream) {
  const bool isDefault =
      stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
  return isDefault ? current() : deviceOfHandle(call, stream);
}

void requireOwnMemory(const char* call, const void* address, std::size_t bytes, int device) {
  const std::optional<Allocation> allocation = allocationAt(address);
  if (!allocation || bytes == 0) return;
  require(allocation->device == device, call,
          "the memory is of GPU " + std::to_string(allocation->device) + ", not of GPU " +
              std::to_string(device));
  require(allocationAt(static_cast<const std::byte*>(address) + bytes - 1).has_value(), call,
          "the bytes must lie in the allocation");
}

cudaError_t checkLaunch(const char* call, cudaStream_t stream) {
  ENTER();
  require(deviceOf(call, stream) == current(), call, "the stream must be the current GPU's");
  return gpu(current()).loadsKernels ? cudaSuccess : fail(cudaErrorNoKernelImageForDevice);
}

/// Finishes a call that makes a stream, an event or a pool.
template <class Handle>
cudaError_t made(cudaError_t status, Handle* handle, int ordinal) {
  if (status != cudaSuccess) return status;
  void* untyped = hasCard() ? *handle : nullptr;
  addHandle(untyped, ordinal);
  *handle = static_cast<Handle>(untyped);
  return cudaSuccess;
}

/// Finishes a call that allocates, on a device or else on the host.
cudaError_t allocated(cudaError_t status, void** memory, std::size_t bytes,
                      std::optional<Allocation> onDevice = {}) {
  if (status != cudaSuccess) return status;
  if (!hasCard()) *memory = ::operator new(bytes, kAlignment);
  if (onDevice) addAllocation(*memory, *onDevice);
  return cudaSuccess;
}

cudaError_t freeWithoutCard(void* memory) {
  ::operator delete(memory, kAlignment);
  return cudaSuccess;
}

cudaError_t copyWithoutCard(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

int contextState(int ordinal, unsigned* /*flags*/, int* isActive) {
  *isActive = static_cast<int>(contexts().count(ordinal));
  return 0;
}

}  // namespace

// Devices and errors.

STAND_IN(cudaGetDeviceCount)(int* count) {
  *count = static_cast<int>(gpus().size());
  return gpus().empty() ? fail(cudaErrorNoDevice) : cudaSuccess;
}

STAND_IN(cudaGetDevice)(int* ordinal) {
  *ordinal = current();
  return cudaSuccess;
}

STAND_IN(cudaSetDevice)(int ordinal) {
  const cudaError_t status = openContext(ordinal);
  if (status == cudaSuccess) current() = ordinal;
  return status;
}

STAND_IN(cudaInitDevice)(int ordinal, unsigned, unsigned) { return openContext(ordinal); }

STAND_IN(cudaGetDriverEntryPointByVersion)
(const char* name, void** function, unsigned, unsigned long long,
 cudaDriverEntryPointQueryResult*) {
  require(name == std::string_view("cuDevicePrimaryCtxGetState"), name, "it has no stand-in");
  *function = reinterpret_cast<void*>(contextState);
  return cudaSuccess;
}

STAND_IN(cudaGetLastError)() {
  const cudaError_t ofCard = ON_CARD(cudaGetLastError);
  return lastError != cudaSuccess ? std::exchange(lastError, cudaSuccess) : ofCard;
}

STAND_IN(cudaPeekAtLastError)() {
  return lastError != cudaSuccess ? lastError : ON_CARD(cudaPeekAtLastError);
}

STAND_IN(cudaGetDeviceProperties)(cudaDeviceProp* properties, int ordinal) {
  if (!exists(ordinal)) return fail(cudaErrorInvalidDevice);
  *properties = {};
  properties->totalGlobalMem = kMemoryWithoutCard * gpus().size();
  const cudaError_t status = ON_CARD(cudaGetDeviceProperties, properties, 0);
  properties->totalGlobalMem /= gpus().size();
  std::snprintf(properties->name, sizeof(properties->name), "stand-in");
  const int identity[4] = {ordinal, std::getenv("STAND_IN_GPUS_PER_TASK") ? getpid() : 0};
  std::memcpy(&properties->uuid, identity, sizeof(identity));
  return status;
}

STAND_IN(cudaDeviceGetAttribute)(int* value, cudaDeviceAttr attribute, int ordinal) {
  if (!exists(ordinal)) return fail(cudaErrorInvalidDevice);
  const Gpu& asked = gpu(ordinal);
  const int architecture = asked.architecture != 0 || hasCard() ? asked.architecture : 90;
  if (attribute == cudaDevAttrComputeCapabilityMajor && architecture != 0) {
    *value = architecture / 10;
  } else if (attribute == cudaDevAttrComputeCapabilityMinor && architecture != 0) {
    *value = architecture % 10;
  } else if (attribute == cudaDevAttrComputeMode) {
    *value = asked.isExclusive ? cudaComputeModeExclusiveProcess : cudaComputeModeDefault;
  } else if (attribute == cudaDevAttrMemoryPoolsSupported) {
    *value = asked.hasPools ? 1 : 0;
  } else {
    *value = 1024;
    return ON_CARD(cudaDeviceGetAttribute, value, attribute, 0);
  }
  return cudaSuccess;
}

STAND_IN(cudaDeviceGetPCIBusId)(char* id, int length, int ordinal) {
  if (!exists(ordinal)) return fail(cudaErrorInvalidDevice);
  *id = '\0';
  return ON_CARD(cudaDeviceGetPCIBusId, id, length, 0);
}

STAND_IN(cudaDeviceCanAccessPeer)(int* can, int reader, int owner) {
  *can = arePeers(reader, owner) ? 1 : 0;
  return cudaSuccess;
}

STAND_IN(cudaDeviceGetLimit)(size_t* value, cudaLimit limit) {
  ENTER();
  *value = 1 << 20;
  return ON_CARD(cudaDeviceGetLimit, value, limit);
}

STAND_IN(cudaDeviceSetLimit)(cudaLimit limit, size_t value) {
  ENTER();
  return ON_CARD(cudaDeviceSetLimit, limit, value);
}

STAND_IN(cudaDeviceSynchronize)() {
  ENTER();
  return ON_CARD(cudaDeviceSynchronize);
}

// Streams and events.

STAND_IN(cudaStreamCreateWithFlags)(cudaStream_t* stream, unsigned flags) {
  ENTER();
  return made(ON_CARD(cudaStreamCreateWithFlags, stream, flags), stream, current());
}

STAND_IN(cudaStreamSynchronize)(cudaStream_t stream) {
  ENTER();
  deviceOf(__func__, stream);
  return ON_CARD(cudaStreamSynchronize, stream);
}

STAND_IN(cudaStreamQuery)(cudaStream_t stream) {
  ENTER();
  deviceOf(__func__, stream);
  return ON_CARD(cudaStreamQuery, stream);
}

STAND_IN(cudaStreamWaitEvent)(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  ENTER();
  deviceOf(__func__, stream);
  deviceOfHandle(__func__, event);
  return ON_CARD(cudaStreamWaitEvent, stream, event, flags);
}

STAND_IN(cudaEventCreateWithFlags)(cudaEvent_t* event, unsigned flags) {
  ENTER();
  return made(ON_CARD(cudaEventCreateWithFlags, event, flags), event, current());
}

STAND_IN(cudaEventDestroy)(cudaEvent_t event) {
  ENTER();
  removeHandle(__func__, event);
  return ON_CARD(cudaEventDestroy, event);
}

STAND_IN(cudaEventRecord)(cudaEvent_t event, cudaStream_t stream) {
  ENTER();
  require(deviceOfHandle(__func__, event) == deviceOf(__func__, stream), __func__,
          "the event and the stream must be of one GPU");
  return ON_CARD(cudaEventRecord, event, stream);
}

STAND_IN(cudaEventSynchronize)(cudaEvent_t event) {
  ENTER();
  deviceOfHandle(__func__, event);
  return ON_CARD(cudaEventSynchronize, event);
}

STAND_IN(cudaEventQuery)(cudaEvent_t event) {
  ENTER();
  deviceOfHandle(__func__, event);
  return ON_CARD(cudaEventQuery, event);
}

STAND_IN(cudaEventElapsedTime)(float* time, cudaEvent_t first, cudaEvent_t last) {
  ENTER();
  require(deviceOfHandle(__func__, first) == deviceOfHandle(__func__, last), __func__,
          "both events must be of one GPU");
  *time = 0;
  return ON_CARD(cudaEventElapsedTime, time, first, last);
}

// Pools.

STAND_IN(cudaMemPoolCreate)(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  ENTER();
  if (!gpu(properties->location.id).hasPools) return fail(cudaErrorNotSupported);
  cudaMemPoolProps onCard = *properties;
  onCard.location.id = 0;
  return made(ON_CARD(cudaMemPoolCreate, pool, &onCard), pool, properties->location.id);
}

STAND_IN(cudaMemPoolSetAccess)(cudaMemPool_t pool, const cudaMemAccessDesc* access, size_t count) {
  ENTER();
  const int owner = deviceOfHandle(__func__, pool);
  for (std::size_t i = 0; i < count; ++i) {
    const int reader = access[i].location.id;
    require(reader == owner || arePeers(reader, owner), __func__, "the GPUs must be peers");
  }
  return cudaSuccess;
}

STAND_IN(cudaMemPoolSetAttribute)(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  ENTER();
  deviceOfHandle(__func__, pool);
  return ON_CARD(cudaMemPoolSetAttribute, pool, attribute, value);
}

STAND_IN(cudaMemPoolGetAttribute)(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  ENTER();
  deviceOfHandle(__func__, pool);
  return ON_CARD(cudaMemPoolGetAttribute, pool, attribute, value);
}

STAND_IN(cudaMemPoolTrimTo)(cudaMemPool_t pool, size_t bytes) {
  ENTER();
  deviceOfHandle(__func__, pool);
  return ON_CARD(cudaMemPoolTrimTo, pool, bytes);
}

STAND_IN(cudaMallocFromPoolAsync)
(void** memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  ENTER();
  const int device = deviceOfHandle(__func__, pool);
  require(deviceOf(__func__, stream) == device, __func__, "the stream must be of the pool's GPU");
  return allocated(ON_CARD(cudaMallocFromPoolAsync, memory, bytes, pool, stream), memory, bytes,
                   Allocation{device, bytes, true});
}

STAND_IN(cudaFreeAsync)(void* memory, cudaStream_t stream) {
  ENTER();
  const Allocation freed = removeAllocation(__func__, memory);
  require(freed.isPooled && freed.device == deviceOf(__func__, stream), __func__,
          "the memory must be from a pool of the stream's GPU");
  return hasCard() ? __real_cudaFreeAsync(memory, stream) : freeWithoutCard(memory);
}

// Other memory.

STAND_IN(cudaMalloc)(void** memory, size_t bytes) {
  ENTER();
  return allocated(ON_CARD(cudaMalloc, memory, bytes), memory, bytes,
                   Allocation{current(), bytes, false});
}

STAND_IN(cudaFree)(void* memory) {
  ENTER();
  if (allocationAt(memory)) removeAllocation(__func__, memory);  // Managed memory has no record.
  return hasCard() ? __real_cudaFree(memory) : freeWithoutCard(memory);
}

STAND_IN(cudaMemGetInfo)(size_t* free, size_t* total) {
  ENTER();
  *free = *total = kMemoryWithoutCard;
  return ON_CARD(cudaMemGetInfo, free, total);
}

STAND_IN(cudaMallocHost)(void** memory, size_t bytes) {
  ENTER();
  return allocated(ON_CARD(cudaMallocHost, memory, bytes), memory, bytes);
}

STAND_IN(cudaHostAlloc)(void** memory, size_t bytes, unsigned flags) {
  ENTER();
  return allocated(ON_CARD(cudaHostAlloc, memory, bytes, flags), memory, bytes);
}

STAND_IN(cudaFreeHost)(void* memory) {
  ENTER();
  return hasCard() ? __real_cudaFreeHost(memory) : freeWithoutCard(memory);
}

STAND_IN(cudaHostRegister)(void* memory, size_t bytes, unsigned flags) {
  ENTER();
  return ON_CARD(cudaHostRegister, memory, bytes, flags);
}

STAND_IN(cudaHostUnregister)(void* memory) {
  ENTER();
  return ON_CARD(cudaHostUnregister, memory);
}

STAND_IN(cudaPointerGetAttributes)(cudaPointerAttributes* found, const void* address) {
  ENTER();
  *found = {};
  const cudaError_t status = ON_CARD(cudaPointerGetAttributes, found, address);
  if (const std::optional<Allocation> allocation = allocationAt(address)) {
    found->type = cudaMemoryTypeDevice;
    found->device = allocation->device;
  }
  return status;
}

// Copies and kernels.

STAND_IN(cudaMemcpyAsync)
(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  ENTER();
  requireOwnMemory(__func__, to, bytes, deviceOf(__func__, stream));
  requireOwnMemory(__func__, from, bytes, deviceOf(__func__, stream));
  return hasCard() ? __real_cudaMemcpyAsync(to, from, bytes, kind, stream)
                   : copyWithoutCard(to, from, bytes);
}

STAND_IN(cudaMemcpyPeerAsync)
(void* to, int target, const void* from, int source, size_t bytes, cudaStream_t stream) {
  ENTER();
  requireOwnMemory(__func__, to, bytes, target);
  requireOwnMemory(__func__, from, bytes, source);
  const int carrier = deviceOf(__func__, stream);
  require(carrier == target || carrier == source, __func__, "the stream must be of either GPU");
  return hasCard() ? __real_cudaMemcpyPeerAsync(to, 0, from, 0, bytes, stream)
                   : copyWithoutCard(to, from, bytes);
}

STAND_IN(cudaMemsetAsync)(void* to, int value, size_t bytes, cudaStream_t stream) {
  ENTER();
  requireOwnMemory(__func__, to, bytes, deviceOf(__func__, stream));
  if (!hasCard()) std::memset(to, value, bytes);
  return ON_CARD(cudaMemsetAsync, to, value, bytes, stream);
}

STAND_IN(cudaFuncGetAttributes)(cudaFuncAttributes* found, const void* kernel) {
  if (const cudaError_t status = checkLaunch(__func__, nullptr)) return status;
  return ON_CARD(cudaFuncGetAttributes, found, kernel);
}

STAND_IN(cudaLaunchKernelExC)(const cudaLaunchConfig_t* config, const void* kernel, void** args) {
  if (const cudaError_t status = checkLaunch(__func__, config->stream)) return status;
  return ON_CARD(cudaLaunchKernelExC, config, kernel, args);
}

STAND_IN(__cudaLaunchKernel)
(cudaKernel_t kernel, dim3 grid, dim3 block, void** args, size_t shared, cudaStream_t stream) {
  if (const cudaError_t status = checkLaunch(__func__, stream)) return status;
  return ON_CARD(__cudaLaunchKernel, kernel, grid, block, args, shared, stream);
}

bool stand_in::hasCard() {
  static const bool hasOne = [] {
    int count = 0;
    return __real_cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
  }();
  return hasOne;
}

void stand_in::copyUnchecked(void* to, const void* from, std::size_t bytes) {
  if (!hasCard()) return void(copyWithoutCard(to, from, bytes));
  require(__real_cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, nullptr) == cudaSuccess &&
              __real_cudaStreamSynchronize(nullptr) == cudaSuccess,
          __func__, "the card must copy");
}

// NOLINTEND(bugprone-reserved-identifier, clang-diagnostic-reserved-identifier)
