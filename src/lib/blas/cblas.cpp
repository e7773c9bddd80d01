// gemm on the host, by the CBLAS that the build found.
#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string>

#include "lib/blas/libraries.hpp"
#include "runtime/fork.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/log.hpp"

namespace skepu::blas::libraries {
namespace {

// As cblas.h declares them, but for the integers. A library's have 32 or 64 bits, and nothing tells
// which. An argument takes a whole register or stack slot either way, so wide ones suit both.
using CblasInt = std::ptrdiff_t;
constexpr int kCblasByColumns = 102;
constexpr int cblasCodeOf(Op op) { return op == Op::NoTrans ? 111 : op == Op::Trans ? 112 : 113; }

/// A complex scalar is passed by its address.
template <class Scalar>
using CblasGemm = void(int order, int opA, int opB, CblasInt m, CblasInt n, CblasInt k,
                       Scalar alpha, const void* a, CblasInt lda, const void* b, CblasInt ldb,
                       Scalar beta, void* c, CblasInt ldc);

/// The entry points of the CBLAS library that was loaded at run time.
struct Cblas {
  CblasGemm<float>* sgemm;
  CblasGemm<double>* dgemm;
  CblasGemm<const void*>* cgemm;
  CblasGemm<const void*>* zgemm;
};

std::optional<Cblas> cblasIn(void* file) {
  Cblas cblas{};
  if (!findFunction(file, cblas.sgemm, "cblas_sgemm") ||
      !findFunction(file, cblas.dgemm, "cblas_dgemm") ||
      !findFunction(file, cblas.cgemm, "cblas_cgemm") ||
      !findFunction(file, cblas.zgemm, "cblas_zgemm")) {
    return std::nullopt;
  }
  return cblas;
}

std::optional<Cblas> defaultCblas() {
  // The program's own comes first. A second BLAS would have its inner calls bound to that one.
  if (const auto own = cblasIn(RTLD_DEFAULT)) return own;
  const std::string found = SKEPU_FOUND_CBLAS;
  if (found.empty()) return std::nullopt;
  if (void* file = loadFile(found.c_str())) return cblasIn(file);
  detail::log(LogLevel::Warning,
              "gemm uses skeletons on the host, since the BLAS that skepu was built with, " +
                  detail::quote(found) +
                  ", cannot be loaded. Install it, or set SKEPU_CBLAS to another or to none.");
  return std::nullopt;
}

[[noreturn]] void refuseCblas(const char* name, const std::string& fault) {
  throw BackendError("skepu::blas::gemm: SKEPU_CBLAS is " + detail::quote(name) + ", which " +
                     fault + ". Set it to a shared CBLAS library or to none, or unset it.");
}

std::optional<Cblas> loadCblas() {
  const char* name = std::getenv("SKEPU_CBLAS");
  if (name == nullptr || *name == '\0') return defaultCblas();
  if (detail::normalised(name) == "none") return std::nullopt;
  void* file = loadFile(name);
  if (file == nullptr) {
    const char* why = dlerror();
    refuseCblas(name, std::string("could not be loaded (") + (why != nullptr ? why : "?") + ')');
  }
  const auto cblas = cblasIn(file);
  if (!cblas) refuseCblas(name, "lacks cblas_sgemm, cblas_dgemm, cblas_cgemm or cblas_zgemm");
  return cblas;
}

const std::optional<Cblas>& theCblas() {
  static const std::optional<Cblas> cblas = loadCblas();
  return cblas;
}

template <class Scalar>
void callCblas(CblasGemm<Scalar>* function, const Gemm& gemm, Scalar alpha, Scalar beta) {
  const auto pass = [](size_type value) { return static_cast<CblasInt>(value); };
  function(kCblasByColumns, cblasCodeOf(gemm.opA), cblasCodeOf(gemm.opB), pass(gemm.m),
           pass(gemm.n), pass(gemm.k), alpha, gemm.a, pass(gemm.lda), gemm.b, pass(gemm.ldb), beta,
           gemm.c, pass(gemm.ldc));
}

template <class Real>
void callCblas(CblasGemm<Real>* function, const Gemm& gemm) {
  callCblas(function, gemm, *static_cast<const Real*>(gemm.alpha),
            *static_cast<const Real*>(gemm.beta));
}

void callCblas(const Cblas& cblas, const Gemm& gemm) {
  if (gemm.kind == Kind::S) return callCblas(cblas.sgemm, gemm);
  if (gemm.kind == Kind::D) return callCblas(cblas.dgemm, gemm);
  callCblas(gemm.kind == Kind::C ? cblas.cgemm : cblas.zgemm, gemm, gemm.alpha, gemm.beta);
}

}  // namespace

void prepare() { theCblas(); }

// A CBLAS has no status. It fails only for arguments that gemm has checked, or that are too large.
bool runCblas(const Gemm& gemm) {
  const std::optional<Cblas>& cblas = theCblas();
  // In a forked child, a BLAS that uses OpenMP would wait for its lost threads.
  if (!cblas || detail::hasLostThreads() ||
      std::max({gemm.m, gemm.n, gemm.k, gemm.lda, gemm.ldb, gemm.ldc}) > size_type{INT_MAX}) {
    return false;
  }
  callCblas(*cblas, gemm);
  return true;
}

}  // namespace skepu::blas::libraries
