// Stencils over several fields, in single calls and through `iterate`, against plain loops.
#include <map>
#include <random>
#include <string>

#include "skepu/runtime/devices.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/clock.hpp"
#include "support/field_calls.hpp"

namespace support {
namespace {

using skepu::Edge;

constexpr Edge kAllEdges[] = {Edge::None, Edge::Cyclic,  Edge::Duplicate,
                              Edge::Pad,  Edge::Reflect, Edge::Mirror};

/// Returns what `explain` said.
std::string expectAsLoops(const skepu::BackendSpec& spec, const FieldCase& c,
                          void (*between)() = nullptr) {
  // The loops are by far the slower, so their results are kept for the next back end.
  static std::map<std::string, FieldValues> known;
  const auto [expected, isNew] = known.try_emplace(testing::PrintToString(c));
  if (isNew) expected->second = referenceFields(c);
  const FieldResults found = callFields(spec, c, between);
  for (std::size_t f = 0; f < c.fields.size(); ++f)
    EXPECT_TRUE(sameElements<std::uint64_t>(found.values[f], expected->second[f]))
        << c << ", field " << f;
  return found.explanation;
}

/// All fields have one radius, and these edge modes.
FieldCase evenCase(Fields function, const std::vector<int>& extents, int radius,
                   const std::vector<Edge>& edges, int steps) {
  const FieldSettings each{std::vector(extents.size(), radius), edges};
  return {function, extents, std::vector(bitsOf(function).size(), each), steps};
}

/// Most cases can take several steps in a pass, and many do so on a GPU.
FieldCase anyFieldCase(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto function = static_cast<Fields>(below(7));
  const int rank = rankOf(function);
  FieldCase c{
      function, {}, {}, below(4) == 0 ? below(3) : below(rank == 3 ? 10 : 21), below(5) != 0};
  // It is 0 for one that differs.
  const int radius = below(4) == 0 ? 0 : 1 + below(function == Fields::Volume ? 1 : 2);
  std::vector<bool> isCyclic;
  for (int d = 0; d < rank; ++d) {
    c.extents.push_back(1 + below(below(4) == 0 ? 5 : rank == 1 ? 900 : rank == 2 ? 48 : 12));
    isCyclic.push_back(below(3) == 0);
  }
  for (std::size_t f = 0; f < bitsOf(function).size(); ++f) {
    FieldSettings& field = c.fields.emplace_back();
    for (int d = 0; d < rank; ++d) {
      field.reach.push_back(radius != 0 ? radius : below(rank == 3 ? 2 : 4));
      const int other = below(20) == 0 ? 1 : below(8) == 0 ? 0 : 2 + below(4);
      field.edges.push_back(isCyclic[d] ? Edge::Cyclic : kAllEdges[other]);
    }
  }
  return c;
}

class FieldsTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), FieldsTest);

TEST_P(FieldsTest, AnySmallCaseGivesWhatPlainLoopsGive) {
  for (unsigned seed = 0; seed < 250; ++seed) expectAsLoops(spec(), anyFieldCase(seed));
}

/// These have several tiles on the host, and on a GPU warps that meet no edge.
TEST_P(FieldsTest, LargeGridsTakeSeveralStepsInAPass) {
  const std::vector<FieldCase> cases{
      evenCase(Fields::OneWord, {150, 1100}, 1, {Edge::Cyclic, Edge::Mirror}, 19),
      evenCase(Fields::OneWord, {131, 403}, 2, {Edge::None, Edge::Cyclic}, 9),
      evenCase(Fields::OneWord, {140, 391}, 1, {Edge::Pad, Edge::None}, 16),
      evenCase(Fields::TwoWords, {170, 250}, 1, {Edge::Cyclic, Edge::Cyclic}, 17),
      evenCase(Fields::TwoWords, {90, 201}, 2, {Edge::Reflect, Edge::Pad}, 5),
      evenCase(Fields::FiveWords, {90, 131}, 1, {Edge::Mirror, Edge::Reflect}, 10),
      evenCase(Fields::WithTable, {100, 390}, 1, {Edge::Duplicate, Edge::Cyclic}, 11)};
  for (const FieldCase& c : cases)
    EXPECT_TRUE(mentions(expectAsLoops(spec(), c), {"steps in each pass"})) << c;
}

