// A plugin with hidden symbols and a C interface. Its calls take the global back end.
#include <cstdint>
#include <functional>
#include <skepu/skepu.hpp>

using Values = skepu::Vector<std::int64_t>;

namespace {

SKEPU_FUNCTION std::int64_t twice(std::int64_t x) { return 2 * x; }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void useBackend(const char* name) { skepu::setGlobalBackendSpec(skepu::BackendSpec(name)); }
std::uint64_t countLaunches() { return skepu::transferStats().launches; }

Values* makeOnes(std::size_t count) { return new Values(count, 1); }
void doubleEach(Values* values) { skepu::Map(skepu::fn<twice>)(*values, *values); }
std::int64_t sumOf(const Values* values) {
  return skepu::Reduce(std::plus<std::int64_t>())(*values);
}
}
#pragma GCC visibility pop
