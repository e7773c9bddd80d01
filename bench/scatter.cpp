// Scatter on all cores, beside an OpenMP loop in which each thread has a grid of its own.
#include <omp.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <skepu/skeletons/scatter.hpp>
#include <string>
#include <vector>

#include "compare.hpp"
#include "deposition.hpp"

namespace bench {
namespace {

constexpr std::size_t kCells = std::size_t{kGridSide} * kGridSide;

struct PrivateGrid {
  double* cells;

  void put(int i, int j, double charge) const { cells[i * kGridSide + j] += charge; }
};

/// `grids` is allocated once, with one for each thread.
void depositOnPrivateGrids(double* density, double* grids, const Particle* particles) {
#pragma omp parallel
  {
    const PrivateGrid own{grids + static_cast<std::size_t>(omp_get_thread_num()) * kCells};
    const auto threads = static_cast<std::size_t>(omp_get_num_threads());
    std::fill_n(own.cells, kCells, 0);
#pragma omp for
    for (std::size_t i = 0; i < kParticles; ++i) deposit(own, particles[i]);
#pragma omp for
    for (std::size_t row = 0; row < kCells; row += kGridSide) {
      for (std::size_t thread = 0; thread < threads; ++thread) {
        for (std::size_t i = row; i < row + kGridSide; ++i)
          density[i] += grids[thread * kCells + i];
      }
    }
  }
}

void addDeposition(const std::string& name, bool isReproducible, double target) {
  compare("cpu/scatter/" + name, "private grids", {target}, [=] {
    struct Data {
      skepu::Vector<Particle> particles = skepu::Vector<Particle>(kParticles);
      skepu::Matrix<double> ours = skepu::Matrix<double>(kGridSide, kGridSide);
      std::vector<double> peers = std::vector<double>(kCells), grids;
    };
    const auto x = std::make_shared<Data>();
    x->grids.resize(kCells * static_cast<std::size_t>(omp_get_max_threads()));
    std::ranges::generate(x->particles.write(),
                          [i = std::size_t{0}]() mutable { return particleAt(i++); });
    auto scatter = skepu::Scatter(skepu::fn<deposit<skepu::Target<double>>>, std::plus<double>());
    scatter.setReproducible(isReproducible);
    return Contest{
        [=] { scatter(x->ours, x->particles); },
        [=] {
          depositOnPrivateGrids(x->peers.data(), x->grids.data(), x->particles.read().data());
        },
        [=] {
          return std::ranges::equal(x->ours.read(), x->peers,
                                    [](double a, double b) { return isNear(a, b, 1e-12); });
        }};
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  skepu::setGlobalBackendSpec(skepu::Backend::Type::OpenMP);
  bench::addDeposition("deposition", true, 2.5);
  bench::addDeposition("deposition/not_reproducible", false, 1.1);
  return bench::runAll(argc, argv);
}
