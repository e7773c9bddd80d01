// The host's scatter. The user's function only appends terms to small buffers. The threads, and
// where their terms are added, are in the compiled library.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "skepu/core/function_ref.hpp"
#include "skepu/host/evaluate.hpp"
#include "skepu/runtime/target.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

/// Clears a page of accumulators, and marks it as touched.
[[gnu::cold]] void openPage(const Accumulators& accumulators, std::size_t stateBytes,
                            std::size_t page);

/// Merges `count` States into those from `first` on, which must lie in one page.
void mergeIntoPage(const Accumulators& accumulators, const StateMerger& merger, std::size_t first,
                   const void* states, std::size_t count);

/// A ScatterTarget with its types erased.
struct ErasedTarget {
  Accumulators accumulators;
  StateMerger merger;
  const void* rule;
  /// False if an accumulator has overflowed.
  bool (*add)(const void* rule, const Accumulators& to, std::span<const HostTerm> terms);
};

/// Has the team call `evaluate(first, last, buffers)`, with a buffer for each target.
void collectTerms(const Team& team, std::span<const ErasedTarget> targets, std::size_t lo,
                  std::size_t hi,
                  FunctionRef<void(std::size_t, std::size_t, TermBuffer* const*)> evaluate);

/// Enough terms to hide a miss of the caches.
inline constexpr std::size_t kTermsAhead = 24;

template <class State>
SKEPU_DETAIL_INLINE void prefetchState(const State* state) {
  __builtin_prefetch(state, 1);
  if constexpr (sizeof(State) > 8)
    __builtin_prefetch(reinterpret_cast<const char*>(state + 1) - 1, 1);
}

template <class State>
void prefetchFirstStates(const Accumulators& to, std::span<const HostTerm> terms) {
  for (const HostTerm& term : terms.first(smaller(kTermsAhead, terms.size())))
    prefetchState(static_cast<State*>(to.states) + term.position);
}

/// Calls `add(state, i)` for each term i, and returns whether all did return true.
template <class State, class Add>
SKEPU_DETAIL_INLINE bool addToStates(const Accumulators& to, std::span<const HostTerm> terms,
                                     const Add& add) {
  auto* const states = static_cast<State*>(to.states);
  const unsigned char* const isTouched = to.isTouched;
  bool fits = true;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (i + kTermsAhead < terms.size()) prefetchState(states + terms[i + kTermsAhead].position);
    const std::size_t position = terms[i].position, page = position / Accumulators::kPage;
    if (isTouched[page] == 0) openPage(to, sizeof(State), page);
    fits &= add(states[position], i);
  }
  return fits;
}

/// The `add` of an ErasedTarget.
template <class Rule>
bool addTerms(const void* erased, const Accumulators& to, std::span<const HostTerm> terms) {
  using State = typename Rule::State;
  const Rule rule = *static_cast<const Rule*>(erased);
  prefetchFirstStates<State>(to, terms);
  return addToStates<State>(to, terms, [&](State& state, std::size_t i) {
    return rule.add(state, terms[i].template as<typename Rule::Element>());
  });
}
template <>
bool addTerms<BinnedRule<float>>(const void*, const Accumulators&, std::span<const HostTerm>);
template <>
bool addTerms<BinnedRule<double>>(const void*, const Accumulators&, std::span<const HostTerm>);

template <class Leaf>
void linkTarget(Leaf&, const ErasedTarget*&, TermBuffer* const*&) {}

template <class T>
void linkTarget(Constant<Target<T>>& leaf, const ErasedTarget*& target,
                TermBuffer* const*& buffer) {
  const Accumulators& accumulators = target++->accumulators;
  leaf.value.link = {accumulators.shape, accumulators.faults, *buffer++, nullptr};
}

/// Evaluates `source` for its terms, and folds those into the targets' accumulators.
template <class Source, std::size_t... I, class... Rules>
void scatter(const Team& team, const Source& source,
             const Fields<std::index_sequence<I...>, ScatterTarget<Rules>...>& targets,
             std::size_t lo, std::size_t hi, ScatterProgress*) {
  const ErasedTarget erased[] = {{field<I>(targets).accumulators, kMerger<Rules>,
                                  &field<I>(targets).rule, addTerms<Rules>}...};
  collectTerms(team.withStack(kStackForLoop<Source>), erased, lo, hi,
               [&](std::size_t first, std::size_t last, TermBuffer* const* buffers) {
                 Source linked = source;
                 const ErasedTarget* target = erased;
                 forEachLeaf(linked, [&](auto& leaf) { linkTarget(leaf, target, buffers); });
                 host::fill(linked, first, last - first);
               });
}

/// Gives the elements [lo, hi) of a target their new values.
template <class Rule>
void storeAccumulated(const Team& team, const ScatterTarget<Rule>& from,
                      typename Rule::Element* elements, std::size_t lo, std::size_t hi) {
  constexpr std::size_t kPage = Accumulators::kPage;
  const auto* states = static_cast<const typename Rule::State*>(from.accumulators.states);
  parallelFor(
      team.forTasks(), lo / kPage, divideUp(hi, kPage), [&](std::size_t page, std::size_t end) {
        for (; page < end; ++page) {
          if (from.accumulators.isTouched[page] == 0) continue;
          for (std::size_t i = larger(page * kPage, lo); i < smaller((page + 1) * kPage, hi); ++i)
            elements[i] = from.rule.finish(elements[i], states[i]);
        }
      });
}

}  // namespace skepu::detail::host
