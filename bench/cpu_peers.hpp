// Hand-written loops. They work on the very memory of the library's containers, huge pages and all.
#pragma once

#include <cstddef>

#include "shallow_water.hpp"

namespace bench::peer {

void triad(float* a, const float* b, const float* c, std::size_t n);
void triadOnOneCore(float* a, const float* b, const float* c, std::size_t n);
float sum(const float* x, std::size_t n);
/// The memory's limit: reads every cache line as fast as we know how, and adds one value of each.
float bareRead(const float* x, std::size_t n);
float dot(const float* x, const float* y, std::size_t n);
void scan(float* out, const float* x, std::size_t n);
void rowSums(float* out, const float* matrix, std::size_t rows, std::size_t cols);
void columnSums(float* out, const float* matrix, std::size_t rows, std::size_t cols);
/// The mean of each element and its nearest neighbours, in a square and in a cube.
void fivePoint(float* out, const float* in, std::ptrdiff_t side);
void sevenPoint(float* out, const float* in, std::ptrdiff_t side);
/// One step, in which the outermost cells repeat.
void shallowWater(BasinArrays<double> out, BasinArrays<const double> in);

}  // namespace bench::peer
