// `Auto` with no tuning, in cases that the built-in models cannot foresee. What it does at first
// depends on the state of the process, so most cases run in new ones.
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "compare.hpp"
#include "skepu/device/stopwatch.hpp"
#include "skepu/skepu.hpp"

namespace bench {

using skepu::detail::HostTimer;
using Type = skepu::Backend::Type;

/// The last price of a stock that starts at 1, after a year in `steps` steps. Its mean is e^0.05.
SKEPU_FUNCTION double path(skepu::Random<>& random, int steps) {
  const double drift = (0.05 - 0.2 * 0.2 / 2) / steps;
  const double spread = 0.2 / std::sqrt(static_cast<double>(steps));
  double price = 1;
  for (int step = 0; step < steps; ++step) {
    const double radius = std::sqrt(-2 * std::log(1 - random.getNormalized()));
    price *=
        std::exp(drift + spread * radius * std::cos(6.283185307179586 * random.getNormalized()));
  }
  return price;
}

SKEPU_FUNCTION double scaled(double x, double y) { return 2 * x + y; }

namespace {

bool isMeanPrice(double sum, std::size_t paths) {
  const auto count = static_cast<double>(paths);
  return isNear(sum / count, std::exp(0.05), 1 / std::sqrt(count));  // Five standard errors.
}

auto simulation(Type type, std::size_t paths) {
  auto sum = skepu::MapReduce<0>(skepu::fn<path>, std::plus<double>());
  return sum.setDefaultSize(paths).setBackend(type);
}

// What a new process does. Each gives the seconds of a call, or NaN if its result is wrong.

double sumOfPaths(Type type, std::size_t paths, int steps) {
  const HostTimer timer;
  const double sum = simulation(type, paths)(steps);
  return isMeanPrice(sum, paths) ? timer.seconds() : NAN;
}

double mapOfPaths(Type type, std::size_t paths, int steps) {
  skepu::Vector<double> prices(paths);
  const HostTimer timer;
  skepu::Map<0>(skepu::fn<path>).setBackend(type)(prices, steps).read();
  const double seconds = timer.seconds();
  double sum = 0;
  for (const double price : prices.read()) sum += price;
  return isMeanPrice(sum, paths) ? seconds : NAN;
}

template <class Function>
double loopOfASecond(Type type, Function function) {
  constexpr std::size_t kSize = 100'000;
  skepu::Vector<double> x(kSize), y(kSize), out(kSize);
  std::ranges::fill(x.write(), 3);
  std::ranges::fill(y.write(), 1);
  const auto map = skepu::Map(function).setBackend(type);
  const HostTimer timer;
  double calls = 0;
  for (; timer.seconds() < 1; ++calls) map(out, x, y);
  const bool isRight = out(0) == 7 && out(kSize - 1) == 7;
  return isRight ? timer.seconds() / calls : NAN;
}

double runCase(const std::string& name, Type type, std::size_t paths, int steps) {
  if (name == "sum") return sumOfPaths(type, paths, steps);
  if (name == "map") return mapOfPaths(type, paths, steps);
  if (name == "loop") return loopOfASecond(type, skepu::fn<scaled>);
  return loopOfASecond(type, [](double x, double y) { return scaled(x, y); });
}

/// The median of `runs` new processes.
double secondsAlone(const std::string& name, const char* backend, int runs, std::size_t paths = 0,
                    int steps = 0) {
  const std::string command = "SKEPU_BACKEND=" + std::string(backend) + " exec /proc/" +
                              std::to_string(getpid()) + "/exe --case " + name + ' ' +
                              std::to_string(paths) + ' ' + std::to_string(steps);
  std::vector<double> times;
  for (int run = 0; run < runs; ++run) {
    const std::unique_ptr<FILE, int (*)(FILE*)> child(popen(command.c_str(), "r"), pclose);
    double& seconds = times.emplace_back(NAN);
    if (!child || std::fscanf(child.get(), "%lf", &seconds) != 1 || std::isnan(seconds))
      throw std::runtime_error("no right result from: " + command);
  }
  return skepu::detail::medianOf(times);
}

/// Processes that each keep a core busy while this lives.
class BusyCores {
 public:
  explicit BusyCores(std::size_t count) {
    while (processes_.size() < count) {
      const pid_t process = fork();
      if (process < 0) throw std::runtime_error("cannot start a process");
      if (process == 0) spin();
      processes_.push_back(process);
    }
  }
  BusyCores(const BusyCores&) = delete;
  BusyCores& operator=(const BusyCores&) = delete;
  ~BusyCores() {
    for (const pid_t process : processes_) kill(process, SIGKILL);
    for (const pid_t process : processes_) waitpid(process, nullptr, 0);
  }

 private:
  [[noreturn]] static void spin() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) asm volatile("");
  }

  std::vector<pid_t> processes_;
};

Measured ratioOf(double ours, double peer, double limit) {
  std::fprintf(stderr, "  %.4f ms / %.4f ms\n", 1000 * ours, 1000 * peer);
  return {ours / peer, limit};
}

void addBusyCores() {
  const std::size_t cores = skepu::BackendSpec().CPUThreads();
  for (const std::size_t busy : {std::size_t{1}, cores / 2, cores}) {
    for (const std::string name : {"loop", "host-loop"}) {
      measure("auto/busy/" + name + '/' + std::to_string(busy), "times one core", [=] {
        const BusyCores others(busy);
        return ratioOf(secondsAlone(name, "auto", 1), secondsAlone(name, "cpu", 1), 2);
      });
    }
  }
}

/// A step takes a core about 40 ns, so these take it from 0.2 s to 20 s.
void addSingleCalls() {
  using Size = std::pair<std::size_t, int>;
  for (const Size& size : {Size{4096, 1200}, {1 << 22, 1}, {1 << 18, 252}, {1 << 21, 252}}) {
    for (const std::string name : {"sum", "map"}) {
      const std::string shape = std::to_string(size.first) + 'x' + std::to_string(size.second);
      measure("auto/once/" + name + '/' + shape, "times the better of OpenMP and CUDA", [=] {
        const auto on = [&](const char* backend, int runs) {
          return secondsAlone(name, backend, runs, size.first, size.second);
        };
        const int runsOnThreads = size.first * static_cast<std::size_t>(size.second) < 1e8 ? 3 : 1;
        return ratioOf(on("auto", 3), std::min(on("openmp", runsOnThreads), on("cuda", 3)), 1.5);
      });
    }
  }
}

void addMonteCarlo() {
  compare("auto/monte-carlo", "CUDA", {1.5}, [] {
    constexpr std::size_t kPaths = 4096;
    const auto sums = std::make_shared<std::pair<double, double>>();
    return Contest{
        [sums, simulate = simulation(Type::Auto, kPaths)] { sums->first = simulate(252); },
        [sums, simulate = simulation(Type::CUDA, kPaths)] { sums->second = simulate(252); },
        [sums] { return isMeanPrice(sums->first, kPaths) && isMeanPrice(sums->second, kPaths); },
        20};
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  if (argc == 5 && argv[1] == std::string("--case")) {
    std::printf("%.9g\n", bench::runCase(argv[2], skepu::detail::globalSpec().getType(),
                                         std::stoul(argv[3]), std::stoi(argv[4])));
    return 0;
  }
  bench::addBusyCores();
  bench::addSingleCalls();
  bench::addMonteCarlo();
  return bench::runAll(argc, argv);
}
