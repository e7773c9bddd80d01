// The Reduce skeleton: folds a container, or each row or column of a matrix.
#pragma once

#include <ostream>
#include <type_traits>
#include <utility>

#include "skepu/containers/matrix.hpp"
#include "skepu/containers/vector.hpp"
#include "skepu/patterns/reduce_lines.hpp"
#include "skepu/skeletons/generic.hpp"

namespace skepu {

/// Later versions of SkePU wrap the result of a fold in this.
template <class T>
using Scalar = T;

enum class ReduceMode { RowWise, ColWise };

inline std::ostream& operator<<(std::ostream& os, ReduceMode mode) {
  return os << (mode == ReduceMode::RowWise ? "Rowwise" : "Colwise");
}

namespace detail {

/// The parameters of a fold over one container, whose elements convert to T.
template <class T>
using FoldParameters = Parameters<T (*)(T), 1>;

/// Whether the arguments are a container, or a pair of iterators, with elements that convert to T.
template <class T, class... Args>
constexpr bool checkFoldInput() {
  constexpr ArgumentFault kFault = Arguments<FoldParameters<T>, 0, Args...>::fault();
  static_assert(kFault <= ArgumentFault::Reported || kFault == ArgumentFault::InputType,
                "skepu::Reduce: a call takes one container, or two iterators, or a Vector for the "
                "results and then a Matrix, which cannot be an expression.");
  static_assert(kFault != ArgumentFault::InputType,
                "skepu::Reduce: the elements do not convert to the operator's type. To transform "
                "them first, use MapReduce.");
  return kFault == ArgumentFault::None;
}

/// Fails with one message if `async` is given a call whose results go to a Vector.
template <bool HasOutput, bool IsJoined = false>
constexpr bool checkAsync() {
  static_assert(!IsJoined, "skepu: async is for one fold, not for several that || has joined.");
  static_assert(!HasOutput,
                "skepu: async is for a fold into one value. A call that writes a Vector does not "
                "wait anyway, so make it as usual.");
  return !HasOutput && !IsJoined;
}

template <class... Args>
inline constexpr bool kFoldsLines = false;
template <class Out, class E>
inline constexpr bool kFoldsLines<Vector<Out>, Matrix<E>> = true;

/// The settings of both kinds of Reduce, whose result is a T.
template <class Derived, class T>
class ReduceBase : public Skeleton<Derived> {
 public:
  /// Enters each fold once, on the left. There is none unless one is set.
  Derived& setStartValue(const T& value) {
    start_.set(value);
    return this->self();
  }

  /// Whether a Matrix is folded by rows, the default, or by columns.
  Derived& setReduceMode(ReduceMode mode) {
    line_ = mode == ReduceMode::RowWise ? Role::Row : Role::Column;
    return this->self();
  }

 protected:
  friend Parts;
  explicit ReduceBase(FileOptions options) : Skeleton<Derived>("Reduce", options) {}

  Maybe<T> start_;
  Role line_ = Role::Row;
};

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of Reduce with one operator.
template <class Op>
class ReduceSkeleton : public ReduceBase<ReduceSkeleton<Op>, typename Signature<Op>::Result> {
  using T = typename Signature<Op>::Result;

 public:
  ReduceSkeleton(Op op, FileOptions options)
      : ReduceBase<ReduceSkeleton, T>(options), op_(std::move(op)) {}

  /// The fold of a container, or of the range between two iterators.
  template <class... Args>
  T operator()(const Args&... args) const {
    return fold<Timing::Now>(args...);
  }

  /// The same as a Future. If the call runs on one device, it returns once it is queued.
  template <class... Args>
  [[nodiscard]] Future<T> async(const Args&... args) const {
    if constexpr (checkAsync<kFoldsLines<Args...>>()) {
      return fold<Timing::Async>(args...);
    } else {
      __builtin_unreachable();
    }
  }

  /// One fold for each row, or for each column.
  template <class Out, class E>
  Vector<Out>& operator()(Vector<Out>& out, const Matrix<E>& matrix) const {
    if constexpr (checkFoldInput<T, Matrix<E>>()) {
      constexpr ArgumentFault kFault =
          std::is_convertible_v<T, Out> ? ArgumentFault::None : ArgumentFault::OutputType;
      if constexpr (checkArguments<kFault>()) {
        runFoldLines(this->settings(), NoFunction{}, op_, this->start_, this->line_, out, matrix);
      }
    }
    return out;
  }

 private:
  friend Parts;
  friend Skeleton<ReduceSkeleton>;
  void callOnSamples(std::size_t size) const { (*this)(Vector<T>(size, sampleValue<T>())); }

  template <Timing When, class... Args>
  FoldResult<When, T> fold(const Args&... args) const {
    if constexpr (checkFoldInput<T, Args...>()) {
      return runFold<FoldParameters<T>, When>(this->settings(), NoFunction{}, op_, this->start_,
                                              detail::unitStrides<1>(), nullptr, args...);
    } else {
      __builtin_unreachable();
    }
  }

