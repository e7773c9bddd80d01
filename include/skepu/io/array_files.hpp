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

}  // namespace detail

/// What a .npy file can hold: a Vector, a Matrix or a tensor.
template <class C>
concept NpyContainer = !detail::Sparse<C> && detail::kRank<C> != 0;

/// What a .mtx file can hold: a SparseMatrix, a Matrix or a Vector.
template <class C>
concept MtxContainer = detail::Sparse<C> || detail::kRank<C>
== 1 || detail::kRank<C> == 2;

/// The array must have as many dimensions as C. Under MPI, this and `saveNpy` are collective, and
/// each rank reads or writes its own partition.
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
  constexpr auto kType = detail::numberTypeOf<typename C::value_type>();
  if constexpr (detail::Sparse<C>) {
    detail::runOnFirstRank(kWhat, [&] {
      detail::writeSparseMtx(
          path, {kType, container.total_rows(), container.total_cols(), container.get_values(),
                 container.get_row_pointers(), container.get_col_indices()});
    });
  } else {
    detail::Internals::buffer(container).readOnFirstRank(kWhat, [&](const void* values) {
      detail::writeDenseMtx(path, {kType, detail::extentsOf(container), values});
    });
  }
}

}  // namespace skepu
