// BLAS, the sparse product and a step of conjugate gradients, beside cuBLAS and cuSPARSE.
#include <functional>
#include <memory>
#include <skepu-lib/blas.hpp>
#include <string>
#include <utility>

#include "algebra_peers.hpp"
#include "compare.hpp"
#include "conjugate_gradients.hpp"
#include "gpu_peers.hpp"
#include "workloads.hpp"

namespace bench {

namespace blas = skepu::blas;
using skepu::Vector;

namespace {

template <class T>
struct Vectors {
  static constexpr std::size_t kSize = kGiB / sizeof(T);

  const Vector<T> b = noiseVector<T>(kSize, 1);
  Vector<T> c = noiseVector<T>(kSize, 2);
  const peer::Blas<T> theirs{kSize};
  T ours = 0, peer = 0;
};

template <class T>
void addLevelOne(const std::string& type) {
  constexpr std::size_t kSize = Vectors<T>::kSize;
  compare("axpy/" + type, "cuBLAS", {1.05}, [] {
    const auto v = std::make_shared<Vectors<T>>();
    const auto isRight = [=](std::size_t i) {
      return isNear(std::as_const(v->c)(i), v->theirs.elementOfC(i), 1e-6);
    };
    return Contest{[=] { blas::axpy(kSize, 0.5, v->b, 1, v->c, 1); }, [=] { v->theirs.axpy(); },
                   [=] { return holdsAtSamples(kSize, isRight); }, 3, peer::waitForGpu};
  });
  compare("dot/" + type, "cuBLAS", {1.05}, [] {
    const auto v = std::make_shared<Vectors<T>>();
    return Contest{[=] { v->ours = blas::dot(kSize, v->b, 1, v->c, 1); },
                   [=] { v->peer = v->theirs.dot(); },
                   [=] { return isNear(v->ours, v->peer, 1e-4); }, 3};
  });
  compare("nrm2/" + type, "cuBLAS", {1.05}, [] {
    const auto v = std::make_shared<Vectors<T>>();
    return Contest{[=] { v->ours = blas::nrm2(kSize, v->b, 1); },
                   [=] { v->peer = v->theirs.nrm2(); },
                   [=] { return isNear(v->ours, v->peer, 1e-4); }, 3};
  });
}

template <class T>
void addGemv(const std::string& type, blas::Op op, std::size_t rows, std::size_t cols) {
  const bool transposes = op != blas::Op::NoTrans;
  const std::string name = shapeName(transposes ? "/transposed/" : "/", rows, cols);
  compare("gemv/" + type + name, "cuBLAS", {1.05}, [=] {
    const auto a = std::make_shared<skepu::Matrix<T>>(rows, cols);
    skepu::Map(skepu::fn<skepu::util::identity<T>>)(*a, noiseVector<T>(rows * cols, 1));
    const auto x = std::make_shared<Vector<T>>(noiseVector<T>(transposes ? rows : cols, 2));
    const auto y = std::make_shared<Vector<T>>(transposes ? cols : rows);
    const peer::Blas<T> theirs(rows * cols);
    const auto isRight = [=](std::size_t i) {
      return isNear(std::as_const(*y)(i), theirs.elementOfProduct(i), 1e-4);
    };
    return Contest{[=] { blas::gemv(op, rows, cols, 1, *a, cols, *x, 1, 0, *y, 1); },
                   [=] { theirs.gemv(transposes, rows, cols); },
                   [=] { return holdsAtSamples(y->size(), isRight); }, 3, peer::waitForGpu};
  });
}

struct System {
  explicit System(const Csr& host)
      : a(skepu::SparseMatrix<double>::from_csr(host.rows(), host.rows(), host.rowPointers,
                                                host.columns, host.values)),
        x(noiseVector<double>(host.rows(), 2)),
        y(host.rows()),
        theirs(host) {}

  const skepu::SparseMatrix<double> a;
  const Vector<double> x;
  Vector<double> y;
  const peer::Sparse theirs;
  double peerResidual = 0;
};

void addProduct(const std::string& name, Target target, double beta, std::function<Csr()> make) {
  compare("csrmv/" + name, "cuSPARSE", target, [=] {
    const auto s = std::make_shared<System>(make());
    const auto isRight = [=](std::size_t i) {
      const double expected = s->theirs.elementOfProduct(i);
      return std::abs(std::as_const(s->y)(i) - expected) <= 1e-10 * (1 + std::abs(expected));
    };
    return Contest{[=] { blas::sparse::csrmv(blas::Op::NoTrans, 1, s->a, s->x, beta, s->y); },
                   [=] { s->theirs.multiply(beta); },
                   [=] { return holdsAtSamples(s->y.size(), isRight, 2000); }, 5, peer::waitForGpu};
  });
}

void addSolver(const std::string& name, Target target, std::size_t width, std::size_t entries) {
  compare("cg/" + name, "cuBLAS and cuSPARSE", target, [=] {
    const auto s = std::make_shared<System>(bandedMatrix(width, entries));
    const auto solver = std::make_shared<ConjugateGradients>(s->a, s->x);
    const auto step = [=] {
      if (!solver->step()) throw std::runtime_error("conjugate gradients have no step to take");
    };
    return Contest{step, [=] { s->peerResidual = s->theirs.step(); },
                   [=] { return isNear(solver->residual(), s->peerResidual, 1e-8); }, 5,
                   peer::waitForGpu};
  });
}

void addAll() {
  addLevelOne<float>("float");
  addLevelOne<double>("double");
  for (const blas::Op op : {blas::Op::NoTrans, blas::Op::Trans}) {
    addGemv<float>("float", op, 16384, 16384);
    addGemv<double>("double", op, 11585, 11585);
    addGemv<float>("float", op, 16385, 16385);
    addGemv<double>("double", op, 32743, 4099);
    addGemv<float>("float", op, 268435, 1000);
    addGemv<float>("float", op, 1 << 20, 256);
    addGemv<float>("float", op, 256, 1 << 20);
  }
  addProduct("band_of_25", {1.1}, 0, [] { return bandedMatrix(25); });
  addProduct("band_of_25/adding", {1.1}, 1, [] { return bandedMatrix(25); });
  addProduct("band_of_5", {1.1}, 0, [] { return bandedMatrix(5); });
  addProduct("band_of_201", {1.1}, 0, [] { return bandedMatrix(201); });
  for (const std::size_t rows : {40'000, 150'000, 250'000})
    addProduct("scattered/" + std::to_string(rows), {1.1}, 0,
               [=] { return scatteredMatrix(rows, 240); });
  addProduct("power_law/1.0", {1.3}, 0, [] { return powerLawMatrix(1); });
  addProduct("power_law/0.6", {1.3}, 0, [] { return powerLawMatrix(0.6); });
  addSolver("band_of_25", {1.0}, 25, kSparseEntries);
  addSolver("band_of_5", {1.0}, 5, kSparseEntries);
  addSolver("10000_unknowns", {0.6}, 5, 50'000);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  if (!bench::announceGpu("bench_algebra")) return 1;
  skepu::setGlobalBackendSpec(skepu::BackendSpec("cuda").setDevices(1));
  bench::addAll();
  return bench::runAll(argc, argv);
}
