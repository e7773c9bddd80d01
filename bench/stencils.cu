// The GPU's stencils and pools, beside a copy of as many bytes.
#include "stencils.hpp"

#include <memory>
#include <string>

#include "compare.hpp"
#include "gpu_peers.hpp"

namespace bench {
namespace {

using skepu::Overlap;

/// `expected(i, j)` gives an output.
template <class Skeleton, class Expected>
void addFilter(const std::string& name, Skeleton skeleton, std::size_t outSide, Expected expected) {
  compare("stencil/" + name, "copy", {}, [=] {
    const auto x = std::make_shared<Plates>(outSide);
    return Contest{[=] { skeleton(x->out, x->in); },
                   [=] { peer::deviceCopy((x->in.size() + x->out.size()) * sizeof(float)); },
                   [=] { return holdsInPlate(x->out, expected); }, 2, peer::waitForGpu};
  });
}

void addStencils() {
  compare("stencil/2d/5-point", "copy", {1.10}, [] {
    const auto x = std::make_shared<Plates>();
    return Contest{[=, mean = skepu::MapOverlap(skepu::fn<fivePoint>)] { mean(x->out, x->in); },
                   [] { peer::deviceCopy(2 * kGiB); }, [=] { return isFivePoint(x->out); }, 10,
                   peer::waitForGpu};
  });
  compare("stencil/3d/7-point", "copy", {1.25}, [] {
    const auto x = std::make_shared<Volumes>();
    return Contest{[=, mean = skepu::MapOverlap(skepu::fn<sevenPoint>)] { mean(x->out, x->in); },
                   [] { peer::deviceCopy(kGiB); }, [=] { return isSevenPoint(x->out); }, 10,
                   peer::waitForGpu};
  });
}

/// The peer is a copy of the grid for each step.
template <class Grid, auto Function, class Make>
void addTimeLoop(const std::string& name, Target target, Make make) {
  compare("stencil/iterate/" + name, "copies", target, [=] {
    const auto x = std::make_shared<TimeLoops<Grid, Function>>(make());
    const auto copy = [traffic = 2 * x->ours.size() * sizeof(typename Grid::value_type)] {
      for (int step = 0; step < kTimeSteps; ++step) peer::deviceCopy(traffic);
    };
    return Contest{[=] { x->iterate(); }, copy, [=] { return x->takeSingleSteps(), x->agree(); }, 1,
                   peer::waitForGpu};
  });
}

void addTimeLoops() {
  using skepu::Matrix;
  addTimeLoop<Matrix<float>, diffused<float>>("2d/float", {0.25},
                                              [] { return noisePlate<float>(kSide); });
  addTimeLoop<Matrix<float>, diffused<float>>("2d/float/4098", {},
                                              [] { return noisePlate<float>(4098); });
  addTimeLoop<Matrix<double>, diffused<double>>("2d/double", {0.24},
                                                [] { return noisePlate<double>(11520); });
  addTimeLoop<skepu::Tensor3<float>, sevenPoint>("3d", {0.6}, [] { return Volumes().in; });
}

void addExpressionAndBlock() {
  compare("stencil/residual-norm", "CUB dot product", {1.1}, [] {
    const auto x = std::make_shared<Residual>();
    return Contest{[=] { x->fold(); }, [=] { peer::cubDot(x->u.size()); },
                   [=] { return x->isRight(); }, 3};
  });
  compare("block/map", "copy", {1.1}, [] {
    const auto x = std::make_shared<Interior>();
    return Contest{[=] { x->map(); }, [] { peer::deviceCopy(2 * kGiB); },
                   [=] { return x->isRight(); }, 5, peer::waitForGpu};
  });
}

void addShallowWater() {
  compare("stencil/shallow-water", "CUDA kernel", {1.1}, [] {
    const auto x = std::make_shared<Basins>();
    // The peer has arrays of its own, since a call or the check ends the pointers into a container.
    const auto in = std::make_shared<const Basin>();
    const auto out = std::make_shared<Basin>();
    const BasinArrays<const double> from{in->h.deviceRead(), in->p.deviceRead(),
                                         in->q.deviceRead()};
    const auto stepInto = [from](Basin& to) {
      const BasinArrays<double> arrays{to.h.deviceWrite(), to.p.deviceWrite(), to.q.deviceWrite()};
      skepu::wait();
      return [=] { peer::shallowWaterOnGpu(arrays, from); };
    };
    stepInto(x->theirs)();
    peer::waitForGpu();
    return Contest{[=] { x->step(); }, stepInto(*out),
                   [x, in, out] { return x->ours.isNear(x->theirs); }, 10, peer::waitForGpu};
  });
}

void addBlurs() {
  const auto inRow = [](std::ptrdiff_t i, std::ptrdiff_t j) { return meanOfBox(i, j - 8, 1, 17); };
  const auto inColumn = [](std::ptrdiff_t i, std::ptrdiff_t j) {
    return meanOfBox(i - 8, j, 17, 1);
  };
  auto any = skepu::MapOverlap(skepu::fn<lineMean>).setOverlap(8);
  auto fixed = skepu::MapOverlap(skepu::fn<lineMeanOf17>).setOverlap(8);
  addFilter("blur-8/rows", any, kSide, inRow);
  addFilter("blur-8/columns", any.setOverlapMode(Overlap::ColWise), kSide, inColumn);
  addFilter("blur-8/rows/fixed", fixed, kSide, inRow);
  addFilter("blur-8/columns/fixed", fixed.setOverlapMode(Overlap::ColWise), kSide, inColumn);
  for (const int radius : {1, 2, 8}) {
    const int side = 2 * radius + 1;
    addFilter("box-" + std::to_string(radius),
              skepu::MapOverlap(skepu::fn<boxMean>).setOverlap(radius), kSide,
              [=](std::ptrdiff_t i, std::ptrdiff_t j) {
                return meanOfBox(i - radius, j - radius, side, side);
              });
  }
  for (const int size : {2, 4}) {
    addFilter("pool-" + std::to_string(size),
              skepu::MapPool(skepu::fn<poolMean>).setPoolSizeAndStride(size), kSide / size,
              [=](std::ptrdiff_t i, std::ptrdiff_t j) {
                return meanOfBox(size * i, size * j, size, size) * size * size / 4;
              });
  }
}

/// Steps back and forth, so that each one needs its neighbours' newest rows.
void addSeveralDevices() {
  if (skepu::devices().size() < 2) return;
  const auto stepsOn = [](const skepu::BackendSpec& spec, const std::shared_ptr<Plates>& x) {
    auto mean = skepu::MapOverlap(skepu::fn<fivePoint>).setBackend(spec);
    const auto next = std::make_shared<skepu::Matrix<float>>(kSide, kSide);
    mean(x->out, x->in);
    return [=] { mean(x->out, mean(*next, x->out)); };
  };
  compare("stencil/2d/all-devices", "one device", {1.10}, [=] {
    const auto all = std::make_shared<Plates>(), one = std::make_shared<Plates>();
    return Contest{stepsOn(skepu::BackendSpec("cuda"), all),
                   stepsOn(skepu::BackendSpec("cuda").setDevices(1), one),
                   [=] { return holdsInPlate(all->out, std::as_const(one->out)); }, 5, skepu::wait};
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  if (!announceGpu("bench_stencils")) return 1;
  skepu::setGlobalBackendSpec(skepu::BackendSpec("cuda").setDevices(1));
  addStencils();
  addTimeLoops();
  addShallowWater();
  addExpressionAndBlock();
  addBlurs();
  addSeveralDevices();
  return runAll(argc, argv);
}
