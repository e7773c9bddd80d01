// Matrix: the dense two-dimensional container.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <ostream>
#include <string>
#include <tuple>

#include "skepu/containers/dense.hpp"
#include "skepu/containers/index.hpp"
#include "skepu/containers/printed.hpp"
#include "skepu/containers/proxies.hpp"
#include "skepu/containers/text_file.hpp"
#include "skepu/runtime/backend.hpp"

namespace skepu {

/// A two-dimensional array, stored row by row, that moves its own data between the host and
/// devices. detail::Dense has the members that it shares with Vector, and the rules of host access.
template <class T>
class Matrix : public detail::Dense<Matrix<T>, T, 2> {
  using Base = detail::Dense<Matrix<T>, T, 2>;

 public:
  using typename Base::const_iterator;
  using typename Base::iterator;
  using typename Base::size_type;
  using proxy_type = Mat<T>;

  Matrix() = default;
  Matrix(size_type rows, size_type cols) : Matrix(rows, cols, Base::defaultValue()) {}
  Matrix(size_type rows, size_type cols, const T& value)
      : Base(Base::filled(detail::checkedArea(rows, cols), value)), rows_(rows), cols_(cols) {}

  /// Throws ShapeError unless the range has exactly `rows * cols` elements.
  template <detail::RangeOf<T> Values>
  requires(!std::is_convertible_v<Values, T>) Matrix(size_type rows, size_type cols, Values&& range)
      : Base(Base::copied(range)), rows_(rows), cols_(cols) {
    checkCount(this->size());
  }

  /// Uses `storage` with no copy, and later calls `delete[]` on it. With `skepu::no_dealloc` the
  /// caller keeps it. The array and the matrix always agree; see `setAutoFlush`.
  template <detail::StorageFor<T> Pointer>
  Matrix(Pointer storage, size_type rows, size_type cols, bool dealloc = true)
      : Base(Base::wrapped(storage, detail::checkedArea(rows, cols), dealloc)),
        rows_(rows),
        cols_(cols) {}

  template <detail::Label Label>
  explicit Matrix(Label label) : Base({}, std::string(std::move(label))) {}

  template <detail::Label Label>
  Matrix(size_type rows, size_type cols, Label label, const T& value = Base::defaultValue())
      : Matrix(rows, cols, value) {
    this->setLabel(std::string(std::move(label)));
  }

  Matrix(const Matrix& other) : Base(other), rows_(other.rows_), cols_(other.cols_) {}
  Matrix(Matrix&& other) noexcept { swap(other); }
  ~Matrix() { delete transposed_; }

  Matrix& operator=(const Matrix& other) {
    if (this == &other) return *this;
    Base::operator=(other);
    setShape(other.rows_, other.cols_);
    return *this;
  }

  Matrix& operator=(Matrix&& other) noexcept {
    Matrix(std::move(other)).swap(*this);
    return *this;
  }

  /// Fills row by row; throws ShapeError unless the list has `size()` elements.
  Matrix& operator=(std::initializer_list<T> values) {
    checkCount(values.size());
    this->assign(Base::copied(values.begin(), values.end()));
    return *this;
  }

  Matrix& operator=(const T& value) {
    this->fill(value);
    return *this;
  }

  /// Allocates an empty matrix; throws ShapeError if it already has elements.
  void init(size_type rows, size_type cols, const T& value = Base::defaultValue()) {
    this->initialise(detail::checkedArea(rows, cols), value);
    setShape(rows, cols);
  }

  /// Keeps the leading elements in storage order.
  void resize(size_type rows, size_type cols, const T& value = Base::defaultValue()) {
    this->buffer_.resize(detail::checkedArea(rows, cols), sizeof(T), &value);
    setShape(rows, cols);
  }

  /// Swaps the extents, and moves no data.
  void change_layout() { setShape(cols_, rows_); }

  void swap(Matrix& other) noexcept {
    this->swapStorage(other);
    std::swap(rows_, other.rows_);
    std::swap(cols_, other.cols_);
  }

