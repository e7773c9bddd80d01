// Target: how the function of a Scatter puts terms into a container.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/accumulators.hpp"
#include "skepu/runtime/check.hpp"

namespace skepu {
namespace detail {

/// A term on its way to an accumulator on the host.
struct HostTerm {
  std::size_t position;
  alignas(8) unsigned char value[8];

  template <class T>
  SKEPU_DETAIL_INLINE T as() const {
    T term;
    __builtin_memcpy(&term, value, sizeof(T));
    return term;
  }
};

/// Where one of the host's threads collects its terms for one target, so that a user function's
/// loop has no more to do than to append them.
class TermBuffer {
 public:
  template <class T>
  SKEPU_DETAIL_INLINE void append(std::size_t position, T value) {
    HostTerm* term = next_++;
    term->position = position;
    new (term->value) T(value);
    if (__builtin_expect(term + 1 == end_, 0)) flush();
  }

  /// Folds the terms into accumulators, and empties the buffer.
  virtual void flush() = 0;

 protected:
  ~TermBuffer() = default;

  HostTerm *next_ = nullptr, *end_ = nullptr;
};

/// Records a position outside `axis`, or for a negative axis, a `put` with `position` positions.
[[gnu::cold]] void noteOutsideOnHost(ScatterFaults& faults, int axis, std::size_t position);

SKEPU_FUNCTION SKEPU_DETAIL_INLINE void noteOutside(ScatterFaults& faults, int axis,
                                                    std::size_t position) {
#ifdef __CUDA_ARCH__
  if (axis < 0) return void(atomicMax(&faults.wrongRank, static_cast<unsigned>(position)));
  atomicMax(faults.outside + axis, static_cast<unsigned long long>(position));
  atomicOr(&faults.axes, 1U << axis);
#else
  noteOutsideOnHost(faults, axis, position);
#endif
}

/// What a Target holds. A primitive fills it in.
template <class T>
struct TargetLink {
  TargetShape shape;
  ScatterFaults* faults;
  void* sink;  ///< A TermBuffer on the host. In a kernel, the first argument of `take`.
  /// A kernel sets this to a constant, so the compiler inlines it.
  void (*take)(void* sink, std::size_t position, T value);
};

}  // namespace detail

SKEPU_DETAIL_BEGIN_CHECKED

/// A parameter of a Scatter's function, which stands for one of the call's first arguments. It can
/// only be added to; to read that container too, pass it again for a proxy.
template <class T>
struct Target {
  using value_type = T;

  /// Each of these gives one position for each dimension of the container, and then a term. After a
  /// position outside the container the call throws ShapeError, and changes nothing.
  template <class I>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE void put(I i, T value) const {
    putAt(value, i);
  }
  template <class I, class J>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE void put(I i, J j, T value) const {
    putAt(value, i, j);
  }
  template <class I, class J, class K>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE void put(I i, J j, K k, T value) const {
    putAt(value, i, j, k);
  }
  template <class I, class J, class K, class L>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE void put(I i, J j, K k, L l, T value) const {
    putAt(value, i, j, k, l);
  }

  SKEPU_FUNCTION std::size_t size() const { return link.shape.size; }
  SKEPU_FUNCTION std::size_t size_i() const { return link.shape.extents[0]; }
  SKEPU_FUNCTION std::size_t size_j() const { return link.shape.extents[1]; }
  SKEPU_FUNCTION std::size_t size_k() const { return link.shape.extents[2]; }
  SKEPU_FUNCTION std::size_t size_l() const { return link.shape.extents[3]; }

  detail::TargetLink<T> link;  ///< The library's own.

 private:
  template <class... Positions>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE void putAt(T value, Positions... positions) const {
    static_assert(((std::is_integral_v<Positions> || std::is_enum_v<Positions>)&&...),
                  "skepu::Target: put takes integer positions, and then the value. Round a real "
                  "number with std::floor first, or -0.5 would fall in element 0.");
    constexpr int kRank = sizeof...(Positions);
    if (__builtin_expect(link.shape.rank != kRank, 0))
      return detail::noteOutside(*link.faults, -1, kRank);
    // A negative position becomes a huge one.
    const std::size_t at[] = {static_cast<std::size_t>(positions)...};
    std::size_t flat = 0;
    for (int axis = 0; axis < kRank; ++axis) {
      const std::size_t extent = link.shape.extents[axis];
      if (__builtin_expect(at[axis] >= extent, 0)) {
#ifdef SKEPU_CHECKED
        const char* name = kRank == 1  ? "index"
                           : axis == 0 ? "i"
                           : axis == 1 ? "j"
                           : axis == 2 ? "k"
                                       : "l";
        detail::failCheck(name, "Target", 0, at[axis], extent, nullptr);
#endif
        return detail::noteOutside(*link.faults, axis, at[axis]);
      }
      flat = flat * extent + at[axis];
    }
#ifdef __CUDA_ARCH__
    link.take(link.sink, flat, value);
#else
    static_cast<detail::TermBuffer*>(link.sink)->append(flat, value);
#endif
  }
};

SKEPU_DETAIL_END_CHECKED

}  // namespace skepu
