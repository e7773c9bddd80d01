// What ranks work out by themselves, for more of them than a test can start.
#include <gtest/gtest.h>

#include <random>

#include "cluster/node.hpp"
#include "cluster/status_exchange.hpp"
#include "exec/combine/partial_folds.hpp"
#include "memory/directory.hpp"
#include "runtime/rank_info.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

namespace detail = skepu::detail;

TEST(RanksAloneTest, EvenCutsRiseAndDifferLittle) {
  for (const std::size_t ranks : {2, 3, 7, 1024}) {
    for (const std::size_t count : {1UL, 5UL, 1023UL, 1'000'003UL, (1UL << 62) + 1}) {
      EXPECT_EQ(detail::evenCut(count, 0, ranks), 0U);
      EXPECT_GT(detail::evenCut(count, 1, ranks), 0U);
      EXPECT_EQ(detail::evenCut(count, ranks, ranks), count);
      for (std::size_t rank = 0; rank < ranks; ++rank) {
        const std::size_t share =
            detail::evenCut(count, rank + 1, ranks) - detail::evenCut(count, rank, ranks);
        ASSERT_LE(share, count / ranks + count / ranks / 256 + 1) << count << ' ' << ranks;
      }
    }
  }
}

TEST(RanksAloneTest, SubtreesGiveTheSameBitsInAnyGrouping) {
  const auto addFloats = [](void* left, const void* right) {
    *static_cast<float*>(left) += *static_cast<const float*>(right);
  };
  std::mt19937 random(1);
  for (const std::size_t n : {1, 2, 3, 1000, 1024, 5001}) {
    const auto values = randomValues<float>(n);
    const detail::PartialFolds partials({sizeof(float), addFloats}, n);
    std::vector<detail::Bytes> ranks(n);
    for (std::size_t i = 0; i < n; ++i) partials.add(ranks[i], {i, 1}, &values[i]);
    while (ranks.size() > 1) {
      const auto left = ranks.begin() + by(random() % (ranks.size() - 1));
      partials.join(left[0], left[1]);
      ranks.erase(left + 1);
    }
    std::vector<float> results;
    partials.forEach(ranks[0], [&](auto, const void* value) {
      results.push_back(*static_cast<const float*>(value));
    });
    EXPECT_EQ(results, std::vector{referenceFold<float>(values.data(), n)});
  }
}

detail::Allowance onCores(int first, int end) {
  detail::Allowance allowance{};
  for (int core = first; core < end; ++core) CPU_SET(core, &allowance.cores);
  return allowance;
}

TEST(RanksAloneTest, CoresAreSharedOut) {
  EXPECT_EQ(detail::threadsFor(std::vector(3, onCores(0, 12)), 1), 4U);
  EXPECT_EQ(detail::threadsFor(std::vector(5, onCores(0, 2)), 4), 1U);
  const std::vector bySocket{onCores(0, 8), onCores(8, 16), onCores(0, 8)};
  EXPECT_EQ(detail::threadsFor(bySocket, 0), 4U);
  EXPECT_EQ(detail::threadsFor(bySocket, 1), 8U);
}

TEST(RanksAloneTest, GpusAreSharedOut) {
  const auto dealt = [](std::size_t ranks, std::size_t gpus) {
    return tabulate(ranks, [&](std::size_t rank) {
      const auto [first, end] = detail::gpusOf({.gpuPeer = rank, .gpuPeers = ranks}, gpus);
      return std::pair{static_cast<int>(first), static_cast<int>(end)};
    });
  };
  using Ranges = std::vector<std::pair<int, int>>;
  EXPECT_EQ(dealt(1, 4), (Ranges{{0, 4}}));
  EXPECT_EQ(dealt(3, 8), (Ranges{{0, 2}, {2, 5}, {5, 8}}));
  EXPECT_EQ(dealt(4, 2), (Ranges{{0, 1}, {0, 1}, {1, 2}, {1, 2}}));
}

}  // namespace
}  // namespace support
