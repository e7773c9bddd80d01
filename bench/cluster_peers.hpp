// Hand-written MPI, on one thread of each rank of MPI_COMM_WORLD.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace bench::mpi {

/// Zeros in huge pages, which the library's containers have too.
class Floats {
 public:
  explicit Floats(std::size_t n = 0);

  float* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  std::unique_ptr<float, void (*)(void*)> storage_{nullptr, std::free};
  float* data_ = nullptr;
  std::size_t size_;
};

/// The sums of all ranks' elements, or products, by `MPI_Allreduce`.
float sum(const Floats& own);
float dot(const Floats& x, const Floats& y);

/// A rank's rows of a square plate with insulated edges, between two ghost rows.
class Plate {
 public:
  /// The values are `noise<float>(i, 1)`.
  explicit Plate(std::size_t side);

  /// Computes the interior while the ghost rows are under way.
  void step(float rate);

  std::size_t firstRow() const { return first_; }
  std::size_t rows() const { return rows_; }
  const float* values() const { return now_.data() + side_; }

 private:
  std::size_t side_, first_ = 0, rows_ = 0;
  int above_ = 0, below_ = 0;
  Floats now_, next_;
};

}  // namespace bench::mpi
