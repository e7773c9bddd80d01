// skepu::util and skepu::filter as user functions, on every back end.
#include <algorithm>
#include <cmath>
#include <random>
#include <skepu-lib/filter.hpp>
#include <skepu-lib/util.hpp>
#include <vector>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace support {

/// Every function of skepu::util in one kernel, each with a weight of its own.
SKEPU_FUNCTION double allOfUtil(float a, int n) {
  namespace u = skepu::util;
  const auto b = static_cast<float>(n);
  // clang-format off
  const float values[] = {
      u::identity(a), u::square(a), u::negate(a), u::reciprocal(a), u::increment(a),
      u::decrement(a), u::abs(a), u::add(a, n), u::sub(a, n), u::mul(a, n), u::div(b, a),
      u::absdiff(a, n), u::squared_difference(a, n), u::min(a, b), u::max(a, b),
      u::clamp(a, -1.F, 2.F), u::lerp(a, b, 0.3F), u::muladd(a, a, b)};
  const int tests[] = {
      u::equal(a, b), u::not_equal(a, b), u::less(a, b), u::less_equal(a, b), u::greater(a, b),
      u::greater_equal(a, b), u::logical_and(a, b), u::logical_or(n, n), u::logical_not(n),
      u::is_zero(n), u::is_nonzero(n), u::is_positive(a), u::is_negative(n), u::is_nan(b / b),
      u::is_finite(a / b), u::in_range(n, -1, 1), u::is_close(a, b, 0.5F), u::abs(n),
      static_cast<int>(u::absdiff(5U, n))};
  // clang-format on
  double sum = 0;
  for (const float value : values) sum = sum * 1.25 + value;
  for (const int test : tests) sum = sum * 1.25 + test;
  return sum;
}

namespace {

using Grey = skepu::filter::GrayscalePixel;
using Rgb = skepu::filter::RGBPixel;
using Channel = unsigned char Rgb::*;

constexpr Channel kChannels[] = {&Rgb::r, &Rgb::g, &Rgb::b};

/// Random pixels, on the host alone.
struct Picture {
  int rows, cols;
  std::vector<Rgb> pixels;

  Picture(int rowCount, int colCount) : rows(rowCount), cols(colCount), pixels(rows * cols) {
    std::mt19937 random(7);
    for (Rgb& pixel : pixels) {
      for (const Channel c : kChannels) pixel.*c = static_cast<unsigned char>(random());
    }
  }

  const Rgb& nearest(int i, int j) const {
    return pixels[std::clamp(i, 0, rows - 1) * cols + std::clamp(j, 0, cols - 1)];
  }

  /// `valueAt(i, j, channel)` for each sample.
  template <class Function>
  std::vector<Rgb> each(Function valueAt) const {
    std::vector<Rgb> result(pixels.size());
    for (int n = 0; n < rows * cols; ++n) {
      for (const Channel c : kChannels) result[n].*c = valueAt(n / cols, n % cols, c);
    }
    return result;
  }
};

std::vector<Picture> pictures() { return {{1, 1}, {2, 131}, {37, 33}}; }

std::vector<Grey> redOf(const std::vector<Rgb>& pixels) {
  std::vector<Grey> red(pixels.size());
  for (std::size_t n = 0; n < red.size(); ++n) red[n].intensity = pixels[n].r;
  return red;
}

class LibraryKernelsTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), LibraryKernelsTest);

TEST_P(LibraryKernelsTest, UtilHasTheHostsBits) {
  std::vector<float> a;
  std::vector<int> n;
  std::vector<double> expected;
  for (int i = 0; i < 1025; ++i) {
    a.push_back(static_cast<float>(i - 500) / 64 + 0.001F);
    n.push_back(i % 17 - 8);
    expected.push_back(allOfUtil(a.back(), n.back()));
  }
  skepu::Vector<double> out(a.size());
  run(skepu::Map(skepu::fn<allOfUtil>), out, skepu::Vector<float>(a), skepu::Vector<int>(n));
  EXPECT_TRUE(holds(out, expected));
}

TEST_P(LibraryKernelsTest, UtilNamesOneFunctionForOneOrTwoTypes) {
  const skepu::Vector<float> a{0.5F, 1.5F, -2};
  const skepu::Vector<int> n{2, 4, 8};
  auto dot =
      skepu::MapReduce(skepu::fn<skepu::util::mul<float, int>>, skepu::fn<skepu::util::add<float>>);
  EXPECT_EQ(run(dot, a, n), -9);
}

TEST(LibraryNamesTest, AFunctionCanBePassedAsSkepu3ProgramsDo) {
  const skepu::Vector<float> a{0.5F, 1.5F, -2};
  EXPECT_EQ(runOn(kCpu, skepu::Reduce(skepu::util::add<float>), a), 0);
}

