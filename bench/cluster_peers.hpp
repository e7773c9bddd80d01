// Hand-written MPI, on one thread of each rank of MPI_COMM_WORLD.
#pragma once

#include <cstddef>
#include <vector>

namespace bench::mpi {

/// The sums of all ranks' elements, or products, by `MPI_Allreduce`.
float sum(const std::vector<float>& own);
float dot(const std::vector<float>& x, const std::vector<float>& y);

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
  std::vector<float> now_, next_;
};

}  // namespace bench::mpi
