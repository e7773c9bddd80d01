#include "cpu_peers.hpp"

#include <omp.h>

#include <algorithm>
#include <vector>

namespace bench::peer {

void triad(float* a, const float* b, const float* c, std::size_t n) {
#pragma omp parallel for simd
  for (std::size_t i = 0; i < n; ++i) a[i] = b[i] + 3 * c[i];
}

void triadOnOneCore(float* a, const float* b, const float* c, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) a[i] = b[i] + 3 * c[i];
}

float sum(const float* x, std::size_t n) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (std::size_t i = 0; i < n; ++i) total += x[i];
  return total;
}

float bareRead(const float* x, std::size_t n) {
  float total = 0;
#pragma omp parallel for reduction(+ : total) schedule(dynamic, 32768)
  for (std::size_t i = 0; i < n; i += 16) {
    __builtin_prefetch(x + std::min(i + 4096, n - 1), 0, 1);
    total += x[i];
  }
  return total;
}

float dot(const float* x, const float* y, std::size_t n) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (std::size_t i = 0; i < n; ++i) total += x[i] * y[i];
  return total;
}

// Each thread sums its block, and then scans it from the sum of the earlier ones.
void scan(float* out, const float* x, std::size_t n) {
  static std::vector<float> totals;
  totals.resize(static_cast<std::size_t>(omp_get_max_threads()));
#pragma omp parallel
  {
    const auto thread = static_cast<std::size_t>(omp_get_thread_num());
    const auto threads = static_cast<std::size_t>(omp_get_num_threads());
    const std::size_t lo = n * thread / threads;
    const std::size_t hi = n * (thread + 1) / threads;
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (std::size_t i = lo; i < hi; ++i) total += x[i];
    totals[thread] = total;
#pragma omp barrier
    float before = 0;
    for (std::size_t t = 0; t < thread; ++t) before += totals[t];
    float running = 0;
#pragma omp simd reduction(inscan, + : running)
    for (std::size_t i = lo; i < hi; ++i) {
      running += x[i];
#pragma omp scan inclusive(running)
      out[i] = before + running;
    }
  }
}

void rowSums(float* out, const float* matrix, std::size_t rows, std::size_t cols) {
#pragma omp parallel for
  for (std::size_t row = 0; row < rows; ++row) {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (std::size_t col = 0; col < cols; ++col) total += matrix[row * cols + col];
    out[row] = total;
  }
}

// Each thread streams through its own rows into its own sums, and those are then added up.
void columnSums(float* out, const float* matrix, std::size_t rows, std::size_t cols) {
  static std::vector<float> partials;
  const std::size_t pitch = cols + 16;  // No two threads share a cache line.
  partials.resize(pitch * static_cast<std::size_t>(omp_get_max_threads()));
#pragma omp parallel
  {
    float* __restrict mine =
        partials.data() + pitch * static_cast<std::size_t>(omp_get_thread_num());
    std::fill_n(mine, cols, 0.F);
#pragma omp for
    for (std::size_t row = 0; row < rows; ++row) {
#pragma omp simd
      for (std::size_t col = 0; col < cols; ++col) mine[col] += matrix[row * cols + col];
    }
    const auto threads = static_cast<std::size_t>(omp_get_num_threads());
#pragma omp for
    for (std::size_t col = 0; col < cols; ++col) {
      float total = 0;
      for (std::size_t t = 0; t < threads; ++t) total += partials[t * pitch + col];
      out[col] = total;
    }
  }
}

// The edges are handled outside the inner loops.
void fivePoint(float* out, const float* in, std::ptrdiff_t side) {
#pragma omp parallel for
  for (std::ptrdiff_t i = 0; i < side; ++i) {
    const float* row = in + i * side;
    const float* above = i > 0 ? row - side : row;
    const float* below = i + 1 < side ? row + side : row;
    float* to = out + i * side;
    const auto mean = [=](std::ptrdiff_t left, std::ptrdiff_t j, std::ptrdiff_t right) {
      return 0.2F * (row[j] + row[left] + row[right] + above[j] + below[j]);
    };
    to[0] = mean(0, 0, 1);
#pragma omp simd
    for (std::ptrdiff_t j = 1; j < side - 1; ++j) to[j] = mean(j - 1, j, j + 1);
    to[side - 1] = mean(side - 2, side - 1, side - 1);
  }
}

// In bands of rows, so that three planes of a band stay in a core's own cache.
void sevenPoint(float* out, const float* in, std::ptrdiff_t side) {
  constexpr std::ptrdiff_t kBand = 32;
  const std::ptrdiff_t plane = side * side;
#pragma omp parallel for collapse(2)
  for (std::ptrdiff_t band = 0; band < side; band += kBand) {
    for (std::ptrdiff_t i = 0; i < side; ++i) {
      for (std::ptrdiff_t j = band; j < std::min(band + kBand, side); ++j) {
        const float* row = in + i * plane + j * side;
        const float* front = i > 0 ? row - plane : row;
        const float* back = i + 1 < side ? row + plane : row;
        const float* above = j > 0 ? row - side : row;
        const float* below = j + 1 < side ? row + side : row;
        float* to = out + (row - in);
        const auto mean = [=](std::ptrdiff_t left, std::ptrdiff_t k, std::ptrdiff_t right) {
          return (row[k] + front[k] + back[k] + above[k] + below[k] + row[left] + row[right]) *
                 (1.F / 7);
        };
        to[0] = mean(0, 0, 1);
#pragma omp simd
        for (std::ptrdiff_t k = 1; k < side - 1; ++k) to[k] = mean(k - 1, k, k + 1);
        to[side - 1] = mean(side - 2, side - 1, side - 1);
      }
    }
  }
}

void shallowWater(BasinArrays<double> out, BasinArrays<const double> in) {
#pragma omp parallel for firstprivate(out, in)
  for (std::ptrdiff_t i = 0; i < kBasinSide; ++i) {
    const std::ptrdiff_t up = i > 0 ? kBasinSide : 0, down = i + 1 < kBasinSide ? kBasinSide : 0;
    const std::ptrdiff_t first = i * kBasinSide, last = first + kBasinSide - 1;
    flowAt(out, in, first, up, down, 0, 1);
#pragma omp simd
    for (std::ptrdiff_t at = first + 1; at < last; ++at) flowAt(out, in, at, up, down, 1, 1);
    flowAt(out, in, last, up, down, 1, 0);
  }
}

}  // namespace bench::peer
