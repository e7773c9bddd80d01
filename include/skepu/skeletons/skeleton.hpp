// What every skeleton instance has.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <type_traits>
#include <utility>

#include "skepu/exec/call/call.hpp"
#include "skepu/exec/call/settings.hpp"
#include "skepu/runtime/backend.hpp"
#include "skepu/runtime/devices.hpp"
#include "skepu/skeletons/samples.hpp"
#include "skepu/tune/calls/tuning.hpp"

namespace skepu::detail {

struct Parts;  ///< See composition.hpp.
template <class Settle>
class GenericSkeleton;

/// The base of all skeleton instances. An instance is copyable, and keeps its settings between
/// calls. Several threads may call one instance at once, but a setter must not race with a call.
/// Setters chain.
template <class Derived>
class Skeleton {
 public:
  /// Gives this instance a spec of its own, which takes precedence over the global one.
  Derived& setBackend(const BackendSpec& spec) {
    settings_.ownSpec = spec;
    settings_.hasOwnSpec = true;
    return self();
  }

  Derived& resetBackend() {
    settings_.hasOwnSpec = false;
    return self();
  }

  /// Whether `setBackend` is in force.
  bool hasOwnBackend() const { return settings_.hasOwnSpec; }

  /// The spec that a call of `size` would be given now: the instance's own, else its plan's, else
  /// the global one. In a real call, `Auto` and a tuned plan also consider where the data lies.
  BackendSpec selectBackend(std::size_t size = 0) const { return settings_.specFor(size); }

  /// What the last call really used, which is never `Auto`. Throws Error before the first call.
  BackendSpec lastBackend() const { return settings_.lastBackend(); }

  /// For a person: where the last call ran and why, and what would let it run elsewhere.
  std::string explain() const { return settings_.explain(); }

  /// Replaces the instance's plan. It takes ownership of one made with `new`; null removes it.
  Derived& setExecPlan(ExecPlan* plan) {
    settings_.plan.reset(plan);
    settings_.deferredTuning = {};
    return self();
  }
  Derived& setExecPlan(const ExecPlan& plan) { return setExecPlan(new ExecPlan(plan)); }
  /// A copy, which is empty if there is no plan.
  ExecPlan getExecPlan() const {
    return settings_.plan.get() != nullptr ? *settings_.plan.get() : ExecPlan();
  }

  /// Times every back end on the first iterations of the call `(*this)(args...)`, and installs a
  /// plan by which later calls choose. It works on copies, and takes a second or so, unless the
  /// file `SKEPU_PLANS` has the answer. Pass operands as large as those that the skeleton will
  /// meet.
  template <class... Args>
  Derived& tuneOn(Args&&... args) {
    std::size_t integers = 0;
    (noteMagnitude(integers, args), ...);
    detail::tune(settings_, integers, [&] { self()(args...); });
    return self();
  }

  /// The same on about `maxSize` made-up elements: every number is 1 and every struct is `T()`. If
  /// the function takes a uniform or a proxy, the next real call is measured instead.
  Derived& tune(std::size_t maxSize = std::size_t{1} << 18) {
    detail::tune(settings_, 0, [&] { self().callOnSamples(maxSize); });
    return self();
  }

  /// Installs a plan that runs every call on `Hybrid`, on at most these threads and devices, with
  /// the CPU's fraction of the work fitted for sizes from `minSize` to `maxSize` on arguments as
  /// `tune` makes them. Does nothing without that back end.
  Derived& hybridTune(std::size_t threads = 16, std::size_t devices = 1, std::size_t minSize = 1024,
                      std::size_t maxSize = std::size_t{1} << 20) {
    tuneHybrid(settings_, {threads, devices, minSize}, [&] { self().callOnSamples(maxSize); });
    return self();
  }

  /// The random stream that feeds the function's `Random` parameter, in place of the global one. If
  /// it is destroyed, the calls carry on where it stopped. The second argument is SkePU's, and has
  /// no effect.
  Derived& setPRNG(const StreamLink& stream, std::size_t /*iterations*/ = 1) {
    settings_.prng = stream;
    return self();
  }

  /// Waits for queued device work.
  void finishAll() const { wait(); }

  /// The name under which messages mention this instance.
  Derived& setLabel(std::string label) {
    settings_.label = std::move(label);
    settings_.experience = {};
    return self();
  }
  const std::string& getLabel() const { return settings_.label; }

 protected:
  Skeleton(const char* name, FileOptions options, const char* whyUndivided = nullptr)
      : settings_(name, options, whyUndivided) {
    settings_.type = typeName();
  }

  Derived& self() { return static_cast<Derived&>(*this); }
  const Settings& settings() const { return borrowed_ != nullptr ? *borrowed_ : settings_; }