/// These have several strips on a GPU, and the volumes several layers.
TEST_P(FieldsTest, LargeLinesAndVolumesTakeSeveralStepsInAPass) {
  const auto oneWord = Fields::OneWordVolume;
  const std::vector<FieldCase> cases{
      evenCase(Fields::Line, {20'011}, 2, {Edge::Cyclic}, 35),
      evenCase(Fields::Line, {5'002}, 1, {Edge::Mirror}, 33),
      evenCase(Fields::Line, {4'999}, 2, {Edge::Pad}, 18),
      evenCase(Fields::Volume, {14, 61, 55}, 1, {Edge::Mirror, Edge::Cyclic, Edge::Pad}, 5),
      evenCase(Fields::Volume, {13, 35, 27}, 1, {Edge::Cyclic, Edge::Pad, Edge::Reflect}, 7),
      evenCase(oneWord, {12, 125, 30}, 1, {Edge::Pad, Edge::Mirror, Edge::Cyclic}, 7),
      evenCase(oneWord, {25, 64, 52}, 1, {Edge::None, Edge::None, Edge::Mirror}, 4),
      evenCase(oneWord, {12, 59, 26}, 2, {Edge::Reflect, Edge::Mirror, Edge::None}, 5),
      evenCase(oneWord, {10, 33, 25}, 2, {Edge::Cyclic, Edge::Cyclic, Edge::Mirror}, 3)};
  for (const FieldCase& c : cases)
    EXPECT_TRUE(mentions(expectAsLoops(spec(), c), {"steps in each pass"})) << c;
}

TEST(FieldsHostTest, VolumeHasSeveralTilesOnEveryAxis) {
  const FieldCase c =
      evenCase(Fields::Volume, {27, 26, 110}, 1, {Edge::Mirror, Edge::Cyclic, Edge::Pad}, 5);
  for (const auto type : {kCpu, kOpenMP}) {
    if (!skepu::Backend::isTypeAvailable(type)) continue;
    EXPECT_TRUE(mentions(expectAsLoops(type, c), {"steps in each pass"}));
  }
}

/// From 2^18 outputs on, a GPU's threads take runs of them.
TEST_P(FieldsTest, LargeSingleCallsTakeTheQuickPaths) {
  for (const Fields function : {Fields::TwoWords, Fields::FiveWords}) {
    FieldCase c = evenCase(function, {521, 509}, 1, {Edge::Mirror, Edge::Cyclic}, 1);
    c.iterates = false;
    expectAsLoops(spec(), c);
    c.fields[1] = {{0, 2}, {Edge::Pad, Edge::Reflect}};
    expectAsLoops(spec(), c);
  }
}

TEST_P(FieldsTest, AnyTimesGiveTheSameBits) {
  const ClockOfAuto clock(erraticTime);
  for (const Edge edge : {Edge::None, Edge::Cyclic}) {
    for (const int steps : {3, 61})
      expectAsLoops(spec(), evenCase(Fields::TwoWords, {40, 37}, 1, {edge, edge}, steps));
  }
}

Moved movedInSecondHalf;
std::size_t launchesInSecondHalf = 0;

void noteTraffic() {
  launchesInSecondHalf = skepu::transferStats().launches;
  movedInSecondHalf = takeMoved();
}

class DeviceFieldsTest : public DeviceTest {};

TEST_F(DeviceFieldsTest, IterateOnOneDeviceMovesNothingAndLaunchesOnceForEightSteps) {
  const FieldCase c = evenCase(Fields::TwoWords, {64, 100}, 1, {Edge::Cyclic, Edge::Pad}, 2 * 24);
  expectAsLoops(skepu::BackendSpec(kCuda).setDevices(1), c, noteTraffic);
  EXPECT_EQ(movedInSecondHalf, Moved{});
  EXPECT_EQ(launchesInSecondHalf, 1 + 3) << "one checks the radius";
}

TEST_F(DeviceFieldsTest, RadiusWithNoKernelTakesSingleSteps) {
  const FieldCase c = evenCase(Fields::Line, {2'003}, 3, {Edge::Cyclic}, 5);
  EXPECT_TRUE(mentions(expectAsLoops(kCuda, c), {"may run on a GPU"}));
}

class SeveralFieldsTest : public SeveralTest {};

TEST_F(SeveralFieldsTest, OnlyTheHaloOfEachFieldMoves) {
  const std::size_t borders = 2 * (count() - 1);
  // The second is large enough for the halos to move while the interiors are computed.
  for (const int columns : {50, 700}) {
    FieldCase c = evenCase(Fields::TwoWords, {static_cast<int>(count()) * 256, columns}, 1,
                           {Edge::Reflect, Edge::Cyclic}, 2);
    c.fields[1].reach = {2, 1};
    c.iterates = false;
    expectAsLoops(onAllDevices(), c, noteTraffic);
    EXPECT_EQ(movedInSecondHalf, Moved{.between = borders * columns * (4 + 2 * 2)});
  }
}

TEST_F(SeveralFieldsTest, OneDeepHaloServesEightSteps) {
  const FieldCase c = evenCase(Fields::TwoWords, {static_cast<int>(count()) * 128, 50}, 1,
                               {Edge::Reflect, Edge::Cyclic}, 2 * 16);
  expectAsLoops(onAllDevices(), c, noteTraffic);
  EXPECT_EQ(movedInSecondHalf, Moved{.between = 2 * 2 * (count() - 1) * 8 * 50 * (4 + 2)});
  EXPECT_EQ(launchesInSecondHalf, (1 + 2) * count());
}

class CappedFieldsTest : public CappedTest {};

TEST_F(CappedFieldsTest, OutOfCoreRoundCrossesTheBusOnceForEightSteps) {
  const FieldCase c =
      evenCase(Fields::OneWord, {3000, 100}, 1, {Edge::Cyclic, Edge::Mirror}, 2 * 8);
  expectAsLoops(kCuda, c, noteTraffic);
  constexpr std::size_t kBytes = 3000 * 100 * sizeof(std::uint32_t);
  EXPECT_LE(movedInSecondHalf.down, kBytes);
  EXPECT_LT(movedInSecondHalf.up, 3 * kBytes / 2);
}

TEST_F(CappedFieldsTest, RowsTooLongForADeepHaloTakeSingleSteps) {
  const FieldCase c = evenCase(Fields::OneWord, {20, 20'000}, 1, {Edge::None, Edge::Cyclic}, 9);
  EXPECT_TRUE(mentions(expectAsLoops(kCuda, c), {"lacks the memory for a deeper halo"}));
}

}  // namespace
}  // namespace support
