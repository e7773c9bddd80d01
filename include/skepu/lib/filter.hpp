// Pixels, and user functions that filter images of them, with the same bits on every back end.
#pragma once

#include <cmath>
#include <cstddef>

#include "skepu/containers/index.hpp"
#include "skepu/containers/proxies.hpp"
#include "skepu/containers/regions.hpp"
#include "skepu/core/floats.hpp"
#include "skepu/lib/portable_math.hpp"
#include "skepu/runtime/refusal.hpp"

namespace skepu::filter {

/// A pixel of a grey image, with 8 bits.
struct GrayscalePixel {
  unsigned char intensity;

  bool operator==(const GrayscalePixel&) const = default;
};

/// A pixel of a colour image.
struct RGBPixel {
  unsigned char r, g, b;

  bool operator==(const RGBPixel&) const = default;
};

static_assert(sizeof(GrayscalePixel) == 1 && sizeof(RGBPixel) == 3,
              "Programs cast buffers of bytes to pixels.");

/// Truncates, and clamps to 0...255. NaN gives 0.
SKEPU_FUNCTION inline unsigned char to_byte(float value) {
  if (detail::kHasFastMath && detail::isNan(value)) return 0;
  return static_cast<unsigned char>(value > 0 ? (value < 255 ? value : 255) : 0);
}

/// For Map: the mean of the channels, rounded down.
SKEPU_FUNCTION inline GrayscalePixel intensity_kernel(RGBPixel pixel) {
  return {static_cast<unsigned char>((pixel.r + pixel.g + pixel.b) / 3)};
}

/// Refuses weights that are too few for a radius. Checked mode does that by its range checks.
SKEPU_FUNCTION inline void check_weights(const Vec<float>& weights, int radius) {
  const auto needed = 2 * static_cast<std::size_t>(radius) + 1;
  if (SKEPU_DETAIL_IS_CHECKED || weights.size >= needed) return;
  detail::refuse(
      "skepu::filter: a convolution has %lu weights, but its region has %lu pixels. Pass "
      "2 * radius + 1 weights, or lower the radius with setOverlap.",
      weights.size, needed);
}

/// For MapOverlap: `(sum of pixel(d) * weights(d + oi) + offset) * scaling`, by ascending d. There
/// must be `2 * oi + 1` weights.
SKEPU_FUNCTION inline GrayscalePixel convolution_kernel(Region1D<GrayscalePixel> region,
                                                        const Vec<float>& weights, float offset,
                                                        float scaling) {
  check_weights(weights, region.oi);
  float sum = 0;
  for (int d = -region.oi; d <= region.oi; ++d) {
    sum += static_cast<float>(region(d).intensity) * weights(d + region.oi);
  }
  return {to_byte((sum + offset) * scaling)};
}

/// The same for each channel.
SKEPU_FUNCTION inline RGBPixel convolution_kernel_rgb(Region1D<RGBPixel> region,
                                                      const Vec<float>& weights, float offset,
                                                      float scaling) {
  check_weights(weights, region.oi);
  float r = 0, g = 0, b = 0;
  for (int d = -region.oi; d <= region.oi; ++d) {
    const RGBPixel pixel = region(d);
    const float weight = weights(d + region.oi);
    r += static_cast<float>(pixel.r) * weight;
    g += static_cast<float>(pixel.g) * weight;
    b += static_cast<float>(pixel.b) * weight;
  }
  return {to_byte((r + offset) * scaling), to_byte((g + offset) * scaling),
          to_byte((b + offset) * scaling)};
}

/// Its name in later releases of SkePU.
SKEPU_FUNCTION inline RGBPixel convolution_kernel_rgb_1d(Region1D<RGBPixel> region,
                                                         const Vec<float>& weights, float offset,
                                                         float scaling) {
  return convolution_kernel_rgb(region, weights, offset, scaling);
}

/// For `Map<0>` into `2 * radius + 1` weights: the normal density at `i - radius`. They do not
/// quite sum to 1.
SKEPU_FUNCTION inline float gauss_weights_kernel(Index1D index, std::size_t radius, float sigma) {
  constexpr double kPi = 3.141592;  // As SkePU has it.
  const double z = (static_cast<double>(index.i) - static_cast<double>(radius)) / sigma;
  return static_cast<float>(portable::exp(-z * z / 2) / (sigma * std::sqrt(2 * kPi)));
}

/// For Map, on two gradients in which 127.5 means flat: white where both are, and dark at an edge.
SKEPU_FUNCTION inline GrayscalePixel distance_kernel(GrayscalePixel x, GrayscalePixel y) {
  const float u = static_cast<float>(x.intensity) / 255 - 0.5F;
  const float v = static_cast<float>(y.intensity) / 255 - 0.5F;
  return {to_byte(255 - 510 * std::sqrt(u * u + v * v))};
}

/// For MapOverlap: the median of each channel, over a region of any shape.
SKEPU_FUNCTION inline RGBPixel median_kernel(Region2D<RGBPixel> region) {
  // The median is the largest level with at most half of the region below it. Finding it bit by bit
  // takes eight passes and no array, which a GPU's thread would have to keep in memory.
  const int half = (2 * region.oi + 1) * (2 * region.oj + 1) / 2;
  int r = 0, g = 0, b = 0;
  for (int bit = 128; bit != 0; bit /= 2) {
    int belowR = 0, belowG = 0, belowB = 0;
    for (int i = -region.oi; i <= region.oi; ++i) {
      for (int j = -region.oj; j <= region.oj; ++j) {
        const RGBPixel pixel = region(i, j);
        belowR += pixel.r < r + bit ? 1 : 0;
        belowG += pixel.g < g + bit ? 1 : 0;
        belowB += pixel.b < b + bit ? 1 : 0;
      }
    }
    r += belowR <= half ? bit : 0;
    g += belowG <= half ? bit : 0;
    b += belowB <= half ? bit : 0;
  }
  return {static_cast<unsigned char>(r), static_cast<unsigned char>(g),
          static_cast<unsigned char>(b)};
}

}  // namespace skepu::filter
