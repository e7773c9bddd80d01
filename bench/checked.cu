// What SKEPU_CHECKED costs: each call beside the same one without it.
#include <memory>
#include <string>

#include "checked_calls.hpp"
#include "compare.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using Floats = skepu::Vector<float>;

/// `call(calls, out, arrays)` fills `n` results, with the members of either kind of `Calls`.
template <class Call>
void add(const std::string& name, const skepu::BackendSpec& spec, std::size_t inputs, std::size_t n,
         Call call) {
  compare("checked/" + name, "unchecked", {}, [=] {
    skepu::setGlobalBackendSpec(spec);
    const auto x = std::make_shared<Arrays>(inputs);
    const auto ours = std::make_shared<Floats>(n), peer = std::make_shared<Floats>(n);
    const auto agree = [=](std::size_t i) {
      return std::as_const(*ours)(i) == std::as_const(*peer)(i) && std::as_const(*peer)(i) != 0;
    };
    return Contest{[=] { call(Calls<true>(), *ours, *x); },
                   [=] { call(Calls<false>(), *peer, *x); },
                   [=] { return holdsAtSamples(n, agree); }, inputs > 1024 ? 2 : 500, skepu::wait};
  });
}

void addAll(const std::string& place, const skepu::BackendSpec& spec) {
  for (const std::size_t n : {kLarge, std::size_t{1024}}) {
    const skepu::BackendSpec where = n == 1024 && place == "cpu" ? skepu::BackendSpec("cpu") : spec;
    add(place + (n == 1024 ? "/triad/1024" : "/triad"), where, n, n,
        [=](auto calls, Floats& out, Arrays& x) { calls.triad(where, out, x.b, x.c); });
  }
  add(place + "/sum", spec, kLarge, 1,
      [=](auto calls, Floats& out, Arrays& x) { out(0) = calls.sum(spec, x.b); });
  add(place + "/three-points", spec, kLarge, kLarge,
      [=](auto calls, Floats& out, Arrays& x) { calls.smooth(spec, out, x.b); });
  constexpr std::size_t kSide = 16384;
  const auto matrix = std::make_shared<skepu::Matrix<float>>();
  add(place + "/matrix-vector", spec, kSide, kSide, [=](auto calls, Floats& out, Arrays& x) {
    if (matrix->empty()) *matrix = noiseMatrix(kSide, kSide);
    calls.multiply(spec, out, *matrix, x.b);
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bench::addAll("cpu", skepu::BackendSpec("openmp"));
  if (bench::announceGpu("bench_checked's second half")) {
    bench::addAll("gpu", skepu::BackendSpec("cuda").setDevices(1));
  }
  return bench::runAll(argc, argv);
}
