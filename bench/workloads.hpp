// The data and the functions of the benchmarks, and the checks of their results.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include "arithmetic.hpp"
#include "compare.hpp"
#include "noise.hpp"
#include "skepu/skepu.hpp"

namespace bench {

inline constexpr std::size_t kLarge = std::size_t{1} << 28;
inline constexpr std::size_t kGiB = std::size_t{1} << 30;

SKEPU_FUNCTION inline float triad(float b, float c) { return b + 3 * c; }

template <class T>
SKEPU_FUNCTION T plusOne(T value) {
  return static_cast<T>(value + 1);
}

template <class T>
SKEPU_FUNCTION T noiseAt(skepu::Index1D index, unsigned seed) {
  return noise<T>(index.i, seed);
}

SKEPU_FUNCTION inline float noiseInMatrix(skepu::Index2D index, std::size_t cols) {
  return noise<float>(index.row * cols + index.col, 1);
}

/// Each `period` iterations are cut in two runs, at random.
SKEPU_FUNCTION inline unsigned keyAt(skepu::Index1D at, std::size_t period) {
  const std::size_t pair = at.i / period;
  return static_cast<unsigned>(2 * pair +
                               (at.i % period > noise<std::size_t>(pair, 3) % period ? 1 : 0));
}

/// Noise, made on the global back end and left there.
template <class T = float>
skepu::Vector<T> noiseVector(std::size_t size, unsigned seed) {
  skepu::Vector<T> values(size);
  skepu::Map<0>(skepu::fn<noiseAt<T>>)(values, seed);
  return values;
}

/// The same values as `noiseVector(rows * cols, 1)`.
inline skepu::Matrix<float> noiseMatrix(std::size_t rows, std::size_t cols) {
  skepu::Matrix<float> values(rows, cols);
  skepu::Map<0>(skepu::fn<noiseInMatrix>)(values, cols);
  return values;
}

/// An output, two inputs of noise, and each side's scalar result.
struct Arrays {
  explicit Arrays(std::size_t n) : a(n), b(noiseVector(n, 1)), c(noiseVector(n, 2)) {}
  skepu::Vector<float> a;
  const skepu::Vector<float> b, c;
  float ours = 0, peer = 0;
};

/// Whether `isRight` holds at the first and last of `size` positions, and at `samples` between.
template <class IsRight>
bool holdsAtSamples(std::size_t size, const IsRight& isRight, std::size_t samples = 100) {
  for (std::size_t k = 0; k <= samples; ++k) {
    if (!isRight((size - 1) * k / samples)) return false;
  }
  return true;
}

/// Whether `ours` is the first of `peers`, at some positions.
template <class T>
bool agree(const skepu::Vector<T>& ours, const skepu::Vector<T>& peers, double tolerance = 0) {
  return holdsAtSamples(ours.size(), [&](std::size_t i) {
    return ours(i) == peers(i) || (tolerance != 0 && isNear(ours(i), peers(i), tolerance));
  });
}

inline bool isTriad(const skepu::Vector<float>& a) {
  return holdsAtSamples(a.size(), [&](std::size_t i) {
    return isNear(a(i), noise<float>(i, 1) + 3.0 * noise<float>(i, 2), 1e-6);
  });
}

/// Whether `sums` are the sums of the rows, or of the columns, of `noiseMatrix(rows, cols)`.
inline bool areLineSums(const skepu::Vector<float>& sums, std::size_t rows, std::size_t cols,
                        skepu::ReduceMode mode) {
  const bool byRows = mode == skepu::ReduceMode::RowWise;
  const auto isRight = [&](std::size_t line) {
    double sum = 0;
    for (std::size_t k = 0; k < (byRows ? cols : rows); ++k) {
      sum += noise<float>(byRows ? line * cols + k : k * cols + line, 1);
    }
    return isNear(sums(line), sum, 1e-5);
  };
  return holdsAtSamples(sums.size(), isRight, sums.size() < 1000 ? 1 : 100);
}

/// Whether `sums` are the running totals of `noiseVector(size, 1)`.
inline bool areRunningSums(const skepu::Vector<float>& sums) {
  double sum = 0;
  std::size_t added = 0;
  return holdsAtSamples(sums.size(), [&](std::size_t i) {
    for (; added <= i; ++added) sum += noise<float>(added, 1);
    return isNear(sums(i), sum, 1e-5);
  });
}

/// Names the GPU, or says why `program` cannot run.
inline bool announceGpu(const char* program) {
  const auto devices = skepu::devices();
  if (devices.empty() || devices.front().emulated) {
    std::cerr << program << " needs a real GPU: "
              << (devices.empty() ? skepu::Backend::whyUnavailable(skepu::Backend::Type::CUDA)
                                  : "unset SKEPU_EMULATED_DEVICES")
              << '\n';
    return false;
  }
  std::cerr << "GPU: " << devices.front().name << '\n';
  return true;
}

inline std::string shapeName(const char* prefix, std::size_t rows, std::size_t cols) {
  return prefix + std::to_string(rows) + 'x' + std::to_string(cols);
}

}  // namespace bench
