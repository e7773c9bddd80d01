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

template <class Rule>
bool addTerms(const void* erased, const Accumulators& to, std::span<const HostTerm> terms) {
  constexpr std::size_t kAhead = 24;  // Enough terms to hide a miss of the caches.
  const Rule rule = *static_cast<const Rule*>(erased);
  auto* const states = static_cast<typename Rule::State*>(to.states);
  const unsigned char* const isTouched = to.isTouched;
  const auto prefetchFor = [&](const HostTerm& term) {
    __builtin_prefetch(states + term.position, 1);
    if constexpr (Rule::kIsBinned) __builtin_prefetch(&states[term.position].top, 1);
  };
  for (const HostTerm& term : terms.first(smaller(kAhead, terms.size()))) prefetchFor(term);
  bool fits = true;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (i + kAhead < terms.size()) prefetchFor(terms[i + kAhead]);
    const std::size_t position = terms[i].position, page = position / Accumulators::kPage;
    if (isTouched[page] == 0) openPage(to, sizeof(*states), page);
    typename Rule::Element value;
    __builtin_memcpy(&value, terms[i].value, sizeof(value));
    fits &= rule.add(states[position], value);
  }
  return fits;
}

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
