#include <numeric>
#include <skepu>

#include "shared.hpp"

int weightedSum(int count) {
  skepu::Vector<int> all(static_cast<std::size_t>(count));
  std::iota(all.begin(), all.end(), 0);
  return skepu::MapReduce(weighted, std::plus<>())(all);
}
