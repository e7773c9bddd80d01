// The host's arithmetic beside hand-written vector loops, and beside glibc's vector library.
#include <memory>
#include <vector>

#include "arithmetic_peers.hpp"
#include "elementary.hpp"

namespace bench {
namespace {

using Type = skepu::Backend::Type;

constexpr std::size_t kInCache = 1 << 14;

template <auto Function>
auto callOn(Type type, const std::shared_ptr<Arrays>& x) {
  return [x, map = skepu::Map(skepu::fn<Function>).setBackend(type)] { map(x->a, x->b); };
}

template <bool Fused>
void addPolynomial(const char* name) {
  compare(name, "omp simd, -march=native", {1.2}, [] {
    const auto x = std::make_shared<Arrays>(kInCache);
    const auto theirs = std::make_shared<std::vector<float>>(kInCache);
    return Contest{callOn<polynomial<Fused>>(Type::CPU, x),
                   [=] { peer::polynomials<Fused>(theirs->data(), x->b.data(), kInCache); },
                   [=] { return std::ranges::equal(x->a.read(), *theirs); }, 10};
  });
}

void addFma() {
  compare("arithmetic/fma", "the same as a * b + c", {1}, [] {
    const auto x = std::make_shared<Arrays>(kInCache), y = std::make_shared<Arrays>(kInCache);
    const auto agree = [=](std::size_t i) { return isNear(x->a(i), y->a(i), 1e-5); };
    return Contest{callOn<polynomial<true, 16>>(Type::CPU, x),
                   callOn<polynomial<false, 16>>(Type::CPU, y),
                   [=] { return x->a(0) > 0 && holdsAtSamples(kInCache, agree); }, 200};
  });
}

void addOptions() {
  compare("arithmetic/black-scholes", "OpenMP loop with std::", {0.2}, [] {
    const auto x = std::make_shared<Arrays>(kOptions);
    const auto theirs = std::make_shared<skepu::Vector<float>>(kOptions);
    return Contest{callOn<optionPrice<PortableMath>>(Type::OpenMP, x),
                   [=] { peer::optionPrices(theirs->data(), x->b.data(), kOptions); },
                   [=] {
                     return arePrices([&](std::size_t i) { return x->a(i); }) &&
                            arePrices([&](std::size_t i) { return theirs->at(i); });
                   }};
  });
}

template <class Real>
void addElementary() {
  forEachElementary<Real>([](const std::string& name, Elementary which, auto map,
                             double (*exact)(double)) {
    map.setBackend(Type::CPU);
    compare("arithmetic/" + name, "glibc's vector library", {1.5}, [=] {
      const auto x = std::make_shared<Arguments<Real>>(kInCache);
      const auto theirs = std::make_shared<skepu::Vector<Real>>(kInCache);
      return Contest{[=] { map(x->out, x->in); },
                     [=] { peer::elementary(which, theirs->data(), x->in.data(), kInCache); },
                     [=] { return x->areValues(exact, x->out) && x->areValues(exact, *theirs); },
                     200};
    });
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  skepu::setGlobalBackendSpec(Type::OpenMP);
  addPolynomial<false>("arithmetic/polynomial");
  addPolynomial<true>("arithmetic/polynomial/fused");
  addFma();
  addOptions();
  addElementary<float>();
  addElementary<double>();
  return runAll(argc, argv);
}
