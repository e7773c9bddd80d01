// Containers in NumPy's and Matrix Market's formats and as tables, whatever the file is called.
// `io::load` and `io::save` choose between these by the extension. A name that ends in .gz is saved
// with gzip, and any file that was is unpacked.
//
// Every failure is an IoError. Values are converted to the element type where none changes beyond
// rounding. A failed save leaves the old file whole.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/containers/file_formats.hpp"
#include "skepu/containers/matrix.hpp"
#include "skepu/containers/number_type.hpp"
#include "skepu/containers/sparse_matrix.hpp"
#include "skepu/containers/tensor.hpp"
#include "skepu/containers/vector.hpp"
#include "skepu/io/formats.hpp"
#include "skepu/runtime/cluster.hpp"

namespace skepu {
namespace detail {

/// A container whose elements have no values yet, which saves a pass over its memory.
template <class C>
struct Unfilled : C {
  template <std::size_t... D>
  Unfilled(Extents extents, std::index_sequence<D...>) : C(extents[D]...) {
    this->buffer_ = Buffer::uninitialised(this->size(), sizeof(typename C::value_type));
  }
};

/// As a MakeDense.
template <class C>
auto makerOf(C& result) {
  return [&result](Extents extents) -> void* {
    Unfilled<C>(extents, std::make_index_sequence<kRank<C>>()).swap(result);
    return Internals::write(result).data();
  };
}

template <class C>
auto extentsOf(const C& container) {
  return std::apply([](auto... n) { return std::array{n...}; }, container.size_info());
}

template <class T>
SparseView sparseViewOf(const SparseMatrix<T>& matrix) {
  return {numberTypeOf<T>(),   matrix.total_rows(),       matrix.total_cols(),
          matrix.get_values(), matrix.get_row_pointers(), matrix.get_col_indices()};
}

/// Gathers a dense container, and calls `write` with its DenseView on rank 0.
template <class C, class Write>
void writeOnFirstRank(const char* what, const C& container, const Write& write) {
  Internals::buffer(container).readOnFirstRank(what, [&](const void* values) {
    write(DenseView{numberTypeOf<typename C::value_type>(), extentsOf(container), values});
  });
}

/// Loads a file of any format, all of it on every rank.
template <class C>
C loadAny(const LoadRequest& request) {
  using T = typename C::value_type;
  if constexpr (Sparse<C>) {
    std::unique_ptr<T[]> values;
    const auto read = readAnySparse(request, numberTypeOf<T>(), [&](std::size_t n) -> void* {
      values.reset(new T[n]);  // NOLINT(modernize-make-unique): that would write zeros first.
      return values.get();
    });
    // The result is a copy with storage of its own, since wrapped arrays move at every call.
    const C wrapped(read.rows, read.cols, read.nnz, values.get(), read.rowPointers.get(),
                    read.columns.get(), false);
    return C(wrapped);
  } else {
    C result;
    readAnyDense(request, numberTypeOf<T>(), kRank<C>, makerOf(result));
    return result;
  }
}

}  // namespace detail

/// What a .npy file can hold: a Vector, a Matrix or a tensor.
template <class C>
concept NpyContainer = !detail::Sparse<C> && detail::kRank<C> != 0;

/// What a .mtx file can hold: a SparseMatrix, a Matrix or a Vector.
template <class C>
concept MtxContainer = detail::Sparse<C> || detail::kRank<C>
== 1 || detail::kRank<C> == 2;

/// What can be saved as a table: a Matrix or a Vector.
template <class C>
concept TableContainer = NpyContainer<C> && MtxContainer<C>;

/// The array must have as many dimensions as C, but a Vector also takes one column or one row.
/// Under MPI, this and `saveNpy` are collective, and each rank reads or writes its own partition.
template <NpyContainer C>
C loadNpy(const std::string& path) {
  constexpr auto kType = detail::numberTypeOf<typename C::value_type>();
  C result;
  if (detail::isCollective()) {
    detail::readNpyOverRanks(path, kType, detail::kRank<C>, detail::makerOf(result),
                             detail::Internals::buffer(result));
  } else {
    detail::readNpy(path, kType, detail::kRank<C>, detail::makerOf(result));
  }
  return result;
}

template <NpyContainer C>
void saveNpy(const std::string& path, const C& container) {
  constexpr auto kType = detail::numberTypeOf<typename C::value_type>();
  const auto extents = detail::extentsOf(container);
  if (detail::isCollective()) {
    detail::writeNpyOverRanks(path, kType, extents, detail::Internals::buffer(container));
  } else {
    detail::writeNpy(path, {kType, extents, container.data()});
  }
}

/// Each C reads both the coordinate and the array format. A Vector takes one column or one row.
template <MtxContainer C>
C loadMtx(const std::string& path) {
  if constexpr (detail::Sparse<C>) {
    return C(path);
  } else {
    C result;
    detail::readDenseMtx(path, detail::numberTypeOf<typename C::value_type>(), detail::kRank<C>,
                         detail::makerOf(result));
    return result;
  }
}

/// A SparseMatrix goes in the coordinate format, and the others in the array format.
template <MtxContainer C>
void saveMtx(const std::string& path, const C& container) {
  constexpr const char* kWhat = "the saving of a .mtx file";
  if constexpr (detail::Sparse<C>) {
    detail::runOnFirstRank(kWhat,
                           [&] { detail::writeSparseMtx(path, detail::sparseViewOf(container)); });
  } else {
    detail::writeOnFirstRank(kWhat, container,
                             [&](const auto& view) { detail::writeDenseMtx(path, view); });
  }
}

/// A SparseMatrix is saved for `scipy.sparse.load_npz`, and any other container as the array
/// "arr_0", for `numpy.load`.
template <class C>
requires NpyContainer<C> || MtxContainer<C>
void saveNpz(const std::string& path, const C& container) {
  constexpr const char* kWhat = "the saving of a .npz file";
  if constexpr (detail::Sparse<C>) {
    detail::runOnFirstRank(kWhat,
                           [&] { detail::writeSparseNpz(path, detail::sparseViewOf(container)); });
  } else {
    detail::writeOnFirstRank(kWhat, container,
                             [&](const auto& view) { detail::writeDenseNpz(path, view); });
  }
}

/// For a table that `io::load` finds ambiguous. `delimiter` is a comma, a semicolon, a tab, a bar,
/// or a space for any run of blanks. Blank lines are skipped, and a first row of numbers is values.
template <MtxContainer C>
C loadTable(const std::string& path, char delimiter = ',') {
  return detail::loadAny<C>({.path = path, .delimiter = delimiter});
}

/// Writes a line for each row, and a Vector as a column. `delimiter` is a comma, a tab or a space.
template <TableContainer C>
void saveTable(const std::string& path, const C& container, char delimiter = ',') {
  detail::writeOnFirstRank("the saving of a table", container,
                           [&](const auto& view) { detail::writeTable(path, view, delimiter); });
}

}  // namespace skepu
