// Containers in NumPy's and Matrix Market's formats, whatever the file is called. `io::load` and
// `io::save` choose between these by the extension.
//
// Every failure is an IoError. Values are converted to the element type where none changes beyond
// rounding. A failed save leaves the old file whole.
#pragma once

#include <array>
#include <cstddef>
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

template <class C>
C loadDense(const std::string& path, decltype(readNpy)* read) {
  C result;
  read(path, numberTypeOf<typename C::value_type>(), kRank<C>, [&](Extents extents) -> void* {
    Unfilled<C>(extents, std::make_index_sequence<kRank<C>>()).swap(result);
    return result.data();
  });
  return result;
}

template <class C>
void saveDense(const std::string& path, const C& container, decltype(writeNpy)* write) {
  const auto extents =
      std::apply([](auto... n) { return std::array{n...}; }, container.size_info());
  write(path, {numberTypeOf<typename C::value_type>(), extents, container.data()});
}

template <class T>
std::true_type isSparseMatrix(const SparseMatrix<T>*);
std::false_type isSparseMatrix(const void*);

template <class C>
concept SparseContainer = decltype(isSparseMatrix(std::declval<const C*>()))::value;

}  // namespace detail

/// What a .npy file can hold: a Vector, a Matrix or a tensor.
template <class C>
concept NpyContainer = !detail::SparseContainer<C> && detail::kRank<C> != 0;

/// What a .mtx file can hold: a SparseMatrix, a Matrix or a Vector.
template <class C>
concept MtxContainer = detail::SparseContainer<C> || detail::kRank<C>
== 1 || detail::kRank<C> == 2;

/// The array must have as many dimensions as C.
template <NpyContainer C>
C loadNpy(const std::string& path) {
  return detail::loadDense<C>(path, detail::readNpy);
}

template <NpyContainer C>
void saveNpy(const std::string& path, const C& container) {
  detail::saveDense(path, container, detail::writeNpy);
}

/// Each C reads both the coordinate and the array format. A Vector takes one column or one row.
template <MtxContainer C>
C loadMtx(const std::string& path) {
  if constexpr (detail::SparseContainer<C>) {
    return C(path);
  } else {
    return detail::loadDense<C>(path, detail::readDenseMtx);
  }
}

/// A SparseMatrix goes in the coordinate format, and the others in the array format.
template <MtxContainer C>
void saveMtx(const std::string& path, const C& container) {
  if constexpr (detail::SparseContainer<C>) {
    detail::writeSparseMtx(
        path, {detail::numberTypeOf<typename C::value_type>(), container.total_rows(),
               container.total_cols(), container.get_values(), container.get_row_pointers(),
               container.get_col_indices()});
  } else {
    detail::saveDense(path, container, detail::writeDenseMtx);
  }
}

}  // namespace skepu
