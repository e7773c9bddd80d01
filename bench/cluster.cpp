// Ranks against hand-written MPI. Start it with a rank for each core: mpirun -n 16 --bind-to none
// bench_cluster.
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <functional>
#include <memory>
#include <skepu/algorithms.hpp>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "cluster_peers.hpp"
#include "compare.hpp"
#include "noise.hpp"

namespace {

using skepu::cluster::mpi_rank;
using skepu::cluster::mpi_size;

constexpr float kRate = 0.2F;

float diffused(skepu::Region2D<float> r) {
  return r(0, 0) + kRate * (r(-1, 0) + r(1, 0) + r(0, -1) + r(0, 1) - 4 * r(0, 0));
}
float noiseInRow(skepu::Index1D at, unsigned seed) { return bench::noise<float>(at.i, seed); }
float noiseInPlate(skepu::Index2D at, std::size_t side) {
  return bench::noise<float>(at.row * side + at.col, 1);
}

void barrier() { MPI_Barrier(MPI_COMM_WORLD); }

double largest(double own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return own;
}

struct Heat {
  explicit Heat(std::size_t side) : now(side, side), next(side, side) {
    skepu::Map<0>(skepu::fn<noiseInPlate>)(now, side);
  }

  void step() {
    stencil(next, now);
    std::swap(now, next);
  }

  skepu::Matrix<float> now, next;
  decltype(skepu::MapOverlap(skepu::fn<diffused>)) stencil = skepu::MapOverlap(skepu::fn<diffused>);
};

/// With `iterates`, ours takes each batch of steps in one call.
bench::Contest heat(std::size_t side, int batch, bool iterates = false) {
  const auto ours = std::make_shared<Heat>(side);
  const auto peer = std::make_shared<bench::mpi::Plate>(side);
  const auto agree = [=] {
    const auto all = ours->now.read().subspan(peer->firstRow() * side);
    double error = 0;
    for (std::size_t i = 0; i < peer->rows() * side; ++i) {
      error = std::fmax(error, std::isnan(all[i]) ? 1 : std::abs(all[i] - peer->values()[i]));
    }
    return largest(error) < 1e-5;
  };
  if (!iterates) return {[=] { ours->step(); }, [=] { peer->step(kRate); }, agree, batch, barrier};
  const auto steps = [=] {
    for (int step = 0; step < batch; ++step) peer->step(kRate);
  };
  return {[=] { ours->stencil.iterate(batch, ours->now); }, steps, agree, 1, barrier};
}

/// A random vector that lies on all ranks, for each side.
struct Spread {
  Spread(std::size_t n, unsigned seed) : ours(n) {
    skepu::Map<0>(skepu::fn<noiseInRow>)(ours, seed);
    const std::size_t first = n * mpi_rank() / mpi_size();
    peers = bench::mpi::Floats(n * (mpi_rank() + 1) / mpi_size() - first);
    for (std::size_t i = 0; i < peers.size(); ++i) {
      peers.data()[i] = bench::noise<float>(first + i, seed);
    }
  }

  skepu::Vector<float> ours;
  bench::mpi::Floats peers;
};

/// A fold whose two results are compared.
bench::Contest folds(std::function<float()> ours, std::function<float()> peer, int batch) {
  const auto results = std::make_shared<std::pair<float, float>>();
  const auto agree = [=] {
    return largest(bench::isNear(results->first, results->second, 1e-4) ? 0 : 1) == 0;
  };
  return {[=, ours = std::move(ours)] { results->first = ours(); },
          [=, peer = std::move(peer)] { results->second = peer(); }, agree, batch, barrier};
}

bench::Contest dot(std::size_t n) {
  const auto x = std::make_shared<Spread>(n, 1);
  const auto y = std::make_shared<Spread>(n, 2);
  const auto product = skepu::MapReduce(std::multiplies<float>(), std::plus<float>());
  return folds([=] { return product(x->ours, y->ours); },
               [=] { return bench::mpi::dot(x->peers, y->peers); }, 3);
}

bench::Contest smallSum() {
  const auto x = std::make_shared<Spread>(1024, 1);
  const auto add = skepu::Reduce(std::plus<float>());
  return folds([=] { return add(x->ours); }, [=] { return bench::mpi::sum(x->peers); }, 2000);
}

double kibibytesOf(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stod(line.substr(field.size()));
  }
  return NAN;
}

/// Lowers the process's peak of memory to what it has now, and returns that.
double restartPeak() {
  std::ofstream("/proc/self/clear_refs") << "5";
  return kibibytesOf("VmRSS:");
}

bench::Measured peakMemory(std::size_t side) {
  const double before = restartPeak();
  Heat job(side);
  for (int step = 0; step < 10; ++step) job.step();
  const auto due =
      static_cast<double>(2 * side * side * sizeof(float)) / static_cast<double>(mpi_size());
  return {largest((kibibytesOf("VmHWM:") - before) * 1024) / due, 1.2};
}

constexpr std::size_t kKeys = std::size_t{1} << 27;

unsigned keyAt(skepu::Index1D at, unsigned mask) {
  return (bench::noise<unsigned>(at.i, 1) << 8 ^ bench::noise<unsigned>(at.i, 2)) & mask;
}

