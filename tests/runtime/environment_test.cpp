#include "runtime/environment.hpp"

#include <map>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {
namespace {

skepu::detail::Environment parse(std::string_view name, const char* value) {
  return skepu::detail::parseEnvironment(
      [&](const char* wanted) { return wanted == name ? value : nullptr; });
}

TEST(EnvironmentTest, OnlyALauncherMakesARank) {
  const auto isRank = [](std::map<std::string, const char*> variables) {
    return skepu::detail::parseEnvironment([&](const char* name) { return variables[name]; })
        .wasLaunched;
  };
  EXPECT_FALSE(isRank({}));
  EXPECT_TRUE(isRank({{"OMPI_COMM_WORLD_SIZE", "1"}}));
  EXPECT_TRUE(isRank({{"PMI_RANK", "0"}}));
  EXPECT_FALSE(isRank({{"SLURM_NTASKS", "4"}})) << "a batch script";
  EXPECT_TRUE(isRank({{"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NUM_TASKS", "4"}}));
  EXPECT_TRUE(isRank({{"SLURM_STEP_ID", "0"}, {"SLURM_NTASKS", "4"}}));

  const std::map<std::string, const char*> shell = {
      {"SLURM_STEP_ID", "4294967290"}, {"SLURM_STEP_NUM_TASKS", "1"}, {"SLURM_NTASKS", "4"}};
  const auto isRankInShell = [&](std::map<std::string, const char*> more) {
    more.insert(shell.begin(), shell.end());
    return isRank(more);
  };
  EXPECT_FALSE(isRankInShell({}));
  EXPECT_FALSE(isRankInShell({{"PMI_RANK", "0"}, {"PMI_SIZE", "1"}}));
  EXPECT_FALSE(isRankInShell({{"PMIX_RANK", "0"}, {"PMIX_NAMESPACE", "slurm.pmix.7.0"}}));
  EXPECT_TRUE(isRankInShell({{"OMPI_COMM_WORLD_SIZE", "4"}}));
  EXPECT_TRUE(isRankInShell({{"PMI_RANK", "0"}, {"PMI_SIZE", "4"}}));
  EXPECT_TRUE(isRankInShell({{"PMIX_RANK", "0"}, {"PMIX_NAMESPACE", "prterun-node-7@1"}}));
}

TEST(EnvironmentTest, BlankValueCountsAsNotSet) {
  EXPECT_EQ(parse("SKEPU_BACKEND", " ").backend, kAuto);
  EXPECT_TRUE(parse("SKEPU_DEVICES", "").ordinals.empty());
  EXPECT_TRUE(parse("SKEPU_DEVICE_MEMORY", "").deviceMemory.empty());
  EXPECT_FALSE(parse("SKEPU_SYNC", nullptr).sync);
}

TEST(EnvironmentTest, CaseAndSpacesDoNotMatter) {
  EXPECT_EQ(parse("SKEPU_BACKEND", " OpenMP\n").backend, kOpenMP);
  EXPECT_EQ(parse("SKEPU_DEVICES", " 2, 0 ,0").ordinals, (std::vector{2, 0, 0}));
  EXPECT_EQ(parse("SKEPU_EMULATED_DEVICES", " 64 ").emulatedDevices, 64u);
  EXPECT_TRUE(parse("SKEPU_SYNC", " 1").sync);
  EXPECT_TRUE(parse("SKEPU_SYNC", "ON").sync);
  EXPECT_FALSE(parse("SKEPU_SYNC", "0").sync);
}

TEST(EnvironmentTest, PathKeepsItsCaseAndInnerSpaces) {
  EXPECT_EQ(parse("SKEPU_PLANS", " My Plans.json\n").plansFile, "My Plans.json");
  EXPECT_EQ(parse("SKEPU_TRACE", "Run.json").traceFile, "Run.json");
}

TEST(EnvironmentTest, SizesCountInPowersOf1024) {
  const auto size = [](const char* text) {
    return parse("SKEPU_DEVICE_MEMORY", text).deviceMemory.at(0);
  };
  EXPECT_EQ(size("1000"), 1000u);
  EXPECT_EQ(size("3k"), 3072u);
  EXPECT_EQ(size("512M"), 512u << 20);
  EXPECT_EQ(size(" 8 GiB "), std::size_t{8} << 30);
  EXPECT_EQ(size("1TB"), std::size_t{1} << 40);
}

TEST(EnvironmentTest, PrintfBufferIsOneSizeOfAtMost2G) {
  EXPECT_EQ(parse("SKEPU_PRINTF_BUFFER", nullptr).printfBuffer, 0u);
  EXPECT_EQ(parse("SKEPU_PRINTF_BUFFER", "64M").printfBuffer, 64u << 20);
  EXPECT_EQ(parse("SKEPU_PRINTF_BUFFER", " 2 gib").printfBuffer, std::size_t{2} << 30);
}

TEST(EnvironmentTest, CacheSizeIsOneSize) {
  EXPECT_EQ(parse("SKEPU_CACHE_SIZE", nullptr).cacheSize, 0u);
  EXPECT_EQ(parse("SKEPU_CACHE_SIZE", "32M").cacheSize, 32u << 20);
}

std::vector<skepu::DeviceInfo> threeDevicesUnder(std::string_view name, const char* value) {
  std::vector<skepu::DeviceInfo> devices{
      {"a", 4096, 0, false, 500}, {"b", 4096, 1, false, 1000}, {"c", 2048, 2, false, 250}};
  applyEnvironment(parse(name, value), devices);
  return devices;
}

TEST(EnvironmentTest, CapIsOneForAllDevicesOrOneForEach) {
  const auto memories = [](const char* value) {
    const auto devices = threeDevicesUnder("SKEPU_DEVICE_MEMORY", value);
    return tabulate(3, [&](std::size_t d) { return devices[d].memory; });
  };
  EXPECT_EQ(memories("3K"), (std::vector<std::size_t>{3072, 3072, 2048}));
  EXPECT_EQ(memories("1K, 1G ,100"), (std::vector<std::size_t>{1024, 4096, 100}));
  EXPECT_ERROR(skepu::BackendError, memories("1K,2K"), "SKEPU_DEVICE_MEMORY", "2 values",
               "3 devices", "accepts");
}

TEST(EnvironmentTest, SpeedsAreRelativeToTheFastestDevice) {
  const auto speeds = [](const char* value) {
    const auto devices = threeDevicesUnder("SKEPU_DEVICE_SPEEDS", value);
    return tabulate(3, [&](std::size_t d) { return devices[d].speed; });
  };
  EXPECT_EQ(speeds(nullptr), (std::vector{0.5, 1.0, 0.25}));
  EXPECT_EQ(speeds("2, 1.5,0.5"), (std::vector{1.0, 0.75, 0.25}));
  EXPECT_ERROR(skepu::BackendError, speeds("1,1,1,1"), "SKEPU_DEVICE_SPEEDS", "4 values",
               "accepts");
}

TEST(EnvironmentTest, BadValueIsNamedWithWhatTheVariableAccepts) {
  const auto expectRefused = [](const char* name, std::initializer_list<const char*> values) {
    for (const char* value : values) {
      EXPECT_ERROR(skepu::BackendError, parse(name, value), name, value, "accepts") << value;
    }
  };
  expectRefused("SKEPU_BACKEND", {"omp", "gpu", "cpu cuda"});
  expectRefused("SKEPU_DEVICES", {"a", "-1", "0,", ",0", "0 1", "0,,1", "99999999999999999999"});
  expectRefused("SKEPU_EMULATED_DEVICES", {"-1", "65", "1.5", "two"});
  expectRefused("SKEPU_DEVICE_MEMORY",
                {"0", "M", "-1G", "1.5G", "2X", "2GG", "99999999999T", "1M,", "1M,0"});
  expectRefused("SKEPU_DEVICE_SPEEDS", {"0", "-1", "nan", "inf", "1,", "1;2", "fast"});
  expectRefused("SKEPU_EMULATED_SEED", {"-1", "random"});
  expectRefused("SKEPU_PRINTF_BUFFER", {"0", "-1", "2049M", "1M,1M", "large"});
  expectRefused("SKEPU_CACHE_SIZE", {"0", "1M,1M", "large"});
  expectRefused("SKEPU_INSTRUCTION_SET", {"avx", "native"});
  expectRefused("SKEPU_PEER_COPIES", {"2"});
  expectRefused("SKEPU_SYNC", {"2", "maybe"});
}

}  // namespace
}  // namespace support
