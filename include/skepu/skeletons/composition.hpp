// The operators `>>`, `||` and `^`, which join skeletons into one that makes a single pass. They
// join the user functions, so the result is an ordinary Map, MapReduce, MapPairs or MapPairsReduce.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/bind/joining.hpp"
#include "skepu/skeletons/map.hpp"
#include "skepu/skeletons/map_pairs.hpp"
#include "skepu/skeletons/map_pairs_reduce.hpp"
#include "skepu/skeletons/map_reduce.hpp"
#include "skepu/skeletons/reduce.hpp"

namespace skepu::detail {

/// The function of a skeleton. With `V` >= 0 it takes pairs, with so many vertical inputs.
template <class F, int Arity, int V = -1>
struct Mapping {
  using Params = Parameters<F, Arity>;
  static constexpr int kVertical = V;
  F function;
};

/// The fold of a skeleton, whose running value is a T.
template <class Op, class T>
struct Folding {
  using Running = T;
  static constexpr bool kIsWhole = std::is_same_v<T, typename Signature<Op>::Result>;
  Op op;
  Maybe<T> start;
  ReduceMode mode;

  T startOrZero() const { return start.isSet ? start.get() : placeholder<T>().item[0]; }

  /// A bit for each component that has no start value.
  std::size_t startless() const {
    if (!start.isSet) return (std::size_t{1} << kComponents<T>)-1;
    if constexpr (kIsSideBySide<Op>) return op.how.startless;
    return 0;
  }
};

template <class A, class B>
auto besideEachOther(const A& a, const B& b) {
  using First = typename A::Running;
  using Second = typename B::Running;
  using How = JoinedOperators<First, A::kIsWhole, Second, B::kIsWhole>;
  const auto op = combined(How{a.startless() | b.startless() << kComponents<First>}, a.op, b.op);
  Folding<std::remove_const_t<decltype(op)>, typename How::Running> both{op, {}, a.mode};
  if (a.start.isSet || b.start.isSet) {
    both.start.set(
        concatenated(a.startOrZero(), b.startOrZero(), Components<First>{}, Components<Second>{}));
  }
  return both;
}

/// Takes skeletons apart, and passes their settings on.
struct Parts {
  template <class Derived>
  static const Settings& settingsOf(const Skeleton<Derived>& skeleton) {
    return skeleton.settings();
  }

  template <class F, int Arity>
  static Mapping<F, Arity> mappingOf(const MapSkeleton<F, Arity>& map) {
    if (!map.strides_.areAllOne()) throwCannotJoin(settingsOf(map), "strides");
    return {map.function_};
  }
  template <class F, std::size_t V, std::size_t H>
  static Mapping<F, V + H, V> mappingOf(const MapPairsSkeleton<F, V, H>& pairs) {
    if (pairs.adds_) throwCannotJoin(settingsOf(pairs), "setInPlace");
    return {pairs.function_};
  }
  template <class F, class Op, int Arity>
  static Mapping<F, Arity> mappingOf(const MapReduceSkeleton<F, Op, Arity>& fold) {
    if (!fold.strides_.areAllOne()) throwCannotJoin(settingsOf(fold), "strides");
    if (fold.extents_[0] != kUnsetExtent) throwCannotJoin(settingsOf(fold), "a default size");
    return {fold.function_};
  }
  template <class Op>
  static Mapping<Identity<typename Signature<Op>::Result>, 1> mappingOf(const ReduceSkeleton<Op>&) {
    return {};
  }

  template <class Fold>
  static auto foldingOf(const Fold& fold)
      -> Folding<decltype(fold.op_), std::remove_cvref_t<decltype(fold.start_.get())>> {
    return {fold.op_, fold.start_,
            fold.line_ == Role::Row ? ReduceMode::RowWise : ReduceMode::ColWise};
  }

  /// The skeleton that `generic` is for one input of T. A Reduce looks at the last argument alone,
  /// and a Map takes the first for its output.
  template <class T, class Settle>
  static auto settledFor(const GenericSkeleton<Settle>& generic) {
    return generic.template settled<Vector<T>&, Vector<T>&>();
  }

