#include "cluster_peers.hpp"

#include <mpi.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <new>
#include <numeric>
#include <utility>

#include "noise.hpp"

// MPI_COMM_WORLD's own error handler checks every status here.
namespace bench::mpi {
namespace {

float overAllRanks(float own) {
  float total = 0;
  MPI_Allreduce(&own, &total, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  return total;
}

void diffuseRow(float* __restrict out, const float* __restrict in, std::size_t side, float rate) {
  const float* up = in - side;
  const float* down = in + side;
  const auto at = [&](std::size_t j, std::size_t left, std::size_t right) {
    return in[j] + rate * (up[j] + down[j] + in[left] + in[right] - 4 * in[j]);
  };
  out[0] = at(0, 0, 1);
  for (std::size_t j = 1; j < side - 1; ++j) out[j] = at(j, j - 1, j + 1);
  out[side - 1] = at(side - 1, side - 2, side - 1);
}

/// In 16 lanes, which the compiler keeps in vector registers, and in blocks, since one running sum
/// of so many floats would lose most of its digits.
template <class Term>
float sumOverAllRanks(std::size_t n, const Term& term) {
  constexpr std::size_t kLanes = 16, kBlock = 1 << 14;
  const std::size_t whole = n / kLanes * kLanes;
  double total = 0;
  for (std::size_t first = 0; first < whole; first += kBlock) {
    const std::size_t end = std::min(first + kBlock, whole);
    std::array<float, kLanes> lanes{};
    for (std::size_t i = first; i < end; i += kLanes) {
#pragma GCC unroll 16
      for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] += term(i + lane);
    }
    total += std::reduce(lanes.begin(), lanes.end());
  }
  for (std::size_t i = whole; i < n; ++i) total += term(i);
  return overAllRanks(static_cast<float>(total));
}

}  // namespace

Floats::Floats(std::size_t n) : size_(n) {
  constexpr std::size_t kHugePage = 2 << 20;
  // Arrays that began alike would meet in the caches' sets, and a load would wait for a store.
  static std::size_t turn = 0;
  const std::size_t stagger = turn++ % 8 * ((32 << 10) + 2048) / sizeof(float);
  const std::size_t bytes = ((stagger + n) * sizeof(float) / kHugePage + 1) * kHugePage;
  storage_.reset(static_cast<float*>(std::aligned_alloc(kHugePage, bytes)));
  if (!storage_) throw std::bad_alloc();
  madvise(storage_.get(), bytes, MADV_HUGEPAGE);
  data_ = storage_.get() + stagger;
  std::fill_n(data_, n, 0.F);
}

float sum(const Floats& own) {
  return sumOverAllRanks(own.size(), [x = own.data()](std::size_t i) { return x[i]; });
}

float dot(const Floats& x, const Floats& y) {
  return sumOverAllRanks(x.size(),
                         [a = x.data(), b = y.data()](std::size_t i) { return a[i] * b[i]; });
}

Plate::Plate(std::size_t side) : side_(side) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const auto cut = [&](int r) {
    return side * static_cast<std::size_t>(r) / static_cast<std::size_t>(ranks);
  };
  first_ = cut(rank);
  rows_ = cut(rank + 1) - first_;
  above_ = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  below_ = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  now_ = Floats((rows_ + 2) * side);
  next_ = Floats(now_.size());
  for (std::size_t i = 0; i < rows_ * side; ++i) {
    now_.data()[side + i] = noise<float>(first_ * side + i, 1);
  }
}

void Plate::step(float rate) {
  const auto row = [&](std::size_t i) { return now_.data() + i * side_; };
  const auto compute = [&](std::size_t i) {
    diffuseRow(next_.data() + i * side_, row(i), side_, rate);
  };
  const int count = static_cast<int>(side_);
  std::array<MPI_Request, 4> requests{};
  MPI_Irecv(row(0), count, MPI_FLOAT, above_, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(row(rows_ + 1), count, MPI_FLOAT, below_, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(row(1), count, MPI_FLOAT, above_, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(row(rows_), count, MPI_FLOAT, below_, 0, MPI_COMM_WORLD, &requests[3]);
  if (above_ == MPI_PROC_NULL) std::copy_n(row(1), side_, row(0));
  if (below_ == MPI_PROC_NULL) std::copy_n(row(rows_), side_, row(rows_ + 1));
  for (std::size_t i = 2; i < rows_; ++i) compute(i);
  MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
  compute(1);
  compute(rows_);
  std::swap(now_, next_);
}

}  // namespace bench::mpi
