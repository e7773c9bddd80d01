// Extremes, means and variances of a container, a block or an expression. Each is one pass on the
// global back end, with the same bits on all. Each throws ShapeError if there are no elements.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/core/extremes.hpp"
#include "skepu/skeletons/map_reduce.hpp"

namespace skepu {

template <class T>
struct MinMax {
  T min, max;
};

struct MeanVariance {
  double mean, variance;
};

namespace detail {

/// The extreme of `count` neighbouring elements, and its position among them.
template <class T>
struct Extreme {
  T value;
  std::size_t position, count;

  SKEPU_FUNCTION static Extreme of(const T& x) { return {x, 0, 1}; }

  template <bool IsMin>
  SKEPU_FUNCTION static Extreme join(const Extreme& a, const Extreme& b) {
    const bool takesRight =
        !isNan(a.value) && (isNan(b.value) || (IsMin ? b.value < a.value : a.value < b.value));
    return {takesRight ? b.value : a.value, takesRight ? a.count + b.position : a.position,
            a.count + b.count};
  }
};

template <class T>
struct Bounds {
  T min, max;
  bool isSet;

  SKEPU_FUNCTION static Bounds of(const T& x) { return {x, x, true}; }
  SKEPU_FUNCTION static Bounds join(const Bounds& a, const Bounds& b) {
    return {util::min(a.min, b.min), util::max(a.max, b.max), true};
  }
};

/// The mean of `count` numbers, and the sum of their squared distances from it. Joining them by the
/// formula of Chan, Golub and LeVeque subtracts no large squares. The mean is kept as an offset
/// from one of the numbers, so that its rounding error is small beside their spread.
struct Moments {
  double origin, offset, squares, count;

  /// An infinity has no distance from itself.
  template <class T>
  SKEPU_FUNCTION static Moments of(const T& x) {
    return {static_cast<double>(x), 0, isFinite(x) ? 0 : __builtin_nan(""), 1};
  }
  SKEPU_FUNCTION double mean() const { return origin + offset; }

  SKEPU_FUNCTION static Moments join(const Moments& a, const Moments& b) {
    const double count = a.count + b.count, gap = (b.origin - a.origin) + (b.offset - a.offset);
    const double weight = a.count == b.count ? 0.5 : b.count / count;
    const double squares = a.squares + b.squares + gap * gap * (a.count * weight);
    if (isFinite(gap)) return {a.origin, a.offset + gap * weight, squares, count};
    return {a.mean() * (1 - weight) + b.mean() * weight, 0, squares, count};
  }
};

[[noreturn]] void throwNoElements(const char* function, std::size_t count, std::size_t least);

inline namespace SKEPU_DETAIL_COMPILER {

template <auto Of, auto Join, class In>
auto summarise(const char* function, const In& in) {
  return MapReduce(fn<Of>, fn<Join>).setLabel(function)(in);
}

template <bool IsMin, class In>
std::size_t positionOfExtreme(const char* function, const In& in) {
  using Found = Extreme<ElementOf<In>>;
  const Found found = summarise<&Found::of, &Found::template join<IsMin>>(function, in);
  if (found.count == 0) throwNoElements(function, 0, 1);
  return found.position;
}

}  // namespace SKEPU_DETAIL_COMPILER

/// A container, a block, an iterator or an expression, of numbers.
template <class In>
concept Numbers = std::is_arithmetic_v<ElementOf<In>> && !Sparse<In>;

}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// The position of the first smallest element, or of the first NaN. It counts from the input's
/// first element, row by row.
template <detail::Numbers In>
[[nodiscard]] std::size_t argMin(const In& in) {
  return detail::positionOfExtreme<true>("argMin", in);
}

/// The same for the first largest.
template <detail::Numbers In>
[[nodiscard]] std::size_t argMax(const In& in) {
  return detail::positionOfExtreme<false>("argMax", in);
}

/// The smallest and the largest element. Both are NaN if any element is.
template <detail::Numbers In>
[[nodiscard]] MinMax<detail::ElementOf<In>> minMax(const In& in) {
  using Bounds = detail::Bounds<detail::ElementOf<In>>;
  const Bounds bounds = detail::summarise<&Bounds::of, &Bounds::join>("minMax", in);
  if (!bounds.isSet) detail::throwNoElements("minMax", 0, 1);
  return {bounds.min, bounds.max};
}

/// The mean, and the sum of the squared distances from it divided by n - `ddof`, as in NumPy. Both
/// are computed in double.
template <detail::Numbers In>
[[nodiscard]] MeanVariance meanVariance(const In& in, std::size_t ddof = 0) {
  using detail::Moments;
  const Moments all =
      detail::summarise<&Moments::of<detail::ElementOf<In>>, &Moments::join>("meanVariance", in);
  const auto count = static_cast<std::size_t>(all.count);
  if (count <= ddof) detail::throwNoElements("meanVariance", count, ddof + 1);
  return {all.mean(), all.squares / static_cast<double>(count - ddof)};
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu

SKEPU_DETAIL_RESTORE_MACROS
