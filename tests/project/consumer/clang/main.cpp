// Plain lambdas with the standard library, on the back end that SKEPU_BACKEND names. With an
// argument it makes the call whose lambda Clang's two passes number differently.
#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <limits>
#include <skepu/skepu.hpp>
#include <tuple>

const auto root = skepu::Map([](float x) {
  const std::array<float, 2> limits{0, std::numeric_limits<float>::max()};
  return std::get<0>(std::make_tuple(std::sqrt(std::clamp(x, limits[0], limits[1]))));
});

int renumbered() {
#ifndef __CUDA_ARCH__
  [[maybe_unused]] const auto onlyForTheHost = [](int x) { return x; };
#endif
  const auto twice = [](int x) { return 2 * x; };
  const auto thrice = [](int x) { return 3 * x; };
  skepu::Vector<int> v(1, 1), unused(1);
  skepu::Map(twice)(v, v);
  if (v.empty()) skepu::Map(thrice)(unused, v);
  return v(0);
}

int main(int argc, char** /*argv*/) try {
  if (argc > 1) {
    std::cout << renumbered() << '\n';
    return 0;
  }
  constexpr int kCount = 100'003;
  skepu::Vector<float> roots(kCount);
  for (int i = 0; i < kCount; ++i) roots(i) = static_cast<float>(i) / 7;
  root(roots, roots);
  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += roots(i) != std::sqrt(static_cast<float>(i) / 7);
  std::cout << wrong << " wrong on " << root.lastBackend().getType() << '\n';
} catch (const skepu::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
