// Blurs a PNG, takes the median, and draws its edges. The image stays on the device in between.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <skepu-lib/filter.hpp>
#include <skepu/skepu.hpp>
#include <string>

#include "command_line.hpp"
#include "png_file.hpp"

namespace {

namespace filter = skepu::filter;
using Colours = skepu::Matrix<filter::RGBPixel>;
using Greys = skepu::Matrix<filter::GrayscalePixel>;
using Weights = skepu::Vector<float>;

struct Options {
  std::string input, output;
  double sigma = 1, gain = 2;
  std::size_t medianRadius = 1;
  bool skipsEdges = false;
};

/// At 8 bits, and without alpha.
Colours coloursOf(const Image& image) {
  Colours colours(image.height, image.width);
  const std::uint16_t* samples = image.samples.data();
  const auto channel = [&](int c) {
    const unsigned sample = samples[image.colour ? c : 0];
    return static_cast<unsigned char>((255 * sample + image.peak() / 2) / image.peak());
  };
  for (filter::RGBPixel& pixel : colours.write()) {
    pixel = {channel(0), channel(1), channel(2)};
    samples += image.channels();
  }
  return colours;
}

void blur(Colours& image, Colours& spare, float sigma) {
  const int radius = static_cast<int>(std::ceil(3 * sigma));
  Weights weights(2 * radius + 1);
  skepu::Map<0>(skepu::fn<filter::gauss_weights_kernel>)(weights, radius, sigma);
  const float total = std::accumulate(weights.read().begin(), weights.read().end(), 0.F);

  // The kernel truncates, so half a level is added to make it round.
  auto convolve = skepu::MapOverlap(skepu::fn<filter::convolution_kernel_rgb>).setOverlap(radius);
  convolve.setOverlapMode(skepu::Overlap::RowWise)(spare, image, weights, total / 2, 1 / total);
  convolve.setOverlapMode(skepu::Overlap::ColWise)(image, spare, weights, total / 2, 1 / total);
}

void takeMedian(Colours& image, Colours& spare, int radius) {
  skepu::MapOverlap(skepu::fn<filter::median_kernel>).setOverlap(radius)(spare, image);
  image.swap(spare);
}

/// By Sobel's operator, as two passes for each direction: smoothing, and then a difference.
void drawEdges(Greys& image, float gain) {
  using skepu::Overlap;
  const Weights smoothing{1, 2, 1}, difference{-1, 0, 1};
  auto convolve = skepu::MapOverlap(skepu::fn<filter::convolution_kernel>);
  Greys smooth(image.total_rows(), image.total_cols());
  const auto gradient = [&](Overlap along, Overlap across) {
    Greys result(image.total_rows(), image.total_cols());
    convolve.setOverlapMode(across)(smooth, image, smoothing, 2, 0.25F);
    convolve.setOverlapMode(along)(result, smooth, difference, 255 / gain,
                                   gain / 2);  // Flat: 127.5.
    return result;
  };
  const Greys x = gradient(Overlap::RowWise, Overlap::ColWise);
  const Greys y = gradient(Overlap::ColWise, Overlap::RowWise);
  skepu::Map(skepu::fn<filter::distance_kernel>)(image, x, y);
}

template <class Pixels>
const std::uint8_t* bytesOf(const Pixels& image) {
  return reinterpret_cast<const std::uint8_t*>(image.read().data());
}

ExitStatus process(const Options& options) {
  Image input = options.input.empty() ? testPattern() : readPng(options.input);
  dropOpaqueAlpha(input);
  if (input.alpha) std::fputs("image_pipeline: warning: transparency is ignored.\n", stderr);
  Colours colours = coloursOf(input), spare(input.height, input.width);
  Greys greys(input.height, input.width);
  auto toGrey = skepu::Map(skepu::fn<filter::intensity_kernel>);

  skepu::TimerLinux_GTOD timer;
  timer.start();
  // A blur below this changes no level, and its weights would overflow near 0.
  if (options.sigma > 0.1) blur(colours, spare, static_cast<float>(options.sigma));
  if (options.medianRadius > 0) takeMedian(colours, spare, static_cast<int>(options.medianRadius));
  toGrey(greys, colours);
  if (!options.skipsEdges) drawEdges(greys, static_cast<float>(options.gain));
  timer.stop();

  if (options.skipsEdges && input.colour) {
    skepu::external(skepu::read(colours), [&] {
      writeRgbPng(options.output, input.width, input.height, bytesOf(colours));
    });
  } else {
    skepu::external(skepu::read(greys), [&] {
      writeGreyPng(options.output, input.width, input.height, bytesOf(greys));
    });
  }
  std::printf("Image:    %s, %s\n", input.name.c_str(), input.format().c_str());
  std::printf("Back end: %s\n", describe(toGrey.lastBackend()).c_str());
  std::printf("Time:     %.3f ms\n", timer.getTime());
  std::printf("Wrote:    %s\n", options.output.c_str());
  return kDone;
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  CommandLine line("image_pipeline", "Blurs a PNG, takes the median, and draws its edges.");
  line.file("image", options.input, "A PNG of any kind; or else a test pattern");
  line.requiredFile("--save", options.output, "The PNG to write");
  line.number("--blur", options.sigma, 0, 100, "The Gaussian's deviation in pixels; 0 for none");
  line.count("--median", options.medianRadius, 0, 20, "The median's radius; 0 for none");
  line.number("--gain", options.gain, 0.1, 100, "How dark the edges are");
  line.flag("--no-edges", options.skipsEdges, "Write the image after the median");
  return line.run(argc, argv, [&] { return process(options); });
}
