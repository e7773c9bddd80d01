// The Foreign skeleton: hands containers to another library.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/bind/leaves.hpp"
#include "skepu/patterns/foreign.hpp"
#include "skepu/skeletons/skeleton.hpp"

namespace skepu {
namespace detail {

/// An instance of Foreign.
template <class F>
class ForeignSkeleton : public Skeleton<ForeignSkeleton<F>> {
  template <class Container>
  using Pointer = std::conditional_t<Referent<Container>::kIsConst, const ElementOf<Container>,
                                     ElementOf<Container>>*;

 public:
  ForeignSkeleton(F function, FileOptions options)
      : Skeleton<ForeignSkeleton>("Foreign", options), function_(std::move(function)) {}

  /// Tells `Auto` that on one core a call takes as long as so many iterations of a light Map. With
  /// 0, the default, that is one iteration for each element of the containers.
  ForeignSkeleton& setWork(std::size_t iterations) {
    work_ = iterations;
    return *this;
  }

  template <class... Containers>
  void operator()(Containers&&... containers) const {
    constexpr bool kFit = sizeof...(Containers) != 0 && ((kRank<Containers> != 0) && ...) &&
                          std::is_invocable_v<const F&, ForeignPlace, Pointer<Containers>...>;
    static_assert(kFit,
                  "skepu::Foreign: a call passes containers only, and the function takes a "
                  "ForeignPlace and then a pointer for each, to const if the container is const. "
                  "Capture anything else.");
    if constexpr (kFit) run(std::index_sequence_for<Containers...>(), containers...);
  }

  // A Foreign cannot be tuned: the tuner needs a call that it can shorten.
  void tune(...) = delete;
  void tuneOn(...) = delete;
  void hybridTune(...) = delete;

 private:
  template <std::size_t... I, class... Containers>
  void run(std::index_sequence<I...>, Containers&... containers) const {
    Operand operands[] = {
        operandOf(containers, Role::Whole, !std::is_const_v<Containers>, int{I + 1})...};
    runForeign(this->settings(), operands, work_,
               [&](const ForeignPlace& place, void* const* data) {
                 function_(place, static_cast<Pointer<Containers>>(data[I])...);
               });
  }

  F function_;
  std::size_t work_ = 0;
};

}  // namespace detail

/// Makes a skeleton that hands containers to another library, in the memory of the back end.
///
///     auto sort = skepu::Foreign([n](const skepu::ForeignPlace& place, int* data) {
///       place.isGpu() ? sortOnGpu(data, n, place.stream) : std::sort(data, data + n);
///     });
///     sort(v);
///
/// A call is `f(containers...)`. The function runs once, on the host, before the call returns, and
/// gets each container whole and current. It may write those that are not `const`. On a GPU it
/// queues its work in `place.stream`, and need not wait.
///
/// If the function throws, the containers that it could write are lost. On a GPU it may throw
/// OutOfDeviceMemory before it writes; it is then called again while other data can be evicted.
/// @see Call, which runs a function of your own on the device.
template <class F>
[[nodiscard]] auto Foreign(F function, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  return detail::ForeignSkeleton<F>(std::move(function), options);
}

}  // namespace skepu

SKEPU_DETAIL_RESTORE_MACROS
