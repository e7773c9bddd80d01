#include <functional>
#include <skepu/skepu.hpp>

int main() {
  const skepu::Vector<float> a(1000, 5), b(1000, 3);
  skepu::Vector<float> totals(1000);

  auto minus = skepu::Map(std::minus<float>());
  auto square = skepu::Map(SKEPU_LAMBDA((float x) { return x * x; }));
  auto sum = skepu::Reduce(std::plus<float>());

  const auto errors = square.lazy(minus.lazy(a, b));  // Computes nothing yet.
  const float total = sum(errors);                    // One pass over a and b.
  skepu::Scan(std::plus<float>())(totals, errors);    // And another.

  auto most = skepu::Reduce(SKEPU_LAMBDA((float x, float y) { return x < y ? y : x; }));
  auto sumAndMost = minus >> square >> (sum || most);
  const auto [squares, worst] = sumAndMost(a, b);

  return total == 4000 && totals(999) == total && squares == total && worst == 4 ? 0 : 1;
}
