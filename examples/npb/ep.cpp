// EP: pairs of Gaussian deviates by Marsaglia's polar method, with their sums, and their counts in
// ten square rings.
#include <cstddef>
#include <skepu/portable.hpp>

#include "../hash.hpp"
#include "npb.hpp"

namespace npb {
namespace ep {

struct Problem {
  int log2Pairs;
  double sumX, sumY;
  std::uint64_t accepted;
};

constexpr Problem kProblems[] = {
    {24, -3.247834652034740e3, -6.958407078382297e3, 13'176'389},
    {28, -4.295875165629892e3, -1.580732573678431e4, 210'832'767},
    {30, 4.033815542441498e4, -2.660669192809235e4, 843'345'606},
    {32, 4.764367927995374e4, -8.084072988043731e4, 3'373'275'903},
};

constexpr int kRings = 10;
/// The pairs of one iteration: enough to pay for skipping ahead to them.
constexpr std::size_t kBatch = 1024;

struct Tally {
  double sumX, sumY;
  std::uint32_t inRing[kRings];

  SKEPU_FUNCTION Tally operator+(const Tally& other) const {
    Tally sum{sumX + other.sumX, sumY + other.sumY, {}};
    for (int ring = 0; ring < kRings; ++ring) sum.inRing[ring] = inRing[ring] + other.inRing[ring];
    return sum;
  }
};

SKEPU_FUNCTION Tally tallyOfBatch(skepu::Index1D batch) {
  Generator generator(2 * kBatch * batch.i, 271'828'183);
  Tally tally{};
  for (std::size_t pair = 0; pair < kBatch; ++pair) {
    const double p = 2 * generator.next() - 1;
    const double q = 2 * generator.next() - 1;
    const double t = p * p + q * q;
    if (t > 1) continue;
    const double factor = std::sqrt(-2 * skepu::portable::log(t) / t);
    const double x = p * factor, y = q * factor;
    tally.sumX += x;
    tally.sumY += y;
    const int own = static_cast<int>(skepu::portable::max(std::abs(x), std::abs(y)));
    for (int ring = 0; ring < kRings; ++ring) tally.inRing[ring] += ring == own ? 1 : 0;
  }
  return tally;
}

}  // namespace ep

Result runEp(Class size) {
  const ep::Problem problem = ep::kProblems[size];
  const std::size_t pairs = std::size_t{1} << problem.log2Pairs;
  auto tally = skepu::MapReduce(skepu::fn<ep::tallyOfBatch>, std::plus<ep::Tally>());
  tally.setDefaultSize(pairs / ep::kBatch);

  ep::Tally all{};
  std::uint64_t accepted = 0;
  const double seconds = secondsOf([&] {
    all = tally();
    for (const std::uint32_t count : all.inRing) accepted += count;
  });

  // NPB-CPP checks the signed sums. NASA's newer code checks the number of pairs too.
  const bool isVerified = isWithin(1e-8, all.sumX, problem.sumX) &&
                          isWithin(1e-8, all.sumY, problem.sumY) && accepted == problem.accepted;
  return {"sum of X",
          all.sumX,
          isVerified,
          seconds,
          2.0 * static_cast<double>(pairs),
          hashOf(std::span(&all, 1)),
          tally.lastBackend()};
}

}  // namespace npb
