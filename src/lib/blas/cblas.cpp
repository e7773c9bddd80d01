// gemm on the host, by whichever CBLAS the machine has.
#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>

#include "lib/blas/libraries.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::blas::libraries {
namespace {

// As cblas.h declares them. A complex scalar is passed by its address.
constexpr int kByColumns = 102;
constexpr int cblasCodeOf(Op op) { return op == Op::NoTrans ? 111 : op == Op::Trans ? 112 : 113; }

template <class Scalar>
using CblasGemm = void(int order, int opA, int opB, int m, int n, int k, Scalar alpha,
                       const void* a, int lda, const void* b, int ldb, Scalar beta, void* c,
                       int ldc);

struct Cblas {
  CblasGemm<float>* sgemm = nullptr;  ///< Null if there is no library.
  CblasGemm<double>* dgemm = nullptr;
  CblasGemm<const void*>* cgemm = nullptr;
  CblasGemm<const void*>* zgemm = nullptr;
  // Null unless it is an OpenBLAS with threads of its own.
  int (*threads)() = nullptr;
  void (*setThreads)(int) = nullptr;
};

/// Gives the reason if that file cannot serve.
std::string openCblas(const char* name, Cblas& result) {
  void* file = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  if (file == nullptr) {
    const char* why = dlerror();
    return "it could not be loaded: " + detail::quote(why != nullptr ? why : "");
  }
  Cblas cblas;
  if (!findFunction(file, cblas.sgemm, "cblas_sgemm") ||
      !findFunction(file, cblas.dgemm, "cblas_dgemm") ||
      !findFunction(file, cblas.cgemm, "cblas_cgemm") ||
      !findFunction(file, cblas.zgemm, "cblas_zgemm")) {
    return "it lacks cblas_sgemm, cblas_dgemm, cblas_cgemm or cblas_zgemm";
  }
  const char* (*options)() = nullptr;
  if (findFunction(file, options, "openblas_get_config") &&
      std::strstr(options(), "USE64BITINT") != nullptr) {
    return "its integers have 64 bits";
  }
  // Under OpenMP, OpenBLAS would pass a thread count on to the whole program.
  constexpr int kOwnThreads = 1;
  int (*threading)() = nullptr;
  if (findFunction(file, threading, "openblas_get_parallel") && threading() == kOwnThreads &&
      findFunction(file, cblas.threads, "openblas_get_num_threads")) {
    findFunction(file, cblas.setThreads, "openblas_set_num_threads");
  }
  result = cblas;
  return {};
}

Cblas loadCblas() {
  Cblas cblas;
  const char* named = std::getenv("SKEPU_CBLAS");
  if (named == nullptr || *named == '\0') {
    // The last is whatever the system has chosen, which may be the slow reference.
    for (const char* name : {"libopenblas.so.0", "libflexiblas.so.3", "libblis.so.4",
                             "libcblas.so.3", "libblas.so.3"}) {
      if (openCblas(name, cblas).empty()) break;
    }
  } else if (detail::normalised(named) != "none") {
    if (const std::string fault = openCblas(named, cblas); !fault.empty()) {
      throw BackendError(
          "skepu::blas::gemm: SKEPU_CBLAS is " + detail::quote(named) + ", but " + fault +
          ". Name a shared CBLAS library with 32-bit integers, or none, or unset it.");
    }
  }
  return cblas;
}

const Cblas& theCblas() {
  static const Cblas cblas = loadCblas();
  return cblas;
}

/// Holds OpenBLAS to the threads of the back end. Its count belongs to the whole process, so calls
/// that overlap share the limit of the first, and the last one puts the old count back.
class CblasThreadLimit {
 public:
  CblasThreadLimit(const Cblas& cblas, std::size_t threads) : cblas_(cblas) {
    if (cblas_.setThreads == nullptr) return;
    const std::lock_guard lock(mutex_);
    if (holders_++ != 0) return;
    usual_ = cblas_.threads();
    if (threads < static_cast<std::size_t>(usual_)) cblas_.setThreads(static_cast<int>(threads));
  }
  CblasThreadLimit(const CblasThreadLimit&) = delete;
  CblasThreadLimit& operator=(const CblasThreadLimit&) = delete;
  ~CblasThreadLimit() {
    if (cblas_.setThreads == nullptr) return;
    const std::lock_guard lock(mutex_);
    if (--holders_ == 0) cblas_.setThreads(usual_);
  }

 private:
  static inline std::mutex mutex_;
  static inline int holders_ = 0, usual_ = 0;
  const Cblas& cblas_;
};

template <class Scalar>
void callCblas(CblasGemm<Scalar>* function, const Gemm& gemm, Scalar alpha, Scalar beta) {
  const auto narrow = [](size_type value) { return static_cast<int>(value); };
  function(kByColumns, cblasCodeOf(gemm.opA), cblasCodeOf(gemm.opB), narrow(gemm.m), narrow(gemm.n),
           narrow(gemm.k), alpha, gemm.a, narrow(gemm.lda), gemm.b, narrow(gemm.ldb), beta, gemm.c,
           narrow(gemm.ldc));
}

template <class Real>
void callRealCblas(CblasGemm<Real>* function, const Gemm& gemm) {
  callCblas(function, gemm, *static_cast<const Real*>(gemm.alpha),
            *static_cast<const Real*>(gemm.beta));
}

}  // namespace

void prepare() { theCblas(); }

// A CBLAS has no status. It fails only for arguments that gemm has checked, or that are too large.
bool runCblas(const Gemm& gemm, std::size_t threads) {
  const Cblas& cblas = theCblas();
  if (cblas.sgemm == nullptr ||
      std::max({gemm.m, gemm.n, gemm.k, gemm.lda, gemm.ldb, gemm.ldc}) > size_type{INT_MAX}) {
    return false;
  }
  const CblasThreadLimit limit(cblas, threads);
  if (gemm.kind == Kind::S) {
    callRealCblas(cblas.sgemm, gemm);
  } else if (gemm.kind == Kind::D) {
    callRealCblas(cblas.dgemm, gemm);
  } else {
    callCblas(gemm.kind == Kind::C ? cblas.cgemm : cblas.zgemm, gemm, gemm.alpha, gemm.beta);
  }
  return true;
}

}  // namespace skepu::blas::libraries
