// Reading a Matrix Market file into the arrays of a sparse matrix.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "skepu/containers/number_type.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// Compressed sparse rows. The columns of each row ascend, and are distinct.
template <class T>
struct CsrArrays {
  std::size_t rows = 0, cols = 0, nnz = 0;
  std::unique_ptr<T[]> values;
  std::unique_ptr<std::size_t[]> rowPointers, columns;
};

/// Leaves `values` null: they go where the one call of `allocate(count)` says.
CsrArrays<std::byte> readSparseMtx(const std::string& path, NumberType type,
                                   FunctionRef<void*(std::size_t)> allocate);

/// Mirrors a symmetric file's entries, and adds repeated ones. Throws IoError.
template <class T>
CsrArrays<T> readMatrixMarket(const std::string& path) {
  std::unique_ptr<T[]> values;
  auto read = readSparseMtx(path, numberTypeOf<T>(), [&](std::size_t count) -> void* {
    values.reset(new T[count]);  // NOLINT(modernize-make-unique): that would write zeros first.
    return values.get();
  });
  return {read.rows,
          read.cols,
          read.nnz,
          std::move(values),
          std::move(read.rowPointers),
          std::move(read.columns)};
}

}  // namespace skepu::detail
