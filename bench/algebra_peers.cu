#include <cublas_v2.h>
#include <cusparse.h>
#include <error_gpu.h>

#include <cmath>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "algebra_peers.hpp"
#include "noise.hpp"

namespace bench::peer {
namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

struct Handles {
  Handles() {
    cudaStream_t stream = nullptr;
    CudaSafeCall(cudaStreamCreate(&stream));
    check(cublasCreate(&blas));
    check(cublasSetStream(blas, stream));
    check(cusparseCreate(&sparse));
    check(cusparseSetStream(sparse, stream));
  }

  cublasHandle_t blas = nullptr;
  cusparseHandle_t sparse = nullptr;
};

const Handles& handles() {
  static const Handles kHandles;
  return kHandles;
}

template <class T>
__global__ void makeNoise(T* values, std::size_t size, unsigned seed) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < size) values[i] = seed != 0 ? noise<T>(i, seed) : 0;
}

template <class T>
struct OnDevice {
  /// Noise; or zeros, for the seed 0.
  OnDevice(std::size_t size, unsigned seed) {
    T* memory = nullptr;
    CudaSafeCall(cudaMalloc(&memory, (size + 1) * sizeof(T)));
    owner.reset(memory, [](T* old) { CudaSafeCall(cudaFree(old)); });
    makeNoise<<<static_cast<unsigned>(size / 256 + 1), 256>>>(memory, size, seed);
    CudaCheckError();
  }

  template <class From>
  explicit OnDevice(const std::vector<From>& values) : OnDevice(values.size(), 0) {
    const std::vector<T> converted(values.begin(), values.end());
    CudaSafeCall(
        cudaMemcpy(get(), converted.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  }

  T* get() const { return owner.get(); }
  T at(std::size_t i) const {
    T value;
    CudaSafeCall(cudaMemcpy(&value, get() + i, sizeof(T), cudaMemcpyDeviceToHost));
    return value;
  }

  std::shared_ptr<T> owner;
};

template <class T, class ForFloat, class ForDouble, class... Args>
void callBlas(ForFloat forFloat, ForDouble forDouble, Args... args) {
  if constexpr (std::is_same_v<T, float>) {
    check(forFloat(handles().blas, args...));
  } else {
    check(forDouble(handles().blas, args...));
  }
}

}  // namespace

template <class T>
struct Blas<T>::State {
  int size;
  OnDevice<T> b, c, product;
};

template <class T>
Blas<T>::Blas(std::size_t size)
    : state_(new State{static_cast<int>(size), {size, 1}, {size, 2}, {size, 0}}) {}

template <class T>
void Blas<T>::axpy() const {
  const T half = 0.5;
  callBlas<T>(cublasSaxpy, cublasDaxpy, state_->size, &half, state_->b.get(), 1, state_->c.get(),
              1);
}

template <class T>
T Blas<T>::dot() const {
  T result = 0;
  callBlas<T>(cublasSdot, cublasDdot, state_->size, state_->b.get(), 1, state_->c.get(), 1,
              &result);
  return result;
}

template <class T>
T Blas<T>::nrm2() const {
  T result = 0;
  callBlas<T>(cublasSnrm2, cublasDnrm2, state_->size, state_->b.get(), 1, &result);
  return result;
}

template <class T>
void Blas<T>::gemv(bool transposes, std::size_t rows, std::size_t cols) const {
  const T one = 1;
  const T zero = 0;
  const auto pitch = static_cast<int>(cols);  // To cuBLAS, the matrix is its transpose.
  callBlas<T>(cublasSgemv, cublasDgemv, transposes ? CUBLAS_OP_N : CUBLAS_OP_T, pitch,
              static_cast<int>(rows), &one, state_->b.get(), pitch, state_->c.get(), 1, &zero,
              state_->product.get(), 1);
}

template <class T>
T Blas<T>::elementOfC(std::size_t i) const {
  return state_->c.at(i);
}

template <class T>
T Blas<T>::elementOfProduct(std::size_t i) const {
  return state_->product.at(i);
}

template class Blas<float>;
template class Blas<double>;

struct Sparse::State {
  explicit State(const Csr& host)
      : size(static_cast<int>(host.rows())),
        rowPointers(host.rowPointers),
        columns(host.columns),
        values(host.values) {
    check(cusparseCreateCsr(&matrix, size, size, static_cast<std::int64_t>(host.values.size()),
                            rowPointers.get(), columns.get(), values.get(), CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    check(cusparseCreateDnVec(&in, size, x.get(), CUDA_R_64F));
    check(cusparseCreateDnVec(&out, size, y.get(), CUDA_R_64F));
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, 0, &bytes);
    scratch = {bytes, 0};
    call(cusparseSpMV_preprocess, 0, scratch.get());
    first = squares = dot(r, r);
  }
  State(const State&) = delete;
  ~State() {
    check(cusparseDestroyDnVec(out));
    check(cusparseDestroyDnVec(in));
    check(cusparseDestroySpMat(matrix));
  }

  template <class Function, class Last>
  void call(Function function, double beta, Last last) const {
    const double one = 1;
    check(function(handles().sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, in, &beta, out,
                   CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last));
  }

  double dot(const OnDevice<double>& u, const OnDevice<double>& v) const {
    double result = 0;
    check(cublasDdot(handles().blas, size, u.get(), 1, v.get(), 1, &result));
    return result;
  }

  int size;
  OnDevice<int> rowPointers, columns;
  OnDevice<double> values;
  OnDevice<double> x{std::size_t(size), 2}, y{std::size_t(size), 0};
  OnDevice<double> r{std::size_t(size), 2}, solution{std::size_t(size), 0};
  OnDevice<char> scratch{0, 0};
  cusparseSpMatDescr_t matrix = nullptr;
  cusparseDnVecDescr_t in = nullptr, out = nullptr;
  double first = 0, squares = 0;  // Of the residual.
};

Sparse::Sparse(const Csr& matrix) : state_(std::make_shared<State>(matrix)) {}

void Sparse::multiply(double beta) const {
  state_->call(cusparseSpMV, beta, state_->scratch.get());
}

double Sparse::elementOfProduct(std::size_t i) const { return state_->y.at(i); }

double Sparse::step() const {
  State& s = *state_;  // Its x is the direction.
  multiply(0);
  const double alpha = s.squares / s.dot(s.x, s.y);
  const double minusAlpha = -alpha;
  check(cublasDaxpy(handles().blas, s.size, &alpha, s.x.get(), 1, s.solution.get(), 1));
  check(cublasDaxpy(handles().blas, s.size, &minusAlpha, s.y.get(), 1, s.r.get(), 1));
  const double squares = s.dot(s.r, s.r);
  const double beta = squares / s.squares;
  const double one = 1;
  // One pass, where scal and axpy would take two.
  check(cublasDgeam(handles().blas, CUBLAS_OP_N, CUBLAS_OP_N, s.size, 1, &beta, s.x.get(), s.size,
                    &one, s.r.get(), s.size, s.x.get(), s.size));
  s.squares = squares;
  return std::sqrt(squares / s.first);
}

}  // namespace bench::peer
