// Solves A x = b for a symmetric, positive definite A, with the same bits on every back end.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <skepu-lib/blas.hpp>
#include <skepu-lib/util.hpp>
#include <skepu/skepu.hpp>
#include <string>

namespace cg {

/// Whether there is a step to take along a direction p with this p'A p.
SKEPU_FUNCTION inline bool allowsStep(double curvature) {
  return curvature > 0 && curvature <= DBL_MAX;
}

SKEPU_FUNCTION inline double nextResidual(double r, double q, double rr, double curvature) {
  return r - rr / curvature * q;
}

/// The next x, r and p. This is queued before the host knows whether there is a step to take.
SKEPU_FUNCTION inline skepu::multiple<double, double, double> advanced(double x, double nextR,
                                                                       double p, double scale,
                                                                       double rr, double curvature,
                                                                       double nextRr) {
  const double nextX = x + rr / curvature * scale * p;
  return skepu::ret(allowsStep(curvature) ? nextX : x, nextR, nextR + nextRr / rr * p);
}

/// `(b - A x) / scale`, as a residual and as the first direction.
SKEPU_FUNCTION inline skepu::multiple<double, double> started(double b, double ax, double scale) {
  const double r = (b - ax) / scale;
  return skepu::ret(r, r);
}

enum class Outcome {
  Converged,
  OutOfSteps,
  Stalled,     ///< Rounding keeps the residual above the tolerance.
  Indefinite,  ///< A direction p has p'A p <= 0.
  Overflowed,
};

}  // namespace cg

/// Starts from x = 0, and runs on the global back end. `a` and `b` must outlive it.
class ConjugateGradients {
 public:
  using Vector = skepu::Vector<double>;

  ConjugateGradients(const skepu::SparseMatrix<double>& a, const Vector& b)
      : a_(a), b_(b), x_(b.size()), r_(b.size()), p_(b.size()), q_(b.size()) {
    if (a.total_rows() != b.size() || a.total_cols() != b.size()) {
      throw skepu::ShapeError("conjugate gradients: b has " + std::to_string(b.size()) +
                              " elements, but A is " + std::to_string(a.total_rows()) + " x " +
                              std::to_string(a.total_cols()) + ".");
    }
    // r and p are kept in units of a power of two near b's size, so that their squares stay in
    // range. That changes no digit.
    const double largest = skepu::MapReduce(skepu::fn<skepu::util::abs<double>>,
                                            skepu::fn<skepu::util::max<double>>)(b);
    if (largest > 0) scale_ = std::ldexp(1.0, std::ilogb(largest));
    restart();
    bb_ = rr_;
  }

  /// One product and three passes over the vectors. Returns false, with x unchanged, if there is
  /// no step to take: the residual is 0, A is not positive definite, or a value has overflowed.
  bool step() {
    multiply(p_);
    const skepu::Future<double> curvature = dot(p_, q_);

    // The next residual is computed twice and stored once, so one Map can update all three vectors.
    const auto next = skepu::Map<2>(skepu::fn<cg::nextResidual>).lazy(r_, q_, rr_, curvature);
    const auto rr = skepu::MapReduce(skepu::fn<skepu::util::square<double>>, Plus()).async(next);
    skepu::Map<3>(skepu::fn<cg::advanced>)(x_, r_, p_, x_, next, p_, scale_, rr_, curvature, rr);

    // The host waits only here, with the whole step queued.
    curvature_ = curvature.get();
    if (!cg::allowsStep(curvature_)) {
      restart();  // Only x has been spared.
      return false;
    }
    rr_ = rr.get();
    ++steps_;
    return true;
  }

  /// Steps until `|b - A x| <= tolerance * |b|`, or until `steps()` is `mostSteps`.
  cg::Outcome solve(double tolerance, std::size_t mostSteps) {
    using cg::Outcome;
    // The residual that the steps carry along drifts from the true one, so only the latter counts.
    for (double before = std::numeric_limits<double>::infinity();; before = residual()) {
      bool canStep = true;
      while (canStep && residual() > tolerance && steps_ < mostSteps) canStep = step();
      restart();
      if (residual() <= tolerance) return Outcome::Converged;
      if (!std::isfinite(rr_) || !std::isfinite(curvature_)) return Outcome::Overflowed;
      if (!canStep) return Outcome::Indefinite;
      if (steps_ >= mostSteps) return Outcome::OutOfSteps;
      if (residual() > before / 2) return Outcome::Stalled;
    }
  }

  const Vector& solution() const { return x_; }
  std::size_t steps() const { return steps_; }
  /// `|b - A x| / |b|`: computed from x after `solve`, and by recurrence after `step`.
  double residual() const { return bb_ == 0 ? 0 : std::sqrt(rr_ / bb_); }
  /// Where the last residual was computed from x.
  const skepu::BackendSpec& lastBackend() const { return lastBackend_; }

 private:
  using Plus = std::plus<double>;

  static skepu::Future<double> dot(const Vector& u, const Vector& v) {
    return skepu::MapReduce(std::multiplies<double>(), Plus()).async(u, v);
  }

  void multiply(const Vector& v) {
    skepu::blas::sparse::csrmv(skepu::blas::Op::NoTrans, 1.0, a_, v, 0.0, q_);
  }

  void restart() {
    multiply(x_);
    auto start = skepu::Map<2>(skepu::fn<cg::started>);
    start(r_, p_, b_, q_, scale_);
    lastBackend_ = start.lastBackend();
    rr_ = dot(r_, r_).get();
  }

  const skepu::SparseMatrix<double>& a_;
  const Vector& b_;
  Vector x_, r_, p_, q_;  // The solution, its residual, the direction, and A times that.
  double scale_ = 1, bb_ = 0, rr_ = 0, curvature_ = 0;
  std::size_t steps_ = 0;
  skepu::BackendSpec lastBackend_;
};