 private:
  friend struct Parts;
  template <class>
  friend class GenericSkeleton;

  static const char* typeName() { return __PRETTY_FUNCTION__; }

  Settings settings_;
  const Settings* borrowed_ = nullptr;  // Those of the GenericSkeleton for which this makes a call.
};

/// A base of the instances that may have no element-wise operand to give them their iterations.
template <class Derived>
class DefaultSize {
 public:
  /// The index space of a skeleton with arity 0. It needs an extent for each dimension of the
  /// index.
  Derived& setDefaultSize(std::size_t i, std::size_t j = kUnsetExtent, std::size_t k = kUnsetExtent,
                          std::size_t l = kUnsetExtent) {
    extents_[0] = i;
    extents_[1] = j;
    extents_[2] = k;
    extents_[3] = l;
    return static_cast<Derived&>(*this);
  }

 protected:
  const std::size_t* defaultExtents() const { return extents_; }

 private:
  friend struct Parts;

  std::size_t extents_[4] = {kUnsetExtent, kUnsetExtent, kUnsetExtent, kUnsetExtent};
};

/// A stride for each of N operands, at first 1.
template <std::size_t N>
class Strides {
 public:
  Strides() {
    for (int& value : values_) value = 1;
  }

  template <class... Values>
  void set(const Settings& settings, Values... values) {
    constexpr bool kFit = sizeof...(Values) == N && (std::is_arithmetic_v<Values> && ...);
    static_assert(kFit,
                  "skepu: setStride takes one number for each output, and then one for each "
                  "element-wise input.");
    if constexpr (kFit) {
      Strides checked;
      [[maybe_unused]] std::size_t i = 0;
      ((checked.values_[i] = checkedStride(settings, i, static_cast<long long>(values)), ++i), ...);
      *this = checked;
    }
  }

  const int* data() const { return values_; }

  bool areAllOne() const {
    bool are = true;
    for (const int value : values_) are &= value == 1;
    return are;
  }

 private:
  int values_[N + 1];
};

/// What a factory returns after a failed `static_assert`. It accepts what a skeleton or its result
/// would, so that the compiler reports no further errors.
struct Refused {
  struct Any {
    template <class... Args>
    Any(Args&&...);
  };

  const Refused& setBackend(Any) const;
  const Refused& resetBackend() const;
  const Refused& setLabel(Any) const;
  const Refused& setStartValue(Any) const;
  const Refused& setReduceMode(Any) const;
  const Refused& setScanMode(Any) const;
  template <class... Args>
  const Refused& setStride(Args...) const;
  const Refused& setDefaultSize(Any, Any = 0, Any = 0, Any = 0) const;
  const Refused& setOverlap(Any, Any = 0, Any = 0, Any = 0) const;
  const Refused& setRefinement(Any, Any = 0, Any = 0, Any = 0) const;
  const Refused& setEdgeMode(Any, Any = 0, Any = 0, Any = 0) const;
  const Refused& setPad(Any) const;
  const Refused& setOverlapMode(Any) const;
  const Refused& setUpdateMode(Any) const;
  const Refused& setPoolSize(Any, Any = 0, Any = 0, Any = 0) const;
  const Refused& setPoolSizeAndStride(Any, Any = 0, Any = 0, Any = 0) const;
  const Refused& setInPlace(Any) const;
  const Refused& setReproducible(Any) const;
  const Refused& setPRNG(Any, Any = 0) const;
  const Refused& setExecPlan(Any) const;
  const Refused& tune(Any = 0) const;
  template <class... Args>
  const Refused& tuneOn(Args&&...) const;
  template <class... Args>
  void iterate(Args&&...) const;
  template <class... Args>
  Refused lazy(Args&&...) const;
  template <class... Args>
  Refused async(Args&&...) const;
  Refused get() const;
  const char* explain() const;
  BackendSpec lastBackend() const;
  friend std::ostream& operator<<(std::ostream& os, const Refused&) { return os; }

  template <class... Args>
  const Refused& operator()(Args&&...) const;
  template <class T>
  operator T() const;
};

}  // namespace skepu::detail

/// SkePU 3's names for the members of a skeleton.
namespace skepu::backend::tuner {

template <class Skeleton>
void tune(Skeleton& skeleton, std::size_t maxSize = std::size_t{1} << 18) {
  skeleton.tune(maxSize);
}

template <class Skeleton>
void hybridTune(Skeleton& skeleton, std::size_t threads = 16, std::size_t devices = 1,
                std::size_t minSize = 1024, std::size_t maxSize = std::size_t{1} << 20) {
  skeleton.hybridTune(threads, devices, minSize, maxSize);
}

}  // namespace skepu::backend::tuner
