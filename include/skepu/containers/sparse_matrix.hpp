// SparseMatrix: the container in compressed sparse rows.
#pragma once

#include <cstddef>
#include <ostream>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "skepu/containers/matrix.hpp"
#include "skepu/containers/matrix_market.hpp"
#include "skepu/containers/printed.hpp"
#include "skepu/containers/proxies.hpp"
#include "skepu/containers/sparse_cache.hpp"
#include "skepu/containers/sparse_pattern.hpp"
#include "skepu/containers/vector.hpp"

namespace skepu {

/// Only Matrix Market files can be read.
enum SparseFileFormat { MATRIX_MARKET_FORMAT, MATLAB_FORMAT, RUTHERFOR_BOEING_FORMAT };

namespace detail {

void checkSparseFormat(const std::string& file, SparseFileFormat format);
std::ostream& errorStream();

/// The values of one row.
template <class T>
class SparseRow {
 public:
  explicit SparseRow(std::span<T> values) : values_(values) {}

  std::size_t size() const { return values_.size(); }
  T& operator[](std::size_t i) const { return values_[position_ + i]; }
  T& operator*() const { return values_[position_]; }
  SparseRow& operator++() {
    ++position_;
    return *this;
  }
  SparseRow operator++(int) {
    const SparseRow old = *this;
    ++position_;
    return old;
  }

 private:
  std::span<T> values_;
  std::size_t position_ = 0;
};

}  // namespace detail

/// A matrix in compressed sparse rows, with indices from 0.
///
///     auto a = skepu::SparseMatrix<double>::from_coo(2, 3, {0, 1, 1}, {0, 0, 2}, {1., 2., 3.});
///     skepu::MapReduce(std::multiplies<double>(), std::plus<double>())(y, a, x);  // y = a x
///
/// A function takes it whole as a SparseMat. Bad indices are a ShapeError. As with the dense
/// containers, a pointer is good until the matrix is assigned or destroyed, and each call sees what
/// was written through it. Access through a `const` matrix keeps its device copies, its tiles and
/// its transpose.
template <class T>
class SparseMatrix {
  using Indices = std::vector<std::size_t>;

 public:
  using value_type = T;
  using size_type = std::size_t;
  using proxy_type = SparseMat<T>;
  using iterator = detail::SparseRow<T>;
  using const_iterator = detail::SparseRow<const T>;

  SparseMatrix() = default;

  /// Uses the arrays with no copy, and later calls `delete[]` on them unless `dealloc` is false. If
  /// it throws, the caller keeps them. `zero` is what an absent entry reads as. The last argument
  /// is SkePU's, and has no effect.
  template <detail::StorageFor<T> Pointer>
  SparseMatrix(size_type rows, size_type cols, size_type nnz, Pointer values,
               size_type* rowPointers, size_type* columns, bool dealloc = true, T zero = T(),
               bool /*transposed*/ = false)
      : zero_(zero) {
    detail::SparsePattern::check(rows, cols, nnz, values, rowPointers, columns);
    pattern_ = {cols, {rowPointers, rows + 1, dealloc}, {columns, nnz, dealloc}};
    values_ = Vector<T>(values, nnz, dealloc);
  }

  /// Always the same random matrix: entries spread evenly over the rows, with whole values from
  /// `min` to `max`.
  SparseMatrix(size_type rows, size_type cols, size_type nnz, T min, T max, T zero = T())
      : pattern_(detail::SparsePattern::random(rows, cols, nnz)),
        values_(detail::randomWholeNumbers(nnz, min, max)),
        zero_(zero) {}

  /// Reads a Matrix Market file. Throws IoError.
  explicit SparseMatrix(const std::string& file, SparseFileFormat format = MATRIX_MARKET_FORMAT,
                        T zero = T())
      : zero_(zero) {
    detail::checkSparseFormat(file, format);
    auto read = detail::readMatrixMarket<T>(file);
    pattern_.cols = read.cols;
    // Into storage of its own, one array at a time, since a wrapped array moves at every call.
    const auto take = [](auto array, size_type size) {
      const Vector<std::remove_pointer_t<decltype(array)>> wrapped(array, size);
      return Vector(wrapped);
    };
    pattern_.rowPointers = take(read.rowPointers.release(), read.rows + 1);
    pattern_.columns = take(read.columns.release(), read.nnz);
    values_ = take(read.values.release(), read.nnz);
  }