  size_type total_rows() const { return rows_; }
  size_type total_cols() const { return cols_; }
  size_type size_i() const { return rows_; }
  size_type size_j() const { return cols_; }
  std::tuple<size_type, size_type> size_info() const { return {rows_, cols_}; }
  Index2D indexOf(size_type position) const {
    return cols_ == 0 ? Index2D{0, 0} : Index2D{position / cols_, position % cols_};
  }

  /// One element; throws ShapeError out of range. Moves a small block, not the matrix.
  T& operator()(size_type row, size_type col) { return (*this)(positionOf(row, col)); }
  const T& operator()(size_type row, size_type col) const { return (*this)(positionOf(row, col)); }
  T& operator()(Index2D index) { return (*this)(index.row, index.col); }
  const T& operator()(Index2D index) const { return (*this)(index.row, index.col); }
  T& at(size_type row, size_type col) { return (*this)(row, col); }
  const T& at(size_type row, size_type col) const { return (*this)(row, col); }
  using Base::operator();

  /// By flat index; throws ShapeError out of range. Fetches the whole matrix.
  T& operator[](size_type n) {
    this->checked("index", n, this->size());
    return this->ownData()[n];
  }
  const T& operator[](size_type n) const {
    this->checked("index", n, this->size());
    return this->ownData()[n];
  }

  /// These rows and columns, for a skeleton to take in place of a matrix. Throws ShapeError out of
  /// range.
  detail::Block<Matrix, 2> block(Range i, Range j) { return {*this, {i, j}}; }
  detail::Block<const Matrix, 2> block(Range i, Range j) const { return {*this, {i, j}}; }
  /// Blocks of one dimension.
  detail::Block<Matrix, 1> row(size_type i) { return {*this, {{i, i + 1}, {0, cols_}}, 1}; }
  detail::Block<const Matrix, 1> row(size_type i) const {
    return {*this, {{i, i + 1}, {0, cols_}}, 1};
  }
  detail::Block<Matrix, 1> column(size_type j) { return {*this, {{0, rows_}, {j, j + 1}}, 0}; }
  detail::Block<const Matrix, 1> column(size_type j) const {
    return {*this, {{0, rows_}, {j, j + 1}}, 0};
  }

  /// The bounds of one row.
  iterator begin(size_type row) { return begin() + rowOffset(row, 0); }
  iterator end(size_type row) { return begin() + rowOffset(row, cols_); }
  const_iterator begin(size_type row) const { return begin() + rowOffset(row, 0); }
  const_iterator end(size_type row) const { return begin() + rowOffset(row, cols_); }
  using Base::begin;
  using Base::end;

  Mat<T> hostProxy() { return {this->data(), rows_, cols_}; }
  Mat<const T> hostProxy() const { return {this->data(), rows_, cols_}; }

  /// A transposed copy that this matrix owns, made anew on the host by each call.
  Matrix& transpose(const BackendSpec& /*unused*/ = {}) {
    constexpr size_type kTile = 32;  // So that both sides use whole cache lines.
    detail::Buffer result = detail::Buffer::uninitialised(this->size(), sizeof(T));
    T* out = static_cast<T*>(result.onHost(detail::HostAccess::Write));
    const T* in = detail::Internals::read(*this).data();
    for (size_type top = 0; top < rows_ && cols_ != 0; top += kTile) {
      for (size_type col = 0; col < cols_; ++col) {
        for (size_type row = top; row < detail::smaller(top + kTile, rows_); ++row) {
          out[col * rows_ + row] = in[row * cols_ + col];
        }
      }
    }
    if (transposed_ == nullptr) transposed_ = new Matrix;
    transposed_->buffer_ = std::move(result);
    transposed_->setShape(cols_, rows_);
    return *transposed_;
  }
  Matrix& operator~() { return transpose(); }