  Op op_;
};

/// An instance of Reduce with two operators: `Inner` folds each line of a matrix, and `Outer` those
/// results.
template <class Inner, class Outer>
class Reduce2DSkeleton
    : public ReduceBase<Reduce2DSkeleton<Inner, Outer>, typename Signature<Outer>::Result> {
  using Line = typename Signature<Inner>::Result;
  using T = typename Signature<Outer>::Result;

 public:
  Reduce2DSkeleton(Inner inner, Outer outer, FileOptions options)
      : ReduceBase<Reduce2DSkeleton, T>(options),
        inner_(std::move(inner)),
        outer_(std::move(outer)) {}

  /// The first operator folds each row or column, and the second folds those results.
  template <class E>
  T operator()(const Matrix<E>& matrix) const {
    return foldMatrix<Timing::Now>(matrix);
  }

  /// A Vector, or a range, is folded by the first operator alone.
  template <class... Args>
  requires(!(sizeof...(Args) == 1 && ((kRank<Args> == 2) && ...))) Line operator()(
      const Args&... args) const {
    return foldFlat<Timing::Now>(args...);
  }

  /// Either call as a Future. If it runs on one device, it returns once it is queued.
  template <class... Args>
  [[nodiscard]] auto async(const Args&... args) const {
    if constexpr (sizeof...(Args) == 1 && ((kRank<Args> == 2) && ...)) {
      return foldMatrix<Timing::Async>(args...);
    } else {
      return foldFlat<Timing::Async>(args...);
    }
  }

 private:
  template <Timing When, class E>
  FoldResult<When, T> foldMatrix(const Matrix<E>& matrix) const {
    if constexpr (checkFoldInput<Line, Matrix<E>>()) {
      const std::size_t count =
          this->line_ == Role::Row ? matrix.total_rows() : matrix.total_cols();
      // The fill value is never applied, since the first fold overwrites every element.
      const auto unused = placeholder<Line>();
      Vector<Line> lines(count, unused.item[0]);
      runFoldLines<Outer>(this->settings(), NoFunction{}, inner_, Maybe<Line>{}, this->line_, lines,
                          matrix);
      const LastRun ofMatrix = this->settings().lastRun;  // For `explain` and `lastBackend`.
      auto result =
          runFold<FoldParameters<T>, When>(this->settings(), NoFunction{}, outer_, this->start_,
                                           detail::unitStrides<1>(), nullptr, lines);
      this->settings().lastRun.restore(ofMatrix);
      return result;
    } else {
      __builtin_unreachable();
    }
  }

  template <Timing When, class... Args>
  FoldResult<When, Line> foldFlat(const Args&... args) const {
    static_assert(!(((Lazy<Args> || kIsBlock<Args>)&&Referent<Args>::kDimensions == 2) || ...),
                  "skepu::Reduce: rows and columns are folded only of a Matrix. Store the "
                  "values of an expression or a block first.");
    if constexpr (checkFoldInput<Line, Args...>()) {
      Maybe<Line> start;
      if (this->start_.isSet) start.set(static_cast<Line>(this->start_.get()));
      return runFold<FoldParameters<Line>, When>(this->settings(), NoFunction{}, inner_, start,
                                                 detail::unitStrides<1>(), nullptr, args...);
    } else {
      __builtin_unreachable();
    }
  }

  friend Skeleton<Reduce2DSkeleton>;
  void callOnSamples(std::size_t size) const {
    (*this)(Matrix<Line>(sideFor(size), sideFor(size), sampleValue<Line>()));
  }

  Inner inner_;
  Outer outer_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that folds elements into one value: `in[0] op in[1] op ... op in[n - 1]`.
///
///     auto sum = skepu::Reduce(std::plus<float>());
///     float total = sum(v);
///     sum(rowSums, matrix);
///
/// `op` has the type `T(T, T)` and must be associative; it need not commute or have an identity.
/// The running value is a T, whatever the elements are. Every back end groups the operands in the
/// same way, so floating-point results agree bit for bit, and their error grows only with log n. A
/// fold of nothing gives the start value, or else `T{}`.
///
/// A call throws ShapeError, and changes nothing, unless `rowSums` has one element for each row.
/// @see MapReduce, to transform the elements first.
template <class Op>
[[nodiscard]] auto Reduce(Op op, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<Op>) {
    return detail::GenericSkeleton("Reduce", options, [=]<class... Args>(detail::Types<Args...>) {
      return Reduce(detail::settledOperator<detail::LastElement<Args...>>(op), options);
    });
  } else if constexpr (detail::checkOperator<Op>()) {
    return detail::ReduceSkeleton<Op>(std::move(op), options);
  } else {
    return detail::Refused{};
  }
}

/// Makes a skeleton that folds each row of a Matrix by `inner`, and those results by `outer`.
///
///     auto largestRowSum = skepu::Reduce(std::plus<float>(), skepu::fn<larger>);
template <class Inner, class Outer>
[[nodiscard]] auto Reduce(Inner inner, Outer outer,
                          detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (!detail::checkOperator<Inner>()) {
    return detail::Refused{};
  } else if constexpr (!detail::checkOperator<Outer>()) {
    return detail::Refused{};
  } else if constexpr (!detail::checkFoldInput<
                           typename detail::Signature<Outer>::Result,
                           Vector<typename detail::Signature<Inner>::Result>>()) {
    return detail::Refused{};
  } else {
    return detail::Reduce2DSkeleton<Inner, Outer>(std::move(inner), std::move(outer), options);
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu
