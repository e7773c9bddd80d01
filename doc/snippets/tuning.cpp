// The code of doc/tuning.md.
#include <iostream>
#include <skepu/skepu.hpp>

int main() {
  skepu::Vector<float> in(100'000, 2), out(in.size());

  auto cube = skepu::Map(SKEPU_LAMBDA((float x) { return x * x * x; }));
  for (int i = 0; i < 10; ++i) cube(out, in);
  std::cout << cube.explain();

  cube.tuneOn(out, in);  // Measures on copies, and leaves `out` as it is.

  skepu::ExecPlan plan;
  plan.add(0, 999, skepu::Backend::Type::CPU);
  plan.add(1000, skepu::MAX_SIZE, skepu::Backend::Type::Auto);
  cube.setExecPlan(plan);

  return out(0) == 8 && cube.selectBackend(5).getType() == skepu::Backend::Type::CPU ? 0 : 1;
}
