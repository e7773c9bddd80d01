#include <exception>
#include <numeric>

#include "both.hpp"

int main(int argc, char** argv) try {
  skepu::Vector<int> values(100);
  std::iota(values.begin(), values.end(), 1);
  doubleAndReport(values, argc > 1 ? argv[1] : "auto");
  report(values, "cpu");
  std::cout << skepu::transferStats().launches << " launches\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