  /// From coordinates in any order. Entries at one position are added, in the order given.
  static SparseMatrix from_coo(size_type rows, size_type cols, const Indices& rowIndices,
                               const Indices& colIndices, const std::vector<T>& values) {
    std::vector<T> sums;
    sums.reserve(values.size());
    const auto take = [&](size_type i, bool isRepeat) {
      isRepeat ? void(sums.back() = static_cast<T>(sums.back() + values[i]))
               : sums.push_back(values[i]);
    };
    auto pattern = detail::SparsePattern::fromCoordinates(rows, cols, values.size(), rowIndices,
                                                          colIndices, take);
    return {std::move(pattern), Vector<T>(sums)};
  }

  /// From copies of the three arrays. A row's columns may come in any order.
  static SparseMatrix from_csr(size_type rows, size_type cols, const Indices& rowPointers,
                               const Indices& columns, const std::vector<T>& values) {
    detail::SparsePattern::check(rows, cols, values.size(), rowPointers, columns);
    return {{cols, Vector<size_type>(rowPointers), Vector<size_type>(columns)}, Vector<T>(values)};
  }

  /// From the elements that differ from `T()`.
  static SparseMatrix from_dense(const Matrix<T>& dense) {
    Indices rowPointers{0};
    Indices columns;
    std::vector<T> values;
    const T* element = detail::Internals::read(dense).data();
    for (size_type row = 0; row < dense.total_rows(); ++row) {
      for (size_type col = 0; col < dense.total_cols(); ++col, ++element) {
        if (*element == T()) continue;
        columns.push_back(col);
        values.push_back(*element);
      }
      rowPointers.push_back(values.size());
    }
    return from_csr(dense.total_rows(), dense.total_cols(), rowPointers, columns, values);
  }

  static SparseMatrix read_matrix_market(const std::string& file) { return SparseMatrix(file); }

  SparseMatrix(const SparseMatrix& other)
      : SparseMatrix(other.currentPattern(), other.values_, other.zero_) {}
  SparseMatrix(SparseMatrix&&) noexcept = default;
  SparseMatrix& operator=(SparseMatrix other) {
    cache_.noteNewPattern();
    pattern_ = std::move(other.pattern_);
    values_ = std::move(other.values_);
    zero_ = other.zero_;
    return *this;
  }
  ~SparseMatrix() = default;

  size_type total_rows() const { return pattern_.rows(); }
  size_type total_cols() const { return pattern_.cols; }
  size_type total_nnz() const { return values_.size(); }
  size_type nnz() const { return values_.size(); }
  size_type get_rowSize(size_type row) const { return pattern_.lengthOf(row); }
  /// For any row past the last, the number of entries.
  size_type get_rowOffsetFromStart(size_type row) const { return pattern_.offsetOf(row); }

  /// The stored values, as an input of any skeleton.
  const Vector<T>& values() const { return values_; }

  // The host's arrays, which the program may write unless the matrix is `const`.

  T* get_values() {
    cache_.noteNewValues();
    return values_.data();
  }
  size_type* get_row_pointers() {
    cache_.noteNewPattern();
    return pattern_.rowPointers.data();
  }
  size_type* get_col_indices() {
    cache_.noteNewPattern();
    return pattern_.columns.data();
  }
  const T* get_values() const { return values_.data(); }
  const size_type* get_row_pointers() const { return pattern_.rowPointers.data(); }
  const size_type* get_col_indices() const { return pattern_.columns.data(); }

  iterator begin(size_type row = 0) {
    const size_type length = get_rowSize(row);
    return iterator({get_values() + pattern_.offsetOf(row), length});
  }
  const_iterator begin(size_type row = 0) const {
    const size_type length = get_rowSize(row);
    return const_iterator({get_values() + pattern_.offsetOf(row), length});
  }

  /// The entry, or the matrix's zero if it is absent. This searches the row.
  const T& at(size_type row, size_type col) const {
    const size_type position = checkedPattern().find(row, col);
    return position != nnz() ? values_(position) : zero_;
  }
  const T& operator()(size_type row, size_type col) const { return at(row, col); }
  /// The n-th stored value.
  const T& at(size_type n) const { return values_(pattern_.checkedPosition(n)); }

  /// A transposed copy, which this matrix owns. It is made again only if either has been written.
  SparseMatrix& operator~() { return transposed(); }
  const SparseMatrix& operator~() const { return transposed(); }

  void setLabel(std::string label) { values_.setLabel(std::move(label)); }
  const std::string& getLabel() const { return values_.getLabel(); }

