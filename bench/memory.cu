// The memory that the library takes beyond the containers' own. It is a program of its own so that
// no earlier benchmark has filled the pools.
#include <unistd.h>

#include <fstream>
#include <functional>
#include <iostream>

#include "compare.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

constexpr double kMiB = 1 << 20;

double residentMiB() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / kMiB;
}

/// Every skeleton, on three arrays of 1 GiB that pass through the host both ways. Gives the growth
/// of `used` while they exist, less `copies` times their size, beside 1 % of that size.
Measured overhead(skepu::Backend::Type type, int copies, const std::function<double()>& used) {
  constexpr std::size_t kSide = 16384;
  skepu::setGlobalBackendSpec(skepu::BackendSpec(type).setDevices(1));
  const double before = used();
  skepu::Matrix<float> a(kSide, kSide);
  skepu::Matrix<float> b = noiseMatrix(kSide, kSide);
  skepu::Matrix<float> c = noiseMatrix(kSide, kSide);
  skepu::Vector<float> sums(kSide);
  skepu::flush(b, c);
  auto sum = skepu::Reduce(std::plus<float>());
  skepu::Map(skepu::fn<triad>)(a, b, c);
  sum(a);
  sum(sums, a);
  sum.setReduceMode(skepu::ReduceMode::ColWise)(sums, a);
  skepu::MapReduce(std::multiplies<float>(), std::plus<float>())(b, c);
  skepu::flush(a, sums);
  const double containers = static_cast<double>(3 * a.size() * sizeof(float)) / kMiB;
  return {used() - before - copies * containers, containers / 100};
}

#ifdef __CUDACC__
/// The first call starts CUDA, whose own memory is thus not counted.
double hostAndDeviceMiB() {
  std::size_t free = 0;
  std::size_t total = 0;
  CudaSafeCall(cudaMemGetInfo(&free, &total));
  return static_cast<double>(total - free) / kMiB + residentMiB();
}
#endif

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  using Type = skepu::Backend::Type;
  const char* unit = "MiB beyond 3 GiB of containers";
  measure("memory/openmp", unit, [] { return overhead(Type::OpenMP, 1, residentMiB); });
#ifdef __CUDACC__
  if (skepu::devices().empty() || skepu::devices().front().emulated) {
    std::cerr << "There is no GPU, so only the host's memory is measured.\n";
  } else {
    measure("memory/cuda", unit, [] {
      constexpr double kStagingMiB = 64;
      const Measured measured = overhead(Type::CUDA, 2, hostAndDeviceMiB);
      return Measured{measured.value, measured.limit + kStagingMiB};
    });
  }
#endif
  return runAll(argc, argv);
}
