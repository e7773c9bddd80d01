// Naming a back end and its settings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#ifndef SKEPU_DEFAULT_CPU_THREADS
#define SKEPU_DEFAULT_CPU_THREADS 16
#endif
#ifndef SKEPU_DEFAULT_MAX_DEVICES
#define SKEPU_DEFAULT_MAX_DEVICES 0  // All of them.
#endif
#ifndef SKEPU_DEFAULT_CPU_PARTITION_RATIO
#define SKEPU_DEFAULT_CPU_PARTITION_RATIO 0.2
#endif

// A default argument is evaluated in the caller's file, so each file keeps its own macros.
#define SKEPU_DETAIL_SPEC_DEFAULTS                            \
  ::skepu::detail::SpecDefaults {                             \
    SKEPU_DEFAULT_CPU_THREADS, SKEPU_DEFAULT_MAX_DEVICES,     \
        static_cast<float>(SKEPU_DEFAULT_CPU_PARTITION_RATIO) \
  }

namespace skepu {

/// The back ends, and which of them this process can use.
struct Backend {
  enum class Type { Auto, CPU, OpenMP, OpenCL, CUDA, Hybrid };
  enum class Scheduling { Static, Dynamic, Guided, Auto };

  /// Every type but `Auto`.
  static const std::vector<Type>& allTypes();
  /// Those of them that this process can use. Looks for GPUs, which starts the CUDA driver.
  static const std::vector<Type>& availableTypes();
  static bool isTypeAvailable(Type type);
  /// Why this process cannot use `type`, and how to fix that; empty if it can.
  static std::string whyUnavailable(Type type);
  /// Accepts cpu, openmp, opencl, cuda, hybrid and auto, in any case; throws BackendError
  /// otherwise.
  static Type typeFromString(const std::string& name);
};

std::ostream& operator<<(std::ostream& os, Backend::Type type);
std::ostream& operator<<(std::ostream& os, Backend::Scheduling scheduling);

class BackendSpec;

namespace detail {

/// The values of the SKEPU_DEFAULT_* macros in the caller's translation unit.
struct SpecDefaults {
  std::size_t threadsWithoutOpenMP;
  std::size_t devices;
  float ratio;
};

/// A set of devices is the bits of one word.
inline constexpr std::size_t kMaxDevices = 64;

/// The device count of a spec that describes a call on the host.
inline constexpr std::size_t kNoDevices = ~std::size_t{0};

/// What a call really used.
struct Usage {
  Backend::Type type;
  std::size_t threads;
  std::uint64_t devices;  ///< A bit for each.
  float cpuFraction;      ///< Under Hybrid.
};

BackendSpec specAsUsed(BackendSpec spec, const Usage& usage);

/// The counts that a spec was given, each 0 where it leaves that to the process.
struct SpecCounts {
  std::size_t threads, devices;
};
SpecCounts countsAsSet(const BackendSpec& spec);

/// The positions in `skepu::devices()` that a call may use; there must be such devices.
std::span<const std::uint8_t> allowedDevices(const BackendSpec& spec);

}  // namespace detail

/// A back end with its settings. No setting changes a result. A setter that is given a value out of
/// range throws ShapeError.
class BackendSpec {
 public:
  constexpr BackendSpec(Backend::Type type = Backend::Type::Auto,
                        detail::SpecDefaults defaults = SKEPU_DETAIL_SPEC_DEFAULTS)
      : type_(type),
        threadsWithoutOpenMP_(defaults.threadsWithoutOpenMP),
        devices_(defaults.devices),
        ratio_(defaults.ratio) {}
  BackendSpec(const std::string& name, detail::SpecDefaults defaults = SKEPU_DETAIL_SPEC_DEFAULTS)
      : BackendSpec(Backend::typeFromString(name), defaults) {}
  BackendSpec(const char* name, detail::SpecDefaults defaults = SKEPU_DETAIL_SPEC_DEFAULTS)
      : BackendSpec(std::string(name != nullptr ? name : ""), defaults) {}

