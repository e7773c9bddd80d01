// Comparing back ends on a program's own code.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "skepu/device/stopwatch.hpp"
#include "skepu/runtime/backend.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::benchmark {

using TimeSpan = std::chrono::microseconds;
/// Called after each timed run, with its time. May be empty.
using Callback = std::function<void(TimeSpan)>;
/// The code to time, for a size; and for a size and a back end.
using SizedRun = std::function<void(std::size_t)>;
using BackendRun = std::function<void(std::size_t, BackendSpec&)>;

/// The time of one `f(args...)`, with the device work that it queues, and without any that was
/// queued before.
template <class F, class... Args>
TimeSpan measureExecTime(F&& f, Args&&... args) {
  const double time = detail::millisecondsOf(TimerLinux_GTOD(), [&] {
    static_cast<void>(std::invoke(std::forward<F>(f), std::forward<Args>(args)...));
  });
  return std::chrono::round<TimeSpan>(std::chrono::duration<double, std::milli>(time));
}

/// The same after one untimed run, which starts CUDA and moves the data.
template <class F, class... Args>
TimeSpan measureExecTimeIdempotent(F&& f, Args&&... args) {
  static_cast<void>(std::invoke(f, args...));
  return measureExecTime(f, args...);
}

/// The element of rank `size / 2`. Reorders the values; throws ShapeError if there are none.
template <class T>
T median(std::vector<T>& values) {
  if (values.empty()) {
    throw ShapeError("skepu::benchmark::median: the vector has 0 elements. Give it at least one.");
  }
  return detail::medianOf(values);
}

/// The median time of `repeats` runs of `f(size)`. Throws ShapeError if `repeats` is 0.
TimeSpan basicBenchmark(std::size_t repeats, std::size_t size, const SizedRun& f,
                        const Callback& callback = {});

/// The same of `f(size, spec)` for each spec. It is for `f` to give the spec to its skeletons.
std::vector<TimeSpan> measureForEachBackend(std::size_t repeats, std::size_t size,
                                            const std::vector<BackendSpec>& specs,
                                            const BackendRun& f, const Callback& callback = {});

/// Times by back end and size.
class BenchmarkResult {
 public:
  BenchmarkResult(std::string name) : name_(std::move(name)) {}

  void set(Backend::Type type, std::size_t size, TimeSpan time) { times_[{type, size}] = time; }
  bool has(Backend::Type type, std::size_t size) const { return times_.contains({type, size}); }
  /// Throws Error, saying what there is, unless it `has` that time.
  TimeSpan get(Backend::Type type, std::size_t size) const;

  /// Writes the name on one line, and then `type size microseconds` on a line for each time.
  void serialize(std::ostream& os = std::cout) const;

 private:
  std::string name_;
  std::map<std::pair<Backend::Type, std::size_t>, TimeSpan> times_;
};

namespace internal {

/// A skeleton of any type, which gets its own spec back when this ends.
class Borrowed {
 public:
  template <class Skeleton>
  explicit Borrowed(Skeleton& skeleton)
      : own_(skeleton.hasOwnBackend() ? std::optional(skeleton.selectBackend()) : std::nullopt),
        set_([&skeleton](const std::optional<BackendSpec>& spec) {
          spec ? skeleton.setBackend(*spec) : skeleton.resetBackend();
        }),
        last_([&skeleton] { return skeleton.lastBackend(); }) {}
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() { set_(own_); }

  void setBackend(const BackendSpec& spec) const { set_(spec); }
  bool lastRanOn(Backend::Type type) const;

 private:
  std::optional<BackendSpec> own_;
  std::function<void(const std::optional<BackendSpec>&)> set_;
  std::function<BackendSpec()> last_;
};

BenchmarkResult sweep(const std::string& name, std::initializer_list<Borrowed> skeletons,
                      std::size_t minSize, std::size_t maxSize, std::size_t repeats,
                      const BackendRun& f, const SizedRun& update, const Callback& callback);

}  // namespace internal

/// Times `f(size, spec)` on each available back end and then on `Auto`, at sizes that double from
/// `minSize` up to `maxSize`. Each time is the median of `repeats` runs after one `update(size)`.
///
/// `instances` is a skeleton, or a tuple of them as `std::tie` makes. They have each spec in turn,
/// and their own again afterwards, also if `f` throws. A back end that `f` cannot use, or whose
/// memory is too small, is left out with a warning.
///
/// Throws ShapeError if `repeats` or `minSize` is 0, or `minSize` is above `maxSize`.
template <class Instances>
BenchmarkResult fullBenchmark(const std::string& name, Instances&& instances, std::size_t minSize,
                              std::size_t maxSize, std::size_t repeats, const BackendRun& f,
                              const SizedRun& update = {}, const Callback& callback = {}) {
  const auto sweep = [&](auto&... skeletons) {
    return internal::sweep(name, {internal::Borrowed(skeletons)...}, minSize, maxSize, repeats, f,
                           update, callback);
  };
  if constexpr (requires { instances.selectBackend(); }) {
    return sweep(instances);
  } else {
    return std::apply(sweep, instances);
  }
}

/// The least size, the greatest size and the repeats: the program's arguments, as far as it has
/// any. Throws Error for one that is no whole number above 0, and for more than three.
std::tuple<std::size_t, std::size_t, std::size_t> parseArgs(int argc, const char* const* argv,
                                                            std::size_t min = 1,
                                                            std::size_t max = 1000,
                                                            std::size_t reps = 10);

}  // namespace skepu::benchmark
