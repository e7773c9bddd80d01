// Stands for a CBLAS with 64-bit integers. It leaves its extents, as digits, in the output.
#include <cstdint>
#include <initializer_list>

extern "C" {

void cblas_dgemm(int, int, int, std::int64_t m, std::int64_t n, std::int64_t k, double,
                 const double*, std::int64_t lda, const double*, std::int64_t ldb, double,
                 double* c, std::int64_t ldc) {
  std::int64_t digits = 0;
  for (const std::int64_t extent : {m, n, k, lda, ldb, ldc}) digits = 10 * digits + extent;
  *c = static_cast<double>(digits);
}

// These are only looked up.
void cblas_sgemm() {}
void cblas_cgemm() {}
void cblas_zgemm() {}
}