/// With a `mask` of 0, all keys are equal.
bench::Measured peakOfSort(unsigned mask) {
  const double before = restartPeak();
  skepu::Vector<unsigned> keys(kKeys);
  skepu::Sort(std::less<>())(skepu::Map<0>(skepu::fn<keyAt>)(keys, mask));
  const auto due = static_cast<double>(kKeys * sizeof(unsigned)) / static_cast<double>(mpi_size());
  return {largest((kibibytesOf("VmHWM:") - before) * 1024) / due, 4};
}

/// Rank 0 runs `work` on a thread of its own, whose calls are not collective. The other ranks
/// sleep, since they would take its cores if they spun.
void onFirstRank(const std::function<void()>& work) {
  if (mpi_rank() == 0) std::thread(work).join();
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int isDone = 0; MPI_Test(&request, &isDone, MPI_STATUS_IGNORE), isDone == 0;)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

/// The peer is the library itself, with a thread for each rank.
bench::Contest sortOverRanks() {
  struct Sides {
    skepu::Vector<unsigned> ours = skepu::Vector<unsigned>(kKeys), peers = ours;
  };
  const auto x = std::make_shared<Sides>();
  const auto threads = skepu::BackendSpec("openmp").setCPUThreads(mpi_size());
  const auto agree = [=] {
    const auto ours = x->ours.read();
    bool areEqual = true;
    onFirstRank([&] {
      areEqual = std::ranges::is_sorted(ours) && std::ranges::equal(ours, x->peers.read());
    });
    return largest(areEqual ? 0 : 1) == 0;
  };
  const auto prepare = [=] {
    skepu::Map<0>(skepu::fn<keyAt>)(x->ours, ~0U);
    onFirstRank([&] { skepu::Map<0>(skepu::fn<keyAt>).setBackend(threads)(x->peers, ~0U); });
  };
  return {[=] { skepu::Sort(std::less<>()).setBackend("cpu")(x->ours); },
          [=] { onFirstRank([&] { skepu::Sort(std::less<>()).setBackend(threads)(x->peers); }); },
          agree,
          1,
          barrier,
          prepare};
}

/// The most that any rank sends in one step.
void measureTraffic(const char* unit, std::uint64_t skepu::cluster::Traffic::*count) {
  bench::measure("heat/traffic/4096", unit, [count] {
    Heat job(4096);
    job.step();
    const std::uint64_t before = skepu::cluster::traffic().*count;
    job.step();
    return bench::Measured{largest(static_cast<double>(skepu::cluster::traffic().*count - before)),
                           0};
  });
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<char*> arguments(argv, argv + argc);
  if (mpi_size() < 2) {
    std::fputs("bench_cluster: start it with mpirun, on at least 2 ranks.\n", stderr);
    return 2;
  }
  if (mpi_rank() != 0) {
    std::erase_if(arguments,
                  [](std::string_view word) { return word.starts_with("--benchmark_out="); });
    if (std::freopen("/dev/null", "w", stdout) == nullptr) return 2;
  }

  bench::measure("heat/peak_memory/4096", "x a rank's even share", [] { return peakMemory(4096); });
  bench::measure("sort/peak_memory", "x a rank's even share", [] { return peakOfSort(~0U); });
  bench::measure("sort/peak_memory/equal_keys", "x a rank's even share",
                 [] { return peakOfSort(0); });
  measureTraffic("messages a step", &skepu::cluster::Traffic::messages);
  measureTraffic("bytes a step", &skepu::cluster::Traffic::bytes);
  measureTraffic("status exchanges a step", &skepu::cluster::Traffic::rollCalls);
  bench::compare("heat/8192", "MPI, overlapped", {1.1}, [] { return heat(8192, 10); });
  bench::compare("heat/4096", "MPI, overlapped", {1.1}, [] { return heat(4096, 30); });
  bench::compare("heat/2048", "MPI, overlapped", {1.1}, [] { return heat(2048, 100); });
  bench::compare("heat/512", "MPI, overlapped", {}, [] { return heat(512, 500); });
  bench::compare("heat/iterate/8192", "MPI, overlapped", {}, [] { return heat(8192, 96, true); });
  bench::compare("heat/iterate/2048", "MPI, overlapped", {1.0},
                 [] { return heat(2048, 96, true); });
  bench::compare("heat/iterate/512", "MPI, overlapped", {}, [] { return heat(512, 96, true); });
  bench::compare("dot/2^27", "simd, MPI_Allreduce", {1.05}, [] { return dot(1 << 27); });
  bench::compare("sum/1024", "simd, MPI_Allreduce", {2}, smallSum);
  bench::compare("sort/2^27", "our Sort on threads", {2}, sortOverRanks);
  bench::compare("roll_call", "MPI_Barrier", {}, [] {
    const std::uint64_t before = skepu::cluster::traffic().rollCalls;
    const auto hasMet = [=] { return skepu::cluster::traffic().rollCalls == before + 2000; };
    return bench::Contest{skepu::cluster::barrier, barrier, hasMet, 2000, barrier};
  });
  return bench::runAll(static_cast<int>(arguments.size()), arguments.data());
}
