#include "runtime/environment.hpp"

#include "support/backends.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

skepu::detail::Environment parse(std::string_view name, const char* value) {
  return skepu::detail::parseEnvironment(
      [&](const char* wanted) { return wanted == name ? value : nullptr; });
}

TEST(EnvironmentTest, BlankValueCountsAsNotSet) {
  EXPECT_EQ(parse("SKEPU_BACKEND", " ").backend, kAuto);
  EXPECT_TRUE(parse("SKEPU_DEVICES", "").ordinals.empty());
  EXPECT_FALSE(parse("SKEPU_DEVICE_MEMORY", "").deviceMemory.has_value());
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

TEST(EnvironmentTest, SizesCountInPowersOf1024) {
  const auto size = [](const char* text) {
    return parse("SKEPU_DEVICE_MEMORY", text).deviceMemory;
  };
  EXPECT_EQ(size("1000"), 1000u);
  EXPECT_EQ(size("3k"), 3072u);
  EXPECT_EQ(size("512M"), 512u << 20);
  EXPECT_EQ(size(" 8 GiB "), std::size_t{8} << 30);
  EXPECT_EQ(size("1TB"), std::size_t{1} << 40);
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
  expectRefused("SKEPU_DEVICE_MEMORY", {"0", "M", "-1G", "1.5G", "2X", "2GG", "99999999999T"});
  expectRefused("SKEPU_SYNC", {"2", "maybe"});
}

}  // namespace
}  // namespace support
