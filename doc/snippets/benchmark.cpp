#include <cstddef>
#include <skepu-lib/benchmark.hpp>
#include <skepu/skepu.hpp>

int main(int argc, char** argv) {
  auto square = skepu::Map(SKEPU_LAMBDA((float x) { return x * x; }));
  skepu::Vector<float> in, out;

  const auto [least, most, repeats] = skepu::benchmark::parseArgs(argc, argv, 1024, 4096);
  const auto result = skepu::benchmark::fullBenchmark(
      "square", square, least, most, repeats,
      [&](std::size_t, const skepu::BackendSpec&) { square(out, in); },
      [&](std::size_t size) {
        in = skepu::Vector<float>(size, 2);
        out = skepu::Vector<float>(size);
      });
  result.serialize();
}
