// Cost models: how long a call takes on each back end, and how long its data takes to get there.
// All times in this folder are microseconds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "memory/history.hpp"
#include "runtime/fixed_list.hpp"
#include "skepu/runtime/backend.hpp"
#include "tune/curve.hpp"

namespace skepu::detail {

/// The kinds of call. One skeleton may make several, and each has a model of its own.
enum class Form : std::uint8_t { Map, Fold, Rows, Columns };

/// One way to run a call.
struct Option {
  static Option oneCore() { return {1, 0, 1}; }
  static Option onThreads(std::size_t threads) {
    return {static_cast<std::uint16_t>(threads), 0, 1};
  }
  static Option onDevices(std::size_t devices) {
    return {1, static_cast<std::uint16_t>(devices), 0};
  }

  Backend::Type type() const;
  Side side() const { return devices == 0 ? kHost : kDevices; }
  /// As in "OpenMP, 16 threads".
  std::string name() const;

  bool operator==(const Option&) const = default;

  std::uint16_t threads, devices;
  float cpuFraction;  ///< 1 on the host, 0 on the devices, and between the two for Hybrid.
};

inline constexpr std::size_t kMostOptions = 16;

/// Transfer times by bytes: host to device, device to host, and device to device.
struct Bus {
  Curve up, down, between;

  const Curve& toward(Side side) const { return side == kHost ? down : up; }
  bool operator==(const Bus&) const = default;
};

/// The times of one form of one skeleton, as the tuner measures them and a file stores them.
struct Model {
  /// An option and its measured times.
  struct Timed {
    Option option;
    Curve curve;  ///< By work, with the data in place.

    bool operator==(const Timed&) const = default;
  };

  /// The quickest option with the data in place.
  const Timed& quickest(double work) const;
  /// Nothing if the option was not measured near this amount of work.
  std::optional<double> timeOf(const Option& option, double work) const;

  bool operator==(const Model&) const = default;

  Form form = Form::Map;
  std::vector<Timed> options;  ///< One core first.
  Bus bus;
  double workPerSize = 1;  ///< A call's size is what `ExecPlan::find` takes.
  double loopLength = 0;   ///< A field of the file format, which is kept but not used.
};

/// How much a call has to do.
struct Load {
  /// Iterations, weighted by the elements that each one reads through proxies.
  double work;
  double bytes;  ///< That it touches.
  double width;  ///< The most threads that it can keep busy.
};

/// What a call may use.
struct Limits {
  std::size_t threads = 1;
  std::size_t devices = 0;
  bool needsAllDevices = false;  ///< Whether it must use all of them or none.
  bool isDivisible = true;       ///< Whether it can be split into partitions.

  std::size_t mostDevices() const { return isDivisible || devices == 0 ? devices : 1; }
  bool allowDevices(std::size_t count) const {
    return needsAllDevices ? count == mostDevices() : count <= mostDevices();
  }
};

/// Where a time comes from.
enum class Basis : std::uint8_t {
  Estimated,  ///< The built-in models, with what is known of the function's cost.
  Stored,     ///< A tuned plan, or an earlier run.
  Measured,   ///< Calls of this run.
};

/// What one option would cost a call.
struct Estimate {
  Option option;
  float expected = 0;  ///< The time with the data in place.
  Basis basis = Basis::Estimated;
  float hoped = 0;  ///< The least that it may turn out to be.
  /// What the choice goes by: `expected`, or less for an option that is on trial or in use.
  float compute = 0;
  float recurring = 0;  ///< Transfers that every call of a loop like this one would need.
  float once = 0;       ///< Transfers that only this call would need.

  float steady() const { return compute + recurring; }
};

using Estimates = FixedList<Estimate, kMostOptions>;

}  // namespace skepu::detail