TEST(LibraryKernelsOnHostTest, AConvolutionRefusesTooFewWeights) {
  const skepu::Vector<float> weights(4, 1);
  skepu::Vector<Grey> greys(9), greyOut(9);
  skepu::Vector<Rgb> colours(9), rgbOut(9);
  auto grey = skepu::MapOverlap(skepu::fn<skepu::filter::convolution_kernel>).setOverlap(2);
  auto rgb = skepu::MapOverlap(skepu::fn<skepu::filter::convolution_kernel_rgb_1d>).setOverlap(2);
  const skepu::BackendSpec host(kCpu);
  EXPECT_ERROR(skepu::ShapeError, runOn(host, grey, greyOut, greys, weights, 0.F, 1.F), "4 weights",
               "5 pixels");
  EXPECT_ERROR(skepu::ShapeError, runOn(host, rgb, rgbOut, colours, weights, 0.F, 1.F), "4 weights",
               "5 pixels");
}

TEST_P(LibraryKernelsTest, ConvolutionsClampAtBothEnds) {
  const std::vector<float> weights{-1.3F, 0.2F, 2.1F, 0.7F, -0.9F};
  auto grey = skepu::MapOverlap(skepu::fn<skepu::filter::convolution_kernel>).setOverlap(2);
  auto rgb = skepu::MapOverlap(skepu::fn<skepu::filter::convolution_kernel_rgb_1d>).setOverlap(2);
  for (const Picture& in : pictures()) {
    for (const skepu::Overlap mode : {skepu::Overlap::RowWise, skepu::Overlap::ColWise}) {
      const int down = mode == skepu::Overlap::ColWise ? 1 : 0;
      const std::vector<Rgb> expected = in.each([&](int i, int j, Channel c) {
        float sum = 0;
        for (int d = -2; d <= 2; ++d) {
          sum += weights[d + 2] * static_cast<float>(in.nearest(i + d * down, j + d - d * down).*c);
        }
        return static_cast<unsigned char>(std::clamp((sum + 10) * 0.9F, 0.F, 255.F));
      });
      skepu::Vector<float> w(weights);
      skepu::Matrix<Rgb> colours(in.rows, in.cols, in.pixels), rgbOut(in.rows, in.cols);
      skepu::Matrix<Grey> reds(in.rows, in.cols, redOf(in.pixels)), greyOut(in.rows, in.cols);
      EXPECT_TRUE(holds(run(rgb.setOverlapMode(mode), rgbOut, colours, w, 10, 0.9F), expected));
      EXPECT_TRUE(
          holds(run(grey.setOverlapMode(mode), greyOut, reds, w, 10, 0.9F), redOf(expected)));
    }
  }
}

TEST_P(LibraryKernelsTest, TheMedianIsRightForAnyRegion) {
  auto median = skepu::MapOverlap(skepu::fn<skepu::filter::median_kernel>);
  for (const Picture& in : pictures()) {
    for (const auto& radii : {std::pair{0, 0}, {1, 1}, {2, 2}, {0, 3}, {4, 1}}) {
      const std::vector<Rgb> expected = in.each([&](int i, int j, Channel c) {
        std::vector<unsigned char> near;
        for (int y = i - radii.first; y <= i + radii.first; ++y) {
          for (int x = j - radii.second; x <= j + radii.second; ++x) {
            near.push_back(in.nearest(y, x).*c);
          }
        }
        std::sort(near.begin(), near.end());
        return near[near.size() / 2];
      });
      skepu::Matrix<Rgb> colours(in.rows, in.cols, in.pixels), out(in.rows, in.cols);
      EXPECT_TRUE(holds(run(median.setOverlap(radii.first, radii.second), out, colours), expected));
    }
  }
}

TEST_P(LibraryKernelsTest, IntensityAndDistanceFollowTheirFormulas) {
  const Picture in(131, 257);
  std::vector<Grey> means, distances;
  for (const Rgb& p : in.pixels) {
    means.push_back({static_cast<unsigned char>((p.r + p.g + p.b) / 3)});
    const float u = static_cast<float>(p.r) / 255 - 0.5F;
    const float v = static_cast<float>(means.back().intensity) / 255 - 0.5F;
    const float distance = 255 - 510 * std::sqrt(u * u + v * v);
    distances.push_back({static_cast<unsigned char>(std::max(distance, 0.F))});
  }
  const skepu::Vector<Grey> reds(redOf(in.pixels));
  skepu::Vector<Grey> out(means.size());
  run(skepu::Map(skepu::fn<skepu::filter::intensity_kernel>), out, skepu::Vector<Rgb>(in.pixels));
  EXPECT_TRUE(holds(out, means));
  run(skepu::Map(skepu::fn<skepu::filter::distance_kernel>), out, reds, out);
  EXPECT_TRUE(holds(out, distances));
}

TEST_P(LibraryKernelsTest, GaussWeightsAreTheDensityWithTheHostsBits) {
  skepu::Vector<float> weights(201);
  run(skepu::Map<0>(skepu::fn<skepu::filter::gauss_weights_kernel>), weights, 100, 12.5F).flush();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double x = static_cast<double>(i) - 100;
    const double density = std::exp(-x * x / 312.5) / std::sqrt(312.5 * 3.141592);
    EXPECT_NEAR(weights(i), density, density * 1e-7);
    EXPECT_TRUE(sameBits(weights(i), skepu::filter::gauss_weights_kernel({i}, 100, 12.5F)));
  }
}

}  // namespace
}  // namespace support
