// The peak signal-to-noise ratio of two images, computed and timed on each back end.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <skepu/skepu.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "image.hpp"
#include "png_file.hpp"

namespace {

constexpr const char* kUsage = "usage: psnr [a.png [b.png]]";
constexpr const char* kHelp = R"(
Prints the peak signal-to-noise ratio of two images, and the time that each back end
takes for it. One image is compared with its own 16-level version (x / 16 * 16 + 8 at
8 bits). With none, a test pattern is used. SKEPU_BACKEND picks a single back end.

Samples are compared as stored, over all channels, with no gamma or colour correction.
  Palette   It is looked up, and counts as 8-bit RGB.
  Depth     Grey of 1, 2 or 4 bits is stretched to 8. If either image has 16 bits, the
            peak is 65535, and 8-bit samples are multiplied by 257.
  Grey      Against a colour image, it is repeated as red, green and blue.
  Alpha     It is one more channel if any pixel of either image is not opaque, by an
            alpha channel or a tRNS chunk. An image without it is opaque.
  Frames    Of an animated PNG, only the default image is read.
)";

using Sample = std::uint16_t;
using Type = skepu::Backend::Type;

// In integers the sum is exact: 64 bits hold 2^32 of the largest squares.
SKEPU_FUNCTION std::uint64_t squaredDifference(Sample a, Sample b) {
  const std::uint32_t difference = a > b ? a - b : b - a;
  const std::uint32_t square = difference * difference;
  return square;
}

std::string nameOf(Type type) {
  std::ostringstream name;
  name << type;
  return name.str();
}

std::string hardwareOf(const skepu::BackendSpec& used) {
  std::string threads =
      std::to_string(used.CPUThreads()) + (used.CPUThreads() == 1 ? " thread" : " threads");
  if (used.devices() == 0) return threads;
  const skepu::DeviceInfo first = skepu::devices().at(used.deviceList().front());
  return (used.getType() == Type::Hybrid ? threads + " and " : "") +
         (used.devices() > 1 ? std::to_string(used.devices()) + " devices, the first " : "") +
         (first.emulated ? "an emulated device, run by the host" : first.name);
}

void printRow(Type backend, const Image& a, const Image& b) {
  // Each back end gets vectors of its own, so that its first call pays for moving them.
  const skepu::Vector<Sample> x(a.samples.begin(), a.samples.end());
  const skepu::Vector<Sample> y(b.samples.begin(), b.samples.end());

  auto squaredError = skepu::MapReduce(skepu::fn<squaredDifference>, std::plus<std::uint64_t>());
  squaredError.setBackend(backend);

  skepu::TimerLinux_GTOD first;
  first.start();
  const std::uint64_t error = squaredError(x, y);
  first.stop();

  skepu::TimerLinux_GTOD warm;
  for (int run = 0; run < 21; ++run) {
    warm.start();
    squaredError(x, y);
    warm.stop();
  }

  // Equal images divide by zero, and rightly get an infinite ratio.
  const double meanError = static_cast<double>(error) / static_cast<double>(x.size());
  const double peak = a.peak();
  std::printf("%-8s %16s %11.6f %12.3f %12.3f  %s\n", nameOf(backend).c_str(),
              std::to_string(error).c_str(), 10 * std::log10(peak * peak / meanError),
              first.getTime(), warm.getMedianTime(),
              hardwareOf(squaredError.lastBackend()).c_str());
}

Image load(const std::string& path) {
  Image image = readPng(path);
  dropOpaqueAlpha(image);
  return image;
}

void compare(const std::vector<std::string>& paths) {
  // A skeleton with no back end of its own follows SKEPU_BACKEND.
  const Type chosen = skepu::Reduce(std::plus<int>()).selectBackend().getType();

  Image a = paths.empty() ? testPattern() : load(paths[0]);
  Image b = paths.size() < 2 ? withSixteenLevels(a) : load(paths[1]);
  const std::string formatOfA = a.format();
  const std::string formatOfB = b.format();
  makeComparable(a, b);
  std::printf("A: %s (%s)\nB: %s (%s)\nCompared as %s: %zu samples, peak %u\n\n", a.name.c_str(),
              formatOfA.c_str(), b.name.c_str(), formatOfB.c_str(), a.format().c_str(),
              a.samples.size(), a.peak());

  std::printf("%-8s %16s %11s %12s %12s  %s\n", "Back end", "Squared error", "PSNR (dB)",
              "First (ms)", "Warm (ms)", "Ran on");
  if (chosen != Type::Auto) return printRow(chosen, a, b);
  for (const Type type : skepu::Backend::availableTypes()) printRow(type, a, b);
  for (const Type type : skepu::Backend::allTypes()) {
    const std::string why = skepu::Backend::whyUnavailable(type);
    if (!why.empty()) std::printf("%-8s unavailable: %s\n", nameOf(type).c_str(), why.c_str());
  }
  std::puts("\nFirst includes start-up and transfers. Warm is the median of the calls after it.");
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  for (const std::string& argument : arguments) {
    if (argument == "--help" || argument == "-h") {
      std::printf("%s\n%s", kUsage, kHelp);
      return 0;
    }
    if (argument.starts_with('-')) {
      throw std::runtime_error("unknown option " + argument + "\n" + kUsage);
    }
  }
  if (arguments.size() > 2) {
    throw std::runtime_error(arguments[2] + ": too many images; give at most two\n" + kUsage);
  }
  compare(arguments);
} catch (const std::exception& error) {
  std::fflush(stdout);
  std::fprintf(stderr, "psnr: %s\n", error.what());
  return 1;
}
