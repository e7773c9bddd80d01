#include <cstddef>
#include <functional>
#include <optional>
#include <skepu/algorithms.hpp>

namespace {

bool filters() {
  const skepu::Vector<float> readings{3, 1, 4, 1};
  skepu::Vector<float> high;

  auto above = skepu::Filter(SKEPU_LAMBDA((float x, float limit) { return x > limit; }));
  above(high, readings, 2.F);  // {3, 4}

  return high == skepu::Vector<float>{3, 4};
}

bool finds() {
  const skepu::Vector<float> readings{3, 1, 4, 5};

  auto firstAbove = skepu::Find<1>(SKEPU_LAMBDA((float x, float limit) { return x > limit; }));
  const std::optional<std::size_t> at = firstAbove(readings, 3.F);  // 2

  return at == 2;
}

bool counts() {
  const skepu::Vector<int> ages{25, 7, 21, 64};
  skepu::Vector<int> people(3);

  auto byDecade = skepu::Histogram(SKEPU_LAMBDA((int age) { return age / 10; }));
  byDecade(people, ages);  // {1, 0, 2}: there is no bin 6.

  return people == skepu::Vector<int>{1, 0, 2};
}

bool scatters() {
  const skepu::Vector<int> cells{2, 0, 2, 0};
  const skepu::Vector<float> masses{1, 2, 3, 4};
  skepu::Vector<float> density(3);

  auto deposit = skepu::Scatter(
      SKEPU_LAMBDA((skepu::Target<float> to, int cell, float mass) { to.put(cell, mass); }),
      std::plus<float>());
  deposit(density, cells, masses);  // {6, 0, 4}

  return density == skepu::Vector<float>{6, 0, 4};
}

bool groups() {
  skepu::Vector<int> cells{7, 2, 7, 2};
  skepu::Vector<float> masses{1, 2, 3, 4};

  auto sort = skepu::Sort(std::less<int>());
  sort(cells, masses);  // {2, 2, 7, 7} and {2, 4, 1, 3}

  skepu::Vector<int> occupied;
  skepu::Vector<float> totals;
  auto sumByKey = skepu::ReduceByKey(std::plus<float>());
  sumByKey(occupied, totals, cells, masses);  // {2, 7} and {6, 4}

  skepu::Vector<float> running(4);
  auto scanByKey = skepu::ScanByKey(std::plus<float>());
  scanByKey(running, cells, masses);  // {2, 6, 1, 4}

  skepu::Vector<int> distinct;
  auto unique = skepu::Unique();
  unique(distinct, cells);  // {2, 7}

  return occupied == skepu::Vector<int>{2, 7} && totals == skepu::Vector<float>{6, 4} &&
         running == skepu::Vector<float>{2, 6, 1, 4} && distinct == occupied;
}

bool selects() {
  const skepu::Vector<int> scores{3, 1, 4, 1};
  skepu::Vector<int> best(2);

  auto largest = skepu::TopK(std::greater<int>());
  largest(best, scores);  // {4, 3}

  return best == skepu::Vector<int>{4, 3};
}

/// Claims the unvisited neighbours of a node, and appends them to the next frontier.
SKEPU_FUNCTION void visit(int node, const skepu::SparseMat<float>& graph, skepu::Vec<int> depths,
                          skepu::Vec<int> next, skepu::Vec<int> length, int depth) {
  for (std::size_t k = graph.row_offsets[node]; k < graph.row_offsets[node + 1]; ++k) {
    const auto to = static_cast<int>(graph.col_indices[k]);
    if (skepu::atomic::compareExchange(depths(to), -1, depth) == -1)
      next(skepu::atomic::add(length(0), 1)) = to;
  }
}

bool searches() {
  const auto graph =
      skepu::SparseMatrix<float>::from_coo(5, 5, {0, 0, 1, 2}, {1, 2, 3, 3}, {1, 1, 1, 1});

  skepu::Vector<int> depths(5, -1), frontier(5), next(5);
  frontier(0) = depths(0) = 0;
  auto visitAll = skepu::ForEach(skepu::fn<visit>);
  for (int depth = 1, size = 1; size != 0; ++depth) {
    skepu::Vector<int> length(1);
    visitAll(frontier.begin(), frontier.begin() + size, graph, depths, next, length, depth);
    frontier.swap(next);
    size = length(0);
  }

  return depths == skepu::Vector<int>{0, 1, 1, 2, -1};
}

}  // namespace

int main() {
  return filters() && finds() && counts() && scatters() && groups() && selects() && searches() ? 0
                                                                                               : 1;
}
