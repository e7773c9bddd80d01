#include <functional>
#include <skepu/skepu.hpp>

int main() {
  const skepu::Vector<float> weights(1024, 3);
  skepu::Vector<float> shares(1024);

  auto sum = skepu::Reduce(std::plus<float>());
  auto divide = skepu::Map<1>(SKEPU_LAMBDA((float x, float by) { return x / by; }));

  const skepu::Future<float> total = sum.async(weights);  // Queued.
  divide(shares, weights, total);                         // Queued behind it.
  const float value = total.get();                        // The host waits only here.

  return value == 3072 && shares(1023) == 1.F / 1024 ? 0 : 1;
}
