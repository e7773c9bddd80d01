// Tuning real skeletons. What the tuner picks depends on the clock, so these tests ask only for
// what must hold whatever it picks.
#include <fcntl.h>

#include <atomic>
#include <cstdlib>
#include <functional>

#include "skepu/algorithms.hpp"
#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/values.hpp"
#include "tune/plan_file.hpp"
#include "tune/scratch.hpp"

namespace support {

using skepu::Matrix;
using skepu::Vector;
using skepu::detail::Form;
using skepu::detail::PlanState;

namespace tuned {

SKEPU_FUNCTION int next(int x) { return x + 1; }

/// In place and repeated, this would leave the table.
SKEPU_FUNCTION int follow(int i, const skepu::Vec<int>& table) { return table(i); }

/// Repeated on the same data, this would leave the list.
SKEPU_FUNCTION int append(skepu::Index1D index, skepu::Vec<int> list) {
  if (index.i == 0) list(++list(0)) = 7;
  return 0;
}

SKEPU_FUNCTION skepu::multiple<int, float> mixed(skepu::Index2D index, int x,
                                                 const skepu::MatRow<int>& row,
                                                 const skepu::Vec<int>& table, int divisor) {
  return skepu::ret((row(index.col) + table(x)) / divisor, 0.5F);
}

SKEPU_FUNCTION int position(skepu::Index1D index) { return static_cast<int>(index.i % 2); }

}  // namespace tuned

namespace {

constexpr std::size_t kSize = 5003;

template <class Skeleton>
std::vector<skepu::detail::Model> modelsOf(const Skeleton& skeleton) {
  return PlanState::of(skeleton.getExecPlan()).models;
}

template <class Skeleton>
std::size_t mostDevicesOf(const Skeleton& skeleton) {
  std::size_t most = 0;
  const auto models = modelsOf(skeleton);
  for (const auto& timed : models.at(0).options)
    most = std::max<std::size_t>(most, timed.option.devices);
  return most;
}

class DeviceTuningTest : public DeviceTest {};

TEST_F(DeviceTuningTest, ChangesNoDataMovesNoneAndDrawsNoRandomNumber) {
  auto increment = skepu::Map(skepu::fn<tuned::next>);
  Vector<int> zeros(kSize), onDevice(countingFrom(0, kSize));
  increment.setBackend(kCuda)(onDevice, onDevice);
  const std::size_t held = bytesOnDevices();
  std::srand(5);
  const int first = std::rand();
  std::srand(5);

  increment.resetBackend().tuneOn(zeros, zeros).tuneOn(onDevice, onDevice).tune(kSize);
  EXPECT_EQ(std::rand(), first);
  EXPECT_EQ(bytesOnDevices(), held);
  EXPECT_EQ(increment.lastBackend().getType(), kCuda);
  EXPECT_EQ(mostDevicesOf(increment), skepu::devices().size());
  takeMoved();
  EXPECT_TRUE(holds(onDevice, countingFrom(1, kSize)));
  EXPECT_EQ(takeMoved(), Moved{.down = kSize * sizeof(int)});
  EXPECT_TRUE(holds(increment(zeros, zeros), std::vector<int>(kSize, 1)));
  EXPECT_TRUE(mentions(increment.explain(), {"tuned models"}));
}

TEST_F(DeviceTuningTest, EveryRunSeesTheValuesOfTheRealCall) {
  Vector<int> indices(kSize, 1), table{0, 1'000'000'000};
  skepu::Map<1>(skepu::fn<tuned::follow>).tuneOn(indices, indices, table);
  EXPECT_TRUE(holds(indices, std::vector<int>(kSize, 1)));

  Vector<int> list{0, 0};
  auto append = skepu::Map<0>(skepu::fn<tuned::append>);
  append.tuneOn(indices, list);
  EXPECT_TRUE(holds(list, {0, 0}));
  EXPECT_EQ(mostDevicesOf(append), 1u);
  append.setBackend(kCuda)(indices, list);
  EXPECT_TRUE(holds(list, {1, 7}));
  EXPECT_TRUE(mentions(append.explain(),
                       {"setBackend", "Argument 2", "counts as written", "const skepu::Vec<T>&"}));
}

TEST_F(DeviceTuningTest, EveryFormGetsAModelAndKeepsItsResults) {
  Matrix<int> ones(37, 301, 1);
  Vector<int> rows(37), columns(301);
  auto sum = skepu::Reduce(std::plus<int>());
  sum.tune(kSize)
      .tuneOn(rows, ones)
      .setReduceMode(skepu::ReduceMode::ColWise)
      .tuneOn(columns, ones);
  EXPECT_EQ(modelsOf(sum).size(), 3u);
  EXPECT_TRUE(holds(rows, std::vector<int>(37, 0)));
  EXPECT_TRUE(holds(sum(columns, ones), std::vector<int>(301, 37)));
  EXPECT_EQ(sum(ones), 37 * 301);

  auto total = skepu::Reduce(std::plus<int>(), std::plus<int>());
  skepu::backend::tuner::tune(total, kSize);
  EXPECT_EQ(modelsOf(total).at(0).form, Form::Rows);
  EXPECT_EQ(total(ones), 37 * 301);
  EXPECT_TRUE(mentions(total.explain(), {"size 11137", "tuned"}));

  auto odd = skepu::MapReduce<0>(skepu::fn<tuned::position>, std::plus<int>());
  EXPECT_EQ(odd.setDefaultSize(11).tune(kSize)(), 5);
}

TEST_F(DeviceTuningTest, FunctionWithUniformsOrProxiesIsTunedOnItsFirstRealCall) {
  const Matrix<int> zeros(3, 4), rows(3, 4, 1);
  const Vector<int> table{5};
  Matrix<int> out(3, 4);
  Matrix<float> halves(3, 4);
  for (const bool isHybrid : {false, true}) {
    auto mixed = skepu::Map<1>(skepu::fn<tuned::mixed>);
    const std::uint64_t launches = skepu::transferStats().launches;
    isHybrid ? mixed.hybridTune(2) : mixed.tune();
    EXPECT_EQ(skepu::transferStats().launches, launches);
    EXPECT_EQ(mixed.getExecPlan().find(12).getType(), kAuto);
    mixed(out, halves, zeros, rows, table, 2);
    EXPECT_TRUE(holds(out, std::vector(12, 3)));
    EXPECT_EQ(modelsOf(mixed).size(), isHybrid ? 0u : 1u);
    EXPECT_EQ(mixed.lastBackend().getType() == kHybrid, isHybrid);
  }
}

TEST_F(DeviceTuningTest, MakesUpElementsForAnyStride) {
  auto backwards = skepu::Map(skepu::fn<tuned::next>).setStride(2, -3).tune(kSize);
  Vector<int> out(6), in(countingFrom(0, 9));
  EXPECT_TRUE(holds(backwards(out, in), {7, 0, 4, 0, 1, 0}));
}

TEST_F(DeviceTuningTest, HybridTuneInstallsSharesThatKeepTheResult) {
  auto increment = skepu::Map(skepu::fn<tuned::next>).setBackend(kHybrid);
  skepu::backend::tuner::hybridTune(increment, 2, 1, 64, kSize);
  for (const std::size_t n : kSizes) {
    Vector<int> v(countingFrom(0, n));
    EXPECT_TRUE(holds(increment(v, v), countingFrom(1, n)));
    EXPECT_EQ(increment.lastBackend().getType(), kHybrid);
    EXPECT_LE(increment.lastBackend().devices(), 1u);
    EXPECT_LE(increment.lastBackend().CPUThreads(), 2u);
    EXPECT_TRUE(mentions(increment.explain(), {"Its plan"}));
  }
  EXPECT_ERROR(skepu::ShapeError, increment.hybridTune(0), "0 threads", "at least 1");
}

class CappedTuningTest : public CappedTest {};

TEST_F(CappedTuningTest, StaysWithinTheFreeMemory) {
  auto increment = skepu::Map(skepu::fn<tuned::next>);
  Vector<int> resident(countingFrom(0, percent(50)));
  increment.setBackend(kCuda)(resident, resident);
  const std::size_t held = bytesOnDevices();
  increment.resetBackend().tune(percent(400));
  EXPECT_EQ(mostDevicesOf(increment), 1u);
  EXPECT_EQ(bytesOnDevices(), held);
  EXPECT_TRUE(holds(resident, countingFrom(1, percent(50))));
}

/// Models by which the host is slow, and the devices are as quick as `speeds` say.
skepu::ExecPlan planForDevices(std::vector<float> speeds) {
  using skepu::detail::Option;
  const skepu::detail::Curve slow{{{1, 1}, {1e9, 1e9}}, 1}, quick{{{1, 1}, {1e9, 1e3}}, 1e-6};
  skepu::ExecPlan plan;
  PlanState::of(plan).adopt({Form::Map,
                             {{Option::oneCore(), slow}, {Option::onDevices(speeds.size()), quick}},
                             {quick, quick, quick}});
  PlanState::of(plan).speeds = std::move(speeds);
  return plan;
}

TEST_F(CappedTuningTest, HeavyFunctionStreamsWhereALightOneTakesTheHost) {
  auto increment = skepu::Map(skepu::fn<tuned::next>);
  Vector<int> v(countingFrom(0, percent(400)));
  for (int call = 0; call < 20; ++call) increment(v, v);
  EXPECT_EQ(takeMoved(), Moved{});
  increment.setExecPlan(planForDevices({1}))(v, v);
  EXPECT_TRUE(mentions(increment.explain(), {"ran on CUDA", "out of core"}));
  EXPECT_TRUE(holds(v, countingFrom(21, percent(400))));
}

TEST_F(CappedTuningTest, ExplainSaysThatACallDidNotRun) {
  auto follow = skepu::Map<1>(skepu::fn<tuned::follow>);
  Vector<int> v(3), table(percent(200));
  follow.setBackend(kCpu)(v, v, table);
  EXPECT_ERROR(skepu::OutOfDeviceMemory, follow.setBackend(kCuda)(v, v, table), "argument 3");
  EXPECT_TRUE(mentions(follow.explain(), {"did not run"}));
}

class SeveralTuningTest : public SeveralTest {};

TEST_F(SeveralTuningTest, MeasuredSpeedsSetTheShares) {
  std::vector<float> speeds(count(), 0.25F);
  speeds[0] = 1;
  auto increment = skepu::Map(skepu::fn<tuned::next>).setExecPlan(planForDevices(speeds));
  Vector<int> v(countingFrom(0, 4096 * (count() + 3)));
  increment(v, v);
  EXPECT_EQ(bytesOnDevice(0), 4 * 4096 * sizeof(int));
  EXPECT_EQ(bytesOnDevice(1), 4096 * sizeof(int));
  EXPECT_TRUE(holds(v, countingFrom(1, v.size())));
}

std::atomic<std::size_t> stepsRun;

int counted(int x) {
  stepsRun.fetch_add(1, std::memory_order_relaxed);
  return x < 0 ? throw std::domain_error("negative") : x;
}

TEST(TuningTest, BadCallLeavesThePlanAndTheDataAsTheyWere) {
  auto copy = skepu::Map(counted).setLabel("copy").tune(10);
  const auto models = modelsOf(copy);
  Vector<int> out{1, 2, 3}, negative{4, 5, -6}, none;
  EXPECT_ERROR(std::domain_error, copy.tuneOn(out, negative), "negative");
  const auto runsOut = [](int) -> int { throw skepu::OutOfDeviceMemory("in a nested call", 0); };
  EXPECT_ERROR(skepu::OutOfDeviceMemory, skepu::Map(skepu::hostOnly(runsOut)).tuneOn(out, out),
               "nested");
  EXPECT_ERROR(skepu::ShapeError, copy.tuneOn(out, none), "argument 2");
  EXPECT_ERROR(skepu::ShapeError, copy.tune(0), "\"copy\"", "size 0");
  EXPECT_ERROR(skepu::ShapeError, skepu::Reduce(std::plus<int>()).tuneOn(out, Matrix<int>(3, 0)),
               "size 0");
  EXPECT_TRUE(holds(out, {1, 2, 3}));
  EXPECT_TRUE(modelsOf(copy) == models);
  EXPECT_TRUE(holds(copy(negative, out), {1, 2, 3}));
}

TEST(TuningTest, OperatorSeesOnlyValuesOfTheData) {
  const ScratchFile file;
  IN_FRESH_PROCESS("SKEPU_PLANS=" + file.path());
  const auto seven = skepu::hostOnly(
      [](int a, int b) { return a == 7 && b == 7 ? 7 : throw std::domain_error("not 7"); });
  const Matrix<int> sevens(5, 9, 7);
  for (int run = 0; run < 2; ++run) {  // The second finds the stored plans.
    EXPECT_EQ(skepu::Reduce(seven, seven).tuneOn(sevens)(sevens), 7);
    EXPECT_EQ(skepu::Reduce(seven).setStartValue(7).tuneOn(sevens)(sevens), 7);
  }
}

TEST(TuningTest, StoredPlanIsForOneMagnitudeOfAWholeNumber) {
  const ScratchFile file;
  IN_FRESH_PROCESS("SKEPU_PLANS=" + file.path());
  auto repeat = skepu::Map<1>(skepu::hostOnly([](int x, int) { return counted(x); }));
  Vector<int> v(10);
  for (const auto& [times, measures] : {std::pair{1, true}, {2000, true}, {1900, false}}) {
    stepsRun = 0;
    repeat.tuneOn(v, v, times);
    EXPECT_EQ(stepsRun != 0, measures) << times;
  }
}

TEST(TuningTest, DeferredTuningSeesOnlyRealArgumentsAndChangesNoResult) {
  const auto real = [](int uniform) {
    return uniform == 7 ? 0 : throw std::domain_error("made up");
  };
  const Vector<int> in(countingFrom(0, 100));
  Vector<int> out(100), counts(2), kept, none;

  auto sum =
      skepu::MapReduce<1>([&](int x, int seven) { return x + real(seven); }, std::plus<int>());
  EXPECT_EQ(sum.tune()(none, 7), 0);
  EXPECT_TRUE(modelsOf(sum).empty());
  EXPECT_EQ(sum.async(in, 7).get(), 4950);
  EXPECT_EQ(modelsOf(sum).size(), 1u);

  skepu::MapOverlap([&](skepu::Region1D<int> r, int seven) { return r(-1) + real(seven); })
      .setEdgeMode(skepu::Edge::Cyclic)
      .tune()(out, in, 7);
  EXPECT_EQ(out(0), 99);
  skepu::Histogram<1>([&](int x, int seven) { return x % 2 + real(seven); }).tune()(counts, in, 7);
  EXPECT_TRUE(holds(counts, {50, 50}));
  skepu::Filter([&](int x, int seven) { return x + real(seven) < 3; }).tune()(kept, in, 7);
  EXPECT_TRUE(holds(kept, {0, 1, 2}));

  const auto draws = [&](bool tunes) {
    skepu::PRNG stream(1);
    auto draw = skepu::MapReduce<0>(
        [&](skepu::Random<1>& random, int seven) {
          return static_cast<int>(random.get() % 1000) + real(seven);
        },
        std::plus<int>());
    draw.setDefaultSize(100).setPRNG(stream);
    if (tunes) draw.tune();
    return std::vector{draw(7), draw(7)};
  };
  EXPECT_EQ(draws(true), draws(false));
}

TEST(TuningTest, EditedPlanIsFollowedToTheLetter) {
  auto copy = skepu::Map(counted).tune(10);
  skepu::ExecPlan plan = copy.getExecPlan();
  plan.find(3).setType(skepu::Backend::Type::OpenCL);
  Vector<int> v(3);
  EXPECT_ERROR(skepu::BackendError, copy.setExecPlan(plan)(v, v), "OpenCL");
}

TEST(TuningTest, HybridTuneWithoutDevicesDoesNothing) {
  IN_FRESH_PROCESS("CUDA_VISIBLE_DEVICES=", "SKEPU_EMULATED_DEVICES=0");
  EXPECT_TRUE(skepu::Map(counted).hybridTune().getExecPlan().empty());
  EXPECT_EQ(stepsRun, 0u);
}

TEST(TuningTest, StoredPlanSparesTheMeasuringWhereItFits) {
  const ScratchFile file;
  IN_FRESH_PROCESS("SKEPU_PLANS=" + file.path());
  const std::string path = std::getenv("SKEPU_PLANS");
  const auto measures = [](const char* label, std::size_t size) {
    stepsRun = 0;
    EXPECT_EQ(modelsOf(skepu::Map(counted).setLabel(label).tune(size)).size(), 1u);
    return stepsRun != 0;
  };
  EXPECT_TRUE(measures("a", 100));
  EXPECT_FALSE(measures("a", 100));
  EXPECT_FALSE(measures("a", 50));
  EXPECT_TRUE(measures("b", 100));
  EXPECT_TRUE(measures("a", 200));
  std::vector<skepu::detail::StoredPlan> plans =
      skepu::detail::parsePlans(ScratchFile::textOf(path));
  ASSERT_EQ(plans.size(), 2u);
  EXPECT_EQ(plans[1].name, "tune_tests: Map \"b\"");

  plans[1].machine.processor = "another";
  std::ofstream(path) << skepu::detail::formatPlans(plans);
  const LogCapture log;
  EXPECT_TRUE(measures("b", 100));
  EXPECT_TRUE(log.hasOnly(skepu::LogLevel::Warning, {path, "another machine"}));

  std::ofstream(path) << "{";
  EXPECT_ERROR(skepu::IoError, measures("a", 100), path, "not valid JSON");
  EXPECT_EQ(stepsRun, 0u);
  EXPECT_EQ(ScratchFile::textOf(path), "{");
}

TEST(TuningTest, PlanThatCannotBeStoredIsUsedWithAWarning) {
  const ScratchFile file;
  IN_FRESH_PROCESS("SKEPU_PLANS=" + file.path() + "/plans.json");
  const LogCapture log;
  EXPECT_FALSE(skepu::Map(counted).tune(10).getExecPlan().empty());
  EXPECT_TRUE(log.hasOnly(skepu::LogLevel::Warning, {"SKEPU_PLANS", "plans.json", "No such file"}));
}

TEST(TuningTest, ShowsProgressOnATerminalOnly) {
  IN_FRESH_PROCESS();  // Which must print nothing to its own stderr.
  auto copy = skepu::Map(counted).setLabel("a\nb").tune(1);
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  dup2(open(ptsname(terminal), O_RDWR | O_NOCTTY), STDERR_FILENO);
  copy.tune(1);
  std::fputs("end", stderr);
  std::string shown;
  for (char c = 0; !shown.ends_with("end") && read(terminal, &c, 1) == 1;) shown += c;
  EXPECT_TRUE(mentions(shown, {"tuning Map \"a\\x0ab\": CPU, size 1", " \rend"}));
}

TEST(ExplainTest, NamesTheFixForAFunctionThatCannotReachAGpu) {
  auto copy = skepu::Map(counted).setLabel("copy");
  EXPECT_EQ(copy.explain(), "skepu::Map \"copy\" has not run yet.\n");
  Vector<int> v(countingFrom(0, 10));
  copy(v, v);
  EXPECT_TRUE(mentions(copy.explain(),
                       {"size 10, ran on CPU", "built-in", "too small", "skepu::fn<name>"}));
}

class DeviceExplainTest : public DeviceTest {};

TEST_F(DeviceExplainTest, ShowsTheEstimatesAndWhenTheDataWillMove) {
  REQUIRE(needBackend(kOpenMP));
  auto increment = skepu::Map(skepu::fn<tuned::next>)
                       .setBackend(skepu::BackendSpec().setCPUThreads(16).setDevices(1));
  Vector<int> v(countingFrom(0, 1 << 22));
  increment(v, v);
  increment(v, v);
  // An upload of 16 MiB takes 400 us for its first 8 MiB, and then goes at 45 GB/s.
  EXPECT_TRUE(mentions(increment.explain(),
                       {"ran on OpenMP, 16 threads", "stayed with its data",
                        "moves when it has lost 586 us", "586 us   CUDA, 1 device\n"}));
  for (int call = 0; call < 9 && increment.lastBackend().getType() != kCuda; ++call)
    increment(v, v);
  EXPECT_TRUE(mentions(increment.explain(), {"ran on CUDA", "so the data moved"}));
}

}  // namespace
}  // namespace support
