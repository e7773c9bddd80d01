// The Scan skeleton: inclusive and exclusive prefix folds.
#pragma once

#include <cstddef>
#include <ostream>
#include <type_traits>
#include <utility>

#include "skepu/containers/vector.hpp"
#include "skepu/patterns/for_each.hpp"
#include "skepu/patterns/scan.hpp"
#include "skepu/skeletons/generic.hpp"

namespace skepu {

enum class ScanMode { Inclusive, Exclusive };

inline std::ostream& operator<<(std::ostream& os, ScanMode mode) {
  return os << (mode == ScanMode::Inclusive ? "Inclusive" : "Exclusive");
}

namespace detail {

template <ArgumentFault Fault>
constexpr bool checkScanArguments() {
  constexpr bool kIsMiscounted = Fault == ArgumentFault::Count || Fault == ArgumentFault::InputKind;
  static_assert(!kIsMiscounted,
                "skepu::Scan: a call takes an output, or two iterators into one, and then an input "
                "that is a skepu container or iterator.");
  return checkArguments < kIsMiscounted ? ArgumentFault::None : Fault > () && !kIsMiscounted;
}

/// The settings of Scan and ScanByKey, whose prefixes are Ts.
template <class Derived, class T>
class ScanBase : public Skeleton<Derived> {
 public:
  Derived& setScanMode(ScanMode mode) {
    isExclusive_ = mode == ScanMode::Exclusive;
    return this->self();
  }

  /// The first result of an exclusive scan, and the left operand of all its others. An inclusive
  /// scan ignores it.
  Derived& setStartValue(const T& value) {
    start_.set(value);
    return this->self();
  }

 protected:
  ScanBase(const char* name, FileOptions options) : Skeleton<Derived>(name, options) {}

  ScanForm<T> form() const {
    ScanForm<T> form{isExclusive_, isExclusive_ && start_.isSet, {}};
    if (isExclusive_) form.start.set(emptyFold(this->settings(), start_));
    return form;
  }

 private:
  bool isExclusive_ = false;
  Maybe<T> start_;
};

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of Scan.
template <class Op>
class ScanSkeleton : public ScanBase<ScanSkeleton<Op>, typename Signature<Op>::Result> {
  using T = typename Signature<Op>::Result;
  using Params = Parameters<T (*)(T), 1>;

 public:
  ScanSkeleton(Op op, FileOptions options)
      : ScanBase<ScanSkeleton, T>("Scan", options), op_(std::move(op)) {}

  /// Returns the output: by reference, unless it is an iterator or a temporary.
  template <class First, class... Rest>
  std::conditional_t<kIsIterator<First>, std::remove_cvref_t<First>, First> operator()(
      First&& first, Rest&&... rest) const {
    if constexpr (checkScanArguments<Arguments<Params, 1, First, Rest...>::fault()>()) {
      const ScanForm<T> form = this->form();
      if constexpr (kAxesOfBlock<First> >= 2) {
        scanIntoBlock(form, first, rest...);
      } else {
        runScan<Params>(this->settings(), op_, form, first, rest...);
      }
    }
    return std::forward<First>(first);
  }

 private:
  /// The primitives store side by side, so the prefixes go through a temporary.
  template <class Out, class In>
  void scanIntoBlock(const ScanForm<T>& form, Out& out, In& in) const {
    // Binding the call as it was made checks its shapes.
    const Binding<Params, 1, Out, In> checked(this->settings(), GpuSupport::Ready,
                                              addressesOf(out, in), unitStrides<2>(), nullptr);
    if (out.empty()) return;
    Vector<T> prefixes(out.size(), placeholder<T>().item[0]);
    runScan<Params>(this->settings(), op_, form, prefixes, in);
    if (this->settings().interceptor != nullptr) return;  // The tuner has only timed the scan.
    // The copy runs where the scan did, and leaves the scan's record and times alone.
    Settings ofCopy("Scan", this->settings().options);
    ofCopy.ownSpec = this->lastBackend();
    ofCopy.hasOwnSpec = true;
    runForEach<Params>(ofCopy, Identity<T>{}, unitStrides<2>(), nullptr, out, prefixes);
  }

  friend Skeleton<ScanSkeleton>;
  void callOnSamples(std::size_t size) const {
    (*this)(Vector<T>(size, sampleValue<T>()), Vector<T>(size, sampleValue<T>()));
  }

  Op op_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that computes running totals: `out[i] = in[0] op ... op in[i]`.
///
///     auto runningMax = skepu::Scan(SKEPU_LAMBDA((int a, int b) { return a < b ? b : a; }));
///     runningMax(out, in);  // in = {3, 1, 4, 1}, out = {3, 3, 4, 4}
///
/// A call is `s(out, in)` or `s(first, last, in)`, and `out` may be `in`. `op` is as for Reduce: it
/// must be associative, and need not commute or have an identity. Every back end groups the
/// operands in the same way, so floating-point results agree bit for bit.
///
/// A call throws ShapeError, and changes nothing, if `in` is shorter than `out`, or `out` has no
/// size.
/// @see Reduce, when only the last total is needed.
template <class Op>
[[nodiscard]] auto Scan(Op op, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<Op>) {
    return detail::GenericSkeleton("Scan", options, [=]<class... Args>(detail::Types<Args...>) {
      return Scan(detail::settledOperator<detail::LastElement<Args...>>(op), options);
    });
  } else if constexpr (detail::checkOperator<Op>()) {
    return detail::ScanSkeleton<Op>(std::move(op), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu
