// CUB's selection, sorts, histogram and fold by key, on device memory that the caller provides.
// They work in the library's stream, with scratch that is allocated once.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bench::peer {

/// Ends with the number of those below `limit` on the host.
std::size_t cubSelectBelow(float* out, const float* in, std::size_t n, float limit);

/// These leave the result where it began, as an even number of passes does.
template <class K>
void cubRadixSort(K* keys, std::size_t n);
void cubRadixSort(std::uint32_t* keys, float* values, std::size_t n);
void cubMergeSort(float* keys, std::size_t n);

/// Of floats between 0 and 1, or of bytes.
void cubHistogram(unsigned* counts, std::size_t bins, const float* in, std::size_t n);
void cubHistogram(unsigned* counts, const std::uint8_t* in, std::size_t n);

/// Ends with the number of runs on the host.
std::size_t cubSumByKey(unsigned* outKeys, float* sums, const unsigned* keys, const float* values,
                        std::size_t n);

}  // namespace bench::peer
