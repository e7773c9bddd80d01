// CUB and plain CUDA, on three device arrays of their own: an output `a`, and `b` and `c`
// with the noise of seeds 1 and 2. Each array has 2^28 floats.
#pragma once

#include <cstddef>

#include "shallow_water.hpp"

namespace bench::peer {

void cubTriad(std::size_t n);
/// A triad of 1,024 elements: one launch of one block, with no checks round it.
void bareTriad();
/// These two end with their result on the host.
float cubSum(std::size_t n);
float cubDot(std::size_t n);
/// Of `float`; or of the same bytes as `double` or `std::uint8_t`.
template <class T>
void cubScan(std::size_t n);
void cubRowSums(std::size_t rows, std::size_t cols);
/// Takes `b` as `count` bodies of x, y, z and mass, a multiple of 256, and stores the three
/// components of the pull on each.
void tiledPulls(std::size_t count);

/// Of `b`, with `std::exp` and `std::log`. `n` is a multiple of 1,024.
void optionPrices(std::size_t n);

/// One step on the caller's device arrays, in which the outermost cells repeat.
void shallowWaterOnGpu(BasinArrays<double> out, BasinArrays<const double> in);

/// A device copy that reads and writes `traffic` bytes in all.
void deviceCopy(std::size_t traffic);
void pinnedUpload(std::size_t bytes);
void pinnedDownload(std::size_t bytes);
/// That many bytes up and as many down, at the same time.
void pinnedBothWays(std::size_t bytes);

/// Element i of `a`.
float result(std::size_t i);
void waitForGpu();

}  // namespace bench::peer
