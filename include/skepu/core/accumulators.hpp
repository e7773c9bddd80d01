// Where a Scatter collects its terms, and the rules by which it does.
//
// Terms never go straight into a target. The host and each device fold theirs into *accumulators*,
// one for each element. Those are merged, and only then folded into the target's old values. Every
// rule is commutative and associative, so neither the order of the terms nor the split matters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "skepu/core/binned_sum.hpp"

namespace skepu::detail {

/// What went wrong in the terms for one target. It starts as zeros, and does not depend on the
/// order of the terms.
struct ScatterFaults {
  unsigned long long outside[4];  ///< For each axis, the largest position outside it.
  unsigned axes;                  ///< A bit for each axis that has such a position.
  unsigned wrongRank;             ///< Unless 0, the positions in a `put` that had a wrong number.
  unsigned hasOverflowed;
};

/// The extents of a target.
struct TargetShape {
  std::size_t extents[4], size;
  int rank;
};

struct Accumulators;
class Workspace;

/// Terms that a GPU has sorted but not yet added, so that its store can sum them straight into the
/// target. Whoever else wants the accumulators must first call `addTo`.
class WaitingTerms {
 public:
  virtual ~WaitingTerms() = default;
  virtual void addTo(Workspace& workspace, const Accumulators& accumulators) const = 0;
};

/// The accumulators of one target in one memory. They come in *pages*, and those of a page that has
/// not been touched are undefined. So work and transfers follow the part that has terms.
struct Accumulators {
  static constexpr int kPageShift = 8;
  static constexpr std::size_t kPage = 1 << kPageShift;

  void* states;
  unsigned char* isTouched;  ///< For each page.
  ScatterFaults* faults;
  TargetShape shape;
  /// On a device, where the call keeps any terms that wait. Kernels must not follow it.
  std::unique_ptr<WaitingTerms>* waiting = nullptr;

  SKEPU_FUNCTION std::size_t pages() const { return divideUp(shape.size, kPage); }
};

/// What a GPU's primitive remembers of a call, from one task to the next.
struct ScatterProgress {
  bool hasCleared = false;  ///< Whether it has set up the accumulators.
  /// A task that runs out of memory is begun again. It then skips the iterations before this.
  std::size_t resumeAt = 0;
  bool isWholeCall = false;  ///< Whether the task is the call's only one, on any rank.
};

// A *rule* has an Element and a State, the accumulator, whose zero bytes stand for no terms.
// `merge` folds one State into another, and returns false if that has overflowed. `finish` gives an
// element's new value.

/// The rule for a floating-point sum whose bits do not depend on the order of the terms.
template <class Real>
struct BinnedRule {
  using Element = Real;
  using State = BinnedSum<Real>;
  static constexpr bool kIsBinned = true;

  SKEPU_FUNCTION static bool merge(State& state, const State& other) { return state.add(other); }
  SKEPU_FUNCTION Real finish(Real old, const State& state) const { return state.addedTo(old); }
};

/// The operations for which a GPU has an atomic instruction, and whose identity is zero.
enum class WordOp { Add, Max, Or, Xor };

template <class T>
using WordFor = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

/// The rule for all other operators. A State is one word, and a term is encoded as one. A minimum
/// is the maximum of complements, and an "and" is the "or" of complements.
template <class T, WordOp Op>
struct WordRule {
  using Element = T;
  using State = std::conditional_t<std::is_floating_point_v<T> && Op == WordOp::Add, T, WordFor<T>>;
  static constexpr bool kIsBinned = false;
  static constexpr WordOp kOp = Op;

  bool complements = false;

  /// For Max, the words are in the order of the terms, with -0 below +0 and NaN above all.
  SKEPU_FUNCTION State encoded(T term) const {
    if constexpr (std::is_floating_point_v<State>) {
      return term;
    } else if constexpr (std::is_floating_point_v<T>) {
      const auto bits = __builtin_bit_cast(State, term);
      return isNan(term) ? kOnes : bits ^ (bits >= kSign ? kOnes : kSign) ^ flipped();
    } else {
      return static_cast<State>(term) ^ flipped();
    }
  }

  SKEPU_FUNCTION static bool merge(State& state, State other) {
    if constexpr (Op == WordOp::Add) {
      state += other;
    } else {
      state = Op == WordOp::Max  ? larger(state, other)
              : Op == WordOp::Or ? state | other
                                 : state ^ other;
    }
    return true;
  }

  SKEPU_FUNCTION bool add(State& state, T term) const { return merge(state, encoded(term)); }

  SKEPU_FUNCTION T finish(T old, State state) const {
    if (__builtin_bit_cast(Word, state) == 0) return old;
    add(state, old);
    if constexpr (std::is_floating_point_v<State>) {
      return state;
    } else if constexpr (std::is_floating_point_v<T>) {
      const Word ordered = state == kOnes ? kOnes : state ^ flipped();
      return __builtin_bit_cast(T, static_cast<Word>(ordered ^ (ordered >= kSign ? kSign : kOnes)));
    } else {
      return static_cast<T>(state ^ flipped());
    }
  }

 private:
  using Word = WordFor<T>;
  static constexpr Word kOnes = ~Word{0}, kSign = kOnes / 2 + 1;

  SKEPU_FUNCTION Word flipped() const {
    if constexpr (Op == WordOp::Add || Op == WordOp::Xor) return 0;
    constexpr bool kIsSigned = Op == WordOp::Max && std::is_integral_v<T> && std::is_signed_v<T>;
    return (kIsSigned ? kSign : 0) ^ (complements ? kOnes : 0);
  }
};

/// A target as a primitive gets it: its rule, and the accumulators where the task runs.
template <class Rule>
struct ScatterTarget {
  Rule rule;
  Accumulators accumulators;
};

/// A rule's `merge` for `count` States on the host, with its types erased.
struct StateMerger {
  std::size_t stateBytes;
  bool (*merge)(void* states, const void* others, std::size_t count);
};

template <class Rule>
bool mergeStates(void* states, const void* others, std::size_t count) {
  using State = typename Rule::State;
  bool fits = true;
  for (std::size_t i = 0; i < count; ++i)
    fits &= Rule::merge(static_cast<State*>(states)[i], static_cast<const State*>(others)[i]);
  return fits;
}

template <class Rule>
inline constexpr StateMerger kMerger{sizeof(typename Rule::State), mergeStates<Rule>};

}  // namespace skepu::detail
