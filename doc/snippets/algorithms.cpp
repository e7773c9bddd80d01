#include <functional>
#include <skepu/algorithms.hpp>

namespace {

bool filters() {
  const skepu::Vector<float> readings{3, 1, 4, 1};
  skepu::Vector<float> high;

  auto above = skepu::Filter(SKEPU_LAMBDA((float x, float limit) { return x > limit; }));
  above(high, readings, 2.F);  // {3, 4}

  return high == skepu::Vector<float>{3, 4};
}

bool counts() {
  const skepu::Vector<int> ages{25, 7, 21, 64};
  skepu::Vector<int> people(3);

  auto byDecade = skepu::Histogram(SKEPU_LAMBDA((int age) { return age / 10; }));
  byDecade(people, ages);  // {1, 0, 2}: there is no bin 6.

  return people == skepu::Vector<int>{1, 0, 2};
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

  return occupied == skepu::Vector<int>{2, 7} && totals == skepu::Vector<float>{6, 4};
}

}  // namespace

int main() { return filters() && counts() && groups() ? 0 : 1; }
