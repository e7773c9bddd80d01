#include "skepu/containers/sparse_matrix.hpp"

#include <iostream>

#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

void checkSparseFormat(const std::string& file, SparseFileFormat format) {
  if (format == MATRIX_MARKET_FORMAT) return;
  throw IoError(concat("skepu::SparseMatrix: cannot read ", quote(file), " in the ",
                       format == MATLAB_FORMAT ? "MATLAB" : "Rutherford-Boeing",
                       " format. Convert it to Matrix Market, as SciPy's mmwrite does."));
}

std::ostream& errorStream() { return std::cerr; }

}  // namespace skepu::detail
