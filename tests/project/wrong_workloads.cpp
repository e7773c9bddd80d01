// Takes the place of skepu-bench's own workloads, to show that the tool notices wrong results.
#include "check.hpp"
#include "problem.hpp"

namespace tool {

constexpr std::size_t kSpoiled = 500;

SKEPU_FUNCTION inline float same(float x) { return x; }

SKEPU_FUNCTION inline float sameButForOne(skepu::Index1D index, float x) {
  return index.i == kSpoiled ? 2 * x : x;
}

template <auto Function>
struct Copy {
  explicit Copy(std::size_t size) : a(size), result(size) {}
  static auto skeleton() { return skepu::Map(skepu::fn<Function>); }
  auto inputs() { return std::tie(a); }
  std::string fault() const {
    return faultOfElements(result, a.size(), [](std::size_t i) { return noise(i, 0); });
  }

  skepu::Vector<float> a, result;
};

std::vector<Workload> allWorkloads() {
  return {workloadOf<Copy<sameButForOne>>("spoiled", "A copy with a flaw", Bound::Memory)};
}

Workload copyWorkload() { return workloadOf<Copy<same>>("copy", "A copy", Bound::Memory); }

}  // namespace tool