  /// Gives `joined` the back end and the random stream that were set on `a`, or else on `b`.
  template <class Derived>
  static void inherit(Skeleton<Derived>& joined, const Settings& a, const Settings& b,
                      bool firstDraws) {
    const Settings& placed = a.hasOwnSpec ? a : b;
    if (placed.hasOwnSpec) joined.setBackend(placed.ownSpec);
    joined.setPRNG(firstDraws ? a.prng : b.prng);
  }

  /// A Reduce's one start value serves for each component.
  template <class Joined, class Op, class T>
  static void passOn(Joined& joined, const Folding<Op, T>& fold) {
    using Running = std::remove_cvref_t<decltype(joined.start_.get())>;
    joined.setReduceMode(fold.mode);
    if (!fold.start.isSet) return;
    if constexpr (std::is_same_v<T, Running>) {
      joined.start_.set(fold.start.get());
    } else {
      [&]<std::size_t... I>(std::index_sequence<I...>) {
        joined.start_.set(Running((void(I), fold.start.get())...));
      }
      (Components<Running>{});
    }
  }
};

template <class S>
concept AnySkeleton = std::is_base_of_v<Skeleton<S>, S>;
template <class S>
concept Maps = requires(const S& skeleton) {
  Parts::mappingOf(skeleton);
};
template <class S>
concept Folds = Maps<S> && requires(const S& skeleton) {
  Parts::foldingOf(skeleton);
};
template <class S>
inline constexpr bool kIsGeneric = false;
template <class Settle>
inline constexpr bool kIsGeneric<GenericSkeleton<Settle>> = true;
template <class S>
using MappingOf = decltype(Parts::mappingOf(std::declval<S>()));

/// Fails with one message unless two functions can be joined, with `Fed` as for Joined.
template <class A, class B, std::size_t Fed>
constexpr bool checkJoin() {
  constexpr int kFault = Fed > B::kElementwise                                                ? 1
                         : A::kGroups.randoms + B::kGroups.randoms > 1                        ? 2
                         : A::kIndices + B::kIndices == 2 && A::indexRank() != B::indexRank() ? 3
                                                                                              : 0;
  static_assert(kFault != 1,
                "skepu: in a >> b, b needs an element-wise parameter for each result of a.");
  static_assert(kFault != 2, "skepu: only one of two joined skeletons may take a Random.");
  static_assert(kFault != 3, "skepu: joined skeletons must take the same type of index.");
  return kFault == 0;
}

inline namespace SKEPU_DETAIL_COMPILER {

/// The skeleton for a function that is joined from those of `a` and `b`. It takes pairs if `a`
/// does, and folds if it is given a Folding.
template <int Arity, class A, class B, class F, class... Fold>
auto joinedSkeleton(const A& a, const B& b, const F& function, const Fold&... fold) {
  constexpr int kV = MappingOf<A>::kVertical;
  const FileOptions& options = Parts::settingsOf(a).options;
  auto joined = [&] {
    if constexpr (sizeof...(Fold) == 0 && kV < 0) {
      return Map<Arity>(function, options);
    } else if constexpr (sizeof...(Fold) == 0) {
      return MapPairs<kV, Arity - kV>(function, options);
    } else if constexpr (kV < 0) {
      return MapReduce<Arity>(function, fold.op..., options);
    } else {
      return MapPairsReduce<kV, Arity - kV>(function, fold.op..., options);
    }
  }();
  if constexpr (!std::is_same_v<decltype(joined), Refused>) {
    Parts::inherit(joined, Parts::settingsOf(a), Parts::settingsOf(b),
                   MappingOf<A>::Params::kGroups.randoms != 0);
    (Parts::passOn(joined, fold), ...);
  }
  return joined;
}

template <std::size_t Fed, class A, class B, class... Fold>
auto join(const A& a, const B& b, const Fold&... fold) {
  using First = typename MappingOf<A>::Params;
  using Second = typename MappingOf<B>::Params;
  if constexpr (!checkJoin<First, Second, Fed>()) {
    return Refused{};
  } else {
    using How = Joined<Anonymous<First>, Anonymous<Second>, Fed>;
    return joinedSkeleton<How::kArity>(
        a, b, combined(How{}, Parts::mappingOf(a).function, Parts::mappingOf(b).function), fold...);
  }
}

template <class S>
inline constexpr bool kIsReduce = false;
template <class Op>
inline constexpr bool kIsReduce<ReduceSkeleton<Op>> = true;

/// One skeleton in which `b` takes the results of `a`.
template <AnySkeleton A, AnySkeleton B>
[[nodiscard]] auto operator>>(const A& a, const B& b) {
  if constexpr (!Maps<A> || Folds<A>) {
    static_assert(Maps<A> && !Folds<A>,
                  "skepu: in a >> b, a is a Map or a MapPairs whose function is not generic.");
    return Refused{};
  } else {
    using First = typename MappingOf<A>::Params;
    using Result = typename First::Result;
    if constexpr (kIsGeneric<B>) {
      return a >> Parts::settledFor<Component<Result, 0>>(b);
    } else if constexpr (kIsReduce<B>) {  // It folds each component, as in a MapReduce.
      return joinedSkeleton<First::kElementwise>(a, b, Parts::mappingOf(a).function,
                                                 Parts::foldingOf(b));
    } else if constexpr (!Maps<B>) {
      static_assert(Maps<B>, "skepu: in a >> b, b is a Map, a Reduce or a MapReduce.");
      return Refused{};
    } else {
      // Skeletons side by side each take all the results, if those are too few to share out.
      constexpr std::size_t kResults = kComponents<Result>;
      constexpr std::size_t kTaken = MappingOf<B>::Params::kElementwise;
      constexpr bool kRepeats = MappingOf<B>::Params::kNeedsEqualLengths && kTaken % kResults == 0;
      constexpr std::size_t kFed = kRepeats ? larger(kTaken, kResults) : kResults;
      constexpr bool kSuitsPairs =
          MappingOf<B>::kVertical < 0 &&
          (MappingOf<A>::kVertical < 0 || (kTaken <= kFed && !(kRepeats && Folds<B>)));
      static_assert(kSuitsPairs,
                    "skepu: a MapPairs stands first, and is followed by Maps that take only its "
                    "results element by element, and by at most one fold.");
      if constexpr (!kSuitsPairs) {
        return Refused{};
      } else if constexpr (Folds<B>) {
        return join<kFed>(a, b, Parts::foldingOf(b));
      } else {
        return join<kFed>(a, b);
      }
    }
  }
}

/// Two Maps, or two folds, in one pass. A call takes all outputs, and then within each group of
/// arguments those of `a` before those of `b`. Folds return a `std::tuple`.
template <AnySkeleton A, AnySkeleton B>
[[nodiscard]] auto operator||(const A& a, const B& b) {
  constexpr bool kFit = requires {
    requires MappingOf<A>::kVertical < 0 && MappingOf<B>::kVertical < 0 && Folds<A>
    == Folds<B>;
  };
  static_assert(kFit,
                "skepu: || joins two Maps, or two of Reduce and MapReduce, whose functions are not "
                "generic.");
  if constexpr (!kFit) {
    return Refused{};
  } else if constexpr (!Folds<A>) {
    return join<0>(a, b);
  } else {
    return join<0>(a, b, besideEachOther(Parts::foldingOf(a), Parts::foldingOf(b)));
  }
}

/// A Map that applies the function of `map` `count` times, each time to its last results.
template <class F, int Arity>
[[nodiscard]] auto operator^(const MapSkeleton<F, Arity>& map, long long count) {
  using Params = Parameters<F, Arity>;
  constexpr bool kFits =
      kComponents<typename Params::Result> <= Params::kElementwise && Params::kGroups.randoms == 0;
  static_assert(kFits,
                "skepu: in m ^ n, m needs an element-wise parameter for each of its results, and "
                "takes no Random.");
  if constexpr (kFits) {
    const Repeated<Anonymous<Params>> how{checkedRepeats(Parts::settingsOf(map), count)};
    return joinedSkeleton<Params::kElementwise>(
        map, map, combined(how, Parts::mappingOf(map).function, Identity<int>{}));
  } else {
    return Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
