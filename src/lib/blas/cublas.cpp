// gemm on a GPU, by cuBLAS.
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "lib/blas/libraries.hpp"
#include "skepu/device/cuda_check.hpp"

namespace skepu::blas::libraries {
namespace {

// As cublas_api.h declares them, which a toolkit need not have.
using CublasHandle = struct CublasContext*;
enum class CublasStatus : int { Success = 0, AllocationFailed = 3 };
constexpr int cublasCodeOf(Op op) { return op == Op::NoTrans ? 0 : op == Op::Trans ? 1 : 2; }

using CublasGemm = CublasStatus(CublasHandle, int opA, int opB, std::int64_t m, std::int64_t n,
                                std::int64_t k, const void* alpha, const void* a, std::int64_t lda,
                                const void* b, std::int64_t ldb, const void* beta, void* c,
                                std::int64_t ldc);

/// The entry points of cuBLAS, which is loaded at run time.
struct Cublas {
  CublasStatus (*cublasCreate)(CublasHandle*);
  CublasStatus (*cublasSetStream)(CublasHandle, cudaStream_t);
  const char* (*cublasGetStatusName)(CublasStatus);
  CublasGemm* gemms[4];  ///< For each Kind.
};

/// The one of the toolkit that this was built with: by the loader's search, or else where it lay.
std::optional<Cublas> loadCublas() {
  const std::string name = "libcublas.so." + std::to_string(CUDART_VERSION / 1000);
  void* file = loadFile(name.c_str());
  if (file == nullptr) file = loadFile((SKEPU_CUDA_LIBRARIES "/" + name).c_str());
  Cublas cublas{};
  if (file != nullptr && findFunction(file, cublas.cublasCreate, "cublasCreate_v2") &&
      findFunction(file, cublas.cublasSetStream, "cublasSetStream_v2") &&
      findFunction(file, cublas.cublasGetStatusName, "cublasGetStatusName") &&
      findFunction(file, cublas.gemms[0], "cublasSgemm_v2_64") &&
      findFunction(file, cublas.gemms[1], "cublasDgemm_v2_64") &&
      findFunction(file, cublas.gemms[2], "cublasCgemm_v2_64") &&
      findFunction(file, cublas.gemms[3], "cublasZgemm_v2_64")) {
    return cublas;
  }
  return std::nullopt;
}

/// A handle for one stream, which one thread uses at a time.
struct CublasSession {
  std::mutex mutex;
  CublasHandle handle = nullptr;
};

/// Sessions are never destroyed, since CUDA cannot be called safely after `main`.
CublasSession& sessionFor(void* stream) {
  static std::mutex mutex;
  static auto& sessions = *new std::map<void*, CublasSession>;
  const std::lock_guard lock(mutex);
  return sessions[stream];
}

[[noreturn]] void throwCublasFailure(const Cublas& cublas, const ForeignPlace& place,
                                     const char* step, CublasStatus status) {
  // If an earlier kernel has faulted, that is the error to report.
  CudaSafeCall(cudaStreamSynchronize(static_cast<cudaStream_t>(place.stream)));
  const std::string message = std::string("skepu::blas::gemm: cuBLAS could not ") + step +
                              " on GPU " + std::to_string(place.ordinal) + ": " +
                              cublas.cublasGetStatusName(status) + ". ";
  if (status == CublasStatus::AllocationFailed) {
    throw OutOfDeviceMemory(message + "Free some of its memory, or use a host back end.",
                            place.ordinal);
  }
  throw DeviceError(message +
                        "Check that cuBLAS suits this GPU and has memory to spare, or set "
                        "SKEPU_GEMM=skeleton to do without it.",
                    cudaErrorUnknown, place.ordinal);
}

}  // namespace

bool runCublas(const Gemm& gemm, const ForeignPlace& place) {
  static const std::optional<Cublas> cublas = loadCublas();
  if (!cublas) return false;
  const auto checkCublas = [&](const char* step, CublasStatus status) {
    if (status != CublasStatus::Success) throwCublasFailure(*cublas, place, step, status);
  };

  CublasSession& session = sessionFor(place.stream);
  const std::lock_guard lock(session.mutex);
  if (session.handle == nullptr) {
    // A new handle computes in the elements' full precision, and so never in TF32.
    CublasHandle made = nullptr;
    checkCublas("start", cublas->cublasCreate(&made));
    session.handle = made;
  }
  checkCublas("take the stream",
              cublas->cublasSetStream(session.handle, static_cast<cudaStream_t>(place.stream)));

  CublasGemm* const cublasGemm = cublas->gemms[static_cast<std::size_t>(gemm.kind)];
  const auto wide = [](size_type value) { return static_cast<std::int64_t>(value); };
  checkCublas("multiply", cublasGemm(session.handle, cublasCodeOf(gemm.opA), cublasCodeOf(gemm.opB),
                                     wide(gemm.m), wide(gemm.n), wide(gemm.k), gemm.alpha, gemm.a,
                                     wide(gemm.lda), gemm.b, wide(gemm.ldb), gemm.beta, gemm.c,
                                     wide(gemm.ldc)));
  return true;
}

}  // namespace skepu::blas::libraries
