#include "compare.hpp"

#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdio>
#include <utility>
#include <vector>

#include "skepu/device/stopwatch.hpp"

namespace bench {
namespace {

using skepu::detail::medianOf;

constexpr int kRounds = 31;

bool anyWrong = false;

/// The time of one call in a batch, in milliseconds.
double timeBatch(const Contest& contest, const std::function<void()>& call) {
  const auto batch = [&] {
    for (int i = 0; i < contest.batch; ++i) call();
    contest.finish();
  };
  return skepu::detail::millisecondsOf(skepu::detail::HostTimer(), batch) / contest.batch;
}

void runContest(benchmark::State& state, const Contest& contest, Target target) {
  for (int warmUp = 0; warmUp < 2; ++warmUp) {
    contest.prepare();
    timeBatch(contest, contest.ours);
    timeBatch(contest, contest.peer);
    if (warmUp == 0 && !contest.check()) {
      anyWrong = true;
      return state.SkipWithError("wrong result");
    }
  }
  std::vector<double> ours;
  std::vector<double> peer;
  while (state.KeepRunning()) {
    contest.prepare();
    contest.finish();
    ours.push_back(timeBatch(contest, contest.ours));
    peer.push_back(timeBatch(contest, contest.peer));
    state.SetIterationTime(ours.back() / 1000);
  }
  state.counters["ours_ms"] = medianOf(ours);
  state.counters["peer_ms"] = medianOf(peer);
  state.counters["ratio"] = medianOf(ours) / medianOf(peer);
  state.counters["target"] = target.ratio + target.slackUs / 1000 / medianOf(peer);
}

/// A line for each benchmark. `--benchmark_out` still gives Google Benchmark's own JSON.
class Table : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&GetOutputStream(), context);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      std::printf("%-34s", run.run_name.function_name.c_str());
      const auto counter = [&](const char* name) { return run.counters.at(name).value; };
      const char* label = run.report_label.c_str();
      if (run.counters.contains("ratio")) {
        std::printf(" %10.6f ms / %10.6f ms %-26s = %6.3f", counter("ours_ms"), counter("peer_ms"),
                    label, counter("ratio"));
        printVerdict(counter("ratio"), counter("target"));
      } else if (run.counters.contains("value")) {
        std::printf(" %10.3f %s", counter("value"), label);
        printVerdict(counter("value"), counter("limit"));
      } else {
        std::printf(" WRONG RESULT\n");
      }
      std::fflush(stdout);
    }
  }

 private:
  static void printVerdict(double value, double limit) {
    if (limit != 0) std::printf("  (at most %.2f%s)", limit, value > limit ? ": MISSED" : "");
    std::printf("\n");
  }
};

}  // namespace

void compare(const std::string& name, const std::string& peer, Target target,
             std::function<Contest()> setUp) {
  const auto run = [peer, target, setUp = std::move(setUp)](benchmark::State& state) {
    state.SetLabel(peer);
    runContest(state, setUp(), target);
  };
  benchmark::RegisterBenchmark(name.c_str(), run)
      ->UseManualTime()
      ->Iterations(kRounds)
      ->Unit(benchmark::kMillisecond);
}

void measure(const std::string& name, const std::string& unit, std::function<Measured()> run) {
  const auto once = [unit, run = std::move(run)](benchmark::State& state) {
    Measured measured{};
    while (state.KeepRunning()) measured = run();
    state.SetLabel(unit);
    state.counters["value"] = measured.value;
    state.counters["limit"] = measured.limit;
  };
  benchmark::RegisterBenchmark(name.c_str(), once)->Iterations(1);
}

int runAll(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  Table table;
  const std::size_t selected = benchmark::RunSpecifiedBenchmarks(&table);
  benchmark::Shutdown();
  return anyWrong || selected == 0 ? 1 : 0;
}

bool isNear(double value, double expected, double tolerance) {
  return std::abs(value - expected) <= tolerance * std::abs(expected);
}

}  // namespace bench