  /// As for the dense containers: `false` lets wrapped arrays stay on a device, and promises a
  /// `flush()` whenever you have written them.
  void setAutoFlush(bool flushes) {
    values_.setAutoFlush(flushes);
    pattern_.rowPointers.setAutoFlush(flushes);
    pattern_.columns.setAutoFlush(flushes);
  }

  // No other program needs the calls below. No device ever writes a sparse matrix, so the host's
  // arrays are always current.

  void flush(FlushMode mode = FlushMode::Default) {
    invalidateDeviceData();
    std::as_const(*this).flush(mode);
  }
  void flush(FlushMode mode = FlushMode::Default) const {
    if (mode != FlushMode::Dealloc) return;
    skepu::flush<FlushMode::Dealloc>(values_, pattern_.rowPointers, pattern_.columns);
    cache_.releaseDevices();
  }
  void updateHost(bool /*enable*/ = true) const {}
  void invalidateDeviceData(bool enable = true) {
    if (!enable) return;
    cache_.noteNewPattern();
    skepu::flush(values_, pattern_.rowPointers, pattern_.columns);
  }
  void updateHostAndInvalidateDevice() { flush(); }
  void releaseDeviceAllocations() { flush(FlushMode::Dealloc); }
  void updateHostAndReleaseDeviceAllocations() { flush(FlushMode::Dealloc); }

  /// Every element, to `stderr`.
  void printMatrixInDenseFormat() const {
    std::ostream& os = detail::errorStream();
    for (size_type row = 0; row < total_rows(); ++row) {
      for (size_type col = 0; col < total_cols(); ++col)
        detail::printElement(os, at(row, col)) << ' ';
      os << '\n';
    }
  }

  friend std::ostream& operator<<(std::ostream& os, const SparseMatrix& matrix) {
    const detail::SparsePattern& pattern = matrix.checkedPattern();
    const auto field = [&](const char* name, int width, const auto& value) {
      (os << name).width(width);
      detail::printElement(os, value);
    };
    os << "Matrix rows=" << pattern.rows() << ", cols=" << pattern.cols << ", nnz=" << matrix.nnz()
       << '\n';
    for (size_type row = 0, n = 0; row < pattern.rows(); ++row) {
      for (; n < pattern.offsetOf(row + 1); ++n) {
        field("row: ", 8, row);
        field(", col: ", 8, pattern.columns(n));
        field(", value", 12, matrix.values_(n));
        os << '\n';
      }
    }
    return os << '\n';
  }

 private:
  friend struct detail::Internals;

  SparseMatrix(detail::SparsePattern pattern, Vector<T> values, T zero = T())
      : pattern_(std::move(pattern)), values_(std::move(values)), zero_(zero) {}

  const detail::SparsePattern& checkedPattern() const {
    cache_.check(pattern_);
    return pattern_;
  }

  /// The same, after checking for writes through pointers that the program has kept.
  const detail::SparsePattern& currentPattern() const {
    cache_.noticeWrites(pattern_);
    return checkedPattern();
  }

  void noticeAllWrites() const {
    cache_.noticeWrites(pattern_);
    cache_.noticeWrites(detail::Internals::buffer(values_));
  }

  SparseMatrix& transposed() const {
    noticeAllWrites();
    const detail::SparsePattern& pattern = checkedPattern();
    return *static_cast<SparseMatrix*>(cache_.transpose([&](detail::SparseCache::Transpose& kept) {
      if (kept.matrix == nullptr) {
        kept = {new SparseMatrix, [](void* old) { delete static_cast<SparseMatrix*>(old); }};
      }
      auto& copy = *static_cast<SparseMatrix*>(kept.matrix);
      copy.noticeAllWrites();
      if (kept.versions[0] == cache_.version() && kept.versions[1] == copy.cache_.version()) return;
      Vector<T> moved(nnz(), zero_);
      const auto move = [to = detail::Internals::write(moved),
                         from = detail::Internals::read(values_)](size_type i, size_type j) {
        to[i] = from[j];
      };
      detail::SparsePattern turned = pattern.transposed(move);
      copy = SparseMatrix(std::move(turned), std::move(moved), zero_);
      copy.noticeAllWrites();
      kept.versions[0] = cache_.version();
      kept.versions[1] = copy.cache_.version();
    }));
  }

  detail::SparsePattern pattern_;
  Vector<T> values_;
  T zero_ = T();
  detail::SparseCache cache_;
};

}  // namespace skepu
