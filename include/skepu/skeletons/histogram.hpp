// The Histogram skeleton: counts elements by bin.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/patterns/histogram.hpp"
#include "skepu/skeletons/generic.hpp"

namespace skepu {
namespace detail {

template <class F, int Arity>
constexpr bool checkBinFunction() {
  if constexpr (!checkMapFunction<F, Arity>()) {
    return false;
  } else {
    using Bin = typename Signature<F>::Result;
    constexpr bool kGivesBin = (std::is_integral_v<Bin> || std::is_enum_v<Bin>)&&sizeof(Bin) <= 8;
    constexpr bool kHasInput = Parameters<F, Arity>::kElementwise != 0;
    static_assert(kGivesBin,
                  "skepu::Histogram: the function must return the number of a bin, as an integer. "
                  "Round a real number with std::floor first, or -0.5 would fall in bin 0.");
    static_assert(
        !kGivesBin || kHasInput,
        "skepu::Histogram: the function needs an element-wise input, which gives the iterations.");
    return kGivesBin && kHasInput;
  }
}

template <class Out>
constexpr bool checkCounts() {
  using Count = ElementOf<Out>;
  constexpr bool kFit = kRank<Out> != 0 && !Referent<Out>::kIsConst && std::is_integral_v<Count> &&
                        sizeof(std::conditional_t<std::is_void_v<Count>, int, Count>) <= 8;
  static_assert(kFit,
                "skepu::Histogram: the counts come first, in a container of integers that is not "
                "const, with an element for each bin.");
  return kFit;
}

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of Histogram.
template <class F, int Arity>
class HistogramSkeleton : public Skeleton<HistogramSkeleton<F, Arity>> {
  using Params = Parameters<F, Arity>;

 public:
  HistogramSkeleton(F binOf, FileOptions options)
      : Skeleton<HistogramSkeleton>("Histogram", options), binOf_(std::move(binOf)) {}

  /// Returns the counts: by reference, unless they are a temporary.
  template <class Out, class... Args>
  Out operator()(Out&& counts, Args&&... args) const {
    if constexpr (checkCounts<Out>()) {
      if constexpr (checkArguments<Arguments<Params, 0, Args...>::fault()>()) {
        runHistogram<Params>(this->settings(), binOf_, counts, args...);
      }
    }
    return std::forward<Out>(counts);
  }

 private:
  friend Skeleton<HistogramSkeleton>;
  void callOnSamples(std::size_t size) const {
    Samples<Params, 0>(size, unitStrides<Params::kElementwise>())
        .passTo(
            [&](const std::size_t*, auto&... args) { (*this)(Vector<unsigned>(256), args...); });
  }

  F binOf_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that counts how many elements fall in each bin.
///
///     auto byDecade = skepu::Histogram(SKEPU_LAMBDA((int age) { return age / 10; }));
///     skepu::Vector<int> counts(3);
///     byDecade(counts, ages);  // ages = {25, 7, 21, 64}, counts = {1, 0, 2}
///
/// A call is `h(counts, inputs..., proxied..., uniforms...)`, or has two iterators for the first
/// input. The function and `Arity` are as for Map. `counts` is overwritten, and a bin that it does
/// not have is ignored.
///
/// A call throws ShapeError, and changes nothing, if an input is shorter than the first, or if a
/// count is too large for an element of `counts`.
template <int Arity = detail::kDeducedArity, class F>
[[nodiscard]] auto Histogram(F binOf, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<F>) {
    return detail::GenericSkeleton(
        "Histogram", options, [=]<class... Args>(detail::Types<Args...> call) {
          return Histogram<Arity>(
              detail::settledFunction<0, Arity>(binOf, detail::withoutFirst(call)), options);
        });
  } else if constexpr (detail::checkBinFunction<F, Arity>()) {
    return detail::HistogramSkeleton<F, Arity>(std::move(binOf), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu

SKEPU_DETAIL_RESTORE_MACROS
