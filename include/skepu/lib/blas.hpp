// Linear algebra on Vector and Matrix, with real or complex elements, under the names of BLAS.
#pragma once

#include "skepu/lib/blas/gemm.hpp"
#include "skepu/lib/blas/gemv.hpp"
#include "skepu/lib/blas/level1.hpp"
#include "skepu/lib/blas/level2.hpp"
#include "skepu/lib/blas/level3.hpp"
#include "skepu/lib/blas/sparse.hpp"
