#include "exec/choose.hpp"

#include <algorithm>
#include <string>

#include "exec/footprint.hpp"
#include "memory/buffer_state.hpp"
#include "runtime/environment.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

using Type = Backend::Type;

#ifdef SKEPU_OPENMP
constexpr bool kHasOpenMP = true;
#else
constexpr bool kHasOpenMP = false;
#endif

// Auto's thresholds, in units of work. One core streams 2^15 elements in about the time that it
// takes to wake the others or to launch a kernel. At 2^22 a call takes long enough for a loop of
// them to repay an upload, and for a program to bear the start of CUDA.
constexpr double kWorkForThreads = 1 << 15;
constexpr double kWorkForUpload = 1 << 22;
// Below this, a thread's data fits its own cache, and is best left with it.
constexpr double kWorkForHelping = 1 << 23;

Choice onCpu() { return {Type::CPU, {}}; }

Choice onThreads(const Call& call, const BackendSpec& spec) {
  const bool isLong = workOf(call) >= kWorkForHelping;
  return {Type::OpenMP,
          {spec.CPUThreads(), spec.schedulingMode(), spec.CPUChunkSize(), true, isLong}};
}

[[noreturn, gnu::noinline]] void refuseDevice(const Call& call, std::size_t position) {
  const std::size_t count = deviceList().devices.size();
  throw BackendError(concat(call.settings.title(), ": the device list names device ", position,
                            ", but this process has ", counted(count, "device"),
                            ". setDeviceList accepts positions in skepu::devices(), from 0 to ",
                            count - 1, '.'));
}

Choice onDevices(const Call& call, const BackendSpec& spec) {
  const Choice choice{Type::CUDA, {}, allowedDevices(spec), spec.hasDeviceList()};
  for (const std::size_t position : choice.devices) {
    if (position >= deviceList().devices.size()) refuseDevice(call, position);
  }
  return choice;
}

Choice onBoth(const Call& call, const BackendSpec& spec) {
  Choice choice = onDevices(call, spec);
  choice.type = Type::Hybrid;
  choice.cpuShare = spec.CPUPartitionRatio();
  if (kHasOpenMP) choice.team = onThreads(call, spec).team;
  return choice;
}

bool usesDevices(Type type) { return type == Type::CUDA || type == Type::Hybrid; }

bool isEmulating() { return environment().emulatedDevices > 0; }

/// The bytes that a call would have to move to run on either side.
struct Moves {
  std::size_t toHost = 0;
  std::size_t toDevice = 0;
  bool anyOnDevice = false;
};

Moves movesFor(const Call& call) {
  Moves moves;
  for (const Operand& operand : call.operands) {
    const Interval range = touched(operand.footprint, 0, call.steps);
    if (range.empty()) continue;
    const auto copies = stateOf(operand).inspect();
    moves.anyOnDevice |= copies->isOnAnyDevice(range);
    if (overwrites(operand)) continue;
    moves.toHost += copies->missingOnHost(range) * copies->elementSize();
    moves.toDevice += copies->missingOnDevices(range) * copies->elementSize();
  }
  return moves;
}

/// A call goes to the device if it is large, if that moves less data than the host would need, or
/// if its data is there already and one core would be slow.
bool prefersDevice(const Call& call, double work) {
  const bool canRun =
      call.gpu == GpuSupport::Ready || (call.gpu == GpuSupport::HostCompiler && isEmulating());
  if (!canRun) return false;
  if (work >= kWorkForUpload) return !deviceList().devices.empty();
  const Moves moves = movesFor(call);
  return moves.toDevice < moves.toHost ||
         (moves.toDevice == 0 && moves.anyOnDevice && work >= kWorkForThreads);
}