  // Element by element on the host, with a matrix of the same shape or with a scalar.
  Matrix& operator+=(const Matrix& other) {
    return update(other, [](T& a, const T& b) { a += b; });
  }
  Matrix& operator-=(const Matrix& other) {
    return update(other, [](T& a, const T& b) { a -= b; });
  }
  Matrix& operator*=(const Matrix& other) {
    return update(other, [](T& a, const T& b) { a *= b; });
  }
  Matrix& operator/=(const Matrix& other) {
    return update(divisor(other), [](T& a, const T& b) { a /= b; });
  }
  Matrix& operator%=(const Matrix& other) {
    return update(divisor(other), [](T& a, const T& b) { a %= b; });
  }
  Matrix& operator+=(const T& value) {
    return update([value](T& a) { a += value; });
  }
  Matrix& operator-=(const T& value) {
    return update([value](T& a) { a -= value; });
  }
  Matrix& operator*=(const T& value) {
    return update([value](T& a) { a *= value; });
  }
  Matrix& operator/=(const T& value) {
    return update([b = divisor(value)](T& a) { a /= b; });
  }
  Matrix& operator%=(const T& value) {
    return update([b = divisor(value)](T& a) { a %= b; });
  }

  /// Whole numbers from `min` to `max`, both included, from `rand()`.
  void randomize(int min = 0, int max = RAND_MAX) {
    if (max < min) detail::throwBadRandomRange(this->name(), min, max);
    const long long span = static_cast<long long>(max) - min + 1;
    this->generate([&] { return T(std::rand() % span + min); });
  }

  /// Real numbers from `min` up to `max`, from `rand()`.
  void randomizeReal(double min = 0, double max = 1) {
    this->generate([&] {
      const double unit = (std::rand() % RAND_MAX) / static_cast<double>(RAND_MAX);
      return T(min + T(unit) * (max - min));
    });
  }

  /// Writes every element followed by a space. Throws IoError.
  void save(const std::string& file) const { detail::saveText<T>(file, this->buffer_, " "); }

  /// Takes the first `rows` rows of `cols` from such a file, or all for 0. Throws IoError, also if
  /// the file's lines are rows of another length.
  void load(const std::string& file, size_type cols, size_type rows = 0) {
    const std::vector<T> values = detail::loadText<T>(file, cols, detail::checkedArea(rows, cols));
    detail::checkValueCount(file, values.size(), rows, cols);
    this->assign(Base::copied(values.begin(), values.end()));
    setShape(cols == 0 ? rows : values.size() / cols, cols);
  }

  friend std::ostream& operator<<(std::ostream& os, const Matrix& matrix) {
    const T* value = matrix.data();
    os << "Matrix: (" << matrix.rows_ << " X " << matrix.cols_ << ")\n";
    for (size_type row = 0; row < matrix.rows_; ++row) {
      for (size_type col = 0; col < matrix.cols_; ++col) detail::printElement(os, *value++) << ' ';
      os << '\n';
    }
    return os << '\n';
  }

 private:
  void setShape(size_type rows, size_type cols) {
    rows_ = rows;
    cols_ = cols;
  }

  void checkCount(size_type count) const {
    if (count != detail::checkedArea(rows_, cols_)) {
      detail::throwWrongCount(this->name(), count, rows_, cols_);
    }
  }

  size_type positionOf(size_type row, size_type col) const {
    return this->checked("row", row, rows_) * cols_ + this->checked("column", col, cols_);
  }

  /// Row `rows_` is allowed, so that `begin(a)` and `begin(b)` can bound any rows.
  std::ptrdiff_t rowOffset(size_type row, size_type col) const {
    if (row != rows_ || col != 0) this->checked("row", row, rows_);
    return static_cast<std::ptrdiff_t>(row * cols_ + col);
  }

  const T& divisor(const T& value) const {
    if constexpr (std::is_integral_v<T>) {
      if (value == 0) detail::throwDivisionByZero(this->name());
    }
    return value;
  }

  const Matrix& divisor(const Matrix& other) const {
    for (const T& value : detail::Internals::read(other)) divisor(value);
    return other;
  }

  template <class Update>
  Matrix& update(Update apply) {
    for (T& value : detail::Internals::write(*this)) apply(value);
    return *this;
  }

  template <class Update>
  Matrix& update(const Matrix& other, Update apply) {
    if (size_info() != other.size_info()) {
      detail::throwShapesDiffer(this->name(), rows_, cols_, other.rows_, other.cols_);
    }
    return update([&, operand = detail::Internals::read(other).data()](T& value) mutable {
      apply(value, *operand++);
    });
  }

  size_type rows_ = 0;
  size_type cols_ = 0;
  Matrix* transposed_ = nullptr;  // Owned. A std::unique_ptr would cost every user <memory>.
};

}  // namespace skepu
