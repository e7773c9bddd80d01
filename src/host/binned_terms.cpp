// Adding terms to BinnedSums on the host. Splitting a term into digits takes twice the instructions
// of adding them, so a loop of its own does that, with vectors.
#include <algorithm>
#include <cstdint>

#include "skepu/host/scatter.hpp"
#include "skepu/host/vectorised.hpp"

namespace skepu::detail::host {
namespace {

template <class Real>
bool addSplitTerms(const Accumulators& to, std::span<const HostTerm> terms) {
  using Sum = BinnedSum<Real>;
  constexpr std::size_t kBatch = 256;
  std::uint64_t tops[kBatch];
  std::int64_t digits[Sum::kBins * kBatch];
  bool fits = true;
  for (std::size_t first = 0; first < terms.size(); first += kBatch) {
    const std::span batch = terms.subspan(first, std::min(kBatch, terms.size() - first));
    prefetchFirstStates<Sum>(to, batch);
    vectorised(
        [batch](std::uint64_t* topOf, std::int64_t* digitOf) {
          for (std::size_t i = 0; i < batch.size(); ++i) {
            const typename Sum::Term term = Sum::termOf(batch[i].template as<Real>());
            topOf[i] = term.top;
            for (unsigned bin = 0; bin < Sum::kBins; ++bin)
              digitOf[bin * kBatch + i] = term.digits[bin];
          }
        },
        +tops, +digits);
    fits &= addToStates<Sum>(to, batch, [&](Sum& sum, std::size_t i) {
      typename Sum::Term term{static_cast<unsigned>(tops[i]), {}};
      for (unsigned bin = 0; bin < Sum::kBins; ++bin) term.digits[bin] = digits[bin * kBatch + i];
      return sum.add(term);
    });
  }
  return fits;
}

}  // namespace

template <>
bool addTerms<BinnedRule<float>>(const void*, const Accumulators& to,
                                 std::span<const HostTerm> terms) {
  return addSplitTerms<float>(to, terms);
}

template <>
bool addTerms<BinnedRule<double>>(const void*, const Accumulators& to,
                                  std::span<const HostTerm> terms) {
  return addSplitTerms<double>(to, terms);
}

}  // namespace skepu::detail::host
