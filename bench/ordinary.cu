// Unmarked code, with MARK, without it, and as plain lambdas under Clang.
#include <algorithm>
#include <memory>
#include <string>

#include "compare.hpp"
#include "ordinary_calls.hpp"
#include "stencils.hpp"

namespace bench {
namespace {

using Floats = skepu::Vector<float>;
using Type = skepu::Backend::Type;

SKEPU_FUNCTION float triadOf(float a, float b) { return a + 3 * b; }
SKEPU_FUNCTION float sumOf(float a, float b) { return a + b; }
SKEPU_FUNCTION float productOf(float a, float b) { return a * b; }

/// The calls, with skeletons that are made once from these functions.
template <auto Triad, auto Sum, auto Product, auto Stencil>
struct CallsOf {
  static inline const auto triad = skepu::Map(Triad);
  static inline const auto sum = skepu::Reduce(Sum);
  static inline const auto dot = skepu::MapReduce(Product, Sum);
  static inline const auto scan = skepu::Scan(Sum);
  static inline const auto stencil = skepu::MapOverlap(Stencil);

  static OrdinaryCalls get() {
    return {[](Floats& out, const Floats& a, const Floats& b) { triad(out, a, b); },
            [](const Floats& in) { return sum(in); },
            [](const Floats& a, const Floats& b) { return dot(a, b); },
            [](Floats& out, const Floats& in) { scan(out, in); },
            [](skepu::Matrix<float>& out, const skepu::Matrix<float>& in) { stencil(out, in); }};
  }
};

OrdinaryCalls markedByHand() {
  return CallsOf<skepu::fn<triadOf>, skepu::fn<sumOf>, skepu::fn<productOf>,
                 skepu::fn<fivePoint>>::get();
}

// Plain loops that call through a pointer. Their sums are grouped in another way.

float fivePointAt(const float* centre, std::ptrdiff_t up, std::ptrdiff_t down, std::ptrdiff_t left,
                  std::ptrdiff_t right) {
  return 0.2F * (centre[0] + centre[left] + centre[right] + centre[up] + centre[down]);
}

template <auto Function>
auto unknownPointer() {
  const volatile auto pointer = Function;
  return pointer;
}

void triadLoop(Floats& out, const Floats& a, const Floats& b) {
  std::transform(a.data(), a.data() + a.size(), b.data(), out.data(), unknownPointer<triadOf>());
}

float sumLoop(const Floats& in) {
  const auto add = unknownPointer<sumOf>();
  float sum = 0;
  for (const float x : in.read()) sum = add(sum, x);
  return sum;
}

float dotLoop(const Floats& a, const Floats& b) {
  const auto add = unknownPointer<sumOf>(), multiply = unknownPointer<productOf>();
  const float* y = b.data();
  float sum = 0;
  for (const float x : a.read()) sum = add(sum, multiply(x, *y++));
  return sum;
}

void scanLoop(Floats& out, const Floats& in) {
  const auto add = unknownPointer<sumOf>();
  float* next = out.data();
  float sum = 0;
  for (const float x : in.read()) *next++ = sum = add(sum, x);
}

void stencilLoop(skepu::Matrix<float>& out, const skepu::Matrix<float>& in) {
  const auto function = unknownPointer<fivePointAt>();
  const auto side = static_cast<std::ptrdiff_t>(in.total_cols());
  const float* centre = in.data();
  float* next = out.data();
  for (std::ptrdiff_t i = 0; i < side; ++i) {
    const std::ptrdiff_t up = i > 0 ? -side : 0, down = i + 1 < side ? side : 0;
    for (std::ptrdiff_t j = 0; j < side; ++j)
      *next++ = function(centre++, up, down, j > 0 ? -1 : 0, j + 1 < side ? 1 : 0);
  }
}

struct Data {
  explicit Data(std::size_t side)
      : a(noiseVector(side * side, 1)),
        b(noiseVector(side * side, 2)),
        plate(noiseMatrix(side, side)) {
    for (auto& each : out) each.resize(side * side);
    for (auto& each : outPlate) each.init(side, side);
  }

  const Floats a, b;
  const skepu::Matrix<float> plate;
  Floats out[2];
  skepu::Matrix<float> outPlate[2];
  float fold[2] = {};
};

/// Both sides' results may differ by `tolerance`, relative to the number of elements.
void addAll(const std::string& name, Type type, std::size_t side, OrdinaryCalls ours,
            const std::string& peerName, OrdinaryCalls peer, double target, float tolerance = 0) {
  const auto add = [&](const char* work, auto call) {
    compare(name + '/' + work, peerName, {target}, [=] {
      skepu::setGlobalBackendSpec(type);
      const auto x = std::make_shared<Data>(side);
      const auto agree = [=] {
        const auto near = [&](float a, float b) {
          return std::abs(a - b) <= tolerance * static_cast<float>(side * side);
        };
        return near(x->fold[0], x->fold[1]) && x->outPlate[0] == x->outPlate[1] &&
               std::ranges::equal(x->out[0].read(), x->out[1].read(), near);
      };
      return Contest{[=] { call(ours, *x, 0); }, [=] { call(peer, *x, 1); }, agree, 1, skepu::wait};
    });
  };
  using Calls = const OrdinaryCalls&;
  add("triad", [](Calls calls, Data& x, int k) { calls.triad(x.out[k], x.a, x.b); });
  add("sum", [](Calls calls, Data& x, int k) { x.fold[k] = calls.sum(x.a); });
  add("dot", [](Calls calls, Data& x, int k) { x.fold[k] = calls.dot(x.a, x.b); });
  add("scan", [](Calls calls, Data& x, int k) { calls.scan(x.out[k], x.a); });
  add("stencil", [](Calls calls, Data& x, int k) { calls.stencil(x.outPlate[k], x.plate); });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  constexpr std::size_t kOnGpu = 8192, kOnCore = 1024;
  addAll("core/MARK", Type::CPU, kOnCore, withMark(), "marked by hand", markedByHand(), 1.05);
  addAll("core/by name", Type::CPU, kOnCore, withoutMark(), "a loop with a pointer",
         {triadLoop, sumLoop, dotLoop, scanLoop, stencilLoop}, 1.5, 1e-4F);
  if (skepu::Backend::isTypeAvailable(Type::CUDA)) {
    addAll("gpu/MARK", Type::CUDA, kOnGpu, withMark(), "marked by hand", markedByHand(), 1.05);
#if defined(__clang__) && defined(__CUDA__)
    using Lambdas =
        CallsOf<[](float a, float b) { return a + 3 * b; }, [](float a, float b) { return a + b; },
                [](float a, float b) { return a * b; },
                [](skepu::Region2D<float> r) { return fivePoint(r); }>;
    addAll("gpu/plain lambdas", Type::CUDA, kOnGpu, Lambdas::get(), "marked by hand",
           markedByHand(), 1.05);
#endif
  }
  return runAll(argc, argv);
}
