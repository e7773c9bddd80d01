// Reading the archives that `scipy.sparse.save_npz` writes.
#pragma once

#include "io/sparse_entries.hpp"
#include "io/zip_archive.hpp"

namespace skepu::detail {

bool holdsSparseMatrix(const ZipArchive& archive);

/// Reads any of SciPy's formats: csr, csc, coo, bsr and dia. Every coordinate is checked.
Listed listSparseNpz(ZipArchive& archive, NumberType type);

}  // namespace skepu::detail
