// Storing plans, and refusing files that are not what they should be.
#include "tune/plan_file.hpp"

#include <sys/wait.h>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "tune/fake_machine.hpp"
#include "tune/scratch.hpp"

namespace support {
namespace {

using namespace skepu::detail;
using skepu::BackendSpec;
using skepu::ExecPlan;
using skepu::IoError;

std::string formatOne() { return ScratchFile::textOf(SKEPU_TEST_FORMAT_1); }

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  const std::size_t at = text.find(old);
  EXPECT_NE(at, std::string::npos) << old;
  return at == std::string::npos ? text : text.replace(at, old.size(), with);
}

ExecPlan tunedPlan() {
  ExecPlan plan;
  PlanState::of(plan).adopt(FakeMachine().tune());
  return plan;
}

// Every later release must pass this with the file as it is.
TEST(PlanFileTest, FormatOneOpensWhole) {
  std::vector<StoredPlan> plans = parsePlans(formatOne());
  ASSERT_EQ(plans.size(), 2u);
  EXPECT_EQ(plans[0].machine, (Machine{"Some Processor", 16, {"Some GPU", "Other GPU"}}));
  EXPECT_EQ(plans[0].key, "");
  EXPECT_FALSE(plans[0].plan.isCalibrated);
  const BackendSpec hybrid = BackendSpec(kHybrid)
                                 .setCPUThreads(12)
                                 .setDevices(2)
                                 .setDeviceList({1, 0})
                                 .setSchedulingMode(skepu::Backend::Scheduling::Guided)
                                 .setCPUChunkSize(64)
                                 .setCPUPartitionRatio(0.125F)
                                 .setGPUThreads(128)
                                 .setGPUBlocks(1024);
  EXPECT_TRUE((plans[0].plan.ranges ==
               std::list<PlanState::Range>{{0, 999, kCpu}, {1000, SIZE_MAX, hybrid}}));

  EXPECT_EQ(plans[1].key, "00112233aabbccdd");
  EXPECT_EQ(plans[1].name, "solver: Reduce \"norm\"");
  EXPECT_EQ(plans[1].size, 1u << 20);
  EXPECT_EQ(plans[1].plan.speeds, (std::vector{1.F, 0.5F}));
  plans[1].plan.dropModelsIfEdited();
  const Model* model = plans[1].plan.modelFor(Form::Fold);
  ASSERT_NE(model, nullptr);
  EXPECT_EQ(model->quickest(1000).option, Option::oneCore());
  EXPECT_EQ(model->quickest(100'000).option, Option::onThreads(16));
  EXPECT_EQ(model->quickest(1e8).option, (Option{16, 2, 0.0625F}));
  EXPECT_DOUBLE_EQ(model->options[0].curve.at(2'000'000), 500);
  EXPECT_EQ(model->bus, (Bus{{{{256, 5}}, 2e-5}, {{{256, 8}}, 3e-5}, {{{256, 7}}, 1e-5}}));
  EXPECT_EQ(plans[1].plan.models.at(1).form, Form::Rows);
  EXPECT_EQ(plans[1].plan.models.at(1).workPerSize, 1.001);
  EXPECT_EQ(plans[1].plan.models.at(1).loopLength, 4096);
  EXPECT_EQ(formatPlans(parsePlans(formatPlans(plans))), formatPlans(plans));
}

TEST(PlanFileTest, SavedPlanComesBackExactly) {
  const ScratchFile file;
  ExecPlan byHand;
  byHand.add(3, 4, BackendSpec(kHybrid).setCPUPartitionRatio(0.1F).setDeviceList({2, 1}));
  byHand.add(5, SIZE_MAX, kAuto);
  for (const ExecPlan& plan : {tunedPlan(), byHand, ExecPlan()}) {
    plan.save(file.path());
    const ExecPlan loaded = ExecPlan::load(file.path());
    EXPECT_TRUE(PlanState::of(loaded).ranges == PlanState::of(plan).ranges);
    EXPECT_TRUE(PlanState::of(loaded).models == PlanState::of(plan).models);
    EXPECT_EQ(loaded.isCalibrated(), plan.isCalibrated());
  }
  EXPECT_EQ(parsePlans(file.text()).size(), 1u);
}

TEST(PlanFileTest, EditedPlanIsSavedWithoutItsModels) {
  const ScratchFile file;
  ExecPlan plan = tunedPlan();
  plan.find(1).setType(kCuda);
  plan.save(file.path());
  EXPECT_TRUE(PlanState::of(ExecPlan::load(file.path())).models.empty());
  EXPECT_EQ(ExecPlan::load(file.path()).find(1).getType(), kCuda);
}

TEST(PlanFileTest, OtherMachinesPlanIsIgnoredWithAWarningAndKept) {
  const ScratchFile file;
  file.write(formatOne());
  const LogCapture log;
  EXPECT_TRUE(ExecPlan::load(file.path()).empty());
  EXPECT_TRUE(log.hasOnly(skepu::LogLevel::Warning, {file.path(), "another machine", "Some GPU",
                                                     Machine::current().processor}));
  tunedPlan().save(file.path());
  EXPECT_TRUE(ExecPlan::load(file.path()).isCalibrated());
  std::vector<StoredPlan> plans = parsePlans(file.text());
  plans.pop_back();
  EXPECT_EQ(formatPlans(plans), formatPlans(parsePlans(formatOne())));
}

TEST(PlanFileTest, BadFileIsNamedWithItsCauseAndNeverOverwritten) {
  const std::string good = formatOne();
  const std::pair<std::string, const char*> cases[] = {
      {good.substr(0, good.size() / 2), "not valid JSON"},
      {good + "x", "not valid JSON"},
      {"1,2,3\n", "line 1"},
      {std::string("\xFF\xFE{\0}\0", 6), "UTF-16"},
      {R"({"name": "somebody's settings"})", "no file of plans"},
      {good + std::string(16 << 20, ' '), "16.0 MiB"},
      {std::string(1'000'000, '['), "nested more than 16"},
      {replaced(good, "Format\": 1", "Format\": 2"), "format 2"},
      {replaced(good, "Format\": 1", "Format\": \"1\""), "whole number"},
      {replaced(good, "\"ranges\"", "\"rangez\""), "\"ranges\""},
      {replaced(good, "\"cpu\"", "\"gpu\""), "plans[0].ranges[0].backend is \"gpu\""},
      {replaced(good, "\"from\": 0", "\"from\": -1"), "from is -1"},
      {replaced(good, "\"from\": 0", "\"from\": 1000"), "to is 999"},
      {replaced(good, "[1, 0]", "[1, 1]"), "listed once"},
      {replaced(good, "[1, 0]", "[64]"), "to 63"},
      {replaced(good, "[1, 0.5]", "[1]"), "a speed for each device"},
      {replaced(good, "[[256, 5]]", "[]"), "at least one point"},
      {replaced(good, "[[256, 5]]", "[[256, 5], [256, 6]]"), "above the size before"},
      {replaced(good, "[[256, 5]]", "[[256, -5]]"), "from 0"},
      {replaced(good, "[[256, 5]]", "[[256, 1e999]]"), "not valid JSON"},
      {replaced(good, "\"threads\": 1, \"devices\": 0", "\"threads\": 2, \"devices\": 0"),
       "first on one core"},
      {replaced(good, "\"rows\"", "\"fold\""), "one model only"},
  };
  const ScratchFile file;
  for (const auto& bad : cases) {
    SCOPED_TRACE(bad.second);
    file.write(bad.first);
    EXPECT_ERROR(IoError, ExecPlan::load(file.path()), file.path(), bad.second);
    EXPECT_ERROR(IoError, ExecPlan().save(file.path()), file.path(), bad.second);
    EXPECT_ERROR(IoError, findStoredPlan(file.path(), "key"), file.path(), bad.second);
    EXPECT_TRUE(file.text() == bad.first);
  }
}

TEST(PlanFileTest, PathsThatCannotServeSayWhy) {
  const ScratchFile file;
  EXPECT_ERROR(IoError, ExecPlan::load(file.path()), file.path(), "No such file");
  EXPECT_ERROR(IoError, ExecPlan::load(file.folder()), "directory");
  EXPECT_ERROR(IoError, ExecPlan().save(file.path() + "/x"), "No such file");
  EXPECT_ERROR(IoError, ExecPlan().save("/dev/null"), "device");
  file.write("\n");
  EXPECT_ERROR(IoError, ExecPlan::load(file.path()), "holds no plan");
  storePlans(file.path(), {{Machine::current(), "a", "", PlanState::of(tunedPlan())}});
  EXPECT_FALSE(ExecPlan::load(file.path()).empty());
  storePlans(file.path(), {{Machine::current(), "b", "", {}}});
  EXPECT_ERROR(IoError, ExecPlan::load(file.path()), "2 skeletons", "SKEPU_PLANS");
}

TEST(PlanFileTest, FileAsAnEditorSavesItReadsTheSame) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : replaced(formatOne(), "\"cpu\"", "\"CPU\""))
    text += c == '\n' ? "\r\n" : std::string(1, c);
  const ScratchFile file;
  file.write(text);
  ExecPlan().save(file.path());
  EXPECT_EQ(formatPlans({parsePlans(file.text()).front()}),
            formatPlans({parsePlans(formatOne()).front()}));
}

TEST(PlanFileTest, NameStaysText) {
  const std::string name = "\"}]},\n\\";
  EXPECT_EQ(parsePlans(formatPlans({{{}, "k", name + "\xFF", {}}})).at(0).name,
            name + "\xEF\xBF\xBD");
}

TEST(PlanFileTest, ProcessesThatStoreAtOnceLoseNothingAndReadersSeeWholeFiles) {
  IN_FRESH_PROCESS();  // One with no threads, which may fork.
  constexpr std::size_t kProcesses = 4, kEach = 15;
  const ScratchFile file;
  for (std::size_t process = 0; process < kProcesses; ++process) {
    if (fork() != 0) continue;
    try {
      for (std::size_t i = 0; i < kEach; ++i)
        storePlans(file.path(), {{{}, std::to_string(process * kEach + i), "", {}}});
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  std::size_t seen = 0;
  for (std::size_t ended = 0; ended < kProcesses;) {
    const std::size_t count = parsePlans(file.text()).size();
    EXPECT_GE(count, std::exchange(seen, count));
    int status = 0;
    ended += waitpid(-1, &status, WNOHANG) > 0 ? 1 : 0;
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(parsePlans(file.text()).size(), kProcesses * kEach);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(file.folder()), {}), 1);
}

}  // namespace
}  // namespace support