  BackendSpec& setType(Backend::Type type) {
    type_ = type;
    return *this;
  }
  /// The type as it was set.
  Backend::Type getType() const { return type_; }
  /// The same, but with `Auto` turned into the first available of CUDA, OpenMP and CPU.
  Backend::Type type() const;

  BackendSpec& setCPUThreads(std::size_t threads);
  /// By default `omp_get_max_threads()`, within a container's CPU quota.
  std::size_t CPUThreads() const;

  BackendSpec& setSchedulingMode(Backend::Scheduling mode) {
    scheduling_ = mode;
    return *this;
  }
  Backend::Scheduling schedulingMode() const { return scheduling_; }

  /// The iterations that a thread takes at a time; 0 leaves the choice to the library.
  BackendSpec& setCPUChunkSize(std::size_t iterations);
  std::size_t CPUChunkSize() const { return chunkSize_; }

  /// An upper limit on the devices used; by default all of them. A small call uses fewer.
  BackendSpec& setDevices(std::size_t count);
  /// That limit, or the length of the device list if there is one.
  std::size_t devices() const;

  /// Positions in `skepu::devices()`. A call is partitioned over exactly these, in this order,
  /// however small it is. An empty list, the default, leaves the choice to `setDevices`.
  BackendSpec& setDeviceList(const std::vector<std::size_t>& positions);
  template <class Integer>
  BackendSpec& setDeviceList(const std::vector<Integer>& positions) {
    return setDeviceList(std::vector<std::size_t>(positions.begin(), positions.end()));
  }
  template <class Integer>
  BackendSpec& setDeviceList(std::initializer_list<Integer> positions) {
    return setDeviceList(std::vector<std::size_t>(positions.begin(), positions.end()));
  }
  std::vector<std::size_t> deviceList() const;
  bool hasDeviceList() const { return listLength_ != 0; }

  /// Hints, which the library keeps but does not need: it sizes each launch to its kernel.
  BackendSpec& setGPUThreads(std::size_t threads);
  std::size_t GPUThreads() const { return gpuThreads_; }
  BackendSpec& setGPUBlocks(std::size_t blocks);
  std::size_t GPUBlocks() const { return gpuBlocks_; }

  /// The fraction of a call that the CPU computes under `Hybrid`, from 0 to 1.
  BackendSpec& setCPUPartitionRatio(float ratio);
  float CPUPartitionRatio() const { return ratio_; }

  /// Whether every setting is the same.
  bool operator==(const BackendSpec& other) const;

  /// A description for people, on several lines.
  friend std::ostream& operator<<(std::ostream& os, const BackendSpec& spec);

 private:
  friend BackendSpec detail::specAsUsed(BackendSpec, const detail::Usage&);
  friend detail::SpecCounts detail::countsAsSet(const BackendSpec&);
  friend std::span<const std::uint8_t> detail::allowedDevices(const BackendSpec&);

  Backend::Type type_;
  Backend::Scheduling scheduling_ = Backend::Scheduling::Static;
  std::size_t threads_ = 0;  // 0: not set.
  [[maybe_unused]] std::size_t threadsWithoutOpenMP_;
  std::size_t chunkSize_ = 0;
  std::size_t devices_;  // 0: all.
  std::size_t gpuThreads_ = 256;
  std::size_t gpuBlocks_ = 65535;
  float ratio_;
  std::uint8_t listLength_ = 0;
  std::uint8_t list_[detail::kMaxDevices] = {};
};

/// Sets the spec of every skeleton that has none of its own. Must not race with skeleton calls.
void setGlobalBackendSpec(const BackendSpec& spec);
/// Returns to `SKEPU_BACKEND`, or to `Auto` where that is not set.
void restoreDefaultGlobalBackendSpec();

namespace detail {

/// The global spec, else the environment's, else `Auto`.
const BackendSpec& globalSpec();

}  // namespace detail
}  // namespace skepu
