// Solves A x = b by conjugate gradients, for a matrix in any file that skepu::io::load reads.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <skepu-lib/blas.hpp>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "conjugate_gradients.hpp"
#include "hash.hpp"

namespace {

using Matrix = skepu::SparseMatrix<double>;
using Vector = skepu::Vector<double>;

struct Options {
  std::string matrix, matrixArray, rhs, rhsArray, save;
  double tolerance = 1e-8;
  std::size_t mostSteps = 0;
};

template <class... Parts>
[[noreturn]] void refuse(const std::string& path, const Parts&... parts) {
  std::ostringstream message;
  message.precision(15);
  ((message << path << ": ") << ... << parts);
  throw std::runtime_error(message.str());
}

/// The five-point Laplacian of a square grid.
Matrix laplacian(std::size_t side) {
  std::vector<std::size_t> rows, cols;
  std::vector<double> values;
  const auto add = [&](std::size_t i, std::size_t j, double value) {
    rows.push_back(i);
    cols.push_back(j);
    values.push_back(value);
  };
  for (std::size_t i = 0; i < side * side; ++i) {
    if (i >= side) add(i, i - side, -1);
    if (i % side != 0) add(i, i - 1, -1);
    add(i, i, 4);
    if ((i + 1) % side != 0) add(i, i + 1, -1);
    if (i + side < side * side) add(i, i + side, -1);
  }
  return Matrix::from_coo(side * side, side * side, rows, cols, values);
}

/// Finds what can be found without solving. Rows and columns count from 1, as in the file.
void checkMatrix(const std::string& path, const Matrix& a) {
  constexpr const char* kNeed = " Conjugate gradients need a symmetric, positive definite matrix.";
  const std::size_t n = a.total_rows();
  if (n != a.total_cols() || n == 0) {
    refuse(path, "the matrix is ", n, " x ", a.total_cols(), ".", kNeed);
  }
  const std::size_t* starts = a.get_row_pointers();
  const std::size_t* cols = a.get_col_indices();
  const double* values = a.get_values();
  // `a(i, j)` would walk along the row, and a few rows may be very long. A loaded row is sorted.
  const auto at = [&](std::size_t i, std::size_t j) {
    const std::size_t* found = std::lower_bound(cols + starts[i], cols + starts[i + 1], j);
    return found != cols + starts[i + 1] && *found == j ? values[found - cols] : 0;
  };
  std::vector<double> roots(n);
  for (std::size_t i = 0; i < n; ++i) {
    if (!(at(i, i) > 0)) refuse(path, "diagonal entry ", i + 1, " is ", at(i, i), ".", kNeed);
    roots[i] = std::sqrt(at(i, i));
  }
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t k = starts[i]; k < starts[i + 1]; ++k) {
      const std::size_t j = cols[k];
      if (!std::isfinite(values[k])) {
        refuse(path, "entry (", i + 1, ", ", j + 1, ") is ", values[k], ".");
      }
      // An assembled matrix is often symmetric only up to rounding.
      if (std::abs(values[k] - at(j, i)) > 1e-12 * roots[i] * roots[j]) {
        refuse(path, "entry (", i + 1, ", ", j + 1, ") is ", values[k], ", but (", j + 1, ", ",
               i + 1, ") is ", at(j, i), ".", kNeed);
      }
    }
  }
}

Vector loadRightHandSide(const std::string& path, const std::string& array, std::size_t rows) {
  Vector b = skepu::io::load<Vector>(path, array);
  const auto values = b.read();
  if (values.size() != rows) {
    refuse(path, "it has ", values.size(), " values, but the matrix has ", rows, " rows.");
  }
  for (std::size_t i = 0; i < rows; ++i) {
    if (!std::isfinite(values[i])) refuse(path, "value ", i + 1, " is ", values[i], ".");
  }
  return b;
}

ExitStatus solve(const Options& options) {
  checkSavePath(options.save);
  const bool isOwn = options.matrix.empty();
  const std::string name = isOwn ? "the Laplacian of a 100 x 100 grid" : options.matrix;
  const Matrix a = isOwn ? laplacian(100) : skepu::io::load<Matrix>(name, options.matrixArray);
  checkMatrix(name, a);
  const std::size_t n = a.total_rows();
  const Vector b =
      options.rhs.empty() ? Vector(n, 1.0) : loadRightHandSide(options.rhs, options.rhsArray, n);

  ConjugateGradients solver(a, b);  // This moves the data, and so is not timed.
  skepu::TimerLinux_GTOD timer;
  timer.start();
  const cg::Outcome outcome =
      solver.solve(options.tolerance,
                   options.mostSteps != 0 ? options.mostSteps : std::max<std::size_t>(10 * n, 100));
  timer.stop();

  if (outcome == cg::Outcome::Indefinite) {
    refuse(name, "the matrix is not positive definite: step ", solver.steps() + 1,
           " found a direction p with p'Ap <= 0.");
  }
  if (outcome == cg::Outcome::Overflowed) {
    refuse(name, "a value overflowed by step ", solver.steps() + 1,
           ". The matrix is singular, or it must be scaled.");
  }

  const Vector& x = solver.solution();
  std::printf("Matrix:    %s, %zu x %zu, %zu entries\n", name.c_str(), n, n, a.total_nnz());
  std::printf("Back end:  %s\n", describe(solver.lastBackend()).c_str());
  std::printf("Steps:     %zu\n", solver.steps());
  std::printf("Residual:  %.3e\n", solver.residual());
  std::printf("Norm of x: %#.10g\n", skepu::blas::nrm2(n, x, 1));
  std::printf("Hash of x: %s\n", hashOf(x.read()).c_str());
  std::printf("Time:      %.3f ms\n", timer.getTime());

  if (outcome != cg::Outcome::Converged) {
    std::fflush(stdout);
    std::fprintf(stderr, "cg: no convergence: the residual is above %g after %zu steps. %s%s\n",
                 options.tolerance, solver.steps(),
                 outcome == cg::Outcome::Stalled
                     ? "Rounding keeps it from falling further, so raise --tolerance."
                     : "Raise --max-steps or --tolerance.",
                 options.save.empty() ? "" : " Nothing was saved.");
    return kNotConverged;
  }
  if (!options.save.empty()) skepu::io::save(options.save, x);
  return kDone;
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  CommandLine line("cg", "Solves A x = b by conjugate gradients, in double precision.");
  line.file("matrix", options.matrix, "A symmetric, positive definite matrix; or else a Laplacian");
  line.text("--array", options.matrixArray, "The matrix's name, in a .npz of several arrays");
  line.file("--rhs", options.rhs, "b, as one column or one row; or else all ones");
  line.text("--rhs-array", options.rhsArray, "b's name, in a .npz of several arrays");
  line.number("--tolerance", options.tolerance, 1e-30, 1, "Stop when |b - A x| / |b| is this low");
  line.count("--max-steps", options.mostSteps, 1, 1'000'000'000,
             "By default ten for each row, and at least 100");
  line.file("--save", options.save, "Write x, as .npy, .npz, .mtx, .csv, .tsv or .txt");
  return line.run(argc, argv, [&] { return solve(options); });
}
