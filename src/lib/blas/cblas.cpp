// gemm on the host, by whichever CBLAS the machine has.
#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>
#include <string>

#include "lib/blas/libraries.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/threads.hpp"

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

/// The pool of an OpenBLAS that was built with threads of its own.
struct OpenBlasPool {
  int (*size)();
  void (*resize)(int);
  size_type mostCallers;  ///< For which it has buffers.
};

/// The entry points of the CBLAS library that was loaded at run time.
struct Cblas {
  CblasGemm<float>* sgemm;
  CblasGemm<double>* dgemm;
  CblasGemm<const void*>* cgemm;
  CblasGemm<const void*>* zgemm;
  std::optional<OpenBlasPool> pool;
};

std::optional<OpenBlasPool> poolIn(void* file) {
  constexpr int kOwnThreads = 1;  // Neither none, nor OpenMP's.
  constexpr char kLimit[] = "MAX_THREADS=";
  int (*threading)() = nullptr;
  const char* (*options)() = nullptr;
  OpenBlasPool pool{};
  if (!findFunction(file, threading, "openblas_get_parallel") || threading() != kOwnThreads ||
      !findFunction(file, options, "openblas_get_config") ||
      !findFunction(file, pool.size, "openblas_get_num_threads") ||
      !findFunction(file, pool.resize, "openblas_set_num_threads")) {
    return std::nullopt;
  }
  const char* limit = std::strstr(options(), kLimit);
  if (limit == nullptr) return std::nullopt;
  pool.mostCallers = std::strtoul(limit + std::strlen(kLimit), nullptr, 10);
  return pool;
}

std::optional<Cblas> cblasIn(void* file) {
  Cblas cblas{};
  if (!findFunction(file, cblas.sgemm, "cblas_sgemm") ||
      !findFunction(file, cblas.dgemm, "cblas_dgemm") ||
      !findFunction(file, cblas.cgemm, "cblas_cgemm") ||
      !findFunction(file, cblas.zgemm, "cblas_zgemm")) {
    return std::nullopt;
  }
  cblas.pool = poolIn(file);
  return cblas;
}

std::optional<Cblas> searchForCblas() {
  // The program's own comes first. A second BLAS would have its inner calls bound to that one.
  if (const auto own = cblasIn(RTLD_DEFAULT)) return own;
  // The last is whatever the system has chosen, which may be the slow reference.
  for (const char* name :
       {"libopenblas.so.0", "libflexiblas.so.3", "libblis.so.4", "libcblas.so.3", "libblas.so.3"}) {
    void* file = loadFile(name);
    if (const auto cblas = file != nullptr ? cblasIn(file) : std::nullopt) return cblas;
  }
  return std::nullopt;
}

[[noreturn]] void refuseCblas(const char* name, const std::string& fault) {
  throw BackendError("skepu::blas::gemm: SKEPU_CBLAS is " + detail::quote(name) + ", which " +
                     fault + ". Set it to a shared CBLAS library or to none, or unset it.");
}

std::optional<Cblas> loadCblas() {
  const char* name = std::getenv("SKEPU_CBLAS");
  if (name == nullptr || *name == '\0') return searchForCblas();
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

/// While any of these lives, OpenBLAS computes on its caller's thread. Its own threads spin after
/// a call, as OpenMP's do, so each pool would take the cores from the other.
class OpenBlasPause {
 public:
  explicit OpenBlasPause(const OpenBlasPool& pool) : pool_(pool) {
    const std::lock_guard lock(mutex_);
    if (holders_++ != 0) return;
    usualSize_ = pool_.size();
    pool_.resize(1);
  }
  OpenBlasPause(const OpenBlasPause&) = delete;
  OpenBlasPause& operator=(const OpenBlasPause&) = delete;
  ~OpenBlasPause() {
    const std::lock_guard lock(mutex_);
    if (--holders_ == 0) pool_.resize(usualSize_);
  }

 private:
  static inline std::mutex mutex_;
  static inline int holders_ = 0, usualSize_ = 0;
  const OpenBlasPool& pool_;
};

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

/// A product's output, cut into at most one block for each thread.
class GemmBlocks {
 public:
  GemmBlocks(const Gemm& whole, size_type threads) : whole_(whole) {
    constexpr size_type kTermsForAThread = 1 << 18;  // Several times the cost of waking one.
    const size_type leastElements = kTermsForAThread / whole.k + 1;
    const size_type most = std::min(threads, whole.m * whole.n / leastElements);
    // A block takes time for its elements, and for copying a strip of each factor.
    const auto costOf = [&](size_type down, size_type across) {
      constexpr size_type kElementsForAStrip = 32;
      const size_type rows = (whole.m + down - 1) / down;
      const size_type cols = (whole.n + across - 1) / across;
      return rows * cols + kElementsForAStrip * (rows + cols);
    };
    for (size_type down = 1; down <= std::min(most, whole.m); ++down) {
      const size_type across = std::min(most / down, whole.n);
      if (costOf(down, across) >= costOf(down_, across_)) continue;
      down_ = down;
      across_ = across;
    }
  }

  size_type size() const { return down_ * across_; }

  Gemm operator[](size_type index) const {
    const size_type i = index % down_;
    const size_type j = index / down_;
    const size_type top = whole_.m * i / down_;
    const size_type left = whole_.n * j / across_;
    const size_type bytes = whole_.kind == Kind::S ? 4 : whole_.kind == Kind::Z ? 16 : 8;
    Gemm block = whole_;
    block.m = whole_.m * (i + 1) / down_ - top;
    block.n = whole_.n * (j + 1) / across_ - left;
    block.a = static_cast<const std::byte*>(block.a) +
              bytes * (block.opA == Op::NoTrans ? top : top * block.lda);
    block.b = static_cast<const std::byte*>(block.b) +
              bytes * (block.opB == Op::NoTrans ? left * block.ldb : left);
    block.c = static_cast<std::byte*>(block.c) + bytes * (left * block.ldc + top);
    return block;
  }

 private:
  Gemm whole_;
  size_type down_ = 1, across_ = 1;
};

}  // namespace

void prepare() { theCblas(); }

// A CBLAS has no status. It fails only for arguments that gemm has checked, or that are too large.
bool runCblas(const Gemm& gemm, std::size_t threads) {
  const std::optional<Cblas>& cblas = theCblas();
  if (!cblas ||
      std::max({gemm.m, gemm.n, gemm.k, gemm.lda, gemm.ldb, gemm.ldc}) > size_type{INT_MAX}) {
    return false;
  }
  if (!cblas->pool) {
    callCblas(*cblas, gemm);
    return true;
  }
  const OpenBlasPause pause(*cblas->pool);
  const GemmBlocks blocks(gemm, std::min(threads, cblas->pool->mostCallers));
  detail::parallelFor({.threads = threads, .isOpenMP = blocks.size() > 1}, 0, blocks.size(),
                      [&](size_type lo, size_type hi) {
                        for (size_type i = lo; i < hi; ++i) callCblas(*cblas, blocks[i]);
                      });
  return true;
}

}  // namespace skepu::blas::libraries
