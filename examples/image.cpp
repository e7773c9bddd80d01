#include "image.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace {

void convert(Image& image, bool colour, bool alpha, int bits) {
  if (image.colour == colour && image.alpha == alpha && image.bits == bits) return;
  Image result{image.name, image.width, image.height, colour, alpha, bits, {}};
  result.samples.reserve(image.width * image.height * result.channels());
  const unsigned scale = result.peak() / image.peak();
  const auto append = [&](unsigned sample) {
    result.samples.push_back(static_cast<std::uint16_t>(sample * scale));
  };
  for (std::size_t at = 0; at < image.samples.size(); at += image.channels()) {
    const std::uint16_t* pixel = &image.samples[at];
    for (int c = 0; c < (colour ? 3 : 1); ++c) append(pixel[image.colour ? c : 0]);
    if (alpha) append(image.alpha ? pixel[image.channels() - 1] : image.peak());
  }
  image = std::move(result);
}

std::string dimensions(const Image& image) {
  return std::to_string(image.width) + " x " + std::to_string(image.height);
}

}  // namespace

std::string Image::format() const {
  return dimensions(*this) + ", " + std::to_string(bits) + "-bit " + (colour ? "RGB" : "grey") +
         (alpha ? " with alpha" : "");
}

std::vector<std::uint8_t> greyOf(const Image& image) {
  const unsigned colours = image.colour ? 3 : 1;
  std::vector<std::uint8_t> grey(image.width * image.height);
  for (std::size_t i = 0; i < grey.size(); ++i) {
    unsigned sum = 0;
    for (unsigned c = 0; c < colours; ++c) sum += image.samples[i * image.channels() + c];
    grey[i] = static_cast<std::uint8_t>(255 * sum / (colours * image.peak()));
  }
  return grey;
}

void dropOpaqueAlpha(Image& image) {
  if (!image.alpha) return;
  for (std::size_t at = image.channels() - 1; at < image.samples.size(); at += image.channels()) {
    if (image.samples[at] != image.peak()) return;
  }
  convert(image, image.colour, false, image.bits);
}

void makeComparable(Image& a, Image& b) {
  if (a.width != b.width || a.height != b.height) {
    throw std::runtime_error("the images differ in size: " + a.name + " is " + dimensions(a) +
                             ", but " + b.name + " is " + dimensions(b));
  }
  convert(a, a.colour || b.colour, a.alpha || b.alpha, std::max(a.bits, b.bits));
  convert(b, a.colour, a.alpha, a.bits);
}

Image withSixteenLevels(Image image) {
  const unsigned band = (image.peak() + 1) / 16;
  for (std::uint16_t& x : image.samples) x = static_cast<std::uint16_t>(x / band * band + band / 2);
  image.name = "its 16-level version";
  return image;
}

Image testPattern() {
  Image image{"a test pattern", 1920, 1080, true, false, 8, {}};
  image.samples.reserve(image.width * image.height * image.channels());
  for (std::size_t y = 0; y < image.height; ++y) {
    for (std::size_t x = 0; x < image.width; ++x) {
      for (const std::size_t ramp : {x / 8, y / 5, (x * x + y * y) / 1024}) {
        image.samples.push_back(static_cast<std::uint16_t>(ramp % 256));
      }
    }
  }
  return image;
}
