#include <functional>
#include <skepu/skepu.hpp>

int main() {
  auto sum = skepu::Reduce(std::plus<float>());

  sum.setBackend(skepu::BackendSpec("cuda").setDevices(4));                 // Up to four devices.
  sum.setBackend(skepu::BackendSpec("cuda").setDeviceList({0}));            // Exactly these.
  sum.setBackend(skepu::BackendSpec("hybrid").setCPUPartitionRatio(0.1F));  // A tenth on the CPU.

  if (skepu::devices().empty()) sum.resetBackend();
  return sum(skepu::Vector<float>(1000, 0.5F)) == 500 ? 0 : 1;
}
