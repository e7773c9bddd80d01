// Four of the NAS Parallel Benchmarks, as in `npb mg --class C --backend cuda`.
#include <cstdio>
#include <functional>
#include <map>
#include <string>

#include "../command_line.hpp"
#include "npb.hpp"

namespace {

/// CUDA takes a good part of a second to start, which is no part of any benchmark.
void startDevices() {
  const skepu::Backend::Type type = skepu::Reduce(std::plus<int>()).selectBackend().getType();
  if (type == skepu::Backend::Type::CPU || type == skepu::Backend::Type::OpenMP) return;
  for (std::size_t device = 0; device < skepu::devices().size(); ++device) skepu::stream(device);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, npb::Result (*)(npb::Class)> kernels = {
      {"ep", npb::runEp}, {"cg", npb::runCg}, {"mg", npb::runMg}, {"is", npb::runIs}};
  const std::map<std::string, npb::Class> classes = {
      {"S", npb::S}, {"A", npb::A}, {"B", npb::B}, {"C", npb::C}};

  std::string kernel, size = "S";
  CommandLine line("npb", "Runs one of the NAS Parallel Benchmarks, and checks its result.");
  line.choice("kernel", kernel, {"ep", "cg", "mg", "is"}, "The benchmark");
  line.choice("--class", size, {"S", "A", "B", "C"}, "The problem's size, from small to large");
  return line.run(argc, argv, [&] {
    startDevices();
    const npb::Result result = kernels.at(kernel)(classes.at(size));
    std::printf("Kernel:   %s, class %s\n", kernel.c_str(), size.c_str());
    std::printf("Back end: %s\n", describe(result.backend).c_str());
    std::printf("Result:   %.12e (%s)\n", result.value, result.quantity.c_str());
    std::printf("Verified: %s\n", result.isVerified ? "yes" : "NO");
    std::printf("Hash:     %s\n", result.hash.c_str());
    std::printf("Time:     %.4f s\n", result.seconds);
    std::printf("Mop/s:    %.1f\n", result.operations / result.seconds / 1e6);
    return result.isVerified ? kDone : kFailed;
  });
}