Choice chooseAutomatically(const Call& call, const BackendSpec& spec) {
  const double work = workOf(call);
  // The commonest small call is decided without a lock.
  const auto isOnHost = [](const Operand& operand) {
    return operand.buffer->header()->allows(HostAccess::Read);
  };
  if (work < kWorkForThreads && std::all_of(call.operands.begin(), call.operands.end(), isOnHost)) {
    return onCpu();
  }
  if (!prefersDevice(call, work)) return chooseOnHost(call, spec);
  Choice choice = onDevices(call, spec);
  choice.isAutomatic = true;
  return choice;
}

std::string whyNotOnGpu(GpuSupport support) {
  switch (support) {
    case GpuSupport::Ready:
      break;
    case GpuSupport::HostCompiler:
      return "this call was not compiled by nvcc; name the file .cu, or build it with "
             "skepu_add_executable";
    case GpuSupport::LargeValue:
      return concat("an element or a result is larger than the GPU's limit of ", kMostGpuValueBytes,
                    " bytes; use a Matrix of smaller elements, or a host back end");
    case GpuSupport::ValueWithOwnAssignment:
      return "an element or a result cannot be assigned as bytes, as std::pair and a struct with a "
             "const member cannot; use a plain struct or skepu::multiple, or a host back end";
    case GpuSupport::LargeArguments:
      return concat("the function and its uniforms are larger than the GPU's limit of ",
                    kMostGpuArgumentBytes, " bytes; pass large data in a container, as a proxy");
    case GpuSupport::UniformNotPlain:
      return "a uniform is not a number or a plain struct, so it cannot be copied to a GPU; pass "
             "its data in a container, as a proxy";
    case GpuSupport::FunctionPointer:
      return "a function passed by its plain name runs on the host only; mark it SKEPU_FUNCTION "
             "and "
             "pass skepu::fn<name>";
    case GpuSupport::PlainLambda:
      return "a plain lambda runs on the host only; write it as SKEPU_LAMBDA((T a) { ... })";
    case GpuSupport::HostOnly:
      return "a function in skepu::hostOnly or std::function runs on the host only; pass one that "
             "is marked SKEPU_FUNCTION, or use a host back end";
  }
  return {};
}

[[noreturn, gnu::noinline]] void refuse(const Call& call, Type type) {
  const bool needsGpu = usesDevices(type) && !isEmulating();
  const std::string ofCall = needsGpu ? whyNotOnGpu(call.gpu) : "";
  const std::string ofProcess = Backend::whyUnavailable(type);
  throw BackendError(concat(call.settings.title(), ": cannot run on ", type, ": ", ofCall,
                            ofCall.empty() || ofProcess.empty() ? "" : ". Besides, ", ofProcess,
                            '.'));
}

}  // namespace

double workOf(const Call& call) {
  // How much a function reads of a whole container is unknown, so that counts as a short loop.
  constexpr std::size_t kGuessedReads = 32;
  std::size_t each = 1;
  for (const Operand& operand : call.operands) {
    if (operand.role == Role::Row) each += operand.cols;
    if (operand.role == Role::Column) each += operand.rows;
    if (operand.role == Role::Whole) each += std::min(operand.footprint.width, kGuessedReads);
  }
  return static_cast<double>(call.steps) * static_cast<double>(each);
}

Choice chooseOnHost(const Call& call, const BackendSpec& spec) {
  const bool threaded = kHasOpenMP && workOf(call) >= kWorkForThreads && spec.CPUThreads() > 1;
  return threaded ? onThreads(call, spec) : onCpu();
}

Choice choose(const Call& call) {
  const BackendSpec& spec = call.settings.spec();
  const Type type = spec.getType();
  if (type == Type::Auto) return chooseAutomatically(call, spec);
  if (type == Type::CPU) return onCpu();
  if (type == Type::OpenMP && kHasOpenMP) return onThreads(call, spec);
  if (usesDevices(type) && (call.gpu == GpuSupport::Ready || isEmulating()) &&
      !deviceList().devices.empty()) {
    return type == Type::CUDA ? onDevices(call, spec) : onBoth(call, spec);
  }
  if (!call.settings.options.fallsBack) refuse(call, type);
  return chooseAutomatically(call, spec);
}

}  // namespace skepu::detail
