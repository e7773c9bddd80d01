// Filters of a photograph give the figures that NumPy and SciPy give.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <numeric>

#include "png_file.hpp"
#include "skepu/algorithms.hpp"
#include "support/backends.hpp"

namespace support {

using Region = skepu::Region2D<std::uint8_t>;

namespace filters {

SKEPU_FUNCTION int boxSum(Region r) {
  int sum = 0;
  for (int i = -r.oi; i <= r.oi; ++i) {
    for (int j = -r.oj; j <= r.oj; ++j) sum += r(i, j);
  }
  return sum;
}

/// The largest of the nine that has at most four below it.
SKEPU_FUNCTION int median(Region r) {
  int best = 0;
  for (int a = 0; a < 9; ++a) {
    const int value = r(a / 3 - 1, a % 3 - 1);
    int below = 0;
    for (int b = 0; b < 9; ++b) below += r(b / 3 - 1, b % 3 - 1) < value ? 1 : 0;
    if (below <= 4 && value > best) best = value;
  }
  return best;
}

SKEPU_FUNCTION int sobel(Region r) {
  return std::abs(r(-1, 1) + 2 * r(0, 1) + r(1, 1) - r(-1, -1) - 2 * r(0, -1) - r(1, -1)) +
         std::abs(r(1, -1) + 2 * r(1, 0) + r(1, 1) - r(-1, -1) - 2 * r(-1, 0) - r(-1, 1));
}

SKEPU_FUNCTION int largest(skepu::Pool2D<std::uint8_t> p) {
  int most = 0;
  for (std::size_t n = 0; n < 4; ++n) most = p(n / 2, n % 2) > most ? p(n / 2, n % 2) : most;
  return most;
}

SKEPU_FUNCTION int level(std::uint8_t sample) { return sample; }
SKEPU_FUNCTION bool isBright(std::uint8_t sample) { return sample > 128; }

}  // namespace filters

namespace {

std::int64_t checksum(const skepu::Matrix<int>& image) {
  std::int64_t sum = 0, position = 0;
  for (const int value : image.read()) sum += value * (position++ % 251 + 1);
  return sum;
}

class ImageTest : public BackendTest {
 protected:
  void SetUp() override {
    REQUIRE(BackendTest::SetUp());
    const char* folder = std::getenv("SKEPU_TEST_DATA");
    const std::filesystem::path data = folder != nullptr ? folder : "";
    if (folder == nullptr || !std::filesystem::exists(data / "images/camera.png")) {
      GTEST_SKIP() << "the sample photographs are absent; set SKEPU_TEST_DATA to their folder";
    }
    camera_ = {512, 512, greyOf(readPng(data / "images/camera.png"))};
  }

  skepu::Matrix<std::uint8_t> camera_;
};
INSTANTIATE_FOR(everyBackend(), ImageTest);

TEST_P(ImageTest, TheLevelsOfThePhotographAreTheKnownOnes) {
  skepu::Vector<int> counts(256);
  const auto ofLevel = run(skepu::Histogram(skepu::fn<filters::level>), counts, camera_).read();
  EXPECT_EQ(std::ranges::max_element(ofLevel) - ofLevel.begin(), 27);
  EXPECT_EQ(ofLevel[27], 4957);

  skepu::Vector<std::uint8_t> levels;
  EXPECT_EQ(run(skepu::Filter(skepu::fn<filters::isBright>), levels, camera_).size(), 167'859U);
  EXPECT_EQ(run(skepu::Sort(std::less<std::uint8_t>()), camera_).read()[131'072], 152);
  run(skepu::ReduceByKey(std::plus<int>()), levels, counts, camera_, camera_);
  EXPECT_EQ(std::reduce(counts.read().begin(), counts.read().end()), 33'832'495);
}

TEST_P(ImageTest, FiltersOfThePhotographHaveTheKnownChecksums) {
  const auto& camera = camera_;
  skepu::Matrix<int> out(512, 512), half(256, 256);

  auto box = skepu::MapOverlap(skepu::fn<filters::boxSum>).setOverlap(2);
  EXPECT_EQ(checksum(run(box, out, camera)), 106'428'185'775);
  EXPECT_EQ(checksum(run(box.setEdgeMode(skepu::Edge::Cyclic), out, camera)), 106'443'524'091);
  EXPECT_EQ(checksum(run(box.setEdgeMode(skepu::Edge::Pad), out, camera)), 105'867'072'518);
  EXPECT_EQ(checksum(run(skepu::MapOverlap(skepu::fn<filters::median>), out, camera)),
            4'252'314'978);
  EXPECT_EQ(checksum(run(skepu::MapOverlap(skepu::fn<filters::sobel>), out, camera)),
            2'036'848'374);
  run(skepu::MapPool(skepu::fn<filters::largest>).setPoolSizeAndStride(2), half, camera);
  EXPECT_EQ(std::reduce(half.read().begin(), half.read().end()), 8'881'628);
}

}  // namespace
}  // namespace support
