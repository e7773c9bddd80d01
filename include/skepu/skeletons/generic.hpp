// GenericSkeleton: an instance of any skeleton whose function is generic.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/bind/each.hpp"
#include "skepu/bind/generic.hpp"
#include "skepu/skeletons/skeleton.hpp"

namespace skepu {

enum class ReduceMode;
enum class ScanMode;

namespace detail {

/// It has only the settings. For each call, `settle(Types<Args...>{})` makes the ordinary skeleton
/// that suits the arguments, which then runs with these settings.
template <class Settle>
class GenericSkeleton : public Skeleton<GenericSkeleton<Settle>> {
 public:
  GenericSkeleton(const char* name, FileOptions options, Settle settle,
                  const char* whyUndivided = nullptr)
      : Skeleton<GenericSkeleton>(name, options, whyUndivided), settle_(std::move(settle)) {}

  /// A number, which each call converts to the type that it folds.
  template <class T>
  GenericSkeleton& setStartValue(const T& value) {
    static_assert(std::is_arithmetic_v<T>,
                  "skepu: with a generic operator, the start value must be a number. Spell out the "
                  "operator's type, as in std::plus<Point>.");
    if constexpr (std::is_arithmetic_v<T>) start_.set(static_cast<long double>(value));
    return *this;
  }
  GenericSkeleton& setReduceMode(ReduceMode mode) {
    reduceMode_ = mode;
    return *this;
  }
  GenericSkeleton& setScanMode(ScanMode mode) {
    scanMode_ = mode;
    return *this;
  }

  template <class... Args>
  decltype(auto) operator()(Args&&... args) const {
    return settled<Args...>()(std::forward<Args>(args)...);
  }
  template <class... Args>
  [[nodiscard]] auto async(Args&&... args) const {
    return settled<Args...>().async(std::forward<Args>(args)...);
  }
  template <class First, class... Rest>
  [[nodiscard]] auto lazy(First&& first, Rest&&... rest) const {
    // The first input stands for the output, whose shape it has.
    return settled<First, First, Rest...>().lazy(std::forward<First>(first),
                                                 std::forward<Rest>(rest)...);
  }

 private:
  friend Skeleton<GenericSkeleton>;
  friend Parts;

  template <class Never = void>
  void callOnSamples(std::size_t) const {
    static_assert(!std::is_void_v<Never>,
                  "skepu: tune() cannot make up arguments for a generic function. Call tuneOn.");
  }

  template <class... Args>
  auto settled() const {
    auto skeleton = settle_(Types<Args...>{});
    if constexpr (!std::is_same_v<decltype(skeleton), Refused>) {
      skeleton.borrowed_ = &this->settings();
      if constexpr (requires { skeleton.setReduceMode(reduceMode_); })
        skeleton.setReduceMode(reduceMode_);
      if constexpr (requires { skeleton.setScanMode(scanMode_); }) skeleton.setScanMode(scanMode_);
      if constexpr (requires { &decltype(skeleton)::setStartValue; })
        passStart(skeleton, &decltype(skeleton)::setStartValue);
    }
    return skeleton;
  }

  template <class Settled, class Result, class Base, class T>
  void passStart(Settled& skeleton, Result (Base::*)(const T&)) const {
    if (!start_.isSet) return;
    if constexpr (std::is_arithmetic_v<T>) {
      const auto start = static_cast<T>(start_.get());
      if (std::is_floating_point_v<T> || start == start_.get())
        return void(skeleton.setStartValue(start));
    }
    throwUnfitStart(this->settings(), start_.get());
  }

  Settle settle_;
  Maybe<long double> start_;
  ReduceMode reduceMode_{};
  ScanMode scanMode_{};
};

}  // namespace detail
}  // namespace skepu
