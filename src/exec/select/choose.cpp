#include "exec/select/choose.hpp"

#include <string>

#include "device/faults/failure.hpp"
#include "exec/call/load.hpp"
#include "exec/call/record.hpp"
#include "exec/select/automatic.hpp"
#include "exec/select/usable_devices.hpp"
#include "runtime/environment.hpp"
#include "runtime/listed_back_ends.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "tune/plan_state.hpp"

namespace skepu::detail {
namespace {

using Type = Backend::Type;

bool usesDevices(Type type) { return type == Type::CUDA || type == Type::Hybrid; }

bool isEmulating() { return environment().emulatedDevices > 0; }

[[noreturn, gnu::noinline]] void refuse(const Call& call, Type type) {
  if (usesDevices(type) && devicesAreLost()) {
    throwSinceDevicesAreLost(concat(call.settings.title(), ": the call asks for ", type),
                             "Use a host back end, or Auto.");
  }
  const std::string ofCall = !usesDevices(type)             ? ""
                             : mayBeSentToDevices(call.gpu) ? whyKernelsDoNotRun(call.settings)
                                                            : whyNotOnGpu(call.gpu);
  const std::string ofProcess = Backend::whyUnavailable(type);
  std::string text =
      concat(call.settings.title(), ": cannot run on ", type, ": ", ofCall,
             ofCall.empty() || ofProcess.empty() ? "" : ". Besides, ", ofProcess, '.');
  if (!ofCall.empty()) {
    const FileOptions& made = call.settings.options;
    text += concat(" The skeleton was made at ", made.file, ':', made.line, '.');
  }
  if (!ofCall.empty() && ofProcess.empty() && hasListedBackEnds) {
    text +=
        " availableTypes() lists what this machine has, not what one function can use. To loop "
        "over it with this function as it is, catch BackendError, or define "
        "SKEPU_SILENCE_UNAVAILABLE_BACKEND to run such calls on the host.";
  }
  throw BackendError(text);
}

Team teamOf(const Call& call, const BackendSpec& spec, std::size_t threads) {
  // Below this, a thread's data fits its own cache, and is best left with it.
  constexpr double kWorkForHelping = 1 << 23;
  return {threads, spec.schedulingMode(), spec.CPUChunkSize(), true,
          workOf(call) >= kWorkForHelping};
}

/// Sets `choice` to the back end that `spec` names. False if the call cannot run on it.
bool obey(const Call& call, const BackendSpec& spec, Choice& choice) {
  const Type type = choice.type = spec.getType();
  if (kHasOpenMP && (type == Type::OpenMP || type == Type::Hybrid)) {
    choice.team = teamOf(call, spec, spec.CPUThreads());
  }
  if (!usesDevices(type)) return type == Type::CPU || (type == Type::OpenMP && kHasOpenMP);
  if (!mayBeSentToDevices(call.gpu) || deviceList().devices.empty() || devicesAreLost())
    return false;
  choice.devices = usableDevices(call.settings, spec);
  if (choice.devices.empty()) return false;
  if (spec.hasDeviceList()) choice.deviceCount = static_cast<std::uint16_t>(choice.devices.size());
  if (type == Type::Hybrid) choice.cpuFraction = spec.CPUPartitionRatio();
  return true;
}

/// Null unless the plan has a speed for each of the choice's devices.
const float* speedsFor(const Choice& choice, const PlanState* plan) {
  if (plan == nullptr || plan->speeds.empty()) return nullptr;
  const auto isKnown = [&](std::size_t device) { return plan->speeds[device] > 0; };
  return std::ranges::all_of(choice.devices, isKnown) ? plan->speeds.data() : nullptr;
}

/// The spec, and any plan and cost model, that govern a call's choice of back end.
struct Orders {
  const BackendSpec* spec;
  Origin origin;
  bool isAuto;
  const PlanState* plan = nullptr;
  const Model* model = nullptr;
};

Orders ordersWithoutPlan(const Settings& settings) {
  const BackendSpec& spec = settings.spec();
  return {&spec, settings.hasOwnSpec ? Origin::Own : Origin::Global, spec.getType() == Type::Auto};
}

[[gnu::noinline]] Orders ordersFor(const Call& call, Form form) {
  const Settings& settings = call.settings;
  const Orders orders = ordersWithoutPlan(settings);
  if (settings.plan.get() == nullptr || (settings.hasOwnSpec && !orders.isAuto)) return orders;
  const PlanState& plan = PlanState::of(*settings.plan.get());
  // Tuned models take precedence over the spec, but use only the threads and devices that it
  // allows.
  if (!plan.models.empty()) return {orders.spec, Origin::Plan, true, &plan, plan.modelFor(form)};
  if (settings.hasOwnSpec || plan.ranges.empty()) return orders;
  const BackendSpec& spec = settings.plan.get()->find(sizeOf(call, form));
  return {&spec, Origin::Plan, spec.getType() == Type::Auto, &plan};
}

Rationale rationaleFor(const Call& call, const Orders& orders) {
  return {.origin = orders.origin,
          .gpu = static_cast<std::uint8_t>(call.gpu),
          .isTuned = orders.model != nullptr};
}

bool goesStraightToOneCore(const Call& call, Form form, const Orders& orders) {
  Rationale rationale = rationaleFor(call, orders);
  if (orders.isAuto) {
    if (!isKnownToBeQuick(call, form)) return false;
    rationale.reason = Reason::Small;
  } else if (orders.spec->getType() != Type::CPU) {
    return false;
  }
  CallRecord(call.settings).setRationale(rationale, sizeOf(call, form));
  return true;
}

}  // namespace

[[gnu::flatten]] bool goesStraightToOneCore(const Call& call, Form form) {
  // Two copies of the code, so that without a plan the orders stay in registers.
  if (call.settings.plan.get() != nullptr)
    return goesStraightToOneCore(call, form, ordersFor(call, form));
  return goesStraightToOneCore(call, form, ordersWithoutPlan(call.settings));
}

void chooseAndRun(const Call& call, Form form, Agreement* agreement, RunChoice run) {
  const Orders orders = ordersFor(call, form);
  Rationale rationale = rationaleFor(call, orders);
  rationale.undivided = static_cast<std::uint8_t>(undividedArgument(call));
  const auto runAtSpeeds = [&](Choice& choice) {
    choice.speeds = speedsFor(choice, orders.plan);
    run(choice);
  };
  if (!orders.isAuto) {
    Choice choice{};
    if (obey(call, *orders.spec, choice)) {
      CallRecord(call.settings).setRationale(rationale, sizeOf(call, form));
      if (agreement != nullptr) agreement->isOutdated = optionOf(choice) != agreement->option;
      return runAtSpeeds(choice);
    }
    if (!call.settings.options.fallsBack) refuse(call, choice.type);
    rationale.note = Note::Substitute;
  }
  runAutomatically({call, form, *orders.spec, orders.model, rationale}, agreement, runAtSpeeds);
}

bool mayRunOnDevices(const Call& call, Form form) {
  if (hasLookedForDevices() && deviceList().devices.empty()) return false;
  const Orders orders = ordersFor(call, form);
  const Type type = orders.spec->getType();
  if (!orders.isAuto && usesDevices(type)) return mayBeSentToDevices(call.gpu);
  // Auto also stands in for a back end that the build lacks.
  const bool isOnHost = type == Type::CPU || (type == Type::OpenMP && kHasOpenMP);
  return (orders.isAuto || !isOnHost) && isFitForDevices(call.gpu);
}

Choice choiceFor(const Call& call, const BackendSpec& spec, const Option& option) {
  Choice choice{option.type()};
  if (option.threads > 1) choice.team = teamOf(call, spec, option.threads);
  if (option.devices == 0) return choice;
  choice.devices = usableDevices(call.settings, spec);
  choice.deviceCount = option.devices;
  choice.cpuFraction = option.cpuFraction;
  return choice;
}

Option optionOf(const Choice& choice) {
  if (choice.devices.empty()) return Option::onThreads(choice.team.threads);
  return Option::onDevices(choice.deviceCount != 0 ? choice.deviceCount : choice.devices.size());
}

bool isFitForDevices(GpuSupport support) {
  return support == GpuSupport::Ready || (support == GpuSupport::HostCompiler && isEmulating());
}

bool mayBeSentToDevices(GpuSupport support) {
  if (support == GpuSupport::HostPointer) return false;
  return support == GpuSupport::Ready || support == GpuSupport::PointersInElements || isEmulating();
}

std::string whyNotOnGpu(GpuSupport support) {
  switch (support) {
    case GpuSupport::Ready:
      break;
    case GpuSupport::HostCompiler:
      return "no CUDA compiler built this call; name the file .cu, or build it with "
             "skepu_add_executable";
    case GpuSupport::LargeValue:
      return concat("an element or a result is larger than the GPU's limit of ", kMostGpuValueBytes,
                    " bytes; use a Matrix of smaller elements, or a host back end");
    case GpuSupport::ValueWithOwnAssignment:
      return "an element or a result cannot be assigned as bytes, as std::pair and a struct with a "
             "const member cannot; use a plain struct or skepu::multiple, or a host back end";
    case GpuSupport::ValueWithOwnCopy:
      return "an element or a result has its own copy constructor; if that only copies the bytes, "
             "say so by specialising skepu::is_bitwise_copyable, or use a host back end";
    case GpuSupport::LargeArguments:
      return concat("the function and its uniforms are larger than the GPU's limit of ",
                    kMostGpuArgumentBytes, " bytes; pass large data in a container, as a proxy");
    case GpuSupport::UniformNotPlain:
      return "a uniform is not a number or a plain struct, so it cannot be copied to a GPU; pass "
             "its data in a container, as a proxy";
    case GpuSupport::FunctionPointer:
      return "a function passed by its plain name runs on the host only; mark it SKEPU_FUNCTION "
             "and pass skepu::fn<name>, or add MARK to skepu_add_executable";
    case GpuSupport::PlainLambda:
      return "a plain lambda runs on the host only, unless Clang is the CUDA compiler; write it as "
             "SKEPU_LAMBDA((T a) { ... }), or add MARK to skepu_add_executable";
    case GpuSupport::LambdaWithReferences:
      return "a plain lambda that captures a reference, a pointer or an object with a destructor "
             "runs on the host only; capture plain values, or for a device pointer use "
             "SKEPU_LAMBDA";
    case GpuSupport::HostOnly:
      return "a function in skepu::hostOnly or std::function runs on the host only; pass one that "
             "is marked SKEPU_FUNCTION, or use a host back end";
    case GpuSupport::PointersInElements:
      return "an input's elements point to host memory; store indices in their place, or if the "
             "function does not follow those pointers, ask for CUDA";
    case GpuSupport::HostPointer:
      return "the function or a uniform holds a pointer to host memory, or has captured `this`; "
             "pass the data in a container, as a proxy, and capture copies of the members";
  }
  return {};
}

}  // namespace skepu::detail
