// The host's folds of each row, or of each column, of all pairs. A line of pairs is a flat source,
// which the ordinary fold takes.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/core/pairs.hpp"
#include "skepu/host/fold.hpp"
#include "skepu/host/fold_lines.hpp"

namespace skepu::detail::host {

/// `make` along one row, or one column.
template <class Make, bool IsRow>
struct MakeInLine {
  using Value = typename Make::Value;
  Make make;
  std::size_t line;

  Value operator()(std::size_t, std::size_t k) const {
    return IsRow ? make(line, k) : make(k, line);
  }
};

/// Turns a leaf of a source over all pairs into the leaf for one line, whose first pair is
/// `firstIteration`.
template <bool IsRow>
struct LeafInLine {
  std::size_t line, firstIteration;

  template <class Leaf>
  Leaf operator()(std::size_t, const Leaf& leaf) const {
    return leaf;
  }
  template <class Make>
  auto operator()(std::size_t, const Located<Make, false>& leaf) const {
    return Located<MakeInLine<Make, IsRow>, true>{{leaf.make, line}, 0, 0};
  }
  template <class T, bool IsVertical>
  auto operator()(std::size_t, const Located<MakeSide<T, IsVertical>, false>& leaf) const {
    if constexpr (IsVertical == IsRow) {
      return Constant<T>{leaf.make.data[line]};
    } else {
      return Elements<const T>{leaf.make.data, 1};
    }
  }
  Located<MakeIteration, true> operator()(std::size_t, const Located<MakeIteration, true>&) const {
    return {{}, firstIteration, 0};
  }
  template <class Value>
  Drawn<Value> operator()(std::size_t, const Drawn<Value>& leaf) const {
    return {skipAhead<Value::kDraws>(leaf.origin, firstIteration)};
  }
};

/// Whether a source depends on how its iterations are numbered, or should run them in that order.
template <class Node>
inline constexpr bool kCountsIterations = false;
template <class Value>
inline constexpr bool kCountsIterations<Drawn<Value>> = true;
template <class Result, class Function, class Indices, class... Leaves>
inline constexpr bool kCountsIterations<Apply<Result, Function, Fields<Indices, Leaves...>>> =
    kTakesIteration<Function> || (kCountsIterations<Leaves> || ...);

/// Folds lines of pairs on the host, each in the order of core/tree.hpp. Threads take whole lines,
/// unless those are few and long. It refers to its constructor's arguments.
template <bool ByRows, class T, class Source, class Op, class Outputs>
class PairFolder {
 public:
  PairFolder(const Source& source, const Op& op, const PairFolds<T, Outputs>& folds)
      : source_(source), op_(op), folds_(folds) {}

  void run(const Team& team) const {
    const std::size_t length = folds_.length;
    if (length > kTile<T> &&
        folds_.hi - folds_.lo < 4 * team.threads) {  // Too few for the threads.
      for (std::size_t r = folds_.lo; r < folds_.hi; ++r) {
        Pack<T, 1> value;
        fold<T>(team, line(r), op_, 0, length, value.item);
        store(folds_.outputs, r, value.item, 1);
      }
      return;
    }
    const Team workers = team.withStack(kStackForFold<T, decltype(line(0)), Outputs>);
    parallelFor(workers, folds_.lo, folds_.hi, [&](std::size_t first, std::size_t end) {
      alignas(kCacheLine) Pack<T, kGroup> values;
      for (; first < end; first += kGroup) {
        const std::size_t count = smaller(kGroup, end - first);
        foldGroup(values.item, first, count, 0, length);
        store(folds_.outputs, first, values.item, count);
      }
    });
  }

 private:
  /// How many lines are folded together.
  static constexpr std::size_t kGroup =
      kCountsIterations<Source> ? 1 : floorPowerOfTwo(1024 / sizeof(T));
  static constexpr std::size_t kShort = 32;

  auto line(std::size_t r) const {
    return withLeaves(source_, LeafInLine<ByRows>{r, r * folds_.length});
  }

  /// Folds the same subtree of `count` lines. All take one tile before any takes the next, so the
  /// inputs come from the cache.
  void foldGroup(T* values, std::size_t first, std::size_t count, std::size_t begin,
                 std::size_t length) const {
    if (kGroup > 1 && length > kTile<T>) {
      const std::size_t split = leftLength(length);
      alignas(kCacheLine) Pack<T, kGroup> right;
      foldGroup(values, first, count, begin, split);
      foldGroup(right.item, first, count, begin + split, length - split);
      return combineEach(values, right.item, count, op_);
    }
    if constexpr (kGroup > 1) {
      if (length <= kShort) return foldCrosswise(values, first, count, begin, length);
    }
    for (std::size_t r = 0; r < count; ++r) {
      construct<T>(values + r, foldSerially<T>(line(first + r), op_, begin, length));
    }
  }

  /// Vectorises across the lines, for lines that are too short to fill the vector registers.
  [[gnu::noinline]] void foldCrosswise(T* values, std::size_t first, std::size_t count,
                                       std::size_t begin, std::size_t length) const {
    alignas(kCacheLine) Pack<T, kShort * kGroup> buffer;
    for (std::size_t k = 0; k < length; ++k) {
      host::fill(withLeaves(source_, LeafInLine<!ByRows>{begin + k, 0}), first, count,
                 buffer.item + k * kGroup);
    }
    foldBand(values, buffer.item, kGroup, length, count, op_);
  }

  template <std::size_t... I, class... Ts>
  void store(const Fields<std::index_sequence<I...>, Elements<Ts>...>& outputs, std::size_t first,
             const T* values, std::size_t count) const {
    const Maybe<T> start = folds_.start;
    for (std::size_t r = 0; r < count; ++r) {
      const T value = start.isSet ? combine(op_, start.get(), values[r]) : values[r];
      (construct<Ts>(field<I>(outputs).data + first + r, component<I>(value)), ...);
    }
  }

  const Source& source_;
  const Op& op_;
  const PairFolds<T, Outputs>& folds_;
};

template <bool ByRows, class T, class Source, class Op, class Outputs>
void foldPairs(const Team& team, const Source& source, const Op& op,
               const PairFolds<T, Outputs>& folds) {
  PairFolder<ByRows, T, Source, Op, Outputs>(source, op, folds).run(team);
}

}  // namespace skepu::detail::host
