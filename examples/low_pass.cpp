// Takes the hiss out of a tone. Skeletons, cuFFT and a hand-written kernel all work on the same
// containers, which never leave the GPU.
#include <cufft.h>

#include <cmath>
#include <iostream>
#include <skepu/portable.hpp>
#include <skepu/skepu.hpp>
#include <stdexcept>
#include <string>

#include "first_gpu.hpp"

constexpr int kSamples = 1 << 16;
constexpr int kBins = kSamples / 2 + 1;

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS) throw std::runtime_error("cuFFT error " + std::to_string(status));
}

SKEPU_FUNCTION float wave(std::size_t sample, std::size_t periods) {
  return skepu::portable::sin(6.2831853F * static_cast<float>(sample * periods % kSamples) /
                              kSamples);
}

/// Also scales, which cuFFT leaves to its caller.
__global__ void keepBelow(cufftComplex* bins, int cutoff) {
  const int k = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (k >= kBins) return;
  const float gain = k < cutoff ? 1.F / kSamples : 0.F;
  bins[k] = {bins[k].x * gain, bins[k].y * gain};
}

int main() {
  if (!useFirstGpu()) return 1;
  auto record = skepu::Map<0>(
      SKEPU_LAMBDA((skepu::Index1D at) { return wave(at.i, 5) + wave(at.i, 9000) / 2; }));
  auto largestError = skepu::MapReduce(
      SKEPU_LAMBDA((skepu::Index1D at, float x) { return std::fabs(x - wave(at.i, 5)); }),
      SKEPU_LAMBDA((float a, float b) { return a < b ? b : a; }));

  cufftHandle forward = 0, inverse = 0;
  check(cufftPlan1d(&forward, kSamples, CUFFT_R2C, 1));
  check(cufftPlan1d(&inverse, kSamples, CUFFT_C2R, 1));
  check(cufftSetStream(forward, skepu::stream()));
  check(cufftSetStream(inverse, skepu::stream()));

  skepu::Vector<float> signal(kSamples);
  skepu::Vector<cufftComplex> spectrum(kBins);
  record(signal);

  float* samples = signal.deviceWrite();
  cufftComplex* bins = spectrum.deviceWrite();
  check(cufftExecR2C(forward, samples, bins));
  keepBelow<<<(kBins + 255) / 256, 256, 0, skepu::stream()>>>(bins, 100);
  CudaCheckError();
  check(cufftExecC2R(inverse, bins, samples));

  const float error = largestError(signal);

  check(cufftDestroy(forward));
  check(cufftDestroy(inverse));
  if (!(error < 1e-4F)) {
    std::cerr << "The result is off by " << error << '\n';
    return 1;
  }
  const skepu::TransferStats moved = skepu::transferStats();
  std::cout << "The hiss is gone from " << kSamples << " samples; " << moved.toDevice + moved.toHost
            << " bytes were copied\n";
}
