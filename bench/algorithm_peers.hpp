// CUB's algorithms and plain atomic additions, on device memory that the caller provides.
// They work in the library's stream, with scratch that is allocated once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "deposition.hpp"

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

std::size_t cubUnique(unsigned* out, const unsigned* keys, std::size_t n);
void cubScanByKey(float* out, const unsigned* keys, const float* values, std::size_t n);
/// Ends with the sum on the host.
float cubSum(const float* values, std::size_t n);

/// A thread for each term, or particle.
void addAtomically(float* target, const int* positions, const float* values, std::size_t n);
void depositAtomically(double* density, const Particle* particles, std::size_t n);

/// Sorts copies of up to 2^26 terms by the low `bits` of their positions, and sums each run.
/// `addSortedSums` then adds those sums to a target.
void cubSortAndSum(const int* positions, const float* values, std::size_t n, int bits);
void addSortedSums(float* target);

}  // namespace bench::peer
